"""SVDD's dual: minimise ½ αᵀKα − ½ S αᵀdiag K, with Σα = S and 0 ≤ α ≤ upper.

With S = νn these are libsvm's units, and a row's gradient falls as its distance grows.
SMO runs on a working set, and the conditions of optimality are then checked on every row, which
makes the paper's training-set reduction exact. Rows far from the boundary need no exact gradient
for that, so each gradient carries a `slack` that bounds its error.
"""

import warnings
from typing import NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.numerics.estimates import estimate_sums
from motewatch.numerics.kernels import Kernel, pack, squared_distances
from motewatch.numerics.smo import descend

_FEW_ROWS = 4096  # so few are solved as one working set
_NEWCOMERS = 1024  # the least number of rows at a limit in a working set
_THINNING = 4  # the first guess comes from one row in so many
_ROUND_GOAL = 0.03  # the share of the gap that a round may leave
_MOST_ROUNDS = 300


class Dual(NamedTuple):
    alpha: np.ndarray
    sums: np.ndarray  # Kα
    slack: np.ndarray  # bounds the error in each sum


def solve_dual(kernel: Kernel, rows: np.ndarray, upper: np.ndarray, nu: float, tol: float) -> Dual:
    """Solve to libsvm's `tol`, with S = ν Σ upper."""
    total = nu * upper.sum()
    diagonal = kernel.diagonal(rows)
    size = float(diagonal.max())
    if not size * total < 1e150:
        raise InputError("the kernel's values are too large: scale the columns, or lower gamma")
    if 0 < size < 0.5:  # a multiple of the kernel has the same solution, and suits the tolerance
        factor = size ** (-1 / kernel.degree)
        larger = Kernel(kernel.gamma * factor, kernel.degree, kernel.coef0 * factor)
        alpha, sums, slack = solve_dual(larger, rows, upper, nu, tol)
        return Dual(alpha, sums * size, slack * size)
    alpha = _first_guess(kernel, rows, upper, nu, tol)
    used = alpha > 0
    sums, slack = estimate_sums(kernel, rows, rows.compress(used, axis=0), alpha[used])
    # Small gradients need a tolerance to match, and large ones cannot beat their rounding.
    tol = max(tol * min(1.0, total), 1e-13 * size * total)
    _optimise(kernel, rows, upper, diagonal, tol, dual := Dual(alpha, sums, slack))
    return dual


def _optimise(
    kernel: Kernel,
    rows: np.ndarray,
    upper: np.ndarray,
    diagonal: np.ndarray,
    tol: float,
    dual: Dual,
) -> None:
    """Improve `dual` in place, until no row can break the conditions of optimality by `tol`."""
    alpha, sums, slack = dual
    linear = alpha.sum() / 2 * diagonal
    level = np.inf  # the gradient on the boundary
    for _ in range(_MOST_ROUNDS):
        gradient = sums - linear
        rising = np.where(alpha < upper, gradient - slack, np.inf)
        falling = np.where(alpha > 0, gradient + slack, -np.inf)
        gap = falling.max() - rising.min()
        if gap <= tol:
            return
        if len(rows) <= _FEW_ROWS and not slack.any():
            alpha[:], gradient, solved = descend(kernel, rows, alpha, upper, gradient, tol)
            sums[:] = gradient + linear
            if solved:
                return
            continue

        working = _working_set(rising, falling)
        vague = np.flatnonzero((slack > 0) & (working | (np.abs(gradient - level) <= slack)))
        sums[vague], slack[vague] = _sums(kernel, rows, vague, rows, alpha), 0
        work = np.flatnonzero(working)
        chosen, before = rows.take(work, axis=0), sums[work] - linear[work]
        goal = max(tol / 2, _ROUND_GOAL * gap)
        better, after, _ = descend(kernel, chosen, alpha[work], upper[work], before, goal)
        change, level = better - alpha[work], after[better > 0].max(initial=-np.inf)
        alpha[work], sums[work] = better, after + linear[work]

        # No sum moves by more than ‖φ(x)‖ times the distance that the centre moved.
        moved = np.sqrt(abs((change * (after - before)).sum()) * diagonal)
        safe = ~working & (np.minimum(rising - level, level - falling) > 2 * moved)
        slack += safe * moved
        near = np.flatnonzero(~(safe | working))
        sums[near] += _sums(kernel, rows, near, chosen, change)
    warnings.warn("SVDD stopped short of tol; scaling the columns may help", stacklevel=2)


def _sums(
    kernel: Kernel, rows: np.ndarray, index: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Kernel sums at the indexed rows, over the centres that have any weight."""
    used = np.flatnonzero(weights != 0)
    return kernel.sums(rows.take(index, axis=0), *pack(centres.take(used, axis=0), weights[used]))


def _working_set(rising: np.ndarray, falling: np.ndarray) -> np.ndarray:
    """Marks the rows between their limits, and those at a limit that are keenest to leave it."""
    can_rise, can_fall = rising < np.inf, falling > -np.inf
    working = can_rise & can_fall
    count = max(_NEWCOMERS, int(np.count_nonzero(working)))
    givers = _least(-falling, ~can_rise, count // 2)
    working[givers] = working[_least(rising, ~can_fall, count - len(givers))] = True
    return working


def _least(values: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    index = np.flatnonzero(among)
    return index if len(index) <= count else index[values[index].argpartition(count)[:count]]


def _first_guess(
    kernel: Kernel, rows: np.ndarray, upper: np.ndarray, nu: float, tol: float
) -> np.ndarray:
    """Fill α from the outside in: by the solution on a share of the rows, if they are many."""
    if nu == 1:
        return upper.copy()
    total = upper.sum()
    if len(rows) <= _FEW_ROWS:
        nearness = -squared_distances(rows, upper @ rows / total)
    else:
        few = rows[::_THINNING].copy()
        alpha = solve_dual(kernel, few, upper[::_THINNING].copy(), nu, 10 * tol).alpha
        nearness, _ = estimate_sums(kernel, rows, few[alpha > 0], alpha[alpha > 0])
        nearness -= alpha.sum() / 2 * kernel.diagonal(rows)
    order = nearness.argsort()
    room = upper[order]
    alpha = np.empty(len(rows))
    alpha[order] = np.minimum(np.maximum(nu * total - (room.cumsum() - room), 0), room)
    return alpha
