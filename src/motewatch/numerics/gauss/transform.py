"""Dense cells are merged into series; the centres and rows outside them meet term by term."""

from functools import cached_property

import numpy as np

from motewatch.numerics.gauss.cells import Grid
from motewatch.numerics.gauss.expansions import Expansions
from motewatch.numerics.gauss.leaves import Leaves

_MOST_COLUMNS = 8  # with more, no cell holds as many centres as its series has terms
TOLERANCE = 3e-6  # no bound exceeds this share of the centres' weight
_RELATIVE = 0.05  # of the part of a sum that ranks its row
_SAMPLED = 255  # centres whose median is the origin


class GaussTransform:
    """Σⱼ weights[j] exp(−γ‖x − centres[j]‖²), for weights of 0 or more.

    `rows` says about how many rows will be asked for, and so how much preparation pays. A row's
    sum has the same bits whatever rows come with it.
    """

    def __init__(self, gamma: float, centres: np.ndarray, weights: np.ndarray, rows: int) -> None:
        origin = np.quantile(centres[:: len(centres) // _SAMPLED + 1], 0.5, 0, method="lower")
        self._given, self._weight = (gamma, origin, centres, weights), weights.sum()
        self._dense: Expansions | None = None
        self._sparse: Leaves | None = None
        if centres.shape[1] > _MOST_COLUMNS:
            return
        grid = Grid(gamma, origin)
        keys, order = grid.sort(centres)
        firsts = np.flatnonzero(np.diff(keys, prepend=-2))
        counts = np.diff(firsts, append=len(keys))
        merged = grid.worth_a_series(keys[firsts], counts, rows).repeat(counts)
        dense, sparse = order[merged], order[~merged]
        if len(dense):
            points = centres.take(dense, axis=0)
            self._dense = Expansions(grid, keys[merged], points, weights[dense], rows)
            if len(sparse):
                self._sparse = Leaves(gamma, origin, centres[sparse], weights[sparse])

    @cached_property
    def leaves(self) -> Leaves:
        """All the centres, unmerged."""
        return Leaves(*self._given)

    def sums(
        self, rows: np.ndarray, own: np.ndarray | float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's sum, and a bound on its error.

        With `own`, the least that each sum can be, sums near that or near the whole weight are
        made precise enough to rank.
        """
        sums, error = self._quick_sums(rows)
        vague = error > TOLERANCE * self._weight
        if own is not None:
            vague |= error > _RELATIVE * np.minimum(sums - own, self._weight - sums)
        if vague.any():
            sums[vague], error[vague] = self.leaves.sums(rows[vague], precise=True)
        return sums, error

    def _quick_sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self._dense:
            return self.leaves.sums(rows)
        (sums, error), unserved = np.empty((2, len(rows))), np.ones(len(rows), bool)
        index, merged, bound = self._dense.sums(rows)
        if self._sparse and len(index):
            rest, rest_bound = self._sparse.sums(rows.take(index, axis=0))
            merged, bound = merged + rest, bound + rest_bound
        sums[index], error[index], unserved[index] = merged, bound, False
        if len(index) < len(rows):
            sums[unserved], error[unserved] = self.leaves.sums(rows[unserved])
        return sums, error
