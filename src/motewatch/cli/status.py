"""`motewatch status`: each node as it is now."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def status(
    state: Annotated[Path, typer.Argument(metavar="STATE", help="The state file of a watch.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show each node's last values and open incidents, worst first."""
    from msgspec import json

    from motewatch.live.fleet import text
    from motewatch.live.fleet.status import Fleet

    fleet = Fleet.read(state)
    if as_json:
        sys.stdout.buffer.write(json.encode(fleet.to_data()) + b"\n")
    else:
        print("\n".join(text.lines(fleet)))
