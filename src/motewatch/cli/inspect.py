"""`motewatch inspect`: what was understood of a log, and why."""

from typing import Annotated

import typer

from motewatch.cli.options.reading import Paths, reads_logs
from motewatch.tables.options import ReadOptions


@reads_logs
def inspect(
    paths: Paths,
    options: ReadOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what is understood of logs: rows, nodes, time span, channels, skipped lines."""
    import json

    from motewatch.tables.account import facts, print_account
    from motewatch.tables.read import read

    readings = read(paths, options)
    if as_json:
        print(json.dumps(facts(readings), indent=2))
    else:
        print_account(readings, full=True)
