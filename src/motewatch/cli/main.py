"""The `motewatch` command: its subcommands and its exit status."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import Any

import click

from motewatch.call_stack import with_stack_room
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

_COMMANDS = demo, inspect, scan, note, evaluate, watch, status, notify, report, replay, export
_INTERRUPTED = 130  # as a shell reports Ctrl-C


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        """In order of use."""
        return list(self.commands)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            context.exit(_INTERRUPTED)


@click.group(cls=_Commands, commands=_COMMANDS)
@click.version_option(
    package_name="motewatch", message="motewatch %(version)s", help="Show the version."
)
def app() -> None:
    """Find the wrong readings in a sensor network, and say why."""


@with_stack_room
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
