"""The bounded sample that learning takes from a log of any size."""

import numpy as np

from motewatch.network.days import DAY
from motewatch.network.tails import median

_VALUES = 12_000_000  # in the whole sample, unless the nodes are too many for `_LEAST` each
_LEAST, _MOST = 2_000, 65_536  # readings of a node
_BLOCK = 256  # consecutive readings, at the least
_DAYS = 8  # blocks that a node must have room for
_GOLDEN = (5**0.5 - 1) / 2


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

    def keeps(self, node: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Whether each reading is in the sample."""
        if self.shares.min() >= 1:
            return np.ones(len(time), bool)
        phase = (time // self.block % 2**32) * _GOLDEN
        return phase - np.floor(phase) < self.shares[node]
