"""`motewatch status`: each node as it is now."""

import sys
from pathlib import Path

import click

from motewatch.cli.options.declaring import command, flag, path

state_file = click.argument("state", type=path, help="The state file of a watch.")


@command
@state_file
@flag("--json", "Print one JSON object.", "as_json")
def status(state: Path, as_json: bool) -> None:
    """Show each node's last values and open incidents, worst first."""
    from msgspec import json

    from motewatch.live.fleet import text
    from motewatch.live.fleet.status import Fleet

    fleet = Fleet.read(state)
    if as_json:
        sys.stdout.buffer.write(json.encode(fleet.to_data()) + b"\n")
    else:
        print("\n".join(text.lines(fleet)))
