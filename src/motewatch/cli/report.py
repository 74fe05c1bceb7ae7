"""`motewatch report`: scan's outputs, from a live state."""

from pathlib import Path

import click

from motewatch.cli.options import judging
from motewatch.cli.options.declaring import choice
from motewatch.cli.status import state_file


@click.command()
@state_file
@judging.out
@choice("--format", ["csv", "parquet"], "The format of the readings.", "csv")
@judging.notes
@judging.no_hindsight
def report(state: Path, out: Path, format: str, notes: Path | None, no_hindsight: bool) -> None:
    """Write scan's outputs from a live state, even while it is in use."""
    from motewatch.live import report as stored

    judging.print_summary(*stored.report(state, out, format, notes, not no_hindsight))
