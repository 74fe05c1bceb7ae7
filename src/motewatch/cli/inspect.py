"""`motewatch inspect`: what was understood of a log, and why."""

from pathlib import Path

from motewatch.cli.options import reading
from motewatch.cli.options.declaring import command, flag
from motewatch.tables.options import ReadOptions


@command
@reading.paths
@flag("--json", "Print JSON.", "as_json")
@reading.reads_logs
def inspect(paths: tuple[Path, ...], options: ReadOptions, as_json: bool) -> None:
    """Show what is understood of logs: rows, nodes, time span, channels, skipped lines."""
    import json

    from motewatch.tables.account import facts, print_account
    from motewatch.tables.read import read

    readings = read(paths, options)
    if as_json:
        print(json.dumps(facts(readings), indent=2))
    else:
        print_account(readings, full=True)
