"""Training rows, scaled and with repeats merged into weights."""

from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.numerics.features import scaled
from motewatch.numerics.jit import compiled
from motewatch.numerics.kernels import row_keys


class Sample(NamedTuple):
    """Distinct scaled rows, in an order that does not depend on the caller's."""

    rows: np.ndarray
    weights: np.ndarray
    owner: np.ndarray  # for each of the caller's rows of any weight, its index in `rows`

    def share_out(self, values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Divide each distinct row's value among the caller's rows, by the caller's weights."""
        shares = (values / self.weights)[self.owner]
        if weights is None:
            return shares
        divided = weights.astype(np.float64)
        divided[weights > 0] *= shares
        return divided


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, evenly spaced."""
    return rows.take(np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int), axis=0)


def distinct_rows(
    X: np.ndarray, weights: np.ndarray | None, shift: np.ndarray, scale: np.ndarray
) -> Sample:
    """Scale as `Boundary.features` does, and merge. Sensors quantise, so many rows repeat."""
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    rows = scaled(X, shift, scale)
    keys = row_keys(rows)
    if not np.isfinite(keys).all():
        raise InputError("the training rows hold NaN, infinity, or values too large to scale")
    order, owner = keys.argsort(), np.empty(len(rows), np.int64)
    merged = _merge(rows.take(order, axis=0), order, owner)
    return Sample(merged, np.bincount(owner, weights).astype(np.float64), owner)


@compiled
def _merge(rows: np.ndarray, order: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """The distinct ones of ordered rows, moved to the front. Fills `owner` for each first place."""
    last = 0
    for i in range(len(rows)):
        differs = False
        for column in range(rows.shape[1]):
            differs |= rows[i, column] != rows[last, column]
        last += differs
        for column in range(rows.shape[1]):
            rows[last, column] = rows[i, column]
        owner[order[i]] = last
    return rows[: last + 1]
