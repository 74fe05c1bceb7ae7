"""`motewatch note`: add a row to a table of notes."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _text(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def note(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The table. It is made if need be.")],
    action: Annotated[
        str,
        typer.Argument(
            metavar="ACTION", help="reject, accept, visit, calibrated, replaced, retired or mute."
        ),
    ],
    node: Annotated[str, _text("NAME", "The node.  [default: all]")] = "",
    channel: Annotated[str, _text("NAME", "The channel.  [default: all]")] = "",
    start: Annotated[str, _text("TIME", "Such as '2024-05-17 14:30'.  [default: now]")] = "now",
    end: Annotated[str, _text("TIME", "The last moment covered.  [default: from then on]")] = "",
    by: Annotated[str, _text("NAME", "Who says so.")] = "",
    reason: Annotated[str, _text("TEXT", "Why.")] = "",
) -> None:
    """Add a row to a table of notes: what you know, which outranks the detector."""
    from motewatch.notes.adding import add_note

    row = {"node": node, "channel": channel, "start": start, "end": end, "action": action}
    print(f"Added to {file}: {add_note(file, row | {'by': by, 'reason': reason})}")
