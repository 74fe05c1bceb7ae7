"""A neighbour's readings on either side of each of a node's."""

import numpy as np

from motewatch.numerics.banks import LANES, each, gather, lane_numbers
from motewatch.numerics.jit import borrowing
from motewatch.numerics.lanes import in_lane, store, where
from motewatch.numerics.spans import first_from

WAIT = 2  # intervals for which a verdict may wait for a neighbour's next reading
STALE = 10  # intervals after which a neighbour's last reading says nothing


@borrowing
def find_around(
    times: np.ndarray,
    starts: np.ndarray,
    others: np.ndarray,
    first: int,
    end: int,
    interval: float,
    around: np.ndarray,
) -> None:
    """Set `around[k, :, i]` to the rows of node `others[k]` around row `first + i`.

    The nearer comes first, and -1 stands for one that is too far off. `around` has room for whole
    lanes. Clocks jitter, so that a branch for each row would be unpredictable.
    """
    length = around.shape[2]
    for k in range(len(others)):
        low, high = (starts[others[k]], starts[others[k] + 1]) if others[k] >= 0 else (0, 0)
        cursor = first_from(times, low, high, times[first])
        for row in range(first, end, LANES):
            time = gather(times, min(row + lane_numbers(), end - 1))
            at, last = each(cursor), in_lane(time, LANES - 1)
            before = each(times[max(cursor - 1, 0)])
            after = each(times[min(cursor, len(times) - 1)])
            while cursor < high and times[cursor] < last:
                passed = times[cursor] < time
                before = where(passed, times[cursor], before)
                cursor += 1
                at = where(passed, cursor, at)
                after = where(passed, times[min(cursor, len(times) - 1)], after)
            ago, ahead = time - before, after - time
            past = where((at > low) & (ago <= int(STALE * interval)), at - 1, -1)
            coming = where((at < high) & (ahead <= int(WAIT * interval)), at, -1)
            swap = (coming >= 0) & ((ahead < ago) | (past < 0))
            store(around, 2 * k * length + row - first, where(swap, coming, past))
            store(around, (2 * k + 1) * length + row - first, where(swap, past, coming))
