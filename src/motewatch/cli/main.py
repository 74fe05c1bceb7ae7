"""The `motewatch` command: its subcommands and its exit status."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from motewatch.cli.demo import demo
from motewatch.cli.evaluate import evaluate
from motewatch.cli.export import export
from motewatch.cli.inspect import inspect
from motewatch.cli.note import note
from motewatch.cli.notify import notify
from motewatch.cli.replay import replay
from motewatch.cli.report import report
from motewatch.cli.scan import scan
from motewatch.cli.status import status
from motewatch.cli.watch import watch
from motewatch.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("motewatch", version("motewatch"))
        raise typer.Exit


Version = Annotated[
    bool,
    typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
]


@app.callback()
def motewatch(version: Version = False) -> None:
    """Find the wrong readings in a sensor network, and say why."""


app.command()(demo)
app.command()(inspect)
app.command()(scan)
app.command()(note)
app.command()(evaluate)
app.command()(watch)
app.command()(status)
app.command()(notify)
app.command()(report)
app.command()(replay)
app.command()(export)


def main() -> None:
    # Imports make many objects and no garbage. Looking for it took a tenth of a short run.
    gc.set_threshold(200_000)
    # Our matrices are small, and idle BLAS threads spin on cores that our own threads need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = 1
    atexit.register(lambda: _leave(status))  # the first to be registered is the last to run
    try:
        app(prog_name="motewatch")
    except SystemExit as leaving:
        status = int(leaving.code or 0)
    except (InputError, OSError) as error:
        print(f"motewatch: {error}", file=sys.stderr)
        status = 2 if isinstance(error, InputError) else 1
    sys.exit(status)


def _leave(status: int) -> None:
    """Without freeing each object first, which took a twentieth of a short run."""
    with suppress(OSError, ValueError, AttributeError):  # then the interpreter reports it
        sys.stdout.flush()
        os._exit(status)
