"""Sequential minimal optimisation with second-order selection."""

import numpy as np

from motewatch.numerics.jit import compiled, inlined
from motewatch.numerics.kernels import Kernel, aligned_empty, fill_row, pack
from motewatch.numerics.lanes import store, where
from motewatch.numerics.wide import WIDTH, fma, largest, load, splat

_LEAST_CURVATURE = 1e-12  # readings repeat, and then the objective is flat between them
_MOST_STEPS_A_ROW = 100
_MOST_CACHED = 25_000_000  # kernel values: 200 MB


def descend(
    kernel: Kernel,
    rows: np.ndarray,
    alpha: np.ndarray,
    upper: np.ndarray,
    gradient: np.ndarray,
    tol: float,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Lower ½ αᵀKα + pᵀα, keeping Σα and 0 ≤ α ≤ upper.

    It stops when no gradient of an α that can fall exceeds by `tol` that of one that can rise.
    Returns the new α, its gradient, and whether it got that far in the steps allowed.
    """
    count = len(rows)
    blocks, diagonal = pack(rows, kernel.diagonal(rows))
    size = len(diagonal)
    state = aligned_empty(5, size)
    state[:3, count:] = 0  # the filling of the last block can neither rise nor fall
    state[0, :count], state[1, :count], state[2, :count] = alpha, upper - alpha, gradient
    state[3], state[4] = diagonal, np.arange(size)
    # Over few columns a kernel row is computed about as fast as it is fetched from main memory.
    kept = min(2**14 * rows.shape[1] ** 2, _MOST_CACHED) // size
    cache = aligned_empty(min(count, kept) + 2, size)
    alpha, room, gradient, diagonal, index = state
    solved = _descend(
        rows, blocks, *kernel, alpha, room, gradient, diagonal, index, upper, tol, cache
    )
    return alpha[:count], gradient[:count], solved


@compiled
def _descend(
    rows: np.ndarray,
    blocks: np.ndarray,
    gamma: float,
    degree: int,
    coef0: float,
    alpha: np.ndarray,
    room: np.ndarray,
    gradient: np.ndarray,
    diagonal: np.ndarray,
    index: np.ndarray,
    upper: np.ndarray,
    tol: float,
    cache: np.ndarray,
) -> bool:
    size = len(alpha)
    slots = np.empty(size, np.int64)  # when each kernel row went into the cache, which is a ring
    for i in range(size):
        slots[i] = -len(cache)
    filled = 0
    for _ in range(_MOST_STEPS_A_ROW * size):
        i = _steepest(gradient, room, index)
        if i < 0:
            return True
        if filled - slots[i] >= len(cache):
            fill_row(rows, i, blocks, gamma, degree, coef0, cache[filled % len(cache)])
            slots[i], filled = filled, filled + 1
        row_i = cache[slots[i] % len(cache)]
        j, gap = _partner(i, gradient, alpha, diagonal, index, row_i)
        if j < 0 or gap <= tol:
            return True
        if filled - slots[j] >= len(cache):
            fill_row(rows, j, blocks, gamma, degree, coef0, cache[filled % len(cache)])
            slots[j], filled = filled, filled + 1
        row_j = cache[slots[j] % len(cache)]
        curvature = diagonal[i] + diagonal[j] - 2 * row_i[j]
        step = (gradient[j] - gradient[i]) / max(curvature, _LEAST_CURVATURE)
        step = min(step, room[i], alpha[j])
        alpha[i] = upper[i] if step == room[i] else min(alpha[i] + step, upper[i])
        alpha[j] -= step
        room[i], room[j] = upper[i] - alpha[i], upper[j] - alpha[j]
        for at in range(0, size, WIDTH):
            change = load(row_i, at) - load(row_j, at)
            store(gradient, at, fma(splat(step), change, load(gradient, at)))
    return False


@inlined
def _steepest(gradient: np.ndarray, room: np.ndarray, index: np.ndarray) -> int:
    """The row of least gradient among those that can rise, or -1."""
    best, winner = splat(-np.inf), splat(-1.0)
    for at in range(0, len(gradient), WIDTH):
        descent = where(load(room, at) > 0, -load(gradient, at), -np.inf)
        winner = where(descent > best, load(index, at), winner)
        best = max(best, descent)
    return int(largest(where(largest(best) > best, -1.0, winner)))


@inlined
def _partner(
    i: int,
    gradient: np.ndarray,
    alpha: np.ndarray,
    diagonal: np.ndarray,
    index: np.ndarray,
    values: np.ndarray,
) -> tuple[int, float]:
    """The row that gains most by giving to row i, slope² / curvature; and the greatest slope."""
    best, winner, gap = splat(0.0), splat(-1.0), splat(0.0)
    for at in range(0, len(gradient), WIDTH):
        slope = max(0.0, load(gradient, at) - gradient[i])
        slope = where(load(alpha, at) > 0, slope, 0.0)
        curvature = fma(splat(-2.0), load(values, at), load(diagonal, at) + splat(diagonal[i]))
        gain = slope * slope / max(_LEAST_CURVATURE, curvature)
        winner = where(gain > best, load(index, at), winner)
        best, gap = max(best, gain), max(gap, slope)
    winner = where(largest(best) > best, -1.0, winner)
    return int(largest(winner)), largest(gap)
