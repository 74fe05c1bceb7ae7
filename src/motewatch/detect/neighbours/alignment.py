"""A neighbour's readings on either side of each of a node's."""

import numpy as np

from motewatch.numerics.jit import embedded, unsigned
from motewatch.numerics.spans import first_from

WAIT = 2  # intervals for which a verdict may wait for a neighbour's next reading
STALE = 10  # intervals after which a neighbour's last reading says nothing
_AHEAD = 4  # rows that are counted with no branch: lost readings make their number a toss-up


@embedded
def align(
    times: np.ndarray,
    starts: np.ndarray,
    others: np.ndarray,
    first: int,
    end: int,
    interval: float,
    around: np.ndarray,
) -> None:
    """Set `around[k, :, i]` to the rows of node `others[k]` around row `first + i`.

    The nearer comes first, and -1 stands for one that is too far off.
    """
    stale, wait = int(STALE * interval), int(WAIT * interval)
    for k in range(len(others)):
        low, high = (starts[others[k]], starts[others[k] + 1]) if others[k] >= 0 else (0, 0)
        at = first_from(times, low, high, times[first])
        for i in range(end - first):
            time, passed = times[unsigned(first + i)], 0
            if at + _AHEAD <= high:
                for j in range(_AHEAD):
                    passed += times[unsigned(at + j)] < time
            at += passed
            while at < high and times[unsigned(at)] < time:
                at += 1
            ago = time - times[unsigned(max(at - 1, 0))]
            ahead = times[unsigned(min(at, len(times) - 1))] - time
            past = at - 1 if (at > low) & (ago <= stale) else -1
            coming = at if (at < high) & (ahead <= wait) else -1
            swap = (coming >= 0) & ((ahead < ago) | (past < 0))
            around[k, 0, i], around[k, 1, i] = coming if swap else past, past if swap else coming
