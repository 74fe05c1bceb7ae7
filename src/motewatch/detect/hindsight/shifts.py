"""Shifts in level that lead back to normal, and so show what came before them to be wrong.

Fouling creeps in, and ends when the probe is cleaned. A bad calibration lasts until the next.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from motewatch.detect.codes import DRIFT, EVENT, FAIL, NOISE, OFFSET, STUCK, SUSPECT
from motewatch.detect.evidence.cycle import added
from motewatch.detect.hindsight.clues import SIDE
from motewatch.detect.hindsight.revisions import CLEAR, RAISE, Revision
from motewatch.detect.hindsight.sensor import UNDONE, Sensor, first_ending, is_sheer, size_of

_OFFSET_DAYS = 60  # between two shifts, beyond which they are unrelated
_DRIFT_DAYS = 21  # for which a drift is followed back
_SEASON_DAYS = 45  # on either side, whose median level is normal
_YEAR = 365  # likewise, for an offset
_NEARER = 2 / 3  # of its distance from normal, at most, is left by a shift that leads there
_GROSS = 1.5  # hold limits, from which an error is gross


class _Shift(NamedTuple):
    start: int  # the last reading before it
    end: int  # and the first after
    size: float
    level: float  # after it, less what the time of day adds


def explained_shifts(sensor: Sensor) -> Iterator[Revision]:
    if sensor.profile.jumps_by_nature:  # a tank that is refilled looks like a probe that is wiped
        return
    levels, ends = sensor.levels["value"], sensor.levels["end"]
    shifts = [
        shift
        for shift in _shifts(sensor)
        if 0 < ends.searchsorted(shift.end) < len(levels) - 1
        and not _is_accounted_for(sensor, shift)
    ]
    while shifts:  # from the last, since the latest calibration is the best guide
        shift = shifts.pop()
        today = int(ends.searchsorted(shift.end))
        season = levels[max(today - _SEASON_DAYS, 0) : today + _SEASON_DAYS]
        wrong = _offset(sensor, shifts[-1], shift) if shifts else None
        if wrong:
            shifts.pop()
        elif _leads_to(shift, np.median(season)):
            wrong = _drift(sensor, shift, today)
        if wrong:
            yield wrong
            for run in sensor.runs[(at := first_ending(sensor.runs, shift.end)) : at + 1]:
                if run.kind in (OFFSET, DRIFT) and run.start <= shift.end:
                    yield Revision(CLEAR, shift.end, run.end)  # the repair was taken for a fault


def _leads_to(shift: _Shift, normal: float) -> bool:
    return abs(shift.level - normal) < _NEARER * abs(shift.level - shift.size - normal)


def _is_gross(sensor: Sensor, shift: _Shift) -> bool:
    """A milder error is every probe's lot between calibrations."""
    return abs(shift.size) >= _GROSS * sensor.profile.hold


def _shifts(sensor: Sensor) -> Iterator[_Shift]:
    """Large steps, or huddles of them as at a visit, of which one sheer step makes the most."""
    steps, first, reach = sensor.steps, 0, SIDE * sensor.profile.interval
    for end in range(1, len(steps) + 1):
        if end == len(steps) or steps[end].start - steps[end - 1].end > reach:
            huddle, first = steps[first:end], end
            last, size = huddle[-1], huddle[-1].value - huddle[0].before
            sheerest = max(abs(size_of(step)) * is_sheer(step) for step in huddle)
            clean = sheerest > (1 - UNDONE) * abs(size) and len(huddle) <= SIDE
            if clean and abs(size) > sensor.profile.hold:
                level = last.value - added(sensor.profile, last.end)
                yield _Shift(huddle[0].start, last.end, size, level)


def _is_accounted_for(sensor: Sensor, shift: _Shift) -> bool:
    """Whether it is shared with the neighbours, or ends a fault that was seen as such."""
    near = shift.start - SIDE * sensor.profile.interval
    first, last = (first_ending(sensor.runs, time) for time in (near, shift.end))
    return any(
        run.kind in (STUCK, NOISE)
        or (run.flag == FAIL and run.start < shift.start)
        or (run.kind == EVENT and run.end >= shift.end)
        for run in sensor.runs[first : last + 1]
        if run.start <= shift.end
    )


def _offset(sensor: Sensor, away: _Shift, back: _Shift) -> Revision | None:
    """Between two shifts that undo each other, if each changed the level for days."""
    levels, days = sensor.levels["value"], sensor.levels["end"].searchsorted([away.end, back.end])
    lasted = (levels[days + 1] - levels[days - 1]) / [away.size, back.size] > 0.5
    undone = abs(away.size + back.size) < UNDONE * abs(back.size)
    # The stretch has no say in what is normal, so long as enough days are left to say it.
    others = np.r_[levels[: days[0]][-_YEAR:], levels[days[1] :][:_YEAR]]
    normal = 2 * len(others) > days[1] - days[0] and _leads_to(back, np.median(others))
    related = sensor.day < back.start - away.end < _OFFSET_DAYS * sensor.day
    if lasted.all() and undone and normal and related and _is_gross(sensor, back):
        return Revision(RAISE, away.end, back.start, OFFSET, SUSPECT, away.size, -back.size)
    return None


def _drift(sensor: Sensor, back: _Shift, today: int) -> Revision | None:
    """From the last two days on which the level was where it has now come back to."""
    levels, first = sensor.levels["value"], max(today - _DRIFT_DAYS - 1, 0)
    if (levels[today + 1] - back.level) / back.size < -0.5:  # it did not last
        return None
    errors = (levels[today + 1] - levels[first:today]) / back.size  # 1 just before the shift
    if errors[-1] < UNDONE and sensor.profile.ratios_above < math.inf:  # a lamp, or a pump
        return None
    right = np.flatnonzero(errors <= UNDONE)
    onset = right[-1] if len(right) else 0
    if (onset == 0 and first > 0) or (onset and abs(errors[onset - 1]) > 2 * UNDONE):
        return None
    if errors[onset] > 1 - UNDONE:  # it was so when the log began: either side may be wrong
        return None
    if not _is_gross(sensor, back):  # it matters only near its end
        slight = np.flatnonzero(errors[:-1] < max(1 - UNDONE, sensor.profile.hold / abs(back.size)))
        onset = slight[-1] + 1 if len(slight) else 0
    # An error that grows evenly has a mean of half its last size.
    starts, today_so_far = sensor.levels["start"], back.start - sensor.levels["start"][today]
    length = 2 * (errors[onset:].sum() * sensor.day + today_so_far * (1 - UNDONE))
    start = max(back.start - int(length), starts[first + onset])
    within = sensor.steps[
        first_ending(sensor.steps, start) : first_ending(sensor.steps, back.start + 1)
    ]
    if length <= 0 or -sum(map(size_of, within)) / back.size > UNDONE:  # it did not creep
        return None
    error = -back.size * errors[onset] * (errors[onset] > UNDONE)
    return Revision(RAISE, start, back.start, DRIFT, SUSPECT, error, -back.size)
