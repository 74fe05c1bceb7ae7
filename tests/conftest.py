import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("MOTEWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def lacking(what):
    """Skip for want of a program or data, except in CI, where nothing may be lacking."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not here")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, read in place."""
    if not DATA.is_dir():
        lacking("the public data (set MOTEWATCH_DATA)")
    return DATA


@pytest.fixture(scope="session")
def program():
    """Finds a system program by name."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return lambda name: shutil.which(name, path=search) or lacking(f"the program {name}")


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "motewatch", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run
