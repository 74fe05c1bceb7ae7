"""Many kernel sums by the quickest way, each with a bound on its error.

A verdict needs a sum only well enough to compare it with a radius. Callers compute exactly the
few rows that the bound leaves in doubt, so an estimate never changes a verdict.
"""

from typing import TYPE_CHECKING

import numpy as np

from motewatch.numerics.kernels import Kernel, pack
from motewatch.numerics.products import product_sums, products_pay

if TYPE_CHECKING:
    from motewatch.numerics.gauss.transform import GaussTransform

_LEAST_CENTRES, _LEAST_PAIRS = 512, 2**22  # fewer are summed before a transform is built


def gauss_transform(
    gamma: float, centres: np.ndarray, weights: np.ndarray, rows: int
) -> "GaussTransform":
    """It is imported here, so that small models do without."""
    from motewatch.numerics.gauss.transform import GaussTransform

    return GaussTransform(gamma, centres, weights, rows)


def estimates_pay(kernel: Kernel, rows: int, centres: np.ndarray, weights: np.ndarray) -> bool:
    """Whether there is a quicker way than `Kernel.sums` for so many rows."""
    many = min(rows, len(centres)) >= _LEAST_CENTRES and rows * len(centres) >= _LEAST_PAIRS
    return (many or products_pay(rows, *centres.shape)) and not kernel.degree and weights.min() >= 0


def estimate_sums(
    kernel: Kernel, rows: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Σⱼ weights[j] k(x, centres[j]) for each row x, and how far it may be from `Kernel.sums`."""
    if not estimates_pay(kernel, len(rows), centres, weights):
        return kernel.sums(rows, *pack(centres, weights)), np.zeros(len(rows))
    if not products_pay(len(rows), *centres.shape):
        return gauss_transform(kernel.gamma, centres, weights, len(rows)).sums(rows)
    if not np.isfinite(rows).all():  # scaling overflowed: such rows are far from everything
        rows = np.nan_to_num(rows, nan=1e300, posinf=1e300, neginf=-1e300)
    sums, error = product_sums(kernel.gamma, rows, centres, weights)
    if len(wild := np.flatnonzero(error == np.inf)):
        sums[wild], error[wild] = kernel.sums(rows[wild], *pack(centres, weights)), 0
    return sums, error
