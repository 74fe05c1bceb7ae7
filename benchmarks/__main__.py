"""`python -m benchmarks [SUITE...]` prints a Markdown page. A suite is a module with `rows()`."""

import compileall
import os
import pkgutil
import platform
import sys
from importlib import import_module
from importlib.metadata import version

import motewatch
from benchmarks import suites

LIBRARIES = ", ".join(
    f"{name} {version(name)}" for name in ("numba", "numpy", "polars", "scikit-learn", "pandas")
)
PREFACE = f"""# Speed, door by door

`make benchmark` writes this page. [The figures](figures.md#speed) say how to read it.
Measured on {os.cpu_count()} {platform.machine()} cores, with Python {platform.python_version()},
{LIBRARIES}.
"""


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


# As pip does on installing, and has done for the peers. Python may be told not to by itself.
compileall.compile_dir(motewatch.__path__[0], quiet=1)
print(PREFACE)
print("| door | input | ours | peer | peer's time | ratio | remark |\n" + "|---" * 7 + "|")
for name in sys.argv[1:] or [suite.name for suite in pkgutil.iter_modules(suites.__path__)]:
    for row in import_module(f"benchmarks.suites.{name}").rows():
        ratio = row.peer / row.ours
        cells = [row.door, row.input, duration(row.ours), row.peer_name, duration(row.peer)]
        cells += [f"{ratio:.{1 if ratio < 100 else 0}f}×", row.remark]
        print("| " + " | ".join(cells) + " |", flush=True)
