"""Many kernel sums by the quickest way, each with a bound on its error.

A verdict needs a sum only well enough to compare it with a radius. Callers compute exactly the
few rows that the bound leaves in doubt, so an estimate never changes a verdict.
"""

import numpy as np

from motewatch.numerics.kernels import Kernel, pack
from motewatch.numerics.lattice import lattice_pays, lattice_sums
from motewatch.numerics.products import product_sums, products_pay


def estimates_pay(kernel: Kernel, rows: int, centres: np.ndarray) -> bool:
    """Whether there is a quicker way than `Kernel.sums` for so many rows."""
    sizes = rows, len(centres), centres.shape[1]
    return not kernel.degree and (lattice_pays(*sizes) or products_pay(*sizes))


def estimate_sums(
    kernel: Kernel, rows: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Σⱼ weights[j] k(x, centres[j]) for each row x, and how far it may be from `Kernel.sums`."""
    if not estimates_pay(kernel, len(rows), centres) or weights.min() < 0:
        return kernel.sums(rows, *pack(centres, weights)), np.zeros(len(rows))
    if not np.isfinite(rows).all():  # scaling overflowed: such rows are far from everything
        rows = np.nan_to_num(rows, nan=1e300, posinf=1e300, neginf=-1e300)
    if lattice_pays(len(rows), *centres.shape):
        return lattice_sums(kernel, rows, centres, weights)
    sums, error = product_sums(kernel.gamma, rows, centres, weights)
    if len(wild := np.flatnonzero(error == np.inf)):
        sums[wild], error[wild] = kernel.sums(rows[wild], *pack(centres, weights)), 0
    return sums, error
