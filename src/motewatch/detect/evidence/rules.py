"""One reading of one channel: its evidence, its place in the quarter-sphere, and its kind.

Each piece of evidence is a ratio to a learnt limit: near 0 when all is well, 1 at the limit.
A verdict uses only the past, so this is also all that a mote needs. Eight channels go through it
at once, each in a lane.
"""

import math

from motewatch.detect.codes import DRIFT, HEALTHY, NOISE, OFFSET, SPIKE, STUCK
from motewatch.numerics.banks import Bank, each, only
from motewatch.numerics.jit import embedded
from motewatch.numerics.lanes import Lanes, anywhere, where

SMOOTHING = 1 / 12  # weight of a new reading in the smoothed values
BAND = 0.6  # a smoothed value stays within this share of the step limit from the reading
RELEASE = 0.9  # a limit shrinks to this share while it is exceeded, so that flags do not flicker
SETTLED = 0.15  # a disturbance is over when this share of it is left
NOISE_ON, NOISE_OFF = 6.0, 3.0  # rough readings that begin noise, and quiet ones that end it


@embedded
def clip(value: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return min(max(value, low), high)


@embedded
def is_lost(memory: Bank) -> Lanes:
    """Whether the sensor has lost track of the truth."""
    return (memory.kind == STUCK) | (memory.kind == NOISE)


@embedded
def _is_away(memory: Bank) -> Lanes:
    return (memory.kind == OFFSET) | (memory.kind == DRIFT)


@embedded
def _start(profile: Bank, memory: Bank, time: Lanes, value: Lanes) -> None:
    memory.started = True
    memory.time = memory.since = time
    plausible = clip(value, profile.centre - profile.below, profile.centre + profile.above)
    memory.last = memory.own = memory.recent = plausible
    memory.level = clip(profile.centre, value - BAND * profile.step, value + BAND * profile.step)


@embedded
def _unwrap(period: Lanes, memory: Bank, value: Lanes) -> None:
    """Turn the remembered angles to within half a turn of this one."""
    memory.last += period * math.floor((value - memory.last) / period + 0.5)
    memory.own += period * math.floor((value - memory.own) / period + 0.5)
    memory.recent += period * math.floor((value - memory.recent) / period + 0.5)


@embedded
def _repeats(profile: Bank, memory: Bank, value: Lanes) -> Lanes:
    """Evidence of a stuck sensor."""
    resting = (value == profile.rest_low) | (value == profile.rest_high)
    memory.repeats = where((value == memory.last) & ~resting, min(memory.repeats + 1, 2**30), 0)
    return memory.repeats / profile.run


@embedded
def _noise(memory: Bank, value: Lanes, limit: Lanes, allowance: Lanes) -> Lanes:
    """Evidence of noise: a cumulative sum, to which no one reading adds more than 1.

    Noise zigzags where real change runs on, so only reversals raise the alarm. Any move that is
    large for that noise keeps it up.
    """
    move, noisy = value - memory.last, memory.kind == NOISE
    size = min(abs(move), abs(value - memory.own)) / limit
    memory.loudness += SMOOTHING * (min(size, 4 * memory.loudness + 1) - memory.loudness)
    size, loudness = size / allowance, memory.loudness / allowance
    if anywhere(noisy):
        size = size / where(noisy, clip(0.4 * loudness, 0.5, 4.0), 1.0)
    excess = min(size - 1, where(noisy | (move * memory.move < 0), 1.0, -0.3))
    total = max(memory.noise + excess, 0.0)
    quiet = total <= where(noisy, 0.0, NOISE_ON)
    memory.noise = where(quiet, total, min(NOISE_OFF, total))
    return where(quiet, 0.7 * total / NOISE_ON, 2 + loudness)


@embedded
def _jumps(
    profile: Bank, memory: Bank, time: Lanes, value: Lanes, abrupt: Lanes, step: Lanes
) -> Lanes:
    """Evidence from jumps that are not believed. `own` follows every other move.

    A small jump is flagged once, and then believed. One past the `hold` limit is not, until it is
    mostly undone, or time could account for it, or it has long looked like a return to normal.
    """
    age, lost = (time - memory.since) / profile.interval, is_lost(memory)
    # The truth behind a jump moves no faster than the channel usually does.
    reach = where(
        lost, profile.step + profile.slope * age, BAND * profile.step + profile.rate * age
    )
    followed = where(lost, value, memory.own + (value - memory.last))
    only(memory, lost | ~abrupt).own = clip(followed, memory.anchor - reach, memory.anchor + reach)
    low, high = profile.low + memory.season, profile.high + memory.season
    memory.own = clip(memory.own, min(low, value), max(high, value))

    held = memory.peak > profile.hold
    by_time = min(2 * profile.rate * age, where(memory.shared, math.inf, profile.hold))
    holding = max(max(profile.step, SETTLED * memory.peak), by_time)
    limit = where(held, holding, where(abrupt, step, profile.hold))
    usual = profile.centre + memory.season
    ordinary = abs(value - usual) < abs(memory.own - usual)
    intervals = (time - memory.time) / profile.interval
    only(memory, held).doubt = max(memory.doubt + where(ordinary, intervals, -intervals), 0.0)
    jumps = where(held & (memory.doubt > profile.patience), 0.0, abs(value - memory.own))
    only(memory, jumps <= limit).own = value
    memory.peak = where(jumps <= limit, 0.0, max(memory.peak, jumps))
    return jumps / limit


@embedded
def _usual(profile: Bank, memory: Bank) -> Lanes:
    """Where a recovery would lead: to the last healthy values, unless they had strayed far."""
    centre = profile.centre + memory.season
    return where(abs(memory.own - centre) > 1.5 * profile.hold, centre, memory.recent)


@embedded
def _smooth(smoothed: Lanes, value: Lanes, band: Lanes, abrupt: Lanes, usual: Lanes) -> Lanes:
    """Averages small noise away, yet follows at once what is not noise."""
    guess = where(abrupt, usual, smoothed + SMOOTHING * (value - smoothed))
    return clip(guess, value - band, value + band)


@embedded
def _beyond(profile: Bank, level: Lanes) -> Lanes:
    distance = level - profile.centre
    return abs(distance) / where(distance > 0, profile.above, profile.below)


@embedded
def _far(
    profile: Bank, memory: Bank, value: Lanes, abrupt: Lanes, predicted: Lanes, slack: Lanes
) -> Lanes:
    """Evidence from the level: outside the healthy range, or away from the neighbours."""
    band, alone = BAND * profile.step, math.isnan(predicted)
    memory.level = _smooth(memory.level, value, band, abrupt, profile.centre + memory.season)
    far = min(_beyond(profile, memory.level), _beyond(profile, memory.level - memory.season))
    among = only(memory, ~alone)
    if among:
        band = min(band, 0.5 * slack)
        among.residual = _smooth(among.residual, value - predicted, band, abrupt, 0.0)
        apart = abs(among.residual) / max(slack, SETTLED * among.crest)
        far = where(alone, far, max(far, apart))
        among.crest = max(among.crest, abs(among.residual))
    if anywhere(_is_away(memory)):
        far = far / where(_is_away(memory), RELEASE, 1.0)
    return far


@embedded
def _follow_season(profile: Bank, memory: Bank, most: Lanes) -> None:
    """Move the healthy range towards the level. No fault ever does."""
    drag = memory.level - clip(memory.level, profile.low, profile.high) - memory.season
    memory.season += clip(drag, -most, most)


@embedded
def _kind(memory: Bank, stuck: Lanes, noise: Lanes, departure: Lanes, abrupt: Lanes) -> Lanes:
    """The largest evidence names the kind; being stuck or noisy also explains a departure."""
    kind = where((memory.kind == HEALTHY) | (memory.kind == DRIFT), DRIFT, OFFSET)
    kind = where(abrupt & ~_is_away(memory), SPIKE, kind)
    kind = where(noise > min(departure, 1.0), NOISE, kind)
    return where((stuck > min(departure, 1.0)) & (stuck > min(noise, 1.0)), STUCK, kind)


@embedded
def _expected_alone(profile: Bank, memory: Bank, value: Lanes) -> Lanes:
    in_range = clip(value, profile.low + memory.season, profile.high + memory.season)
    otherwise = where(in_range != value, in_range, profile.centre + memory.season)
    return where((memory.own == value) & _is_away(memory), otherwise, memory.own)


@embedded
def is_possible(profile: Bank, value: Lanes) -> Lanes:
    return (profile.least <= value) & (value <= profile.most)


@embedded
def judge(
    profile: Bank,
    memory: Bank,
    time: Lanes,
    value: Lanes,
    predicted: Lanes,
    slack: Lanes,
    allowance: Lanes,
) -> tuple[Lanes, Lanes]:
    """Advance channels' memories by one reading; return their scores and the values expected.

    `predicted` is what the neighbours make of it (NaN if nothing), give or take `slack`, and
    `allowance` multiplies the limit of roughness. The kind is left in `memory.kind`.
    """
    new = only(memory, ~memory.started)
    if new:
        _start(profile, new, time, value)
    angle = only(memory, profile.period > 0)
    if angle:
        _unwrap(profile.period, angle, value)
    stuck = _repeats(profile, memory, value)
    healthy = only(memory, memory.kind == HEALTHY)
    healthy.anchor, healthy.crest, healthy.doubt = memory.own, 0.0, 0.0
    only(healthy, memory.repeats == 0).since = time  # a sensor sticks before it can be told
    alone = math.isnan(predicted)
    intervals = (time - memory.time) / profile.interval
    widening = profile.slope * max(intervals - 1, 0.0)
    growth = max(memory.own / profile.knee, 1.0)
    step = (profile.step + widening) * growth
    abrupt = abs(value - memory.last) > step

    rough = profile.rough * math.sqrt(1 + widening / profile.step) * growth
    noise = _noise(memory, value, rough, allowance)
    usual = where(alone, _usual(profile, memory), predicted)
    recovered = (abs(value - usual) < 0.5 * abs(memory.own - usual)) & (abrupt | ~alone)
    believed = recovered | ((memory.own == memory.last) & ~abrupt & ~is_lost(memory))
    only(memory, recovered).peak = 0.0
    only(memory, believed).own = value
    jumps = each(0.0)
    doubted = only(memory, ~believed)
    if doubted:
        jumps = where(believed, 0.0, _jumps(profile, doubted, time, value, abrupt, step))

    departure = max(_far(profile, memory, value, abrupt, predicted, slack), jumps)
    departure = where(is_possible(profile, value), departure, max(departure, 3 * profile.radius))
    unrest = max(stuck, noise)
    score = math.sqrt(departure * departure + unrest * unrest) / profile.radius
    kind = each(HEALTHY)
    if only(memory, score > 1):
        kind = where(score > 1, _kind(memory, stuck, noise, departure, abrupt), HEALTHY)
    memory.kind = kind
    only(memory, memory.kind == HEALTHY).recent += SMOOTHING * (value - memory.recent)
    # A change that the neighbours confirm is weather, and is followed at the channel's own rate.
    confirmed = (abs(value - predicted) < profile.apart) & (slack < math.inf)
    weather = memory.shared | (confirmed & ((memory.kind == HEALTHY) | (memory.kind == DRIFT)))
    pace = where(weather, max(profile.pace, profile.rate), profile.pace)
    _follow_season(profile, only(memory, weather | (memory.kind == HEALTHY)), pace * intervals)
    memory.time, memory.last, memory.move = time, value, value - memory.last
    return score, where(alone, _expected_alone(profile, memory, value), predicted)
