"""Training rows, scaled and with repeats merged into weights."""

from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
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


def distinct_rows(
    X: np.ndarray, weights: np.ndarray | None, shift: np.ndarray, scale: np.ndarray
) -> Sample:
    """Scale as `Boundary.features` does, and merge. Sensors quantise, so many rows repeat."""
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    rows = np.subtract(X, shift, dtype=np.float64, order="C")
    rows /= scale
    keys = row_keys(rows)
    if not np.isfinite(keys).all():
        raise InputError("the training rows hold NaN, infinity, or values too large to scale")
    merged, owner = _merge(rows, keys.argsort())
    return Sample(merged, np.bincount(owner, weights).astype(np.float64), owner)


@compiled
def _merge(rows: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    merged, owner = np.empty(rows.shape), np.empty(len(rows), np.int64)
    for i in range(len(rows)):  # a pass of its own, so that its cache misses overlap
        for column in range(rows.shape[1]):
            merged[i, column] = rows[order[i], column]
    last = 0
    for i in range(len(rows)):
        differs = False
        for column in range(rows.shape[1]):
            differs |= merged[i, column] != merged[last, column]
        last += differs
        for column in range(rows.shape[1]):
            merged[last, column] = merged[i, column]
        owner[order[i]] = last
    return merged[: last + 1], owner
