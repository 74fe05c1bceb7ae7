"""From the moments of some cells to the series of others.

The kernel is a product over columns, so moments are moved one column at a time, and all the cells
in a line share what comes after.
"""

import numpy as np

from motewatch.numerics.gauss.cells import Grid
from motewatch.numerics.gauss.series import REACH, Terms
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.kernels import aligned_empty
from motewatch.numerics.lanes import prefetch, store
from motewatch.numerics.threads import THREADS, thread_map
from motewatch.numerics.wide import WIDTH, fma, load, splat

_TOGETHER = 4  # degrees that are summed at once, to share each load
_AHEAD = 512  # terms; the processor does not foresee reads that hop from one series to the next


def moved(
    grid: Grid,
    sources: np.ndarray,
    targets: np.ndarray,
    moments: np.ndarray,
    matrices: np.ndarray,
    terms: Terms,
) -> np.ndarray:
    """The series of each target, by `matrices[REACH + δ]`. Cells are given by rising keys."""
    places, size = grid.places(targets), moments.shape[1]
    order = np.lexsort(places.T[::-1])
    levels = np.r_[0, grid.suffix_counts(sources)[1:].cumsum()]
    matrices = np.pad(matrices.transpose(0, 2, 1), ((0, 0), (0, 0), (0, _TOGETHER))).copy()
    out = aligned_empty(len(targets), size)

    def move(turn: int) -> None:
        cells = order[places[order, 0] % THREADS == turn]
        work = np.empty(levels[-1], np.int64), aligned_empty(levels[-1], size)
        room = levels, levels.copy(), *work, aligned_empty(size + 1)
        _move(cells, places, sources, moments, grid.bits, matrices, terms, *room, out)

    thread_map(move, range(THREADS))
    return out


@embedded
def _move_line(
    keys: np.ndarray,
    line: np.ndarray,
    to: int,
    matrices: np.ndarray,
    terms: Terms,
    spare: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add up a line's series in its cell of key `to`. The first column then becomes the last."""
    for block in range(len(terms.blocks) - 1):
        start = np.intp(terms.blocks[block])
        order = (terms.blocks[block + 1] - start) // WIDTH
        for lowest in range(0, order, _TOGETHER):
            a = b = c = d = splat(0.0)
            for source in range(len(line)):
                matrix = matrices[REACH + to - keys[source], :, lowest:]
                for degree in range(order):
                    at = source * line.shape[1] + start + degree * WIDTH
                    prefetch(line, at + _AHEAD)
                    prefetch(line, at + _AHEAD + WIDTH // 2)
                    moments = load(line, at)
                    a, b = fma(matrix[degree, 0], moments, a), fma(matrix[degree, 1], moments, b)
                    c, d = fma(matrix[degree, 2], moments, c), fma(matrix[degree, 3], moments, d)
            for degree in range(lowest, min(lowest + _TOGETHER, order)):
                store(spare, start + degree * WIDTH, a)
                a, b, c = b, c, d
    for term in range(len(out)):
        out[term] = spare[terms.turn[term]]


@borrowing
def _move(
    cells: np.ndarray,
    places: np.ndarray,
    source_keys: np.ndarray,
    moments: np.ndarray,
    bits: int,
    matrices: np.ndarray,
    terms: Terms,
    levels: np.ndarray,
    ends: np.ndarray,
    work_keys: np.ndarray,
    work: np.ndarray,
    spare: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the series of `cells`.

    What has moved along column k lies in `work` from `levels[k]` to `ends[k]`, and its keys have
    lost that column. It serves the next cell too, if that has the same places up to there.
    """
    spare[-1] = 0.0
    for i, cell in enumerate(cells):
        stale, keys, series = i == 0, source_keys, moments
        for column, place in enumerate(places[cell]):
            stale = stale or place != places[cells[i - 1], column]
            if stale:
                start, at = 0, levels[column]
                while start < len(keys):
                    line = keys[start] >> bits
                    to, first, end = (line << bits) + place, start, start
                    while start < len(keys) and keys[start] >> bits == line:
                        first += keys[start] < to - REACH
                        end += keys[start] <= to + REACH
                        start += 1
                    if first < end:
                        near = slice(first, end)
                        _move_line(keys[near], series[near], to, matrices, terms, spare, work[at])
                        work_keys[at], at = line, at + 1
                ends[column] = at
            done = slice(levels[column], ends[column])
            keys, series = work_keys[done], work[done]
        for term in range(out.shape[1]):
            out[cell, term] = series[0, term] if len(series) else 0.0
