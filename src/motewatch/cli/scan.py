"""`motewatch scan`: learn from logs and judge every reading."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from motewatch.cli.options import judging
from motewatch.cli.options.reading import Paths, reads_logs
from motewatch.tables.options import ReadOptions

Format = Annotated[
    Literal["csv", "parquet", "netcdf"] | None,
    typer.Option(help="The format of the readings.  [default: csv; Parquet above 20 million rows]"),
]
Clean = Annotated[
    bool, typer.Option("--clean", help="Also write the data with failed values blanked.")
]
Fill = Annotated[
    bool, typer.Option("--fill", help="Also write the data with drift taken out and gaps filled.")
]
MaxGap = Annotated[
    str | None,
    typer.Option(metavar="LENGTH", help="The longest gap to fill: 90min, 6h, 2d.  [default: 12h]"),
]
NotesFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of what you know: see motewatch note.")
]
StateFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Carry on from this file and, without --model, keep learning."
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Scan on the workers of this Dask scheduler.")
]


@reads_logs
def scan(
    paths: Paths,
    options: ReadOptions,
    out: judging.Out,
    model: judging.ModelFile = None,
    positions: judging.Positions = None,
    sensitivity: judging.Sensitivity = None,
    detector: judging.Detector = None,
    as_published: judging.AsPublished = False,
    nu: judging.Nu = None,
    no_neighbours: judging.NoNeighbours = False,
    no_hindsight: judging.NoHindsight = False,
    as_mote: Annotated[
        bool, typer.Option("--as-mote", help="Give the verdicts of the exported C.")
    ] = False,
    config: judging.Config = None,
    notes: NotesFile = None,
    format: Format = None,
    clean: Clean = False,
    fill: Fill = False,
    max_gap: MaxGap = None,
    state: StateFile = None,
    scheduler: Scheduler = None,
) -> None:
    """Learn from logs and judge every reading."""
    import motewatch
    from motewatch.tables.account import print_account

    with _client(scheduler) as client, judging.progress_bar() as progress:
        outputs = motewatch.scan(
            paths,
            out=out,
            format=format,
            clean=clean,
            fill=fill,
            max_gap=max_gap,
            notes=notes,
            model=model,
            state=state,
            positions=positions,
            sensitivity=sensitivity,
            detector=detector,
            as_published=as_published,
            nu=nu,
            neighbours=False if no_neighbours else None,
            hindsight=not no_hindsight,
            as_mote=as_mote,
            config=config,
            client=client,
            progress=progress,
            **asdict(options),
        )
    print_account(outputs.source, extent=outputs.extent)
    judging.print_summary(outputs.flags, outputs.incidents, outputs.paths)


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    from motewatch.scanning.partitions.cluster import connected

    return connected(scheduler)
