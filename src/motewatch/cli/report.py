"""`motewatch report`: scan's outputs, from a live state."""

from pathlib import Path
from typing import Annotated

import typer

from motewatch.cli.options import judging
from motewatch.cli.scan import NotesFile


def report(
    state: Annotated[Path, typer.Argument(metavar="STATE", help="The state file of a watch.")],
    out: judging.Out,
    format: judging.Format = "csv",
    notes: NotesFile = None,
    no_hindsight: judging.NoHindsight = False,
) -> None:
    """Write scan's outputs from a live state, even while it is in use."""
    from motewatch.live import report as stored

    judging.print_summary(*stored.report(state, out, format, notes, not no_hindsight))
