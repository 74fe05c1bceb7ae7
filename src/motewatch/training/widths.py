"""Column scales and kernel widths, chosen without labels."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.training.radius import squared_radius

Gamma = float | str
_WILD = 10  # times the deviation that nine rows in ten stay within
_CONSTANT = 1e-6  # the scale of a constant column, for its size: above float32's rounding


class Widths(NamedTuple):
    """The kernel is exp(−gamma ‖z − z′‖²), with z = (x − shift) / scale."""

    shift: np.ndarray
    scale: np.ndarray
    gamma: float


def choose_widths(
    X: np.ndarray, gamma: Gamma = "robust", weights: np.ndarray | None = None
) -> Widths:
    """Read the estimators' `gamma`.

    "robust" standardises the d columns that vary, and takes 1/(2d), at most 1/6: any narrower,
    and SVDD starts to leave the middle of a Gaussian cloud outside.
    Anything else means what it means in `OneClassSVM`, on the columns as given.
    """
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    if gamma == "robust":
        shift, spread = np.array([_column_spread(column, weights) for column in X.T]).T.copy()
        scale = np.where(spread > 0, spread, _CONSTANT * np.where(shift, np.abs(shift), 1))
        return Widths(shift, scale, 1 / (2 * max(int(np.count_nonzero(spread)), 3)))
    columns = X.shape[1]
    if gamma == "auto":
        gamma = 1 / columns
    elif gamma == "scale":
        mean = np.average(X, 0, weights).mean()
        variance = np.average((X - mean) ** 2, 0, weights).mean()
        gamma = 1 / (columns * variance) if X.min() < X.max() else 1.0
    if not (isinstance(gamma, Real) and 0 < float(gamma) < np.inf):
        raise InputError(f"gamma must be above 0, or robust, scale or auto; got {gamma!r}")
    return Widths(np.zeros(columns), np.ones(columns), float(gamma))


def _column_spread(column: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    """The median, and the standard deviation of all but the wild values.

    The median absolute deviation would take a column that rests most of the time for a constant.
    """
    column = np.ascontiguousarray(column, np.float64)
    median = _quantile(column, 0.5, weights)
    centred = column - median
    size = np.abs(centred)
    usual = _quantile(size, 0.9, weights)
    if usual == 0:
        moved = size > 0
        if not moved.any():
            return median, 0.0
        usual = _quantile(size[moved], 0.5, None if weights is None else weights[moved])
    tame = size <= _WILD * usual
    values = centred[tame] / usual
    if weights is None:
        return median, usual * values.std()
    values -= np.average(values, weights=weights[tame])
    return median, usual * np.sqrt(np.average(values**2, weights=weights[tame]))


def _quantile(values: np.ndarray, share: float, weights: np.ndarray | None) -> float:
    """The value with at most 1 − share of the rows above it."""
    return squared_radius(values, 1 - share, weights)
