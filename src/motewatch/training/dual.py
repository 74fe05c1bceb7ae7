"""SVDD's dual: minimise ½ αᵀKα − ½ S αᵀdiag K, with Σα = S and 0 ≤ α ≤ upper.

With S = νn these are libsvm's units, and a row's gradient falls as its distance grows.
SMO runs on a working set, and the conditions of optimality are then checked on every row, which
makes the paper's training-set reduction exact. Rows far from the boundary need no exact gradient
for that, so each gradient carries a `slack` that bounds its error.
"""

from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.numerics.kernels import Kernel, pack, squared_distances
from motewatch.numerics.lattice import estimate_sums
from motewatch.numerics.smo import descend

WORKING_SET = 1024
COARSE = 4
MARGIN = 2
INNER = 0.1


class Dual(NamedTuple):
    alpha: np.ndarray
    sums: np.ndarray  # Kα
    slack: np.ndarray  # bounds the error in each sum


def solve_dual(kernel: Kernel, rows: np.ndarray, upper: np.ndarray, nu: float, tol: float) -> Dual:
    """Solve to libsvm's `tol`, with S = ν Σ upper."""
    total = nu * upper.sum()
    diagonal = kernel.diagonal(rows)
    size = diagonal.max()
    if not size * total < 1e150:
        raise InputError("the kernel's values are too large: scale the columns, or lower gamma")
    # Small gradients need a tolerance to match, and large ones cannot beat their rounding.
    tol = max(tol * min(1.0, size * total), 1e-13 * size * total)
    linear = total / 2 * diagonal
    alpha = _first_guess(kernel, rows, upper, nu, tol)
    support = alpha.nonzero()[0]
    sums, slack = estimate_sums(kernel, rows, rows.take(support, axis=0), alpha[support])
    gradient = sums - linear
    while True:
        rising = np.where(alpha < upper, gradient - slack, np.inf)
        falling = np.where(alpha > 0, gradient + slack, -np.inf)
        gap = falling.max() - rising.min()
        if gap <= tol:
            return Dual(alpha, gradient + linear, slack)
        work = _working_set(rising, falling)
        if len(vague := work[slack[work] > 0]):
            gradient[vague] = _sums(kernel, rows, vague, rows, alpha) - linear[vague]
            slack[vague] = 0
        chosen = rows.take(work, axis=0)
        goal = tol / 2 if len(work) == len(rows) else max(tol / 2, INNER * gap)
        new_alpha, new_gradient = descend(
            kernel, chosen, alpha[work], upper[work], gradient[work], goal
        )
        change = new_alpha - alpha[work]
        if len(work) < len(rows):
            # No gradient moves by more than ‖φ(x)‖ times the distance that the centre moved.
            moved = np.sqrt(abs((change * (new_gradient - gradient[work])).sum()) * diagonal)
            level = new_gradient[new_alpha > 0].max()
            skip = np.minimum(rising - level, level - falling) > MARGIN * moved
            slack += skip * moved
            skip[work] = True
            near = np.flatnonzero(~skip)
            gradient[near] += _sums(kernel, rows, near, chosen, change)
            slack[work] = 0
        alpha[work], gradient[work] = new_alpha, new_gradient


def _sums(
    kernel: Kernel, rows: np.ndarray, index: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Kernel sums at the indexed rows, over the centres that have any weight."""
    used = np.flatnonzero(weights != 0)
    return kernel.sums(rows.take(index, axis=0), *pack(centres.take(used, axis=0), weights[used]))


def _working_set(rising: np.ndarray, falling: np.ndarray) -> np.ndarray:
    """The rows most eager to fall and to rise; short of violators, those next to the boundary."""
    if len(rising) <= WORKING_SET:
        return np.arange(len(rising))
    givers = _least(-falling, WORKING_SET // 2)
    return np.union1d(givers, _least(rising, WORKING_SET - len(givers)))


def _least(values: np.ndarray, count: int) -> np.ndarray:
    index = np.flatnonzero(values < np.inf)
    return index if len(index) <= count else index[values[index].argpartition(count)[:count]]


def _first_guess(
    kernel: Kernel, rows: np.ndarray, upper: np.ndarray, nu: float, tol: float
) -> np.ndarray:
    """Fill α from the outside in, by the solution on a share of the rows if they are many."""
    if len(rows) <= WORKING_SET or not COARSE:
        nearness = -squared_distances(rows, upper @ rows / upper.sum())
    else:
        few = rows[::COARSE].copy()
        alpha = solve_dual(kernel, few, upper[::COARSE].copy(), nu, 10 * tol).alpha
        used = alpha.nonzero()[0]
        nearness = estimate_sums(kernel, rows, few[used], alpha[used])[0]
        nearness -= alpha.sum() / 2 * kernel.diagonal(rows)
    order = nearness.argsort()
    room = upper[order]
    alpha = np.empty(len(rows))
    alpha[order] = np.minimum(np.maximum(nu * upper.sum() - (room.cumsum() - room), 0), room)
    return alpha
