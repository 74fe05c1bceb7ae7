"""Each run of flags gets its true onset, its true end and its severity."""

import math
from collections.abc import Iterator
from typing import Any

from motewatch.detect.codes import DRIFT, EVENT, FAIL, NOISE, OFFSET, SPIKE, STUCK, SUSPECT, UNUSUAL
from motewatch.detect.evidence.jump import could_be_real
from motewatch.detect.hindsight.revisions import BELIEVE, CLEAR, RAISE, Revision
from motewatch.detect.hindsight.sensor import UNDONE, Sensor, first_ending, is_sheer, size_of

_BRIEF = 30  # intervals for which a lasting shift is flagged, or a passing departure followed back
_GENTLE = 0.25  # of the step limit: a move that ends a calm
_PLAIN = 4  # times its limit, evidence is not explained away by how gently it came or went
_BRUSHED = 1.1  # and below this, channels that came back together had only met rare weather
_WHITE = -0.3  # the correlation of one move with the next, which is -0.5 in a sensor's own noise
_SURGE_DAYS = 7  # within which a surge passes
_WEATHER_DAYS = 0.5  # a shared departure that takes longer to rise is weather, and no event
_SURE_DAYS = 4  # beyond which two steps within the range may be two calibrations
_AHEAD = 32  # steps among which a step's return is sought


def bounded_runs(sensor: Sensor) -> Iterator[Revision]:
    settled, before, noisy = -math.inf, None, None
    for run in sensor.runs:
        if run.kind == STUCK:
            yield from _stuck(sensor, run)
        elif run.kind == NOISE:
            if not run.products < _WHITE * run.squares:  # it runs on, as steam or gusts do
                run = run._replace(flag=SUSPECT)
            yield Revision(CLEAR, run.trimmed + 1, run.end)
            yield Revision(RAISE, run.since, run.trimmed, NOISE, run.flag)
            if noisy and run.since - noisy.end < _BRIEF * sensor.profile.interval:  # a lull in it
                yield Revision(RAISE, noisy.trimmed, run.since, NOISE, min(noisy.flag, run.flag))
            noisy = run
        elif run.kind == UNUSUAL and run.score < _BRUSHED:
            yield Revision(CLEAR, run.start, run.end)
        elif run.kind == UNUSUAL:
            yield Revision(RAISE, run.since, run.start - 1, UNUSUAL, SUSPECT, 0.0, run.error)
        elif run.kind in (DRIFT, EVENT):
            yield _departure(sensor, run)
        elif run.end > settled and sensor.profile.above < math.inf:  # angles have no level
            for revision in _jump(sensor, run, before):
                settled = max(settled, revision.end)
                yield revision
        before = run


def _stuck(sensor: Sensor, run: Any) -> Iterator[Revision]:
    """A stuck sensor resumes with a jump. What leaves as gently as it came was calm."""
    profile = sensor.profile
    rests = run.before in (0, profile.rest_low, profile.rest_high) or profile.period > 0
    gently = 0 < abs(size_of(run)) <= max(profile.flicker, _GENTLE * profile.step)
    if gently and not rests and run.score < _PLAIN:
        yield Revision(CLEAR, run.start, run.end)
    elif run.flag == FAIL:
        yield Revision(RAISE, run.since, run.end, STUCK, stuck_at=run.before)
        yield Revision(RAISE, run.sure_since, run.sure_until, STUCK, FAIL)
    else:
        sure = sensor.ends_in_a_step(run) and not rests
        yield Revision(
            RAISE, run.since, run.end, STUCK, FAIL if sure else SUSPECT, stuck_at=run.before
        )


def _is_a_surge(sensor: Sensor, run: Any) -> bool:
    """Whether it passed in a few days, on a sensor that is known for that."""
    passed = not math.isnan(run.value) and run.end - run.start < _SURGE_DAYS * sensor.day
    return sensor.profile.surges and passed


def _departure(sensor: Sensor, run: Any) -> Revision:
    """One that was gradual. Unless a step ends it, it may well be nature's."""
    reach = run.end - run.start
    if not sensor.ends_in_a_step(run):
        slow = run.start - run.since > _WEATHER_DAYS * sensor.day and run.score < _PLAIN
        if slow if run.kind == EVENT else _is_a_surge(sensor, run):
            return Revision(CLEAR, run.start, run.end)
        reach = min(reach, int(_BRIEF * sensor.profile.interval))
    return Revision(RAISE, max(run.since, run.start - reach), run.start - 1, run.kind)


def _jump(sensor: Sensor, run: Any, before: Any) -> Iterator[Revision]:
    """A step and a like step back are a spike or an offset. A step that lasts is a shift."""
    profile, entry = sensor.profile, first_ending(sensor.steps, run.start)
    step, *later = sensor.steps[entry : entry + _AHEAD] or [None]
    if step is None or step.end != run.start:
        yield Revision(BELIEVE, run.start, run.end, DRIFT)
    elif before and before.kind == STUCK and before.end == step.start:  # it has resumed
        yield Revision(BELIEVE, run.start, run.end, OFFSET, run.flag)
    elif back := _return(step, later, max(run.end, run.start + sensor.day), run.end):
        single = back.start == step.end
        large = single or abs(size_of(step)) > min(profile.hold, 2 * profile.apart)
        sheer = is_sheer(step) and is_sheer(back)
        brief = back.start - run.start < _SURE_DAYS * sensor.day or run.flag == FAIL
        sure = sheer and large and brief and not could_be_real(profile, step.value, step.before)
        named = SPIKE if single else OFFSET, FAIL if sure else SUSPECT
        yield Revision(RAISE, run.start, back.start, *named, size_of(step), -size_of(back))
        yield Revision(BELIEVE, back.start + 1, back.end, OFFSET)
    elif is_sheer(step):  # it is of interest as it begins, and is then the new normal
        told = min(run.end, run.start + int(_BRIEF * profile.interval))
        yield Revision(BELIEVE, told + 1, run.end, OFFSET, run.flag)
    elif _is_a_surge(sensor, run):
        yield Revision(CLEAR, run.start, run.end)
    else:
        yield Revision(BELIEVE, run.start, run.end, DRIFT)


def _return(step: Any, later: list[Any], until: int, flagged_until: int) -> Any:
    """The step that undoes one, if both are sheer or else they bound what the engine flagged."""
    left = size_of(step)
    most = abs(left)
    for back in later:
        if back.start > until:
            break
        left += size_of(back)
        most = max(most, abs(left))
        if abs(left) < UNDONE * most:
            bounding = back.start in (step.end, flagged_until)
            return back if bounding or (is_sheer(step) and is_sheer(back)) else None
    return None
