"""Learning how a node's channels go together, and how far they stray on days that were not seen."""

from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.joint.covariance import closest_correlations, inverse, mahalanobis, near_bulk
from motewatch.detect.joint.residuals import FREEDOM, VIEWS, Relations, average
from motewatch.detect.records import MEMORY
from motewatch.numerics.jit import borrowing

PARTS = 24  # of a history, which is what a limit is set by; the long span is one of them
_FOLDS = 12  # each is held out in turn
_SPOILT = 3  # parts that faults may spoil without raising a limit
_MOST_SELDOM = 3  # times what most parts reach: the most that more faults than that can raise it to
_SHORT, _FEWEST = 1 / 500, 4  # the short span: a share of the history, or so many readings
_TO_AVERAGE = 16  # readings in a short span that are enough to learn from
_TO_FIT = 20  # averages in each part, likewise
_SETTLED = 0.8  # the trust from which an average is learnt from
_WITNESS = 0.79  # the correlation from which one channel can speak for another
_FLATTERED = 0.06  # more is asked of that of the bulk alone, or of moves from the long average
_UNRELATED = 0.3  # below this over all rows, the bulk is not worth seeking
_PEAKY_WITNESS = 0.88  # for a channel with floods or plumes, which no loose relation follows
_TRUSTED = 0.97  # the most of the averages that is fitted to
_ROOM = 0.1  # standard deviations by which an average may go beyond those seen
_MARGIN = 1.25  # on the residual that few parts reach
# A short history shows little of how far the level view's residual wanders. Its means over `_SLOW`
# stretches are carried on as a random walk for `_SEASON` days, and may go `_WANDERS` times as far.
_SLOW, _SEASON, _WANDERS = 6, 180, 4
# Shares of a channel's range. A smaller residual is no fault, and a larger limit says nothing.
_LEAST_LIMIT, _MOST_LIMIT = 0.2, np.array([[0.55], [0.7]])  # the latter by view


def seldom(sizes: np.ndarray) -> Any:
    """The size, along the first axis, that only a few parts of a history exceed."""
    maxima = np.maximum.reduceat(sizes, np.arange(PARTS) * len(sizes) // PARTS)
    maxima.sort(axis=0)
    return np.minimum(maxima[-1 - _SPOILT], _MOST_SELDOM * maxima[PARTS // 2])


class Extent(NamedTuple):
    """Of each channel's healthy values. Its range is from the 5th to the 95th percentile."""

    spreads: np.ndarray
    ranges: np.ndarray
    peaks: np.ndarray  # how far the highest is above the range

    @classmethod
    def of(cls, rows: np.ndarray) -> "Extent":
        ordered, tail = np.sort(rows.T), len(rows) // 20
        top = ordered[:, -1 - tail]
        return cls(ordered.std(axis=1), top - ordered[:, tail], ordered[:, -1] - top)


def averages_of(
    times: np.ndarray, values: np.ndarray, rows: np.ndarray, columns: np.ndarray, interval: float
) -> tuple[np.ndarray, np.ndarray]:
    """The spans that suit a history's healthy rows, and as many averages from each of its parts."""
    short = max(_SHORT * len(rows), _FEWEST)
    spans = interval * np.array([short, max(len(rows) / PARTS, _FEWEST * short)])
    rows = rows[:: max(int(short) // _TO_AVERAGE, 1)].copy()
    averages, memories = np.empty((len(rows), 2 * len(columns))), np.zeros(values.shape[1], MEMORY)
    count = _averages(times, values, rows, columns, spans, memories, averages)
    kept = PARTS * min(count // PARTS, _TO_FIT)
    return spans, averages.take(np.arange(kept) * count // max(kept, 1), axis=0)


def learn_relations(
    spans: np.ndarray, averages: np.ndarray, extent: Extent, days: float
) -> tuple[Relations, np.ndarray] | None:
    """The relations, if some channel can be judged by the others; and the residuals held out."""
    if not len(averages):
        return None
    scales = np.tile(extent.spreads, 2)
    z, everything = (averages - averages[0]) / scales, np.ones(len(averages))
    levels, seasons = np.hsplit(z, 2)
    closest, moves = (closest_correlations(each, everything) for each in (levels, levels - seasons))
    if not max(closest.max(), moves.max()) > _UNRELATED:
        return None
    near = near_bulk(levels)
    closest = np.fmax(closest, np.fmax(moves, closest_correlations(levels, near)) - _FLATTERED)
    witnessed = closest > np.where(extent.peaks > extent.ranges, _PEAKY_WITNESS, _WITNESS)
    if not witnessed.any():
        return None

    squared = mahalanobis(z, near)
    trusted = near & (squared <= np.sort(squared)[int(_TRUSTED * len(z))])
    z -= (shift := trusted @ z / np.count_nonzero(trusted))
    precisions, residuals = _held_out(z, trusted)
    weights = witnessed * _weights(residuals, trusted, extent.ranges / extent.spreads, days)
    if not weights.any():
        return None
    ordered = np.sort(z.T)
    bounds = np.array([ordered[:, 0] - _ROOM, ordered[:, -1] + _ROOM])
    relations = Relations(spans, averages[0] + shift * scales, scales, precisions, weights, bounds)
    return relations, _larger(*(residuals * weights).transpose(1, 0, 2))


def _weights(
    residuals: np.ndarray, trusted: np.ndarray, ranges: np.ndarray, days: float
) -> np.ndarray:
    """1 / each residual's limit, by view and channel; or 0 if that is too wide to tell anything."""
    limits = _MARGIN * seldom(np.abs(residuals))
    slow = (residuals[:, 0] * trusted[:, None]).reshape(_SLOW, -1, len(ranges)).mean(axis=1)
    wander = np.sqrt(_SEASON / days * (slow * slow).mean(axis=0))
    limits[0] = np.hypot(limits[0], _WANDERS * wander)
    limits = np.maximum(limits, _LEAST_LIMIT * ranges)
    return np.where(limits < _MOST_LIMIT * ranges, 1 / limits, 0)


def steady_residuals(relations: Relations, rows: np.ndarray) -> np.ndarray:
    """Those of readings that have lasted a short span, while the long averages are as usual."""
    width, (level, change) = rows.shape[1], relations.precisions
    z = (rows - relations.means[:width]) / relations.scales[:width]
    by_level = _residuals(z, level[:width, :width], width) * relations.weights[0]
    by_change = _residuals(np.hstack([z, 0 * z]), change, width) * relations.weights[1]
    return _larger(by_level, by_change)


def least_faults(relations: Relations) -> np.ndarray:
    """The residuals with each channel in turn just so far off that the largest is at its limit."""
    width = relations.weights.shape[1]
    precisions = relations.precisions[:, :width, :width]
    gaps = precisions / precisions.diagonal(0, 1, 2)[:, None]
    residuals = _larger(*gaps * relations.weights[:, None])[relations.weights.any(axis=0)]
    return residuals / np.abs(residuals).max(axis=1, keepdims=True)


def _residuals(z: np.ndarray, precision: np.ndarray, width: int) -> np.ndarray:
    """Of one view, as `measure` has them but for their weights. It takes stacks of both."""
    pulls, size = z @ precision, z.shape[-1]
    squared = (pulls * z) @ np.ones((size, 1))
    gaps = pulls[..., :width] / precision.diagonal(0, -2, -1)[..., None, :width]
    return gaps / np.sqrt((FREEDOM + squared - gaps * pulls[..., :width]) / (FREEDOM + size))


def _larger(level: np.ndarray, change: np.ndarray) -> np.ndarray:
    return np.where(np.abs(change) > np.abs(level), change, level)


@borrowing
def _averages(
    times: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    spans: np.ndarray,
    memories: Any,
    out: np.ndarray,
) -> int:
    """Write the averages at those of the rows where they can be trusted, and say how many."""
    count = 0
    for row in rows:
        trust = average(memories, columns, values[row], times[row], spans)
        for j in range(len(columns)):
            memory = memories[columns[j]]
            out[count, j], out[count, len(columns) + j] = memory.short_mean, memory.long_mean
        count += trust > _SETTLED
    return count


def _held_out(z: np.ndarray, trusted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each view's precision, and its residuals by row, view and channel, from the other folds'."""
    width = z.shape[1] // 2
    folds, trusted = z.reshape(_FOLDS, -1, 2 * width), trusted.reshape(_FOLDS, 1, -1)
    # After the folds comes an empty one, so that the last fit is to them all.
    sums, counts = np.zeros((_FOLDS + 1, 2 * width, 2 * width)), np.zeros((_FOLDS + 1, 1, 1))
    sums[:-1], counts[:-1, 0] = (folds.transpose(0, 2, 1) * trusted) @ folds, trusted.sum(axis=2)
    covariances = (sums.sum(axis=0) - sums) / (counts.sum() - counts)
    precisions, residuals = np.zeros((VIEWS, *sums.shape[1:])), np.empty((len(z), VIEWS, width))
    for view in range(VIEWS):
        size = width * (view + 1)
        inverses = inverse(covariances[:, :size, :size])
        precisions[view, :size, :size] = inverses[-1]
        residuals[:, view] = _residuals(folds[..., :size], inverses[:-1], width).reshape(-1, width)
    return precisions, residuals
