"""The bounded sample that learning takes from a log of any size."""

import numpy as np

from motewatch.detect.days import DAY
from motewatch.detect.statistics import median
from motewatch.numerics.jit import compiled, embedded
from motewatch.numerics.spans import first_from
from motewatch.numerics.spreading import phase_of

_VALUES = 12_000_000  # in the whole sample, unless the nodes are too many for `_LEAST` each
_LEAST, _MOST = 2_000, 131_072  # readings of a node
_BLOCK = 256  # consecutive readings, at the least
_DAYS = 8  # blocks that a node must have room for


class Sampler:
    """Picks blocks of time, spread evenly over the log and the hours of the day.

    The choice depends only on a reading's node and time, so it is the same however the log is cut
    up. Nodes share their blocks, so that neighbours can be compared.

    Parameters
    ----------
    counts, spans
        Each node's number of readings, and the time from its first to its last.
    """

    def __init__(self, counts: np.ndarray, spans: np.ndarray, channels: int) -> None:
        budget = np.clip(_VALUES // (len(counts) * channels), _LEAST, _MOST)
        self.shares = budget / np.maximum(counts, 1)
        large = self.shares < 1
        interval = median(spans[large] / counts[large])
        # Whole days show the daily swing and the night's long rests, if enough of them fit.
        self.block = int(max(_BLOCK * interval, min(DAY, budget // _DAYS * interval), 1))

    def may_keep(self, node: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """False where a node has no reading in the sample between two times."""
        first, last = first // self.block, last // self.block
        return (last - first > 1) | (
            np.minimum(phase_of(first), phase_of(last)) < self.shares[node]
        )

    def spans(
        self, times: np.ndarray, node: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> np.ndarray:
        """The parts of some nodes' sorted rows that are in the sample.

        Its three rows are the span that each is a part of, its start and its end.
        """
        given = times, self.shares[node], start, end, self.block
        parts = np.empty((3, _kept_blocks(*given, np.empty((3, 0), np.int64))), np.int64)
        _kept_blocks(*given, parts)
        return parts


_phase_of = embedded(phase_of)


@compiled
def _kept_blocks(
    times: np.ndarray,
    shares: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    block: int,
    parts: np.ndarray,
) -> int:
    """How many there are. They are written to `parts` if there is room."""
    count = 0
    for span in range(len(start)):
        row = start[span]
        while row < end[span]:
            number, stop = times[row] // block, end[span]
            if shares[span] < 1:
                stop = first_from(times, row + 1, stop, (number + 1) * block)
            if _phase_of(number) < shares[span]:
                if count < parts.shape[1]:
                    parts[0, count], parts[1, count], parts[2, count] = span, row, stop
                count += 1
            row = stop
    return count
