"""One reading of one channel: its evidence, its place in the quarter-sphere, and its kind.

Each piece of evidence is a ratio to a learnt limit: near 0 when all is well, 1 at the limit.
A verdict uses only the past, so this is also all that a mote needs.
"""

import math
from typing import Any

from motewatch.network.codes import DRIFT, HEALTHY, NOISE, OFFSET, SPIKE, STUCK
from motewatch.numerics.jit import compiled, inlined

SMOOTHING = 1 / 12  # weight of a new reading in the smoothed values
BAND = 0.6  # a smoothed value stays within this share of the step limit from the reading
RELEASE = 0.9  # a limit shrinks to this share while it is exceeded, so that flags do not flicker
SETTLED = 0.15  # a disturbance is over when this share of it is left
NOISE_ON, NOISE_OFF = 6.0, 3.0  # rough readings that begin noise, and quiet ones that end it


@inlined
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def _start(profile: Any, memory: Any, time: int, value: float) -> None:
    memory.started = True
    memory.time = memory.since = time
    plausible = clip(value, profile.centre - profile.below, profile.centre + profile.above)
    memory.last = memory.own = memory.recent = plausible
    memory.level = clip(profile.centre, value - BAND * profile.step, value + BAND * profile.step)


@inlined
def _unwrap(period: float, memory: Any, value: float) -> None:
    """Turn the remembered angles to within half a turn of this one."""
    memory.last += period * math.floor((value - memory.last) / period + 0.5)
    memory.own += period * math.floor((value - memory.own) / period + 0.5)
    memory.recent += period * math.floor((value - memory.recent) / period + 0.5)


@inlined
def _repeats(profile: Any, memory: Any, value: float) -> float:
    """Evidence of a stuck sensor."""
    resting = value == profile.rest_low or value == profile.rest_high
    memory.repeats = min(memory.repeats + 1, 2**30) if value == memory.last and not resting else 0
    return memory.repeats / profile.run


@inlined
def _noise(memory: Any, value: float, limit: float, allowance: float) -> float:
    """Evidence of noise: a cumulative sum, to which no one reading adds more than 1.

    Noise zigzags where real change runs on, so only reversals raise the alarm. Any move that is
    large for that noise keeps it up.
    """
    move = value - memory.last
    size = min(abs(move), abs(value - memory.own)) / limit
    memory.loudness += SMOOTHING * (min(size, 4 * memory.loudness + 1) - memory.loudness)
    size, loudness = size / allowance, memory.loudness / allowance
    if memory.kind == NOISE:
        excess = size / clip(0.4 * loudness, 0.5, 4.0) - 1
        memory.noise = clip(memory.noise + min(excess, 1.0), 0.0, NOISE_OFF)
        return 2 + loudness if memory.noise > 0 else 0.0
    excess = min(size - 1, 1.0 if move * memory.move < 0 else -0.3)
    memory.noise = max(memory.noise + excess, 0.0)
    if memory.noise <= NOISE_ON:
        return 0.7 * memory.noise / NOISE_ON
    memory.noise = NOISE_OFF
    return 2 + loudness


@inlined
def _jumps(profile: Any, memory: Any, time: int, value: float, abrupt: bool, step: float) -> float:
    """Evidence from jumps that are not believed. `own` follows every other move.

    A small jump is flagged once, and then believed. One past the `hold` limit is not, until it is
    mostly undone, or time could account for it, or it has long looked like a return to normal.
    """
    age = (time - memory.since) / profile.interval
    if memory.kind == STUCK or memory.kind == NOISE:  # it has lost track of the truth
        reach = profile.step + profile.slope * age
        memory.own = clip(value, memory.anchor - reach, memory.anchor + reach)
    elif not abrupt:
        if memory.own == memory.last:
            memory.own = value
            return 0.0
        # The truth behind a jump moves no faster than the channel usually does.
        reach = BAND * profile.step + profile.rate * age
        followed = memory.own + (value - memory.last)
        memory.own = clip(followed, memory.anchor - reach, memory.anchor + reach)
    low, high = profile.low + memory.season, profile.high + memory.season
    memory.own = clip(memory.own, min(low, value), max(high, value))

    jumps, limit = abs(value - memory.own), step if abrupt else profile.hold
    if memory.peak > profile.hold:
        by_time = min(2 * profile.rate * age, math.inf if memory.shared else profile.hold)
        limit = max(profile.step, SETTLED * memory.peak, by_time)
        usual = profile.centre + memory.season
        ordinary = abs(value - usual) < abs(memory.own - usual)
        intervals = (time - memory.time) / profile.interval
        memory.doubt = max(memory.doubt + (intervals if ordinary else -intervals), 0.0)
        if memory.doubt > profile.patience:
            jumps = 0.0
    if jumps <= limit:
        memory.own, memory.peak = value, 0.0
    else:
        memory.peak = max(memory.peak, jumps)
    return jumps / limit


@inlined
def _usual(profile: Any, memory: Any) -> float:
    """Where a recovery would lead: to the last healthy values, unless they had strayed far."""
    centre = profile.centre + memory.season
    return centre if abs(memory.own - centre) > 1.5 * profile.hold else memory.recent


@inlined
def _smooth(smoothed: float, value: float, band: float, abrupt: bool, usual: float) -> float:
    """Averages small noise away, yet follows at once what is not noise."""
    guess = usual if abrupt else smoothed + SMOOTHING * (value - smoothed)
    return clip(guess, value - band, value + band)


@inlined
def _beyond(profile: Any, level: float) -> float:
    distance = level - profile.centre
    return distance / profile.above if distance > 0 else -distance / profile.below


@inlined
def _far(
    profile: Any, memory: Any, value: float, abrupt: bool, predicted: float, slack: float
) -> float:
    """Evidence from the level: outside the healthy range, or away from the neighbours."""
    band = BAND * profile.step
    memory.level = _smooth(memory.level, value, band, abrupt, profile.centre + memory.season)
    far = min(_beyond(profile, memory.level), _beyond(profile, memory.level - memory.season))
    if not math.isnan(predicted):
        band = min(band, 0.5 * slack)
        memory.residual = _smooth(memory.residual, value - predicted, band, abrupt, 0.0)
        far = max(far, abs(memory.residual) / max(slack, SETTLED * memory.crest))
        memory.crest = max(memory.crest, abs(memory.residual))
    return far / RELEASE if memory.kind == OFFSET or memory.kind == DRIFT else far


@inlined
def _follow_season(profile: Any, memory: Any, most: float) -> None:
    """Move the healthy range towards the level. No fault ever does."""
    drag = memory.level - clip(memory.level, profile.low, profile.high) - memory.season
    memory.season += clip(drag, -most, most)


@inlined
def _kind(before: int, stuck: float, noise: float, departure: float, abrupt: bool) -> int:
    """The largest evidence names the kind; being stuck or noisy also explains a departure."""
    if stuck > min(departure, 1.0) and stuck > min(noise, 1.0):
        return STUCK
    if noise > min(departure, 1.0):
        return NOISE
    if abrupt and before != OFFSET and before != DRIFT:
        return SPIKE
    return DRIFT if before in (HEALTHY, DRIFT) else OFFSET


@compiled
def judge(
    profile: Any,
    memory: Any,
    time: int,
    value: float,
    predicted: float,
    slack: float,
    allowance: float,
) -> tuple[float, float]:
    """Advance a channel's memory by one reading; return its score and the value expected.

    `predicted` is what the neighbours make of it (NaN if nothing), give or take `slack`, and
    `allowance` multiplies the limit of roughness. The kind is left in `memory.kind`.
    """
    if not memory.started:
        _start(profile, memory, time, value)
    if profile.period > 0:
        _unwrap(profile.period, memory, value)
    stuck = _repeats(profile, memory, value)
    if memory.kind == HEALTHY:
        memory.anchor, memory.crest, memory.doubt = memory.own, 0.0, 0.0
        if memory.repeats == 0:  # a sensor sticks some time before it can be told
            memory.since = time
    alone = math.isnan(predicted)
    intervals = (time - memory.time) / profile.interval
    widening = profile.slope * max(intervals - 1, 0.0)
    growth = max(memory.own / profile.knee, 1.0)
    step = (profile.step + widening) * growth
    abrupt = abs(value - memory.last) > step

    rough = profile.rough * math.sqrt(1 + widening / profile.step) * growth
    noise = _noise(memory, value, rough, allowance)
    usual = _usual(profile, memory) if alone else predicted
    if abs(value - usual) < 0.5 * abs(memory.own - usual) and (abrupt or not alone):
        memory.own, memory.peak, jumps = value, 0.0, 0.0  # a move back to the usual is a recovery
    else:
        jumps = _jumps(profile, memory, time, value, abrupt, step)
    far = _far(profile, memory, value, abrupt, predicted, slack)

    departure = max(far, jumps)
    if not profile.least <= value <= profile.most:
        departure = max(departure, 3 * profile.radius)
    score = math.sqrt(departure**2 + max(stuck, noise) ** 2) / profile.radius
    if score > 1:
        memory.kind = _kind(memory.kind, stuck, noise, departure, abrupt)
    else:
        memory.kind = HEALTHY
        memory.recent += SMOOTHING * (value - memory.recent)
    # A change that the neighbours confirm is weather, and is followed at the channel's own rate.
    confirmed = abs(value - predicted) < profile.apart and slack < math.inf
    if memory.shared or (confirmed and memory.kind in (HEALTHY, DRIFT)):
        _follow_season(profile, memory, max(profile.pace, profile.rate) * intervals)
    elif memory.kind == HEALTHY:
        _follow_season(profile, memory, profile.pace * intervals)
    memory.time, memory.last, memory.move = time, value, value - memory.last

    if not alone:
        return score, predicted
    if memory.own != value or memory.kind not in (OFFSET, DRIFT):
        return score, memory.own
    in_range = clip(value, profile.low + memory.season, profile.high + memory.season)
    return score, in_range if in_range != value else profile.centre + memory.season
