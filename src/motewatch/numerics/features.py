"""Dense layers and sums of waves. A row gets the same bits whatever rows come with it."""

import math
from typing import Any

import numpy as np

from motewatch.numerics.jit import compiled, inlined
from motewatch.numerics.lanes import store, where
from motewatch.numerics.wide import WIDTH, exp2, fma, load, splat, total

_LOG2_E = math.log2(math.e)
_ROUNDER = 1.5 * 2**52  # adding it and taking it away leaves the nearest integer
_TURN = 2 * math.pi
# cos 2πf as a series in f², highest power first: within 1e-12 for |f| ≤ 1/2.
_COSINE = tuple((-(_TURN**2)) ** k / math.factorial(2 * k) for k in range(11, -1, -1))
_TILE = 64  # rows scaled at once


def padded(values: np.ndarray) -> np.ndarray:
    """Flat, and followed by zeros, so that a vector may be loaded from any of its places."""
    return np.concatenate([values.ravel(), np.zeros(WIDTH)])


def scaled(X: np.ndarray, shift: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(X − shift) / scale in float64."""
    out = np.empty(X.shape)
    _scale(plain(X), shift, scale, out)
    return out


def plain(X: np.ndarray) -> np.ndarray:
    """C-ordered and writable floats, since each other layout would be compiled for again."""
    if X.flags.carray and X.dtype.char in "fd" and X.dtype.isnative:
        return X
    return np.array(X, np.float64, order="C")


@compiled
def _scale(X: np.ndarray, shift: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(X)):
        for i in range(len(shift)):
            out[row, i] = (X[row, i] - shift[i]) / scale[i]


@compiled
def all_finite(values: np.ndarray) -> bool:
    wild = False
    for i in range(len(values)):
        wild |= values[i] - values[i] != 0
    return not wild


@inlined
def _activation(x: Any, squash: bool) -> Any:
    if not squash:
        return x
    small = exp2(abs(x) * -_LOG2_E)
    return where(x > 0, 1.0, small) / (1 + small)


@compiled
def dense(
    rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray, squash: bool, out: np.ndarray
) -> None:
    """out = rows · matrix + bias, through a sigmoid if `squash`, given `padded` parameters."""
    outputs, last = out.shape[1], len(rows) - 1
    tile = np.empty((4, len(bias)))
    for first in range(0, len(rows), 4):  # four rows share each load of the matrix
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        for j in range(0, outputs, WIDTH):
            a = b = c = d = load(bias, j)
            for i in range(rows.shape[1]):
                weights = load(matrix, i * outputs + j)
                a = fma(splat(rows[first, i]), weights, a)
                b = fma(splat(rows[second, i]), weights, b)
                c = fma(splat(rows[third, i]), weights, c)
                d = fma(splat(rows[fourth, i]), weights, d)
            store(tile, j, _activation(a, squash))
            store(tile, j + len(bias), _activation(b, squash))
            store(tile, j + 2 * len(bias), _activation(c, squash))
            store(tile, j + 3 * len(bias), _activation(d, squash))
        for k in range(min(4, len(rows) - first)):
            for j in range(outputs):
                out[first + k, j] = tile[k, j]


@compiled
def wave_sums(
    rows: np.ndarray,
    draws: np.ndarray,
    stride: int,
    phases: np.ndarray,
    amplitudes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Σⱼ amplitudes[j] cos(phases[j] + Σᵢ x[i] draws[j + (d − 1 − i) stride]), all `padded`."""
    columns = rows.shape[1]
    for row in range(len(rows)):
        sums = splat(0.0)
        for j in range(0, len(phases) - WIDTH, WIDTH):
            angle = load(phases, j)
            for i in range(columns):
                angle = fma(splat(rows[row, i]), load(draws, j + (columns - 1 - i) * stride), angle)
            turns = angle * (1 / _TURN)
            turns = turns - ((turns + _ROUNDER) - _ROUNDER)
            square, cosine = turns * turns, splat(0.0)
            for coefficient in _COSINE:
                cosine = fma(cosine, square, splat(coefficient))
            sums = fma(cosine, load(amplitudes, j), sums)
        out[row] = total(sums)


@compiled
def fence_off(
    rows: np.ndarray, low: np.ndarray, high: np.ndarray, far: float, out: np.ndarray
) -> None:
    """For each row beyond the box, out = far + its squared distance from the box."""
    for row in range(len(rows)):
        beyond = 0.0
        for i in range(len(low)):
            excess = max(low[i] - rows[row, i], rows[row, i] - high[i], 0.0)
            beyond += excess * excess
        if beyond > 0:
            out[row] = far + beyond


@compiled
def scaled_distances(
    X: np.ndarray, shift: np.ndarray, scale: np.ndarray, centre: np.ndarray, out: np.ndarray
) -> None:
    """‖(x − shift) / scale − centre‖², with no copy of X."""
    columns, flat = len(centre), X.reshape(-1)
    # Laid end to end, short rows still fill the vector divider.
    height = min(_TILE, (len(X) + 3) // 4 * 4)
    size = height * columns
    shifts, scales, centres, squares = (
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.zeros(size),
    )
    for k in range(size):
        j = k % columns
        shifts[k], scales[k], centres[k] = shift[j], scale[j], centre[j]
    tile, sums = squares.reshape(height, columns), np.empty(height)
    for first in range(0, len(X), _TILE):
        values, distances = flat[first * columns : (first + _TILE) * columns], out[first:]
        for k in range(len(values)):
            step = (values[k] - shifts[k]) / scales[k] - centres[k]
            squares[k] = step * step
        for quartet in range(height // 4):  # each row adds in order, but four add at once
            a = b = c = d = 0.0
            row = 4 * quartet
            for j in range(columns):
                a, b = a + tile[row, j], b + tile[row + 1, j]
                c, d = c + tile[row + 2, j], d + tile[row + 3, j]
            sums[row], sums[row + 1], sums[row + 2], sums[row + 3] = a, b, c, d
        for row in range(len(values) // columns):
            distances[row] = sums[row]
