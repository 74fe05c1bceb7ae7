"""RBF sums from one polynomial for each cell, at a cost that the number of centres does not change.

The centres in a cell are merged into their Chebyshev moments, and those of all cells within reach
are moved to each cell. The result is the Chebyshev series of the sum there.
"""

import numpy as np

from motewatch.numerics.gauss import series
from motewatch.numerics.gauss.cells import Grid
from motewatch.numerics.gauss.series import Terms
from motewatch.numerics.gauss.translation import moved
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.kernels import aligned_empty
from motewatch.numerics.lanes import store, where
from motewatch.numerics.threads import in_parts
from motewatch.numerics.wide import WIDTH, fma, load, splat, total

_TOLERANCE = 2.5e-6  # of the centres' weight: a little less than the whole transform's
_LANES = np.arange(float(WIDTH))


class Expansions:
    """The sum over `centres`, which come in the order of their `keys`, in and about their cells.

    `rows` says about how many rows will be asked for.
    """

    def __init__(
        self,
        grid: Grid,
        keys: np.ndarray,
        centres: np.ndarray,
        weights: np.ndarray,
        rows: int,
    ) -> None:
        edges = np.r_[np.flatnonzero(np.diff(keys, prepend=-1)), len(keys)]
        sources = keys[edges[:-1]]
        self._grid, self._cells = grid, grid.with_margin(sources, rows * len(centres))
        columns, masses = centres.shape[1], np.add.reduceat(weights, edges[:-1])

        # The error in a cell is in proportion to the weight near it: a series of one term.
        lone = np.pad(masses[:, None], ((0, 0), (0, WIDTH - 1)))
        nearness = series.nearness()[:, None, None]
        near = moved(grid, sources, self._cells, lone, nearness, series.terms(columns, 1))[:, 0]
        errors, far = series.errors(columns), series.BEYOND_REACH * masses.sum()
        order = int(np.argmax(errors * near.max() + far <= _TOLERANCE * masses.sum()))
        self._errors, self._terms = errors[order] * near + far, series.terms(columns, order)

        moments = aligned_empty(len(sources), len(self._terms.turn))
        given = centres, np.pad(weights, (0, WIDTH)), grid.origin, grid.rate, self._terms

        def merge(part: slice) -> None:
            sums = aligned_empty(moments.shape[1], WIDTH)
            sums[:] = moments[part] = 0
            _merge(edges[part.start :], *given, self._vectors(), sums, moments[part])

        in_parts(merge, len(sources), cost=moments.shape[1] * len(centres) // len(sources))
        matrices = series.matrices()[:, :order, :order]
        self._series = moved(grid, sources, self._cells, moments, matrices, self._terms)

    def sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which rows lie in a cell that has a series, and their sums and bounds."""
        keys, order = self._grid.sort(rows)
        cells = self._cells[:-1].searchsorted(keys)
        known = self._cells[cells] == keys
        index, cells = order[known], cells[known]
        rows, sums = rows.take(index, axis=0), np.empty(len(index))
        given = self._series, self._grid.origin, self._grid.rate, self._terms
        in_parts(
            lambda part: _evaluate(rows[part], cells[part], *given, self._vectors(), sums[part]),
            len(rows),
            cost=self._series.shape[1],
        )
        return index, sums, self._errors[cells]

    def _vectors(self) -> np.ndarray:
        """Room for `_polynomials`."""
        terms = self._terms
        return aligned_empty(len(self._grid.origin) * len(terms.lengths) + len(terms.slots), WIDTH)


@embedded
def _polynomials(
    points: np.ndarray, origin: np.ndarray, rate: float, terms: Terms, vectors: np.ndarray
) -> int:
    """For up to `WIDTH` points of a cell, a lane each, write the Chebyshev polynomials of each
    column and degree, and after them their products. Returns where those start.
    """
    order = len(terms.lengths)
    for column in range(len(origin)):
        for lane in range(WIDTH):
            place = (points[min(lane, len(points) - 1), column] - origin[column]) * rate
            vectors[column * order, lane] = 2 * (place - np.rint(place))
        u = load(vectors, column * order * WIDTH)
        before, value = u, splat(1.0)
        for degree in range(order):
            store(vectors, (column * order + degree) * WIDTH, value)
            before, value = value, fma(u + u, value, -before)
    products = len(origin) * order * WIDTH
    store(vectors, products, splat(1.0))
    for i in range(1, len(terms.parents)):
        parent = load(vectors, products + terms.parents[i] * WIDTH)
        store(vectors, products + i * WIDTH, parent * load(vectors, terms.factors[i] * WIDTH))
    return products


@borrowing
def _merge(
    edges: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    rate: float,
    terms: Terms,
    vectors: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the moments of each cell, whose centres run from `edges[cell]` to the next edge.

    `sums` has a vector of zeros for each term, and is left so. `weights` has a vector to spare.
    """
    for cell in range(len(out)):
        end = edges[cell + 1]
        for first in range(edges[cell], end, WIDTH):
            products = _polynomials(centres[first:end], origin, rate, terms, vectors)
            shares, at = where(load(_LANES, 0) < end - first, load(weights, first), 0.0), 0
            for degree, length in enumerate(terms.lengths):
                factor = load(vectors, degree * WIDTH) * shares
                for product in range(products, products + length * WIDTH, WIDTH):
                    store(sums, at, fma(factor, load(vectors, product), load(sums, at)))
                    at += WIDTH
        at = 0
        for degree, length in enumerate(terms.lengths):
            for slot in terms.slots[:length]:
                out[cell, slot + degree * WIDTH] = total(load(sums, at))
                store(sums, at, splat(0.0))
                at += WIDTH


@borrowing
def _evaluate(
    rows: np.ndarray,
    cells: np.ndarray,
    coefficients: np.ndarray,
    origin: np.ndarray,
    rate: float,
    terms: Terms,
    vectors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write its cell's series at each row. Rows of one cell come together, and share a pass."""
    first = 0
    while first < len(rows):
        cell, end = cells[first], first + 1
        while end < min(first + WIDTH, len(rows)) and cells[end] == cell:
            end += 1
        products = _polynomials(rows[first:end], origin, rate, terms, vectors)
        result = splat(0.0)
        for degree, length in enumerate(terms.lengths):
            line = coefficients[cell, degree * WIDTH :]
            even = odd = splat(0.0)  # two sums take turns, so that neither waits
            for i, slot in enumerate(terms.slots[:length]):
                even, odd = fma(line[slot], load(vectors, products + i * WIDTH), odd), even
            result = fma(even + odd, load(vectors, degree * WIDTH), result)
        store(vectors, 0, result)
        for row in range(first, end):
            out[row] = vectors[0, row - first]
        first = end
