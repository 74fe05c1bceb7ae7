"""RBF sums term by term, over the leaves of a k-d tree that are near enough to matter.

A leaf that is skipped adds its weight, times the kernel at the nearest point of its box, to the
bound on the error. A row meets its leaves in one order, whatever rows come with it.
"""

from typing import Any, NamedTuple

import numpy as np

from motewatch.numerics.jit import compiled, embedded, unsigned
from motewatch.numerics.kernels import BLOCK, LOG2_E, aligned_empty, block_distances, pack
from motewatch.numerics.lanes import SINGLE, loader, spreader, store, where
from motewatch.numerics.threads import in_parts
from motewatch.numerics.wide import WIDTH, exp2, fma, largest, load, splat, total

_HALF = 64  # lanes of single precision: four chains of arithmetic hide each other's latency
_LEAF = 2 * _HALF
_TILE = 64  # rows that share a leaf while it is in the nearest cache
_SAMPLED = 32  # centres that choose the column along which to split
# A leaf is skipped where the kernel stays below 2 to the minus this: 5e-7, or 1e-18 if precise.
_ROUGH_REACH, _PRECISE_REACH = 21.0, 60.0
_SINGLE_ROUNDOFF = 2.0**-24
_SINGLE_RANGE = 1000.0  # kernel widths from the origin; further out, single precision is too coarse
_PRECISE_ROUNDING = 1e-12  # relative

_load_half, _splat_half = loader(_HALF), spreader(SINGLE, _HALF)


class _Boxes(NamedTuple):
    """Each leaf's corners and weight, in groups of `WIDTH` leaves."""

    low: np.ndarray  # (groups, columns, WIDTH)
    high: np.ndarray
    weights: np.ndarray


class Leaves:
    """Centres with weights of 0 or more. `origin` is a point in the midst of them."""

    def __init__(
        self, gamma: float, origin: np.ndarray, centres: np.ndarray, weights: np.ndarray
    ) -> None:
        self._rate, self._origin, self._weight = gamma * LOG2_E, origin, weights.sum()
        filling = (0, -len(centres) % _LEAF)
        centres = np.pad(centres, (filling, (0, 0)), "edge")
        weights = np.pad(weights / self._weight, filling)[_arrange(centres)]
        self._double = pack(centres, weights)
        self._boxes = _boxes(self._double[0], weights)
        blocks = aligned_empty(centres.size // 2).view(np.float32)
        blocks = blocks.reshape(-1, centres.shape[1], _LEAF)
        blocks[:] = self._in_single(centres).reshape(len(blocks), _LEAF, -1).transpose(0, 2, 1)
        self._single = blocks, weights.astype(np.float32)

    def sums(self, rows: np.ndarray, precise: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Sums and bounds on their errors: in single precision, or three times slower in double."""
        out, singles = np.empty((len(rows), 2)), self._in_single(rows)
        fixed = *self._boxes, *self._double, *self._single, self._rate, precise
        in_parts(
            lambda part: _sums(rows[part], singles[part], *fixed, out[part]),
            len(rows),
            cost=self._single[0].size,
        )
        out *= self._weight
        return out[:, 0], out[:, 1]

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """The squared distance from each row to the nearest centre."""
        out, (low, high, _), blocks = np.empty(len(rows)), self._boxes, self._double[0]
        in_parts(
            lambda part: _nearest(rows[part], low, high, blocks, out[part]), len(rows), low.size
        )
        return out

    def _in_single(self, points: np.ndarray) -> np.ndarray:
        """In units where the kernel is 2^−‖x − y‖². Wild values are clipped, yet out of reach."""
        out = np.empty(points.shape, np.float32)
        _rescale(points, self._origin, self._rate**0.5, out)
        return out


def _arrange(centres: np.ndarray) -> np.ndarray:
    """Put centres in leaves, in place, by halving along the widest column. Returns their order."""
    order, spans = np.arange(len(centres)), [(0, len(centres))]
    for start, end in spans:
        if end - start > _LEAF:
            span, half = centres[start:end], _LEAF * -((start - end) // (2 * _LEAF))
            parts = span[:, _widest(span)].argpartition(half)
            span[:], order[start:end] = span.take(parts, axis=0), order[start:end][parts]
            spans += (start, start + half), (start + half, end)
    return order


@compiled
def _widest(points: np.ndarray) -> int:
    """The column in which a sample of the points has the greatest range."""
    widest, most = 0, 0.0
    for column in range(points.shape[1]):
        low = high = points[0, column]
        for i in range(0, len(points), len(points) // _SAMPLED):
            low, high = min(low, points[i, column]), max(high, points[i, column])
        if high - low > most:
            widest, most = column, high - low
    return widest


def _boxes(blocks: np.ndarray, weights: np.ndarray) -> _Boxes:
    """The last group is filled up with boxes that are infinitely far away."""
    leaves = blocks.reshape(-1, _LEAF // BLOCK, *blocks.shape[1:])
    filling = (0, -len(leaves) % WIDTH)

    def grouped(corners: np.ndarray) -> np.ndarray:
        filled = np.pad(corners, (filling, (0, 0)), constant_values=np.inf)
        return filled.reshape(-1, WIDTH, corners.shape[1]).transpose(0, 2, 1).copy()

    low, high = leaves.min(axis=1).min(axis=2), leaves.max(axis=1).max(axis=2)
    return _Boxes(grouped(low), grouped(high), np.pad(weights.reshape(-1, _LEAF).sum(1), filling))


@compiled
def _rescale(points: np.ndarray, origin: np.ndarray, factor: float, out: np.ndarray) -> None:
    for i in range(len(points)):
        for column in range(len(origin)):
            value = (points[i, column] - origin[column]) * factor
            out[i, column] = min(max(value, -2 * _SINGLE_RANGE), 2 * _SINGLE_RANGE)


@embedded
def _gaps(rows: np.ndarray, row: int, low: np.ndarray, high: np.ndarray, group: int) -> Any:
    """Squared distances from a row to a group of boxes."""
    squares = splat(0.0)
    for column in range(rows.shape[1]):
        at, value = (group * rows.shape[1] + column) * WIDTH, rows[row, column]
        gap = max(max(load(low, at) - value, value - load(high, at)), 0.0)
        squares = fma(gap, gap, squares)
    return where(squares >= 0, squares, np.inf)  # NaN is far from everything


@embedded
def _single_sum(
    rows: np.ndarray, row: int, blocks: np.ndarray, weights: np.ndarray, leaf: int
) -> float:
    first = second = _splat_half(0.0)
    for column in range(rows.shape[1]):
        at, value = (leaf * rows.shape[1] + column) * _LEAF, rows[row, column]
        step = value - _load_half(blocks, at)
        first = fma(-step, step, first)
        step = value - _load_half(blocks, at + _HALF)
        second = fma(-step, step, second)
    terms = exp2(first) * _load_half(weights, leaf * _LEAF)
    return total(fma(exp2(second), _load_half(weights, leaf * _LEAF + _HALF), terms))


@embedded
def _double_sum(
    rows: np.ndarray, row: int, blocks: np.ndarray, weights: np.ndarray, leaf: int, rate: float
) -> float:
    terms = splat(0.0)
    for block in range(leaf * (_LEAF // BLOCK), (leaf + 1) * (_LEAF // BLOCK)):
        first, second = block_distances(rows, row, blocks, block)
        terms = fma(exp2(first * -rate), load(weights, block * BLOCK), terms)
        terms = fma(exp2(second * -rate), load(weights, block * BLOCK + WIDTH), terms)
    return total(terms)


@embedded
def _single_rounding(rows: np.ndarray, row: int, mean: float) -> float:
    """The most that single precision can have moved a mean of kernel values.

    For the roundoff u, a term 2^−t is off by a share of at most u (4 ‖x‖ √t + (d + 4) t + 16): from
    the coordinates, the sum of squares, and the exponential and the sum. That is concave in t, and
    by Jensen's inequality the terms' own mean of t is at most −log₂ of the mean.
    """
    squares = 0.0
    for column in range(rows.shape[1]):
        squares += rows[row, column] ** 2
    if not mean:  # every leaf was skipped
        return 0.0
    if not squares < _SINGLE_RANGE**2:
        return 1.0
    t = 1 - np.log2(mean)
    share = _SINGLE_ROUNDOFF * (4 * np.sqrt(squares * t) + (rows.shape[1] + 4) * t + 16)
    return share * mean + 2.0**-_PRECISE_REACH


@compiled
def _sums(
    rows: np.ndarray,
    singles: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    leaf_weights: np.ndarray,
    blocks: np.ndarray,
    weights: np.ndarray,
    single_blocks: np.ndarray,
    single_weights: np.ndarray,
    rate: float,
    precise: bool,
    out: np.ndarray,
) -> None:
    """Write each row's sum and its bound, for weights that add up to 1."""
    reach = _PRECISE_REACH if precise else _ROUGH_REACH
    powers, near = np.empty((_TILE, WIDTH)), np.empty(_TILE, np.uint64)
    for first in range(0, len(rows), _TILE):
        tile = range(unsigned(first), unsigned(min(first + _TILE, len(rows))))
        for row in tile:
            out[row, 0] = out[row, 1] = 0.0
        for group in range(len(low)):
            for place, row in enumerate(tile):
                power = _gaps(rows, row, low, high, group) * rate
                store(powers, place * WIDTH, power)
                most = exp2(-power) * load(leaf_weights, group * WIDTH)
                out[row, 1] += total(where(power > reach, most, 0.0))
            for leaf in range(group * WIDTH, (group + 1) * WIDTH):
                count = 0
                for place, row in enumerate(tile):  # with no branch to mispredict
                    near[count] = row
                    count += powers[place, leaf % WIDTH] <= reach
                for i in range(count):
                    row = near[i]
                    if precise:
                        out[row, 0] += _double_sum(rows, row, blocks, weights, leaf, rate)
                    else:
                        out[row, 0] += _single_sum(
                            singles, row, single_blocks, single_weights, leaf
                        )
        for row in tile:
            mean = out[row, 0]
            out[row, 1] += (
                _PRECISE_ROUNDING * mean if precise else _single_rounding(singles, row, mean)
            )


@compiled
def _nearest(
    rows: np.ndarray, low: np.ndarray, high: np.ndarray, blocks: np.ndarray, out: np.ndarray
) -> None:
    """The leaf whose box is nearest is tried first, and rules out most of the others."""
    gaps = np.empty(len(low) * WIDTH)
    for row in range(len(rows)):
        for group in range(len(low)):
            store(gaps, group * WIDTH, _gaps(rows, row, low, high, group))
        best, closest = np.inf, 0
        for leaf in range(len(gaps)):
            closest = leaf if gaps[leaf] < gaps[closest] else closest
        for turn in range(-1, len(gaps)):
            leaf = closest if turn < 0 else turn
            if gaps[leaf] < best:
                for block in range(leaf * (_LEAF // BLOCK), (leaf + 1) * (_LEAF // BLOCK)):
                    first, second = block_distances(rows, row, blocks, block)
                    best = min(best, -largest(max(-first, -second)))
        out[row] = best
