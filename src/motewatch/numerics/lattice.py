"""RBF sums over few columns in linear time, with a proven bound on the error.

A Gaussian is the convolution of two narrower ones. In units where γ = a, along each column,

    exp(−a (x − y)²) = √(4a/π) Σ_z exp(−2a (x − z)²) exp(−2a (y − z)²),   z over the integers,

to a relative 2 exp(−π²/4a), by Poisson's summation formula. So each centre is spread onto the
16 nearest lattice points in each column, and each row gathers from its own. The points left out
lie 8 or more away, and would add less than 3 exp(−128a) a column.
"""

import math
from typing import Any

import numpy as np

from motewatch.numerics.jit import compiled, inlined
from motewatch.numerics.kernels import Kernel, pack
from motewatch.numerics.lanes import store
from motewatch.numerics.threads import THREADS, in_parts, thread_map
from motewatch.numerics.wide import WIDTH, exp2, fma, load, splat, total

_A = 0.16
_RIPPLE = 2.01 * math.exp(-(math.pi**2) / (4 * _A))
_TAIL = 3 * math.exp(-128 * _A)
_REACH = 12  # in lattice steps; a centre further off adds less than _TAIL
_MOST_POINTS = 2**23
_RATE = -2 * _A * math.log2(math.e)
_STEPS = np.arange(float(WIDTH))


def lattice_pays(rows: int, centres: int, columns: int) -> bool:
    """Whether the lattice is quicker than rows × centres kernel evaluations."""
    window = 2 * WIDTH ** (columns - 1) + 300 if columns <= 4 else math.inf
    return rows * centres > window * (rows + 2 * centres) + 1e6


def lattice_sums(
    kernel: Kernel, rows: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sums, for weights of 0 or more, and bounds on their errors."""
    sums = _box_sums(kernel, rows, centres, weights)
    return sums, rows.shape[1] * (_RIPPLE * sums + 2 * _TAIL * weights.sum())


def _box_sums(
    kernel: Kernel, rows: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Halve the rows' box until a lattice fits it, so that far-flung rows cost little."""
    step = math.sqrt(_A / kernel.gamma)
    sums = np.zeros(len(rows))
    boxes = [(np.arange(len(rows)), rows, centres, weights)]
    while boxes:
        index, rows, centres, weights = boxes.pop()
        low, high = _extent(rows)
        near = _within(centres, low - _REACH * step, high + _REACH * step)
        if not near.all():
            centres, weights = centres.compress(near, axis=0), weights[near]
        sides = np.minimum(high - low, step * _MOST_POINTS) / step
        shape = sides.astype(np.int64) + 2 * _REACH + WIDTH + 2
        pays = lattice_pays(len(rows), len(centres), len(shape))
        if pays and shape.prod(dtype=float) <= min(_MOST_POINTS, len(rows) * len(centres) / 16):
            sums[index] = _spread_and_gather(rows, centres, weights, low, step, shape)
        elif pays and sides.max() > _REACH:
            axis = sides.argmax()
            middle = max(low[axis] / 2 + high[axis] / 2, np.nextafter(low[axis], np.inf))
            below = rows[:, axis] < middle
            for side in (below, ~below):
                boxes.append((index[side], rows.compress(side, axis=0), centres, weights))
        else:
            sums[index] = kernel.sums(rows, *pack(centres, weights))
    return sums


def _spread_and_gather(
    rows: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    low: np.ndarray,
    step: float,
    shape: np.ndarray,
) -> np.ndarray:
    def windows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        corners, offsets = np.empty(len(points), np.int64), np.empty(points.shape)
        _locate(points, low, step, shape, corners, offsets)
        order = corners.argsort()  # neighbours in turn find their windows in the cache
        return corners[order], offsets.take(order, axis=0), order

    lines = np.zeros(1, np.int64)  # where each line of a window starts, from the window's corner
    for size in shape[1:]:
        lines = (lines[:, None] + np.arange(WIDTH)).ravel() * size
    lattice = np.zeros(shape.prod())
    # Threads take turns at the planes of the first column, so that none writes where another does.
    turns = min(THREADS, WIDTH) if len(shape) > 2 else 1
    plane = int(shape[1:].prod())
    corners, offsets, order = windows(centres)
    weights = weights[order]
    thread_map(
        lambda turn: _spread(corners, offsets, weights, lines, plane, turn, turns, lattice),
        range(turns),
    )
    if rows is not centres:
        corners, offsets, order = windows(rows)
    gathered, sums = np.empty((2, len(order)))
    in_parts(
        lambda part: _gather(corners[part], offsets[part], lines, lattice, gathered[part]),
        len(order),
        cost=len(lines) * WIDTH + 500,
    )
    sums[order] = gathered * (4 * _A / math.pi) ** (len(shape) / 2)
    return sums


@compiled
def _extent(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.empty(points.shape[1]), np.empty(points.shape[1])
    for column in range(points.shape[1]):
        least = most = points[0, column]
        for i in range(len(points)):
            least, most = min(least, points[i, column]), max(most, points[i, column])
        low[column], high[column] = least, most
    return low, high


@compiled
def _within(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    inside = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        inside[i] = True
        for column in range(len(low)):
            inside[i] &= low[column] <= points[i, column] <= high[column]
    return inside


@compiled
def _locate(
    points: np.ndarray,
    low: np.ndarray,
    step: float,
    shape: np.ndarray,
    corners: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Write the flat index of each point's window, and the point's place within it."""
    for i in range(len(points)):
        corners[i] = 0
        for column in range(len(shape)):
            place = (points[i, column] - low[column]) / step + _REACH + 1
            cell = int(min(max(place, 0.0), shape[column] - WIDTH))
            corners[i] = corners[i] * shape[column] + cell
            offsets[i, column] = place - cell + (WIDTH // 2 - 1)


@inlined
def _window(offsets: np.ndarray, i: int, weight: float, factors: np.ndarray) -> Any:
    """A point's Gaussian along the last column; `factors` gets its multiple on each line."""
    factors[0], filled = weight, 1
    bell = splat(0.0)
    for column in range(offsets.shape[1]):
        if column:
            for line in range(filled - 1, -1, -1):
                store(factors, line * WIDTH, splat(factors[line]) * bell)
            filled *= WIDTH
        away = load(_STEPS, 0) - splat(offsets[i, column])
        bell = exp2(away * away * splat(_RATE))
    return bell


@compiled
def _spread(
    corners: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    lines: np.ndarray,
    plane: int,
    turn: int,
    turns: int,
    lattice: np.ndarray,
) -> None:
    factors = np.empty(len(lines))
    run = min(len(lines), max(len(lines) // WIDTH, WIDTH))  # lines in one plane
    for i in range(len(corners)):
        bell, corner = _window(offsets, i, weights[i], factors), corners[i]
        for first in range((turn - corner // plane) % turns * run, len(lines), turns * run):
            for line in range(np.uintp(first), np.uintp(first + run)):
                at = corner + lines[line]
                store(lattice, at, fma(splat(factors[line]), bell, load(lattice, at)))


@compiled
def _gather(
    corners: np.ndarray,
    offsets: np.ndarray,
    lines: np.ndarray,
    lattice: np.ndarray,
    out: np.ndarray,
) -> None:
    factors = np.empty(len(lines))
    for i in range(len(corners)):
        bell, corner = _window(offsets, i, 1.0, factors), corners[i]
        even, odd = splat(factors[0]) * load(lattice, corner), splat(0.0)
        for line in range(1, len(lines)):  # two sums take turns, so that neither waits
            even, odd = fma(splat(factors[line]), load(lattice, corner + lines[line]), odd), even
        out[i] = total((even + odd) * bell)
