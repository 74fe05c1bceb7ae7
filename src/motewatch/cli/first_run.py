"""The first scan compiles on two cores: a second process rehearses its later stages."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from motewatch.progress import before_compiling

WHILE_COMPILING = 5_000_000  # new objects between searches for garbage, which took a tenth of it


@contextmanager
def compiling_on_two_cores() -> Iterator[None]:
    """The second process starts only if something has to be compiled, and ends with the block."""

    def start() -> None:
        from subprocess import DEVNULL, Popen

        from motewatch.numerics.threads import THREADS

        gc.set_threshold(WHILE_COMPILING)
        with suppress(OSError):  # then this process does it all
            if THREADS > 1:
                command = [sys.executable, "-P", "-m", "motewatch.cli.rehearsal"]
                helper = ending.enter_context(
                    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
                )
                ending.callback(helper.kill)

    with ExitStack() as ending:
        before_compiling.append(start)
        ending.callback(before_compiling.clear)
        yield
