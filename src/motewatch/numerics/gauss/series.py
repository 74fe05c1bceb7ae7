"""The Chebyshev series of the kernel between two cells of a grid, and what cutting it short costs.

Along one column, for places u and v from −1 to 1 in cells that lie δ apart,

    exp(−(x − y)²) = Σ_αβ M[δ, α, β] T_α(u) T_β(v).

The kernel is the product of these over the columns. A cell's series keeps the terms whose degrees
add up to less than its `order`: 2,380 of 38,416 on four columns at order 14.
"""

import math
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from motewatch.numerics.wide import WIDTH

SIDE = 1.0  # of a cell, in units where γ = 1; larger cells are fewer, but need more terms
REACH = 4  # in cells along a column
BEYOND_REACH = math.exp(-((REACH * SIDE) ** 2))  # the kernel's most, from any cell further off
_NODES = 28  # the terms of this degree are lost in rounding
# Any g gives a true bound. It is tight if g counts each degree by how fast terms shrink at the cut.
_EMPHASIS = 5.0 ** np.arange(16)


class Terms(NamedTuple):
    """How a series is laid out.

    A product is one choice of degrees in all columns but the first; those of lowest total come
    first. `WIDTH` products make a block, which has a vector for each degree in the first column.
    """

    lengths: np.ndarray  # for each degree in the first column, how many products go with it
    slots: np.ndarray  # where each product lies at degree 0; each degree more is a vector further
    parents: np.ndarray  # for each product, the earlier one that lacks its last factor
    factors: np.ndarray  # that factor: column × order + degree
    blocks: np.ndarray  # where each starts, and the last one ends
    turn: np.ndarray  # where each term lay before its first column became the last


@cache
def terms(columns: int, order: int) -> Terms:
    """The layout of a series. What fills up a block takes its `turn` from just past the end."""
    products = np.zeros((1, 1), np.int64)  # their degrees, with a first column of 0
    for _ in range(columns - 1):
        products = np.c_[products.repeat(order, axis=0), np.tile(np.arange(order), len(products))]
        products = products[products.sum(axis=1) < order]
    products = products[products.sum(axis=1).argsort(kind="stable")]
    totals, digits = products.sum(axis=1), order ** np.arange(columns - 1)
    lengths = totals.searchsorted(order - np.arange(order))
    blocks = np.r_[0, WIDTH * (order - totals[::WIDTH]).cumsum()]
    slots = (blocks[:-1, None] + np.arange(WIDTH)).ravel()[: len(products)]
    codes = products[:, 1:] @ digits
    by_code = codes.argsort()

    def product_of(degrees: np.ndarray) -> np.ndarray:
        return by_code[codes[by_code].searchsorted(degrees[:, 1:] @ digits)]

    def slot_of(degrees: np.ndarray) -> np.ndarray:
        return slots[product_of(degrees)] + WIDTH * degrees[:, 0]

    last = ((products > 0) * np.arange(columns)).max(axis=1)
    is_last = np.arange(columns) == last[:, None]
    parents, factors = product_of(products * ~is_last), last * order + products[is_last]
    kept = np.concatenate([products[:length] for length in lengths])
    kept[:, 0] = np.arange(order).repeat(lengths)
    turn = np.full(blocks[-1], blocks[-1])
    turn[slot_of(np.roll(kept, -1, axis=1))] = slot_of(kept)
    arrays = lengths, slots, parents, factors, blocks, turn
    return Terms(*(array.astype(np.uint32) for array in arrays))


def usual_size(columns: int) -> int:
    """About how many terms a series will need, before its centres are looked at."""
    order = min(2 * columns + 6, columns + 11)
    return math.comb(order - 1 + columns, columns)


@cache
def matrices() -> np.ndarray:
    """M[REACH + δ], from a cell to the one δ further on."""
    angles = (np.arange(_NODES) + 0.5) * np.pi / _NODES
    transform = np.cos(np.outer(np.arange(_NODES), angles)) * 2 / _NODES
    transform[0] /= 2
    places = np.cos(angles) / 2
    steps = np.arange(-REACH, REACH + 1)[:, None, None] + places[:, None] - places
    return transform @ np.exp(-((SIDE * steps) ** 2)) @ transform.T


@cache
def nearness() -> np.ndarray:
    """g[REACH + δ]: how much a cell δ away counts towards the error, along one column."""
    return _sizes()[:, : len(_EMPHASIS)] @ _EMPHASIS


@cache
def errors(columns: int) -> np.ndarray:
    """For each order, the most error from a centre of weight 1, divided by the product of its g.

    No |T| exceeds 1, so the error is at most the sum of the sizes of the terms that are dropped.
    Terms are dropped d + 1 times: in the centres' cell, and after the move along each column.
    """
    worst = np.zeros(_NODES)
    for offsets in combinations_with_replacement(range(REACH + 1), columns):
        by_degree = np.ones(1)
        for offset in offsets:
            by_degree = np.convolve(by_degree, _sizes()[offset] / nearness()[offset])
        worst = np.maximum(worst, by_degree[::-1].cumsum()[::-1][:_NODES])
    return (columns + 1) * worst


@cache
def _sizes() -> np.ndarray:
    """Σ_β |M[δ, α, β]|, which is also the sum over α for each β, and the same at −δ."""
    return np.abs(matrices()).sum(axis=2)
