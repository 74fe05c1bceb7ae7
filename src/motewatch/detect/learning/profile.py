"""Learning one channel's limits from its history, faults and all.

Learning may look ahead, so it first sets aside what is plainly stuck, noisy, spiking or far
away, and then reads the limits off the tails of the rest.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.days import DAY, Days, days_of, habitual, often
from motewatch.detect.evidence.rules import BAND
from motewatch.detect.evidence.stuck import learn_repeats
from motewatch.detect.statistics import (
    differences,
    extremes,
    how_many,
    picked,
    quantile,
    running_mean,
    running_median,
    tail_limit,
    variance,
)
from motewatch.numerics.jit import embedded, helping, inlined

ENOUGH = 24  # readings needed to judge a channel at all
_WINDOW = 16  # readings over which roughness and slope are measured
_MANY_DAYS = 10  # among which noise that comes most days cannot be a run of faults


class _History(NamedTuple):
    values: np.ndarray  # centred on their median
    resting: np.ndarray
    intervals: np.ndarray  # since the reading before; at least 1
    days: Days
    daily: bool  # whether it is long enough to show the daily cycle


@helping
def usual_gap(gaps: np.ndarray) -> float:
    return quantile(picked(gaps, gaps > 0), 0.5)


@inlined
def learn_profile(
    profile: Any, times: np.ndarray, values: np.ndarray, clock: bool, facts: np.ndarray
) -> None:
    """Fill a PROFILE record. Without a `clock`, times number the readings.

    `facts` are those of `ChannelFacts`, in order, and NaN where they are not given.
    """
    least, most, angle, counter = facts[0], facts[1], facts[2], facts[3]
    wanted = (values >= least) & (values <= most)
    if how_many(wanted) < ENOUGH:
        wanted = values == values
    if how_many(wanted) < ENOUGH:
        return
    times, values = picked(times, wanted), picked(values, wanted)
    profile.interval = usual_gap(differences(times)) or 1.0
    profile.least, profile.most, profile.apart, profile.radius = least, most, math.inf, 1.0

    days = days_of(times, clock)
    moving, resting = learn_repeats(profile, values, days)
    if ENOUGH <= how_many(moving) < len(values):
        times, values = picked(times, moving), picked(values, moving)
        resting, days = picked(resting, moving), days_of(times, clock)
    wraps, counts, idles = _nature(values)
    is_angle = wraps if math.isnan(angle) else angle > 0
    is_counter = counts if math.isnan(counter) else counter > 0
    if is_angle:
        _unwrap(values)
    profile.centre, intervals = quantile(values, 0.5), differences(times)
    for i in range(len(values)):
        values[i] -= profile.centre
        intervals[i] = max(intervals[i] / profile.interval, 1.0)
    daily = clock and times[-1] - times[0] > 2 * DAY
    _learn_limits(profile, _History(values, resting, intervals, days, daily))

    if is_angle or is_counter:  # their level may be anything, and they may wander at any speed
        profile.below = profile.above = profile.hold = profile.rough = math.inf
        profile.low, profile.high = -math.inf, math.inf
        profile.step *= 10 if is_counter else 2
        profile.period, profile.knee = 360.0 * is_angle, math.inf
    if is_counter and (idles or how_many(moving) < len(moving)):
        profile.run = math.inf  # what has idled may idle for any time


@embedded
def _nature(values: np.ndarray) -> tuple[bool, bool, bool]:
    """Whether it passes between 0 and 360, whether it only counts up, and whether it idles."""
    rises = falls = wraps = 0
    for i in range(len(values) - 1):
        move = values[i + 1] - values[i]
        rises, falls, wraps = rises + (move > 0), falls + (move < 0), wraps + (abs(move) > 320)
    least, most = extremes(values) if wraps else (0.0, 0.0)
    angle = 0 <= least < 20 and 340 < most <= 360
    return angle, rises >= 5 and rises > 12 * falls, rises + falls < len(values) - 1


@embedded
def _unwrap(angles: np.ndarray) -> None:
    last, turns = angles[0], 0.0
    for i in range(len(angles)):
        if abs(angles[i] - last) > 180:
            turns -= np.rint((angles[i] - last) / 360)
        last, angles[i] = angles[i], angles[i] + 360 * turns


@inlined
def _learn_limits(profile: Any, history: _History) -> None:
    values, resting, intervals, days, daily = history
    count, signed, steady = len(values), differences(values), running_median(values)
    moves, active = np.abs(signed), ~resting  # a channel that rests is measured where it does not
    if profile.centre == 0 and how_many(resting) and how_many(picked(moves, active) > 0) < 3:
        resolution = math.inf  # a gauge that has been dry says nothing of rain
    else:
        resolution = quantile(picked(moves, moves > 0), 0.05) or 0.01 * abs(profile.centre)

    bends = np.minimum(moves, np.abs(differences(signed))) / np.sqrt(intervals)
    tamed = np.minimum(bends, quantile(picked(bends, active), 0.9))
    usual = quantile(picked(running_mean(tamed, _WINDOW), active), 0.7)
    jitter = 3 * usual + resolution
    lower, upper = _quartiles(picked(values, active), picked(steady, active), jitter)
    spread = max((upper - lower) / 1.35, 1.5 * usual, resolution)
    roughness = running_mean(running_median(bends), _WINDOW)
    most_days = often(days, roughness) if daily and len(days.starts) > _MANY_DAYS else 0.0
    profile.rough = rough = max(2.5 * usual, 0.06 * spread, 4 * resolution, 1.3 * most_days)

    # An amount of something, which is often small, varies in proportion to its size.
    least, knee = quantile(values, 0.02) + profile.centre, upper + profile.centre
    profile.knee = knee if 0 <= least < knee / 3 else math.inf
    lowest = min(lower - 4 * spread, -habitual(days, -steady) - spread)
    highest = max(upper + 4 * spread * _skew(profile), habitual(days, steady) + spread)
    unrest, good = running_mean(1.0 * (roughness > rough), _WINDOW), np.empty(count, np.bool_)
    for i in range(count):
        near = ((values[i] >= lowest) & (values[i] <= highest)) | resting[i]
        good[i] = near & (unrest[i] == 0) & (abs(values[i] - steady[i]) <= 8 * rough)
    for i in range(count if how_many(good) < count // 4 else 0):
        good[i] = True

    switch = _learn_step(profile, history, good, moves, steady)
    # Quantised moves must not tie with the limit, so it is no whole multiple of one.
    profile.step = max(profile.step, 3.5 * resolution, 0.25 * spread)
    swings, means = _by_day(values, good, days)
    sound = picked(values, good)
    _learn_holding(profile, sound, swings, daily)
    _learn_levels(profile, history, sound, means, 2 * resolution, 2 * switch)


@helping
def _quartiles(values: np.ndarray, steady: np.ndarray, jitter: float) -> tuple[float, float]:
    """Of the values, less any far from the rest in one or two long episodes: failures."""
    distances = np.abs(steady - quantile(steady, 0.5))
    near, crossings = distances <= 8 * max(quantile(distances, 0.5), jitter), 0
    for i in range(len(near) - 1):
        crossings += near[i] != near[i + 1]
    values = picked(values, near) if crossings <= 4 else values
    return quantile(values, 0.25), quantile(values, 0.75)


@embedded
def _skew(profile: Any) -> float:
    """How many times further than usual a channel may reach upwards."""
    return 2 if profile.knee < math.inf else 1


@helping
def _learn_step(
    profile: Any, history: _History, good: np.ndarray, moves: np.ndarray, steady: np.ndarray
) -> float:
    """Also gives the size of switches: lasting jumps that come most days, or that leave a rest."""
    count, resting = len(good), history.resting
    lasting, ordinary, leaving = (
        np.zeros(count),
        np.empty(count, np.bool_),
        np.empty(count, np.bool_),
    )
    ordinary[0], leaving[0] = good[0] and not resting[0], False
    for i in range(count - 1):
        pair = good[i] & good[i + 1]
        lasting[i + 1] = abs(steady[i + 1] - steady[i]) if pair else 0.0
        ordinary[i + 1] = pair & (not resting[i + 1]) & (history.intervals[i + 1] < 2)
        leaving[i + 1] = resting[i] != resting[i + 1]
    switch = max(habitual(history.days, lasting), quantile(picked(moves, leaving), 0.9))
    profile.step = max(1.1 * tail_limit(picked(moves, ordinary)), 1.51 * switch)
    return switch


@helping
def _by_day(values: np.ndarray, good: np.ndarray, days: Days) -> tuple[np.ndarray, np.ndarray]:
    """The swing and the mean of each day that has good values."""
    swings, means, seen = np.empty(len(days.starts)), np.empty(len(days.starts)), 0
    for day in range(len(days.starts) - 1):
        least, most, total, count = math.inf, -math.inf, 0.0, 0
        for i in range(days.starts[day], days.starts[day + 1]):
            if good[i]:
                least, most = min(least, values[i]), max(most, values[i])
                total, count = total + values[i], count + 1
        swings[seen], means[seen] = most - least, total / count
        seen += count > 0
    return swings[:seen], means[:seen]


@helping
def _learn_holding(profile: Any, values: np.ndarray, swings: np.ndarray, daily: bool) -> None:
    """A jump is held if it is most of a day's swing, or all the range of a shorter history."""
    low, high = quantile(values, 0.002), quantile(values, 0.998)
    profile.low, profile.high = profile.centre + low, profile.centre + high
    hold, profile.patience = high - low, 200
    if daily:
        hold = 0.6 * max(quantile(swings, 0.5), quantile(values, 0.75) - quantile(values, 0.25))
        # On a daily cycle, a true offset looks the more ordinary for less than half of each day.
        profile.patience = max(DAY / 2 / profile.interval, 6)
    profile.hold = max(hold, 1.5 * profile.step)


@helping
def _changes(values: np.ndarray, lag: int) -> np.ndarray:
    """The size of the change in each step, over so many."""
    changes, later = np.empty(len(values) - lag), values[lag:]
    for i in range(len(changes)):
        changes[i] = abs(later[i] - values[i]) / lag
    return changes


@helping
def _learn_levels(
    profile: Any,
    history: _History,
    values: np.ndarray,
    means: np.ndarray,
    least_margin: float,
    least_above: float,
) -> None:
    """From the good values, and their means by day."""
    levels, band = running_mean(values, 24), BAND * profile.step
    for i in range(len(levels)):
        levels[i] = min(max(levels[i], values[i] - band), values[i] + band)
    rates = _changes(levels, min(_WINDOW, len(levels) - 1))
    profile.rate, profile.slope = quantile(rates, 0.8), 2 * quantile(rates, 0.99)

    lowest, highest = min(quantile(levels, 0.01), 0.0), max(quantile(levels, 0.99), 0.0)
    width = highest - lowest
    # The fewer days seen, the more of the range is still unknown.
    unseen = min(0.4 + 2 / (len(history.days.starts) - 1), 1.05) if history.daily else 1.05
    margin = max(unseen * width, least_margin)
    least_below = profile.centre - profile.low if how_many(history.resting) else 0.0
    falls = -levels
    profile.below = max(margin - lowest, tail_limit(picked(falls, falls > 0)), least_below)
    highest += _skew(profile) * margin
    profile.above = max(highest, tail_limit(picked(levels, levels > 0)), least_above)
    if history.daily:
        # Weather may go on changing twice as fast as it has from one day to the next.
        a_day = max(width / 7, 2 * quantile(_changes(means, 1), 0.8))
        profile.pace = a_day * profile.interval / DAY
    else:  # a short history that wandered will go on wandering
        wander = min(variance(levels) / (variance(values) or 1.0), 1.0)
        profile.pace = 40 * wander * width / len(levels)
