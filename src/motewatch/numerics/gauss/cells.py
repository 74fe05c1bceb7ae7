"""A grid of cells, and which of them hold enough centres to be worth a series."""

import numpy as np

from motewatch.numerics.gauss.series import SIDE, usual_size
from motewatch.numerics.jit import compiled

_MOST_BITS = 16  # for a cell's place along a column; a finer grid would blur places within a cell
_MOST_TERMS = 2**26  # in the series of all cells: 512 MB
# Empty cells get a term for so many pairs of a row and a centre, and at most so many in all.
_PAIRS_A_TERM, _MOST_SPARE_TERMS = 256, 2**20
# What a term costs, in kernel values of single precision, at a point and in a move between cells.
_POINT_COST, _MOVE_COST = 0.8, 6.0


class Grid:
    """Cells about `origin`. A cell's key holds its place along each column, the first lowest."""

    def __init__(self, gamma: float, origin: np.ndarray) -> None:
        self.origin, self.rate = origin, gamma**0.5 / SIDE
        self.bits = min(62 // len(origin), _MOST_BITS)
        self._shifts = self.bits * np.arange(len(origin))
        self._terms = usual_size(len(origin))

    def sort(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points' keys in rising order, and that order. Beyond the grid the key is −1."""
        keys = np.empty(len(points), np.int64)
        _keys(points, self.origin, self.rate, self.bits, keys)
        order = keys.argsort()
        return keys[order], order

    def places(self, keys: np.ndarray) -> np.ndarray:
        """Each cell's place along each column."""
        return (keys[:, None] >> self._shifts) & (2**self.bits - 1)

    def suffix_counts(self, keys: np.ndarray) -> np.ndarray:
        """For k from 0 to d, how many of these rising keys differ without their first k columns."""
        changes = (keys[1:] ^ keys[:-1])[:, None] >> self._shifts
        return 1 + np.r_[np.count_nonzero(changes, axis=0), 0]

    def worth_a_series(self, keys: np.ndarray, counts: np.ndarray, rows: int) -> np.ndarray:
        """Marks the cells to merge, for the least work on so many rows that lie as centres do."""
        centres = float(counts.sum())
        best, least = np.zeros(len(keys), bool), rows * centres
        for power in range(int(counts.max()).bit_length()):
            dense = (counts >= 2**power) & (keys >= 0)
            if not 0 < np.count_nonzero(dense) * self._terms <= _MOST_TERMS:
                continue
            # Along column k, each suffix moves to each prefix, of which there are about as many.
            suffixes, share = self.suffix_counts(keys[dense])[:-1], counts[dense].sum() / centres
            moves, points = suffixes @ suffixes[::-1], share * (rows + centres)
            series = self._terms * (_MOVE_COST * moves + _POINT_COST * points)
            cost = series + (1 - share**2) * rows * centres
            if cost < least:
                best, least = dense, cost
        return best

    def with_margin(self, keys: np.ndarray, pairs: int) -> np.ndarray:
        """These cells and, while that is cheap, those around: SVDD's centres ring its rows."""
        steps = np.r_[0, 1 << self._shifts, -1 << self._shifts]
        for _ in self._shifts:
            wider = np.unique(keys[:, None] + steps)
            if len(wider) * self._terms > min(pairs / _PAIRS_A_TERM, _MOST_SPARE_TERMS):
                break
            keys = wider[wider >= 0]
        return keys


@compiled
def _keys(points: np.ndarray, origin: np.ndarray, rate: float, bits: int, out: np.ndarray) -> None:
    middle = 1 << (bits - 1)
    for i in range(len(points)):
        key = 0
        for column in range(len(origin)):
            place = np.rint((points[i, column] - origin[column]) * rate)
            key |= (int(place) + middle) << (bits * column) if abs(place) < middle else -1
        out[i] = key
