"""Simulated fleets on disk, and the time and memory that a command takes on them."""

import subprocess
import sys
import time
from typing import NamedTuple

from motewatch.simulate import Deployment
from motewatch.simulate.climate import DAY

INTERVAL = 300  # seconds
_HEARD = 0.98  # the share of readings that a simulated network delivers


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def write_fleet(folder, nodes, readings):
    """About so many readings, as Parquet files in order of time. Returns how many there are."""
    folder.mkdir(parents=True)
    fleet, rows = Deployment(nodes, readings / _HEARD / nodes * INTERVAL / DAY, INTERVAL), 0
    for number, piece in enumerate(fleet.pieces(by="time")):
        piece.readings.write_parquet(folder / f"{number:05}.parquet")
        rows += piece.readings.height
    return rows


def scan_cost(logs, out, *options):
    """Run `motewatch scan` from Parquet to Parquet in a process of its own."""
    # A child's peak starts from its parent's size, so a small process stands between them.
    watcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    scan = ["-m", "motewatch", "scan", logs, "--out", out, "--format", "parquet", *options]
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", watcher, sys.executable, *scan])
    return Cost(time.perf_counter() - start, int(peak) * (1 if sys.platform == "darwin" else 1024))


def warm_up(scratch):
    """Compile, so that no timed run does."""
    write_fleet(scratch / "warm", 24, 50_000)
    scan_cost(scratch / "warm", scratch / "warm-out")
