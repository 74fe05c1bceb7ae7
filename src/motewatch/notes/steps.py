"""The step in a sensor's level at each calibration or replacement."""

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.notes.table import RENEWING, Notes, Scope, node_slices
from motewatch.numerics.digits import decimals_of

NEAR = 36  # intervals from the work within which a value still shows the level at that time

# `row` is the note's, and `decimals` are those to which the sensor reports.
STEPS = pl.Schema(
    {"node": pl.Int32, "channel": pl.Int32, "row": pl.Int32}
    | {"size": pl.Float64, "decimals": pl.Int32}
)

_LONGEST = 5_000  # intervals of work, across which no step can be told
_TREND = 12  # values on each side that show where the signal itself was heading
_LEVEL = 3  # values on each side whose median is the level, so that one odd value does no harm
_NOISE = 1.2  # median second differences, which for white noise is twice the step's standard error
_PRESENT = 0.8  # the least share of the times at which a neighbour must have values
_SPAN, _UNEXPLAINED = 3, 0.2  # a close one leaves this share of the moves over so many readings


def reach_of_steps(notes: Notes, model: Model) -> np.ndarray:
    """How far from the start of a note each node's readings are looked at."""
    work = max((n.renewed - n.start for n in notes.rows if n.action in RENEWING), default=0)
    return np.minimum(work, _LONGEST * model.intervals) + NEAR * model.intervals + 1


def steps_in(notes: Notes, model: Model, series: Series, scope: Scope) -> pl.DataFrame:
    """The STEPS of the renewals that begin within the scope, where values on both sides show it."""
    steps, slices = [], dict(node_slices(series.node))
    for node, own in scope.slices(series):
        time, interval = series.time[own], model.intervals[node]
        for channel, name in enumerate(model.channels):
            values, period = series.values[own, channel], model.profiles["period"][node, channel]
            for row in notes.about(model.nodes[node], name):
                note = notes.rows[row]
                if note.action not in RENEWING or not scope.since <= note.start < scope.before:
                    continue
                last, first, near = note.last_before, note.renewed, int(NEAR * interval)
                period_near = last - near, first + near
                edges = time.searchsorted([last - near, last + 1, first, first + near])
                left, right = (
                    start + np.flatnonzero(np.isfinite(values[start:stop]))
                    for start, stop in edges.reshape(2, 2)
                )
                if not (len(left) and len(right)) or first - last > _LONGEST * interval:
                    continue
                rows, others = np.append(left, right), []
                for other in filter(slices.__contains__, model.neighbours[node].tolist()):
                    theirs = series.time[slices[other]], series.values[slices[other], channel]
                    renewals = notes.renewals(model.nodes[other], name)
                    if not any(
                        n.start <= first + near and n.renewed >= last - near for n in renewals
                    ):
                        others += _at(time[rows], *theirs, period_near)
                size = _step_among(time[rows] - last, values[rows], len(left), others)
                size = (size + period / 2) % period - period / 2 if period else size
                steps.append((node, channel, row, size, decimals_of(values[rows])))
    return pl.DataFrame(steps, STEPS, orient="row")


def _at(
    time: np.ndarray, theirs: np.ndarray, values: np.ndarray, period: tuple[int, int]
) -> list[np.ndarray]:
    """A neighbour's values at these times, if it has nearly as many in the period."""
    rows = np.arange(*theirs.searchsorted(period))
    rows = rows[np.isfinite(values[rows])]
    if len(rows) < _PRESENT * len(time):
        return []
    return [np.interp(time - period[0], theirs[rows] - period[0], values[rows])]


def _step_among(time: np.ndarray, values: np.ndarray, cut: int, others: list[np.ndarray]) -> float:
    """The step before the row `cut`. What close neighbours did meanwhile is the signal's own."""

    def moves(of: np.ndarray) -> np.ndarray:
        return np.append(of[_SPAN:cut] - of[:cut][:-_SPAN], of[cut + _SPAN :] - of[cut:-_SPAN])

    own, rests = moves(values), []
    for other in others if len(own) >= _TREND else ():
        theirs = moves(other)
        gain = own @ theirs / (theirs @ theirs or 1.0)
        if np.square(own - gain * theirs).sum() < _UNEXPLAINED * (own @ own):
            rests.append(values - gain * other)
    sides = slice(max(cut - _TREND, 0), cut), slice(cut, cut + _TREND)
    sizes = [_step(*((time[side], rest[side]) for side in sides)) for rest in rests or [values]]
    return float(np.median(sizes))


_Side = tuple[np.ndarray, np.ndarray]  # times and values


def _step(left: _Side, right: _Side) -> float:
    """The change of level, less what the signal would have moved while the work lasted.

    Of the slopes on the two sides the gentler counts, since a probe takes a while to settle. A
    slope is not carried further than it was seen. A step that the noise could make is none.
    """
    seen = right[0][0] - left[0][-1] <= np.ptp(left[0])
    slope = np.median([_slope(*left), _slope(*right), 0]) if seen else 0
    before, after = (values - slope * time for time, values in (left, right))
    size = float(np.median(after[:_LEVEL]) - np.median(before[-_LEVEL:]))
    bends = np.abs(np.append(np.diff(before, 2), np.diff(after, 2)))
    return 0.0 if len(bends) and abs(size) <= _NOISE * np.median(bends) else size


def _slope(time: np.ndarray, values: np.ndarray) -> float:
    """The median slope over all pairs (Theil and Sen)."""
    run, rise = time[:, None] - time, values[:, None] - values
    return float(np.median(rise[run > 0] / run[run > 0])) if (run > 0).any() else 0.0
