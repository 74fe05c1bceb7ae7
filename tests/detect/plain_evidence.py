"""`network/evidence.py` for one value at a time, with branches in place of lanes."""

import math

from motewatch.detect.codes import DRIFT, HEALTHY, NOISE, OFFSET, SPIKE, STUCK
from motewatch.detect.evidence.rules import BAND, NOISE_OFF, NOISE_ON, RELEASE, SETTLED, SMOOTHING


def clip(value, low, high):
    return min(max(value, low), high)


def _start(profile, memory, time, value):
    memory.started = True
    memory.time = memory.since = time
    plausible = clip(value, profile.centre - profile.below, profile.centre + profile.above)
    memory.last = memory.own = memory.recent = plausible
    memory.level = clip(profile.centre, value - BAND * profile.step, value + BAND * profile.step)


def _unwrap(period, memory, value):
    memory.last += period * math.floor((value - memory.last) / period + 0.5)
    memory.own += period * math.floor((value - memory.own) / period + 0.5)
    memory.recent += period * math.floor((value - memory.recent) / period + 0.5)


def _repeats(profile, memory, value):
    resting = value == profile.rest_low or value == profile.rest_high
    memory.repeats = min(memory.repeats + 1, 2**30) if value == memory.last and not resting else 0
    return memory.repeats / profile.run


def _noise(memory, value, limit, allowance):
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


def _jumps(profile, memory, time, value, abrupt, step):
    age = (time - memory.since) / profile.interval
    if memory.kind == STUCK or memory.kind == NOISE:
        reach = profile.step + profile.slope * age
        memory.own = clip(value, memory.anchor - reach, memory.anchor + reach)
    elif not abrupt:
        if memory.own == memory.last:
            memory.own = value
            return 0.0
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


def _usual(profile, memory):
    centre = profile.centre + memory.season
    return centre if abs(memory.own - centre) > 1.5 * profile.hold else memory.recent


def _smooth(smoothed, value, band, abrupt, usual):
    guess = usual if abrupt else smoothed + SMOOTHING * (value - smoothed)
    return clip(guess, value - band, value + band)


def _beyond(profile, level):
    distance = level - profile.centre
    return distance / profile.above if distance > 0 else -distance / profile.below


def _far(profile, memory, value, abrupt, predicted, slack):
    band = BAND * profile.step
    memory.level = _smooth(memory.level, value, band, abrupt, profile.centre + memory.season)
    far = min(_beyond(profile, memory.level), _beyond(profile, memory.level - memory.season))
    if not math.isnan(predicted):
        band = min(band, 0.5 * slack)
        memory.residual = _smooth(memory.residual, value - predicted, band, abrupt, 0.0)
        far = max(far, abs(memory.residual) / max(slack, SETTLED * memory.crest))
        memory.crest = max(memory.crest, abs(memory.residual))
    return far / RELEASE if memory.kind == OFFSET or memory.kind == DRIFT else far


def _follow_season(profile, memory, most):
    drag = memory.level - clip(memory.level, profile.low, profile.high) - memory.season
    memory.season += clip(drag, -most, most)


def _kind(before, stuck, noise, departure, abrupt):
    if stuck > min(departure, 1.0) and stuck > min(noise, 1.0):
        return STUCK
    if noise > min(departure, 1.0):
        return NOISE
    if abrupt and before != OFFSET and before != DRIFT:
        return SPIKE
    return DRIFT if before in (HEALTHY, DRIFT) else OFFSET


def judge(
    profile,
    memory,
    time,
    value,
    predicted,
    slack,
    allowance,
):
    if not memory.started:
        _start(profile, memory, time, value)
    if profile.period > 0:
        _unwrap(profile.period, memory, value)
    stuck = _repeats(profile, memory, value)
    if memory.kind == HEALTHY:
        memory.anchor, memory.crest, memory.doubt = memory.own, 0.0, 0.0
        if memory.repeats == 0:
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
        memory.own, memory.peak, jumps = value, 0.0, 0.0
    else:
        jumps = _jumps(profile, memory, time, value, abrupt, step)
    far = _far(profile, memory, value, abrupt, predicted, slack)

    departure = max(far, jumps)
    if not profile.least <= value <= profile.most:
        departure = max(departure, 3 * profile.radius)
    score = (
        math.sqrt(departure * departure + max(stuck, noise) * max(stuck, noise)) / profile.radius
    )
    if score > 1:
        memory.kind = _kind(memory.kind, stuck, noise, departure, abrupt)
    else:
        memory.kind = HEALTHY
        memory.recent += SMOOTHING * (value - memory.recent)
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
