"""From a sensor's clues to the revisions of its verdicts."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from motewatch.detect.codes import (
    DRIFT,
    EVENT,
    FAIL,
    HEALTHY,
    NOISE,
    OFFSET,
    SPIKE,
    STUCK,
    SUSPECT,
    UNUSUAL,
)
from motewatch.detect.engine import Verdicts
from motewatch.detect.evidence.jump import ONWARD, could_be_real
from motewatch.detect.hindsight.revising import BELIEVE, RAISE, REVISION, SET
from motewatch.detect.hindsight.survey import LEVEL, RUN, SIDE, STEP, clues_of, day_lengths
from motewatch.detect.model import Model
from motewatch.numerics.jit import borrowing, embedded

_RIVALS = 3  # moves of its order beside it, up to which a step stands alone
_UNDONE = 0.3  # a step is undone when this share of it is left
_BRIEF = 30  # intervals for which a lasting shift is flagged, or a passing departure followed back
_GENTLE = 0.25  # of the step limit
_CALM = 4  # times its limit, a stay is no calm however it ends
_SURGE_DAYS = 7  # within which a surge passes
_GROSS = 2  # hold limits, from which a drift is flagged from its onset
_OFFSET_DAYS = 60  # between two shifts, beyond which they are unrelated
_AHEAD = 32  # steps among which its return is sought
_DRIFT_DAYS = 21  # that a drift is followed back from the step that ends it


def revisions_of(model: Model, pieces: Iterable[Verdicts]) -> np.ndarray:
    """REVISION records in order of sensor, from the engine's verdicts on a whole log."""
    clues = clues_of(model, pieces)
    keys = 3 * clues["sensor"].astype(np.int64) + clues["what"]
    order = keys.argsort(kind="stable")
    starts = keys[order].searchsorted(np.arange(3 * model.profiles.size + 1))
    revisions = np.empty(3 * np.count_nonzero(clues["what"] != LEVEL), REVISION)
    days = day_lengths(model).repeat(len(model.channels))
    return revisions[
        : _reason(clues.take(order), starts, model.profiles.ravel(), days, revisions)
    ].copy()


@borrowing
def _reason(clues: Any, starts: np.ndarray, profiles: Any, days: np.ndarray, out: Any) -> int:
    total = 0
    for sensor in range(len(profiles)):
        profile, at, own, found = profiles[sensor], 3 * sensor, out[total:], 0
        steps = clues[starts[at + STEP] : starts[at + STEP + 1]]
        runs = clues[starts[at + RUN] : starts[at + RUN + 1]]
        levels = clues[starts[at + LEVEL] : starts[at + LEVEL + 1]]
        for index in range(len(runs)):
            found = _bound(profile, runs, index, steps, days[sensor], own, found)
        found = _explain_shifts(profile, steps, runs, levels, days[sensor], own, found)
        for revision in range(found):
            own[revision].sensor = sensor
        total += found
    return total


@embedded
def _first_ending(clues: Any, time: int) -> int:
    """The first that ends at a time or later."""
    low, high = 0, len(clues)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if clues[middle].end < time else (low, middle)
    return low


@embedded
def _is_sheer(step: Any) -> bool:
    return step.onward < ONWARD and step.count <= _RIVALS


@embedded
def _add(out: Any, found: int, action: int, start: int, end: int, kind: int, flag: int) -> int:
    revision = out[found]
    revision.action, revision.start, revision.end = action, start, end
    revision.kind, revision.flag, revision.first_error, revision.last_error = kind, flag, 0.0, 0.0
    return found + 1


@embedded
def _ends_in_a_step(run: Any, steps: Any) -> bool:
    after = _first_ending(steps, run.end + 1)
    return after < len(steps) and steps[after].start == run.end and _is_sheer(steps[after])


@embedded
def _bound_stuck(profile: Any, run: Any, steps: Any, out: Any, found: int) -> int:
    """A stuck sensor resumes with a jump. What leaves as gently as it came was calm."""
    value = run.before
    rests = (
        value == 0 or value == profile.rest_low or value == profile.rest_high or profile.period > 0
    )
    gently = abs(run.value - value) <= max(profile.flicker, _GENTLE * profile.step)
    if gently and not rests and run.score < _CALM:
        return _add(out, found, SET, run.start, run.end, HEALTHY, 0)
    found = _add(out, found, RAISE, run.since, run.end, STUCK, SUSPECT)
    if run.flag == FAIL:
        return _add(out, found, RAISE, run.sure_since, run.sure_until, STUCK, FAIL)
    sure = _ends_in_a_step(run, steps) and not rests
    return _add(out, found, RAISE, run.since, run.end, STUCK, FAIL) if sure else found


@embedded
def _bound(profile: Any, runs: Any, index: int, steps: Any, day: int, out: Any, found: int) -> int:
    """Give a run of flags its true onset, its true end and its severity."""
    run = runs[index]
    if run.kind == STUCK:
        return _bound_stuck(profile, run, steps, out, found)
    if run.kind == NOISE:
        found = _add(out, found, SET, run.trimmed + 1, run.end, HEALTHY, 0)
        return _add(out, found, RAISE, run.since, run.trimmed, NOISE, run.flag)
    if run.kind == UNUSUAL:
        return _add(out, found, RAISE, run.since, run.start - 1, UNUSUAL, SUSPECT)
    if run.kind == DRIFT or run.kind == EVENT:
        reach = run.end - run.start
        if not _ends_in_a_step(run, steps):
            if (
                profile.surges
                and run.kind == DRIFT
                and reach < _SURGE_DAYS * day
                and not math.isnan(run.value)
            ):
                return _add(out, found, SET, run.start, run.end, HEALTHY, 0)
            reach = min(reach, int(_BRIEF * profile.interval))
        return _add(
            out, found, RAISE, max(run.since, run.start - reach), run.start - 1, run.kind, SUSPECT
        )
    if profile.above == math.inf:  # an angle or a counter has no level to return to
        return found
    if found and out[found - 1].end >= run.end:  # it is the return that ended the last
        return found

    entry = _first_ending(steps, run.start)
    resumed = index > 0 and runs[index - 1].kind == STUCK
    if entry == len(steps) or steps[entry].end != run.start:
        return _add(out, found, BELIEVE, run.start, run.end, DRIFT, SUSPECT)
    step = steps[entry]
    if resumed and runs[index - 1].end == step.start:
        return _add(out, found, BELIEVE, run.start, run.end, OFFSET, run.flag)
    size, left = abs(step.value - step.before), step.value - step.before
    for later in range(entry + 1, min(entry + _AHEAD, len(steps))):
        back = steps[later]
        if back.start > max(run.end, run.start + day):
            break
        left += back.value - back.before
        size = max(size, abs(left))
        if abs(left) < _UNDONE * size:
            sheer = _is_sheer(step) and _is_sheer(back)
            lone = back.start == step.end
            sure = (
                sheer
                and (lone or size > min(profile.hold, 2 * profile.apart))
                and not could_be_real(profile, step.value, step.before)
            )
            if not (sheer or lone or back.start == run.end):
                break
            flag, kind = FAIL if sure else SUSPECT, SPIKE if lone else OFFSET
            found = _add(out, found, RAISE, run.start, back.start, kind, flag)
            out[found - 1].first_error = step.value - step.before
            out[found - 1].last_error = back.before - back.value
            return _add(out, found, BELIEVE, back.start + 1, back.end, OFFSET, SUSPECT)
    if not _is_sheer(step):
        surge = (
            profile.surges and run.end - run.start < _SURGE_DAYS * day and not math.isnan(run.value)
        )
        return _add(out, found, BELIEVE, run.start, run.end, HEALTHY if surge else DRIFT, SUSPECT)
    # A lasting shift is of interest as it begins, and then is the new normal.
    told = min(run.end, run.start + int(_BRIEF * profile.interval))
    found = _add(
        out,
        found,
        SET,
        run.start,
        told,
        SPIKE if run.count == 1 else OFFSET,
        SUSPECT if run.count == 1 else run.flag,
    )
    return _add(out, found, BELIEVE, told + 1, run.end, OFFSET, run.flag)


@embedded
def _shift(profile: Any, steps: Any, first: int) -> tuple[int, float]:
    """The last of the steps that come in a huddle, as at a visit; and the shift that they leave.

    That is 0 unless it is large, and one of them is sheer enough to have made it.
    """
    last, largest, reach = first, 0.0, SIDE * profile.interval
    while True:
        step = steps[last]
        largest = max(largest, abs(step.value - step.before) if step.onward < ONWARD else 0.0)
        if last + 1 == len(steps) or steps[last + 1].start - step.end > reach:
            break
        last += 1
    shift = steps[last].value - steps[first].before
    clean = largest > (1 - _UNDONE) * abs(shift) and last - first <= SIDE
    return last, shift if clean and abs(shift) > profile.hold else 0.0


@embedded
def _explain_shifts(
    profile: Any, steps: Any, runs: Any, levels: Any, day: int, out: Any, found: int
) -> int:
    """A shift back to normal ends an offset that a like shift began, or else a drift.

    Fouling creeps in, and ends when the probe is cleaned: what came before is wrong.
    """
    index, away, away_at = 0, 0.0, 0
    while index < len(steps):
        last, shift = _shift(profile, steps, index)
        start, end, index = steps[index].start, steps[last].end, last + 1
        today = _first_ending(levels, end)
        if shift == 0 or not 0 < today < len(levels) - 1 or _is_accounted_for(runs, start, end):
            continue
        before, after = levels[today - 1].value, levels[today + 1].value
        if (after - before) / shift < 0.5:
            continue
        if abs(before - profile.centre) < abs(after - profile.centre):
            away, away_at = shift, end
            continue
        if abs(away + shift) < _UNDONE * abs(shift) and start - away_at < _OFFSET_DAYS * day:
            found = _add(out, found, RAISE, away_at, start, OFFSET, SUSPECT)
            out[found - 1].first_error = away
        else:
            onset = today - 1
            while onset >= 0 and (after - levels[onset].value) / shift > _UNDONE:
                onset -= 1
            settled = onset < 1 or abs((levels[onset - 1].value - after) / shift) <= _UNDONE
            if today - onset > _DRIFT_DAYS or not settled:
                continue
            # A mild drift is every probe's lot between calibrations, and matters only near its end.
            while (
                abs(shift) < _GROSS * profile.hold
                and onset < today - 1
                and (after - levels[max(onset, 0)].value) / shift < 1 - _UNDONE
            ):
                onset += 1
            found = _add(out, found, RAISE, levels[max(onset, 0)].start, start, DRIFT, SUSPECT)
            out[found - 1].first_error = 0.0 if onset >= 0 else -shift
        out[found - 1].last_error, away = -shift, 0.0
        after_it = _first_ending(runs, end)
        if after_it < len(runs) and runs[after_it].start <= end and runs[after_it].kind == OFFSET:
            found = _add(out, found, SET, end, runs[after_it].end, HEALTHY, 0)
    return found


@embedded
def _is_accounted_for(runs: Any, start: int, end: int) -> bool:
    """Whether a shift is shared with the neighbours, or ends a fault that was seen as such."""
    for index in range(_first_ending(runs, start), len(runs)):
        run = runs[index]
        if run.start > end:
            break
        if (run.kind == EVENT and run.end >= end) or run.kind == STUCK or run.kind == NOISE:
            return True
    return False
