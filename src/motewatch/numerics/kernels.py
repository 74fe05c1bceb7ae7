"""Kernel values and weighted kernel sums.

Points are packed into blocks of shape (columns, BLOCK), so that one row meets a whole block at
once. Each row takes the same steps whatever rows come with it, and so gets the same bits.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.numerics.jit import compiled, inlined
from motewatch.numerics.lanes import store
from motewatch.numerics.threads import in_parts
from motewatch.numerics.wide import WIDTH, exp2, fma, largest, load, splat, total

BLOCK = 2 * WIDTH  # two independent chains of arithmetic hide each other's latency
LOG2_E = math.log2(math.e)
_TILE = 32  # rows that share a block while it is in the nearest cache


class Kernel(NamedTuple):
    """exp(−γ‖x − y‖²) if `degree` is 0, or else (γ x·y + coef0)^degree."""

    gamma: float
    degree: int = 0
    coef0: float = 0.0

    def diagonal(self, rows: np.ndarray) -> np.ndarray:
        """k(x, x) for each row."""
        ones = np.ones(len(rows))
        if not self.degree:
            return ones
        base = self.gamma * squared_distances(rows, np.zeros(rows.shape[1])) + self.coef0
        return math.prod([base] * self.degree, start=ones)

    def matrix(self, rows: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """k(x, point) for a few rows x and every packed point, with the last block's filling."""
        out = np.empty((len(rows), len(blocks) * BLOCK))
        for row, values in enumerate(out):
            fill_row(rows, row, blocks, *self, values)
        return out

    def sums(self, rows: np.ndarray, blocks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Σⱼ weights[j] k(x, centre j) for each row x, given centres and weights from `pack`."""
        out = np.empty(len(rows))
        in_parts(
            lambda part: _sums(rows[part], blocks, weights, *self, out[part]),
            len(rows),
            cost=len(weights) * (rows.shape[1] + 8),
        )
        return out


def aligned_empty(*shape: int) -> np.ndarray:
    """An array that starts on a cache line: a vector that straddles two lines costs two loads."""
    memory = np.empty(math.prod(shape) + 8)
    return memory[_to_next_line(memory) :][: len(memory) - 8].reshape(shape)


def pack(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points in blocks, and their weights. The last block is filled up at a weight of 0."""
    blocks = aligned_empty(-(-len(points) // BLOCK), points.shape[1], BLOCK)
    _fill_blocks(points, blocks)
    padded = np.zeros(len(blocks) * BLOCK)
    padded[: len(weights)] = weights
    return blocks, padded


def squared_distances(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """‖x − centre‖² for each row."""
    out = np.empty(len(rows))
    _squared_distances(rows, centre, out)
    return out


def nearest(rows: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """The squared distance from each row to the nearest packed point."""
    out = np.empty(len(rows))
    in_parts(lambda part: _nearest(rows[part], blocks, out[part]), len(rows), blocks.size)
    return out


@compiled
def row_keys(rows: np.ndarray) -> np.ndarray:
    """Each row's place along a line of irrational slope, so that only equal rows meet."""
    slope, keys = np.empty(rows.shape[1]), np.empty(len(rows))
    for column in range(len(slope)):
        slope[column] = np.cos(1.0 + column)
    for i in range(len(rows)):
        key = 0.0
        for column in range(len(slope)):
            key += rows[i, column] * slope[column]
        keys[i] = key
    return keys


@inlined
def block_distances(rows: np.ndarray, row: int, blocks: np.ndarray, block: int) -> Any:
    """Squared distances from a row to a block, by differences: expanded squares would cancel."""
    low = high = splat(0.0)
    for column in range(rows.shape[1]):
        at = (block * rows.shape[1] + column) * BLOCK
        value = splat(rows[row, column])
        low_step, high_step = load(blocks, at) - value, load(blocks, at + WIDTH) - value
        low, high = fma(low_step, low_step, low), fma(high_step, high_step, high)
    return low, high


@inlined
def block_values(
    rows: np.ndarray,
    row: int,
    blocks: np.ndarray,
    block: int,
    gamma: float,
    degree: int,
    coef0: float,
) -> Any:
    """Kernel values between a row and the two halves of a block."""
    if degree == 0:
        low, high = block_distances(rows, row, blocks, block)
        rate = splat(-gamma * LOG2_E)
        return exp2(low * rate), exp2(high * rate)
    low = high = splat(coef0)
    for column in range(rows.shape[1]):
        at = (block * rows.shape[1] + column) * BLOCK
        value = splat(gamma * rows[row, column])
        low, high = fma(load(blocks, at), value, low), fma(load(blocks, at + WIDTH), value, high)
    low_power, high_power = low, high
    for _ in range(degree - 1):
        low_power, high_power = low_power * low, high_power * high
    return low_power, high_power


@compiled
def fill_row(
    rows: np.ndarray,
    row: int,
    blocks: np.ndarray,
    gamma: float,
    degree: int,
    coef0: float,
    out: np.ndarray,
) -> None:
    """Kernel values between one row and every packed point."""
    for block in range(len(blocks)):
        low, high = block_values(rows, row, blocks, block, gamma, degree, coef0)
        store(out, block * BLOCK, low)
        store(out, block * BLOCK + WIDTH, high)


@compiled
def _sums(
    rows: np.ndarray,
    blocks: np.ndarray,
    weights: np.ndarray,
    gamma: float,
    degree: int,
    coef0: float,
    out: np.ndarray,
) -> None:
    partial = np.empty(_TILE * WIDTH)
    for first in range(0, len(rows), _TILE):
        count = min(_TILE, len(rows) - first)
        for i in range(count):
            store(partial, i * WIDTH, splat(0.0))
        for block in range(len(blocks)):
            for i in range(count):
                low, high = block_values(rows, first + i, blocks, block, gamma, degree, coef0)
                sums = fma(low, load(weights, block * BLOCK), load(partial, i * WIDTH))
                store(partial, i * WIDTH, fma(high, load(weights, block * BLOCK + WIDTH), sums))
        for i in range(count):
            out[first + i] = total(load(partial, i * WIDTH))


@compiled
def _nearest(rows: np.ndarray, blocks: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        negated = splat(-np.inf)
        for block in range(len(blocks)):
            low, high = block_distances(rows, row, blocks, block)
            negated = max(max(-high, -low), negated)
        out[row] = -largest(negated)


@compiled
def _to_next_line(memory: np.ndarray) -> np.intp:
    return (8 - np.intp(memory.ctypes.data) // 8) % 8


@compiled
def _fill_blocks(points: np.ndarray, blocks: np.ndarray) -> None:
    for i in range(len(blocks) * BLOCK):
        source = i if i < len(points) else 0
        for column in range(points.shape[1]):
            blocks[i // BLOCK, column, i % BLOCK] = points[source, column]


@compiled
def _squared_distances(rows: np.ndarray, centre: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        squares = 0.0
        for column in range(len(centre)):
            step = rows[row, column] - centre[column]
            squares += step * step
        out[row] = squares


@compiled
def differ(rows: np.ndarray, others: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`(rows != others[places]).any(axis=1)`, with no copy."""
    different = np.zeros(len(rows), np.bool_)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            different[row] |= rows[row, column] != others[places[row], column]
    return different
