"""Machine code that is kept on disk is used only while it is whole and current."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

CALLER = """
from motewatch import planted
from motewatch.numerics.jit import compiled

@compiled
def answer():
    return planted.twice(planted.NUMBER)
"""
CALLEE = """
from motewatch.numerics.jit import embedded

NUMBER = {}

@embedded
def twice(number):
    return {} * number
"""
RUN = """
import motewatch
motewatch.__path__.append(".")
from motewatch.caller import answer
print(answer())
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(number=21, factor=2):
        if number:
            (tmp_path / "planted.py").write_text(CALLEE.format(number, factor))
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", RUN]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr, "compiling" in done.stderr

    return run


def test_a_change_in_an_imported_module_compiles_again(run):
    assert [run(), run(), run(number=4), run(factor=3)] == [
        ("42", True),
        ("42", False),
        ("8", True),
        ("63", True),
    ]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:-99], lambda b: bytes(len(b))])
def test_a_damaged_cache_is_made_again(run, tmp_path, suffix, spoil):
    run()
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(spoil(file.read_bytes()))
    assert [run(), run()] == [("42", True), ("42", False)]


def test_of_processes_that_start_together_only_one_compiles(run, tmp_path):
    (tmp_path / "planted.py").write_text(CALLEE.format(1, 2))
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda _: run(number=None), range(3)))
    assert sorted(outcomes) == [("2", False), ("2", False), ("2", True)]
