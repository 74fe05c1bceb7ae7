"""`motewatch scan`: learn from logs and judge every reading."""

from dataclasses import asdict
from typing import Annotated

import typer

from motewatch.cli import judging
from motewatch.cli.options import Paths, reads_logs
from motewatch.tables.options import ReadOptions


@reads_logs
def scan(
    paths: Paths,
    options: ReadOptions,
    out: judging.Out,
    model: judging.ModelFile = None,
    positions: judging.Positions = None,
    sensitivity: judging.Sensitivity = None,
    detector: judging.Detector = None,
    no_neighbours: judging.NoNeighbours = False,
    config: judging.Config = None,
    format: judging.Format = "csv",
    clean: Annotated[
        bool, typer.Option("--clean", help="Also write the data with failed values blanked.")
    ] = False,
) -> None:
    """Learn from logs and judge every reading."""
    from motewatch import scanning
    from motewatch.tables.account import print_account

    with judging.progress_bar() as progress:
        result = scanning.scan(
            paths,
            model=model,
            positions=positions,
            sensitivity=sensitivity,
            detector=detector,
            neighbours=False if no_neighbours else None,
            config=config,
            progress=progress,
            **asdict(options),
        )
        progress("Writing", 0.8)
        written = result.write(out, format, clean)
    print_account(result.source)
    flags = dict(result.readings["qc_flag"].value_counts().rows())
    judging.print_summary(flags, result.incidents, written)
