"""What every benchmark shares: the data folder, a clock, and a row of the table."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("MOTEWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Row:
    """One job done by us and by a peer, in seconds, with how good the answers were."""

    door: str
    input: str
    ours: float
    peer_name: str
    peer: float
    remark: str = ""


def seconds(job, budget=1.0):
    """The least time that `job()` takes, repeated until `budget` seconds are spent."""
    times = []
    while sum(times) < budget and len(times) < 1000:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
