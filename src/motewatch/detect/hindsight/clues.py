"""The clues that hindsight works on: each sensor's steps, runs of flags, and daily levels."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import DRIFT, EVENT, NOISE, OFFSET, SPIKE, STUCK, UNUSUAL
from motewatch.detect.days import DAY, READINGS_A_DAY
from motewatch.detect.engine import END, NEVER, Verdicts
from motewatch.detect.evidence.shared.common import growth
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.numerics.jit import borrowing, embedded

SIDE = 6  # moves before a step, and after it, that it is weighed against
_RING = 16  # readings that are held for that; a power of two
_RIVAL = 0.25  # the share of a step from which a move beside it is of its order
_VALUES = 1 << 16  # surveyed at once, which bounds the room for their clues

_IS_RUN = np.isin(range(len(codes.KINDS)), (OFFSET, STUCK, NOISE, DRIFT, EVENT, UNUSUAL))

STEP, RUN, LEVEL = range(3)
# A step lies between the readings at `start` and `end`, and a run or a day's level spans them.
CLUE = np.dtype(
    [
        ("start", "i8"),
        ("end", "i8"),
        ("since", "i8"),  # a run's likely onset
        ("sure_since", "i8"),  # that of the values in it that failed
        ("sure_until", "i8"),  # and the last of those
        ("trimmed", "i8"),  # a run's end, less the quiet readings that ended it
        ("before", "f8"),  # the value before a step, or before a run's end
        ("value", "f8"),  # the one after, NaN if there is none; or a day's mean
        ("squares", "f8"),  # the sum of a run's squared moves
        ("products", "f8"),  # and of each move times the one before
        ("onward", "f4"),  # the share of a step by which a move beside it goes the same way
        ("score", "f4"),  # a run's highest
        ("error", "f4"),  # its first value, less what was expected
        ("rivals", "i4"),  # how many moves beside a step are of its order
        ("readings", "i4"),  # in a run or a day
        ("sensor", "i4"),
        ("what", "i1"),
        ("kind", "i1"),  # a run's; spikes count as offsets
        ("flag", "i1"),  # a run's worst
    ],
    align=True,
)
# What is carried from one piece of a log to the next, beside each sensor's open run and day.
_RECENT = np.dtype([("times", "i8", _RING), ("values", "f8", _RING), ("seen", "i8")], align=True)


def clues_of(model: Model, pieces: Iterable[Verdicts]) -> np.ndarray:
    """CLUE records. A node's readings count where they come in order of time."""
    recents, runs, days = (np.zeros(model.profiles.shape, kind) for kind in (_RECENT, CLUE, CLUE))
    recents["values"], recents["times"] = np.nan, NEVER
    rows = max(_VALUES // len(model.channels), 1)
    room, found = np.empty(3 * rows * len(model.channels), CLUE), [np.empty(0, np.uint8)]
    held: Any = recents, runs, days, model.profiles, day_lengths(model), room
    for (node, time, values, _), cells in chain(pieces, [_ending(model)]):
        for start in range(0, len(time), rows):
            part = [
                np.ascontiguousarray(a[start : start + rows]) for a in (node, time, values, cells)
            ]
            found.append(room[: _survey(*part, *held)].view(np.uint8).copy())  # records copy slowly
        del node, time, values, cells, _  # or two pieces would be held at once
    return np.concatenate(found).view(CLUE)


def _ending(model: Model) -> Verdicts:
    """Readings that pass with no value, and so push every last clue out."""
    nodes = np.arange(len(model.nodes), dtype=np.int32).repeat(SIDE)
    times, nothing = np.full(len(nodes), END), np.full((len(nodes), len(model.channels)), np.nan)
    cells = np.zeros(nothing.shape, VERDICT)
    cells["flag"] = codes.PASS
    return Verdicts(Series(nodes, times, nothing, times), cells)


def day_lengths(model: Model) -> np.ndarray:
    """For each node, in its unit of time; and longer where a day has too few readings."""
    days = np.full(len(model.nodes), DAY) if model.clock else READINGS_A_DAY * model.intervals
    return np.maximum(days, np.maximum(SIDE * model.intervals, 1)).astype(np.int64)


@borrowing
def _survey(
    nodes: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cells: Any,
    recents: Any,
    runs: Any,
    days: Any,
    profiles: Any,
    lengths: np.ndarray,
    clues: Any,
) -> int:
    found, channels = 0, values.shape[1]
    for row in range(len(times)):
        node, time = nodes[row], times[row]
        for channel in range(channels):
            cell, value, recent = cells[row, channel], values[row, channel], recents[node, channel]
            if cell.flag == codes.MISSING or cell.flag == codes.NOT_EVALUATED:
                continue
            last = (recent.seen - 1) % _RING
            copy = time == recent.times[last] and value == recent.values[last]
            if copy or time < recent.times[last]:
                continue
            first, run, day = found, runs[node, channel], days[node, channel]
            recent.times[recent.seen % _RING], recent.values[recent.seen % _RING] = time, value
            recent.seen += 1
            found += _is_step(profiles[node, channel], recent, clues[found])

            kind = OFFSET if cell.kind == SPIKE else cell.kind
            if run.readings and kind != run.kind:
                run.value = value
                clues[found], found = run, found + 1
                run.readings = 0
            if _IS_RUN[kind]:
                if run.readings == 0:
                    run.what, run.kind, run.flag, run.start, run.since = RUN, kind, 0, time, time
                    run.error, run.squares, run.products = value - cell.expected, 0.0, 0.0
                elif kind == NOISE:
                    move, earlier = value - run.before, recent.values[(last - 1) % _RING]
                    run.squares += move * move
                    run.products += move * (run.before - earlier)
                run.end, run.before, run.trimmed = (
                    time,
                    value,
                    recent.times[(recent.seen - 3) % _RING],
                )
                if cell.flag == codes.FAIL:
                    failed = run.sure_since if run.flag == codes.FAIL else time
                    run.sure_since, run.sure_until = min(failed, cell.since), time
                run.since, run.flag = min(run.since, cell.since), max(run.flag, cell.flag)
                run.score = max(run.score, cell.score) if run.readings else cell.score
                run.readings += 1

            if day.readings and time - lengths[node] >= day.start:
                day.value /= day.readings
                clues[found], found = day, found + 1
                day.readings = 0
            if cell.flag != codes.FAIL:
                if day.readings == 0:
                    day.what, day.start, day.value = LEVEL, time, 0.0
                day.end, day.value, day.readings = time, day.value + value, day.readings + 1
            for clue in range(first, found):
                clues[clue].sensor = node * channels + channel
    return found


@embedded
def _is_step(profile: Any, recent: Any, step: Any) -> bool:
    """Whether the move in the middle of the recent ones is a step. If so, it is described."""
    times, values, at = recent.times, recent.values, recent.seen - 1 - SIDE
    before, value = values[(at - 1) % _RING], values[at % _RING]
    size = value - before
    if not abs(size) > profile.step:
        return False
    start, end = times[(at - 1) % _RING], times[at % _RING]
    widening = profile.slope * max((end - start) / profile.interval - 1, 0.0)
    if not abs(size) > (profile.step + widening) * growth(profile, before, value):
        return False
    step.what, step.start, step.end, step.before, step.value = STEP, start, end, before, value
    step.rivals, step.onward = 0, 0.0
    for lag in range(-SIDE, SIDE + 1):
        share = (values[(at + lag) % _RING] - values[(at + lag - 1) % _RING]) / size
        step.rivals += lag != 0 and abs(share) > _RIVAL
        if abs(lag) == 1 and not math.isnan(share):
            step.onward = max(step.onward, share)
    return True
