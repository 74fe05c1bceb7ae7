"""Which gaps are filled, and what each estimate may draw on.

Time is cut into fixed blocks, and a gap is filled from its own block and the two beside it. So
the estimates are the same however a log is cut up.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.filling.bridge import Predictors, bridged
from motewatch.filling.schedule import with_missed
from motewatch.notes.table import Scope, node_slices
from motewatch.numerics.digits import decimals_of

MOST_READINGS = 5_000  # in one gap, whatever length is asked for

# How a value was changed: a bit for each of these. An estimate that drew on nothing is a line.
WAYS = ("drift", "line", "neighbours", "channels", "daily cycle")
DRIFT, LINE, NEIGHBOURS, CHANNELS, CYCLE = (1 << bit for bit in range(len(WAYS)))

# `ticket` is the reading's or, at a time that the node `missed`, that of the reading before.
ESTIMATES = pl.Schema(
    {"ticket": pl.Int64, "time": pl.Int64, "missed": pl.Boolean, "channel": pl.Int32}
    | {"value": pl.Float64, "how": pl.UInt8}
)

_BLOCK = 4 * DAY  # three of them hold enough days to learn from, and about one kind of weather
_FEWEST = 200  # intervals in a block
_HARMONICS = 4  # of the daily cycle
_SPANNED = 4  # a predictor's own intervals between two values, over which it still counts as known
_RISING, _MOVES = 0.98, 20  # the share of a counter's moves that are upwards, of at least so many


def reach_of_filling(model: Model, longest: int) -> np.ndarray:
    """How far from the start of a gap each node's readings, and its neighbours', are looked at."""
    return 2 * _block_lengths(model, longest)


def _block_lengths(model: Model, longest: int) -> np.ndarray:
    intervals = model.intervals
    usual = np.clip(_BLOCK * model.clock, _FEWEST * intervals, MOST_READINGS * intervals)
    return np.maximum(usual, _limits(model, longest) + 2 * intervals).astype(np.int64) + 1


def _limits(model: Model, longest: int) -> np.ndarray:
    return np.minimum(longest, MOST_READINGS * model.intervals)


def estimates_in(longest: int, model: Model, series: Series, scope: Scope) -> pl.DataFrame:
    """ESTIMATES for the gaps that begin in the scope, from sorted readings with trusted values."""
    slices, (_, since, before) = dict(node_slices(series.node)), scope
    found: list[tuple[np.ndarray, ...]] = []
    blocks, limits = _block_lengths(model, longest).tolist(), _limits(model, longest)
    for node, own in scope.slices(series):
        time = series.time[own]
        time = time[(time >= since) & (time < before)] if model.intervals[node] else time[:0]
        for block in np.unique(time // blocks[node]).tolist():
            start, *period, stop = ((block + k) * blocks[node] for k in range(-1, 3))
            near = {}
            for other in filter(slices.__contains__, [node, *model.neighbours[node].tolist()]):
                rows = series.time[slices[other]].searchsorted([start, stop]) + slices[other].start
                near[other] = Series(*(column[slice(*rows)] for column in series))
            period = [max(period[0], since), min(period[1], before)]
            found += _in_block(model, node, near, limits[node], *period)
    columns = zip(ESTIMATES, zip(*found, strict=True), strict=True) if found else ()
    return pl.DataFrame({name: np.concatenate(parts) for name, parts in columns}, ESTIMATES)


def _in_block(
    model: Model, node: int, near: dict[int, Series], longest: int, since: int, before: int
) -> Iterator[tuple[np.ndarray, ...]]:
    own, interval = near[node], model.intervals[node]
    time, last = with_missed(own.time, interval, longest)
    missed = np.append(False, np.diff(last) == 0)
    table = np.where(missed, np.nan, own.values[last].T)
    periods, shared = model.profiles["period"][node], None
    for channel, values in enumerate(table):
        known = np.flatnonzero(~np.isnan(values))
        left, right = known[:-1], known[1:]
        wanted = (right - left > 1) & (time[left] >= since) & (time[left] < before)
        wanted &= time[right] - time[left] <= longest + 1.5 * interval
        if not (wanted.any() and model.profiles["interval"][node, channel]):
            continue
        moves, period = np.diff(values[known]), periods[channel]
        counter = (moves > 0).sum() > _RISING * np.maximum((moves != 0).sum(), _MOVES)
        if period:
            values = values.copy()
            values[known] = np.unwrap(values[known], period=period)
        elif counter:
            wanted &= moves >= 0  # else it was reset, at a moment unknown
        predictors = []
        if not (period or counter):
            shared = shared or _own_predictors(model, node, time, table)
            predictors = [each for other, each in shared if other != channel]
            for other in list(near)[1:]:
                theirs = near[other].time, near[other].values[:, channel], model.intervals[other]
                predictors.append((NEIGHBOURS, *_at(time, *theirs)))
        ways, *stacked = (np.array([each[k] for each in predictors]) for k in range(3))
        by = Predictors(*(rows.reshape(-1, len(time)) for rows in stacked))
        by = by._replace(known=by.known.astype(bool))
        rows, estimates, used = bridged(time, values, left[wanted], right[wanted], by)
        # No estimate goes beyond what the sensor has shown nearby, such as rain below 0.
        estimates = estimates.clip(values[known].min(), values[known].max())
        decimals = decimals_of(table[channel, known])
        estimates = (estimates.round(decimals) % period if period else estimates).round(decimals)
        how = np.bitwise_or.reduce(ways.astype(np.uint8)[:, None] * used, axis=0)
        places = own.ticket[last[rows]], time[rows], missed[rows], np.full(len(rows), channel)
        yield *places, estimates + 0.0, np.where(how, how, LINE)


def _own_predictors(
    model: Model, node: int, time: np.ndarray, table: np.ndarray
) -> list[tuple[int | None, tuple[int, np.ndarray, np.ndarray]]]:
    """The node's channels, each with its number, and the daily cycle."""
    interval, plain = model.intervals[node], np.flatnonzero(model.profiles["period"][node] == 0)
    found: list = [(c, (CHANNELS, *_at(time, time, table[c], 0))) for c in plain.tolist()]
    angle, always = 2 * np.pi / DAY * (time % DAY), np.ones(len(time), bool)
    for turns in range(1, _HARMONICS + 1):
        if model.clock and 4 * turns * interval <= DAY:
            found += [(None, (CYCLE, wave(turns * angle), always)) for wave in (np.sin, np.cos)]
    return found


def _at(
    time: np.ndarray, theirs: np.ndarray, values: np.ndarray, interval: float
) -> tuple[np.ndarray, np.ndarray]:
    """Another sensor's values at these times, and where it has some that are close enough."""
    theirs, values = theirs[~np.isnan(values)], values[~np.isnan(values)]
    if not len(theirs):
        return np.zeros(len(time)), np.zeros(len(time), bool)
    after = theirs.searchsorted(time).clip(max=len(theirs) - 1)
    spanned = (theirs[after] > time) & (after > 0)
    spanned &= theirs[after] - theirs[after - 1] <= _SPANNED * interval
    return np.interp(time - time[0], theirs - time[0], values), spanned | (theirs[after] == time)
