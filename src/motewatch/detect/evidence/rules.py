"""The kinds of evidence together: how one reading of a sensor is judged.

A verdict uses only the past, so this is also all that a mote needs.
"""

import math
from typing import Any

from motewatch.detect.codes import DRIFT, HEALTHY, NOISE, OFFSET, SPIKE, STUCK
from motewatch.detect.evidence import (
    bounds,
    common,
    jump,
    level,
    missing,
    neighbour,
    noise,
    stuck,
    together,
)
from motewatch.detect.evidence.common import BAND, SMOOTHING, clip, is_away, turned
from motewatch.numerics.jit import embedded

EVIDENCE = (common, bounds, stuck, noise, jump, level, neighbour, together, missing)

RELEASE = 0.9  # a limit shrinks to this share while it is exceeded, so that flags do not flicker


@embedded
def judge(
    profile: Any,
    memory: Any,
    time: int,
    value: float,
    predicted: float,
    slack: float,
    allowance: float,
) -> tuple[float, float]:
    """Advance a sensor's memory by one reading; return its score and the value expected.

    `predicted` is what the neighbours make of it (NaN if nothing), give or take `slack`, and
    `allowance` multiplies the limit of roughness. The kind is left in `memory.kind`.
    """
    if not memory.started:
        _start(profile, memory, time, value)
    if profile.period > 0:
        memory.last = turned(profile, memory.last, value)
        memory.baseline = turned(profile, memory.baseline, value)
        memory.recent = turned(profile, memory.recent, value)
    repeats = stuck.update(profile, memory, value)
    if memory.kind == HEALTHY:
        memory.anchor, memory.peak_residual, memory.normal_for = memory.baseline, 0.0, 0.0
        if memory.repeats == 0:  # a sensor sticks before it can be told
            memory.since = time

    # The limits of moves widen across a gap, and grow with an amount.
    intervals = (time - memory.time) / profile.interval
    widening = profile.slope * max(intervals - 1, 0.0)
    growth = max(memory.baseline / profile.ratios_above, 1.0)
    step = (profile.step + widening) * growth
    rough = profile.rough * math.sqrt(1 + widening / profile.step) * growth
    abrupt = abs(value - memory.last) > step

    zigzag = noise.update(memory, value, rough, allowance)
    jumps = jump.update(profile, memory, time, value, abrupt, step, predicted)
    far = level.update(profile, memory, value, abrupt)
    if not math.isnan(predicted):
        far = max(far, neighbour.update(profile, memory, value - predicted, abrupt, slack))
    departure = max(far / RELEASE if is_away(memory.kind) else far, jumps)
    if not bounds.is_possible(profile, value):
        departure = max(departure, bounds.IMPOSSIBLE)

    unrest = max(repeats, zigzag)
    score = math.sqrt(departure * departure + unrest * unrest)
    if score > 1:
        memory.kind = _kind(memory.kind, repeats, zigzag, departure, abrupt)
    else:
        memory.kind = HEALTHY
        memory.recent += SMOOTHING * (value - memory.recent)
    # A change that the neighbours confirm is weather, and is followed at the sensor's own rate.
    confirmed = abs(value - predicted) < profile.apart and slack < math.inf
    if memory.shared or (confirmed and (memory.kind == HEALTHY or memory.kind == DRIFT)):
        level.follow_season(profile, memory, max(profile.pace, profile.rate) * intervals)
    elif memory.kind == HEALTHY:
        level.follow_season(profile, memory, profile.pace * intervals)
    memory.time, memory.last, memory.move = time, value, value - memory.last
    return score, _expected(profile, memory, value) if math.isnan(predicted) else predicted


@embedded
def _start(profile: Any, memory: Any, time: int, value: float) -> None:
    memory.started = True
    memory.time = memory.since = time
    plausible = clip(value, profile.centre - profile.below, profile.centre + profile.above)
    memory.last = memory.baseline = memory.recent = plausible
    memory.level = clip(profile.centre, value - BAND * profile.step, value + BAND * profile.step)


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
def _expected(profile: Any, memory: Any, value: float) -> float:
    """What a sensor's own past makes of a reading."""
    if memory.baseline != value or not is_away(memory.kind):
        return memory.baseline
    in_range = clip(value, profile.low + memory.season, profile.high + memory.season)
    return in_range if in_range != value else profile.centre + memory.season
