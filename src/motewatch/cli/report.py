"""`motewatch report`: scan's outputs, from a live state."""

from pathlib import Path

from motewatch.cli.options import judging
from motewatch.cli.options.declaring import choice, command
from motewatch.cli.status import state_file


@command
@state_file
@judging.out
@choice("--format", ["csv", "parquet"], "The format of the readings.", "csv")
@judging.notes
@judging.no_hindsight
def report(state: Path, out: Path, format: str, notes: Path | None, no_hindsight: bool) -> None:
    """Write scan's outputs from a live state, even while it is in use."""
    from motewatch.live import report as stored

    judging.print_summary(*stored.report(state, out, format, notes, not no_hindsight))
