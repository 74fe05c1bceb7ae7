"""The kinds of evidence together: how one reading of a sensor is judged.

A verdict uses only the past, so logs, live streams and motes all go by these rules.
"""

import math
from typing import Any

from motewatch.detect.codes import DRIFT, FAIL, HEALTHY, NOISE, OFFSET, PASS, SPIKE, STUCK, SUSPECT
from motewatch.detect.evidence import (
    activity,
    bounds,
    cycle,
    flicker,
    jump,
    level,
    missing,
    neighbour,
    node,
    noise,
    rise,
    stuck,
    together,
)
from motewatch.detect.evidence.shared import common, stays
from motewatch.detect.evidence.shared.common import (
    BAND,
    SMOOTHING,
    clip,
    growth,
    is_away,
    is_lost,
    turned,
)
from motewatch.numerics.jit import embedded

ON_A_MOTE = (common, bounds, stays, stuck, noise, jump, level, together)  # see `export/runtime/`
EVIDENCE = (*ON_A_MOTE, flicker, rise, cycle, neighbour, activity, node, missing)

RELEASE = 0.9  # a limit shrinks to this share while it is exceeded, so that flags do not flicker
QUIET = 0.3  # a departure began when its evidence was last below this
FAR_OUT = 2  # times its limit, a level at which nothing rests
_HIGHEST_SCORE = 1e30  # finite in the single precision that scores are kept in


@embedded
def judge(
    profile: Any,
    memory: Any,
    verdict: Any,
    time: int,
    value: float,
    predicted: float,
    slack: float,
    allowance: float,
) -> None:
    """Advance a sensor's memory by one reading, and fill its VERDICT as its own past would have it.

    `predicted` is what the neighbours make of it (NaN if nothing), give or take `slack`, and
    `allowance` multiplies the limit of roughness.
    """
    if not memory.started:
        _start(profile, memory, time, value)
    if profile.period > 0:
        memory.last = turned(profile, memory.last, value)
        memory.baseline = turned(profile, memory.baseline, value)
        memory.recent = turned(profile, memory.recent, value)
        memory.lingering_at = turned(profile, memory.lingering_at, value)
    repeats = stuck.update(profile, memory, time, value)
    stays.update(memory, value)
    stillness = max(repeats, flicker.update(profile, memory, time, value))
    if memory.kind == HEALTHY:
        memory.anchor, memory.peak_residual, memory.normal_for = memory.baseline, 0.0, 0.0
        if memory.repeats == 0:  # a sensor sticks before it can be told
            memory.since = time

    intervals = (time - memory.time) / profile.interval
    widening = profile.slope * max(intervals - 1, 0.0)
    step = jump.step_limit(profile, memory, value, widening)
    abrupt = abs(value - memory.last) > step
    rough = profile.rough * growth(profile, value, memory.last)
    if memory.kind != HEALTHY and not memory.sheer:  # a surge is rough in proportion to its size
        rough *= max(min(level.beyond(profile, value), level.beyond(profile, memory.last)), 1.0)
    if widening:
        rough *= math.sqrt(1 + widening / profile.step)
    zigzag = noise.update(memory, time, value, rough, allowance)
    jump.follow(profile, memory, value, step)
    usual = predicted
    if abrupt and memory.on_excursion and math.isnan(predicted):  # a jump back is a repair
        usual = cycle.expected(profile, memory, time)
    jumps = jump.update(profile, memory, time, value, abrupt, step, usual)

    far = level.update(profile, memory, value, abrupt or memory.kind == SPIKE)
    if not math.isnan(predicted):
        slack *= growth(profile, value, predicted)
        far = max(far, neighbour.update(profile, memory, value - predicted, abrupt, slack))
    believed = not (is_lost(memory.kind) or memory.sheer)
    anew = jumps <= 1 and (abrupt or (memory.kind != HEALTHY and not memory.on_excursion))
    excursion = cycle.update(profile, memory, time, value, believed, anew)
    rise.update(profile, memory, time, value)
    far = max(far / RELEASE if is_away(memory.kind) else far, excursion)
    if not bounds.is_possible(profile, value):
        far = max(far, bounds.IMPOSSIBLE)
    if far < QUIET:
        memory.quiet_at = time

    departure, unrest = max(far, jumps), max(stillness, zigzag)
    score = math.sqrt(departure * departure + unrest * unrest)
    verdict.score, verdict.flag, verdict.since = min(score, _HIGHEST_SCORE), PASS, memory.since
    verdict.expected, verdict.only_jumped = memory.baseline, False
    if score > 1:
        memory.kind = _kind(memory.kind, stillness, zigzag, departure, abrupt)
        sure = _is_sure(profile, memory, time, value, repeats, allowance)
        verdict.flag, verdict.since = FAIL if sure else SUSPECT, _onset(memory, repeats)
        verdict.expected = _expected(profile, memory, time, value)
        verdict.departure = value - verdict.expected
        verdict.only_jumped = far * far + unrest * unrest <= 1
    else:
        memory.kind, verdict.departure = HEALTHY, value - memory.recent
        if memory.risen:  # it is on the brink, for its neighbours to confirm
            verdict.score, verdict.departure = 1.0, value - memory.foot
        memory.recent += SMOOTHING * (value - memory.recent)
    verdict.kind, verdict.roughness = memory.kind, memory.roughness
    verdict.repeats = min(memory.repeats, 127)

    # A change that the neighbours confirm is weather, and is followed at the sensor's own rate.
    gradual = (memory.kind == HEALTHY) | (memory.kind == DRIFT)
    confirmed = abs(value - predicted) < profile.apart and slack < math.inf
    if memory.shared or (confirmed and gradual):
        level.follow_season(profile, memory, max(profile.pace, profile.rate) * intervals)
    elif gradual:
        level.follow_season(profile, memory, profile.pace * intervals)
    memory.time, memory.last, memory.move = time, value, value - memory.last


@embedded
def _start(profile: Any, memory: Any, time: int, value: float) -> None:
    """Any season may have come, so a first value is a jump only if it is beyond all nature."""
    memory.started, memory.repeats = True, -1
    memory.time = memory.since = memory.quiet_at = time
    wild = level.beyond(profile, value) > jump.IMPLAUSIBLE
    memory.last = memory.baseline = memory.recent = profile.centre if wild else value
    memory.level = clip(profile.centre, value - BAND * profile.step, value + BAND * profile.step)


def is_never_sure(profile: Any) -> bool:
    """A vane swings and rests as it likes, and a gauge that has been dry says nothing of rain."""
    return profile["period"] > 0 or profile["low"] == profile["high"]


_is_never_sure = embedded(is_never_sure)


@embedded
def _is_sure(
    profile: Any, memory: Any, time: int, value: float, repeats: float, allowance: float
) -> bool:
    """Whether no real process could give a flagged value."""
    if not bounds.is_possible(profile, value):
        return True
    if _is_never_sure(profile):
        return False
    beyond = min(level.beyond(profile, value), level.beyond(profile, value - memory.season))
    if jump.is_sure(profile, memory, time, value, beyond):
        return True
    if memory.kind == STUCK and repeats > 1:
        off = value == 0 and profile.switches_off
        return (memory.mid_move or beyond > FAR_OUT) and not off
    if memory.kind == NOISE and profile.ratios_above == math.inf:
        return memory.roughness > noise.SURELY_NOISE * allowance and beyond <= 1
    return False


@embedded
def _onset(memory: Any, repeats: float) -> int:
    if memory.kind == STUCK:
        return min(memory.since, memory.repeating_since if repeats > 1 else memory.lingering_since)
    if memory.kind == NOISE:
        return min(memory.since, memory.rough_since)
    return min(memory.since, memory.quiet_at + 1) if memory.kind == DRIFT else memory.since


@embedded
def _kind(before: int, repeats: float, zigzag: float, departure: float, abrupt: bool) -> int:
    """The largest evidence names the kind; being stuck or noisy also explains a departure."""
    if repeats > min(departure, 1.0) and repeats > min(zigzag, 1.0):
        return STUCK
    if zigzag > min(departure, 1.0):
        return NOISE
    if abrupt and not is_away(before):
        return SPIKE
    return DRIFT if (before == HEALTHY) | (before == DRIFT) else OFFSET


@embedded
def _expected(profile: Any, memory: Any, time: int, value: float) -> float:
    """What a sensor's own past makes of a flagged reading."""
    if memory.risen and memory.kind != SPIKE:
        return memory.foot
    if memory.kind != SPIKE and profile.excursion < math.inf:
        return cycle.expected(profile, memory, time)
    if memory.baseline != value or not is_away(memory.kind):
        return memory.baseline
    in_range = clip(value, profile.low + memory.season, profile.high + memory.season)
    return in_range if in_range != value else profile.centre + memory.season
