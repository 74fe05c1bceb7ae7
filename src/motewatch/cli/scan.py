"""`motewatch scan`: learn from logs and judge every reading."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from motewatch.cli.first_run import compiling_on_two_cores
from motewatch.cli.options import judging, reading
from motewatch.cli.options.declaring import choice, command, file, flag, option
from motewatch.tables.options import ReadOptions


@command
@reading.paths
@judging.out
@judging.model
@file("--positions", "A table of node, x, y, to choose neighbours by.")
@judging.settings
@judging.no_hindsight
@flag("--as-mote", "Give the verdicts of the exported C.")
@judging.notes
@choice(
    "--format",
    ["csv", "parquet", "netcdf"],
    "The format of the readings.  [default: csv; Parquet above 20 million rows]",
)
@flag("--clean", "Also write the data with failed values blanked.")
@flag("--fill", "Also write the data with drift taken out and gaps filled.")
@option("--max-gap", "LENGTH", "The longest gap to fill: 90min, 6h, 2d.  [default: 12h]")
@file("--state", "Carry on from this file and, without --model, keep learning.")
@option("--scheduler", "ADDRESS", "Scan on the workers of this Dask scheduler.")
@reading.reads_logs
def scan(
    paths: tuple[Path, ...],
    options: ReadOptions,
    no_hindsight: bool,
    scheduler: str | None,
    **asked: Any,
) -> None:
    """Learn from logs and judge every reading."""
    import motewatch
    from motewatch.tables.account import print_account

    asked |= asdict(options) | {"hindsight": not no_hindsight}
    with compiling_on_two_cores(), _client(scheduler) as client, judging.progress_bar() as progress:
        outputs = motewatch.scan(list(paths), client=client, progress=progress, **asked)
    print_account(outputs.source, extent=outputs.extent)
    judging.print_summary(outputs.flags, outputs.incidents, outputs.paths)


def _client(scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler is None:
        return nullcontext()
    from motewatch.scanning.partitions.cluster import connected

    return connected(scheduler)
