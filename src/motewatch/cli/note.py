"""`motewatch note`: add a row to a table of notes."""

from pathlib import Path

import click

from motewatch.cli.options.declaring import command, option, path


@command
@click.argument("file", type=path, help="The table. It is made if need be.")
@click.argument("action", help="reject, accept, visit, calibrated, replaced, retired or mute.")
@option("--node", "NAME", "The node.  [default: all]")
@option("--channel", "NAME", "The channel.  [default: all]")
@option("--start", "TIME", "Such as '2024-05-17 14:30'.", default="now")
@option("--end", "TIME", "The last moment covered.  [default: from then on]")
@option("--by", "NAME", "Who says so.")
@option("--reason", "TEXT", "Why.")
def note(file: Path, **cells: str | None) -> None:
    """Add a row to a table of notes: what you know, which outranks the detector."""
    from motewatch.notes.adding import add_note

    row = {column: cell or "" for column, cell in cells.items()}
    print(f"Added to {file}: {add_note(file, row)}")
