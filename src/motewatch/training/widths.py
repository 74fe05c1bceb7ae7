"""Column scales and kernel widths, chosen without labels."""

from numbers import Real
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.numerics.jit import vectorised
from motewatch.training.radius import radius_rank, squared_radius

Gamma = float | str
_WILD = 10  # times the deviation that nine rows in ten stay within
_CONSTANT = 1e-6  # the scale of a constant column, for its size: above float32's rounding


class Widths(NamedTuple):
    """The kernel is exp(−gamma ‖x − y‖²), on rows that enter as (x − shift) / scale."""

    shift: np.ndarray
    scale: np.ndarray
    gamma: float


def choose_widths(
    X: np.ndarray, gamma: Gamma = "robust", weights: np.ndarray | None = None, nu: float = 0.05
) -> Widths:
    """Read the estimators' `gamma`.

    "robust" standardises the columns, and takes the gamma that suits an SVDD at `nu`.
    Anything else means what it means in `OneClassSVM`, on the columns as given.
    """
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    if gamma == "robust":
        shift, spread = _spreads(np.array(X.T, np.float64, order="C"), weights)
        scale = np.where(spread > 0, spread, _CONSTANT * np.where(shift, np.abs(shift), 1))
        count = len(X) if weights is None else weights.sum()
        varying = max(int(np.count_nonzero(spread)), 1)
        return Widths(shift, scale, _solid_gamma(varying, max(nu, 1 / count)))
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


def _solid_gamma(columns: int, nu: float) -> float:
    """1/(2d), or less where SVDD would leave the middle of a Gaussian cloud outside.

    That starts when γR² passes about 0.6d, for the shell of radius R that has a share ν beyond
    it. R²/d is Wilson and Hilferty's approximation to the chi-squared quantile.
    """
    variance = 2 / (9 * columns)
    shell = (1 - variance - NormalDist().inv_cdf(min(nu, 0.05)) * variance**0.5) ** 3
    return min(1 / (2 * columns), 0.45 / shell)


def _spreads(columns: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and the standard deviation of all but its wild values.

    The median absolute deviation would take a column that rests most of the time for a constant.
    """
    median = _quantiles(columns, 0.5, weights)
    columns -= median[:, None]
    usual = _quantiles(np.abs(columns), 0.9, weights)
    for column in np.flatnonzero(usual == 0):
        moved = columns[column] != 0
        sizes, share = np.abs(columns[column, moved]), None if weights is None else weights[moved]
        usual[column] = squared_radius(sizes, 0.5, share) if moved.any() else 1.0
    counts = np.ones(columns.shape[1]) if weights is None else weights.astype(np.float64)
    return median, usual * _tame_deviations(columns, counts, usual)


@vectorised
def _tame_deviations(centred: np.ndarray, counts: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """In units of `usual`, so that squares neither overflow nor vanish."""
    deviations = np.empty(len(centred))
    for column in range(len(centred)):
        total = first = second = 0.0
        for i in range(len(counts)):
            tame = abs(centred[column, i]) <= _WILD * usual[column]
            value, count = (centred[column, i] / usual[column], counts[i]) if tame else (0.0, 0.0)
            total, first, second = total + count, first + count * value, second + count * value**2
        deviations[column] = np.sqrt(max(second / total - (first / total) ** 2, 0.0))
    return deviations


def _quantiles(columns: np.ndarray, share: float, weights: np.ndarray | None) -> np.ndarray:
    """For each column, the least value with at most 1 − share of the rows above it.

    Columns without weights are left in another order.
    """
    if weights is not None:
        return np.array([squared_radius(column, 1 - share, weights) for column in columns])
    rank = radius_rank(columns.shape[1], 1 - share)
    columns.partition(rank)
    return columns[:, rank].copy()
