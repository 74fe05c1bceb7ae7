"""Learning one sensor's profile from its history, faults and all."""

import math
from typing import Any

import numpy as np

from motewatch.detect.copies import usual_gap
from motewatch.detect.days import DAY, Days, days_of, habitual
from motewatch.detect.evidence import jump, level, noise, stuck
from motewatch.detect.evidence.history import (
    ENOUGH,
    TURN,
    WINDOW,
    History,
    nature,
    quartiles,
    unwrap,
)
from motewatch.detect.statistics import (
    differences,
    how_many,
    picked,
    quantile,
    running_mean,
    running_median,
)
from motewatch.numerics.jit import helping

_IQR = 1.35  # of a Gaussian, in standard deviations
_FAR = 4  # spreads beyond the quartiles, from which a value is not learnt from
_SPIKE = 8  # limits of roughness from the running median, likewise
_COUNTER_STEPS, _ANGLE_STEPS = 10, 2  # factors on the step limit of what wanders freely


@helping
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
    profile.least, profile.most, profile.apart = least, most, math.inf

    days = days_of(times, clock)
    moving, resting = stuck.learn(profile, values, days)
    if ENOUGH <= how_many(moving) < len(values):
        times, values = picked(times, moving), picked(values, moving)
        resting, days = picked(resting, moving), days_of(times, clock)
    wraps, counts, idles = nature(values)
    is_angle = wraps if math.isnan(angle) else angle > 0
    is_counter = counts if math.isnan(counter) else counter > 0
    if is_angle:
        unwrap(values)
    profile.centre, intervals = quantile(values, 0.5), differences(times)
    for i in range(len(values)):
        values[i] -= profile.centre
        intervals[i] = max(intervals[i] / profile.interval, 1.0)
    daily = clock and times[-1] - times[0] > 2 * DAY
    _learn_limits(profile, values, intervals, resting, days, daily)

    if is_angle or is_counter:  # their level may be anything, and they may wander at any speed
        profile.below = profile.above = profile.hold = profile.rough = math.inf
        profile.low, profile.high = -math.inf, math.inf
        profile.step *= _COUNTER_STEPS if is_counter else _ANGLE_STEPS
        profile.period, profile.ratios_above = TURN * is_angle, math.inf
    if is_counter and (idles or how_many(moving) < len(moving)):
        profile.run = math.inf  # what has idled may idle for any time


@helping
def _learn_limits(
    profile: Any,
    values: np.ndarray,
    intervals: np.ndarray,
    resting: np.ndarray,
    days: Days,
    daily: bool,
) -> None:
    count, signed, steady = len(values), differences(values), running_median(values)
    moves, active = np.abs(signed), ~resting  # a sensor that rests is measured where it does not
    if profile.centre == 0 and how_many(resting) and how_many(picked(moves, active) > 0) < 3:
        resolution = math.inf  # a gauge that has been dry says nothing of rain
    else:
        resolution = quantile(picked(moves, moves > 0), 0.05) or 0.01 * abs(profile.centre)
    good = np.empty(count, np.bool_)
    history = History(values, steady, moves, intervals, resting, good, days, daily, resolution)

    # A bend is the part of a move that the move before does not explain.
    bends = np.minimum(moves, np.abs(differences(signed))) / np.sqrt(intervals)
    tamed = np.minimum(bends, quantile(picked(bends, active), 0.9))
    usual = quantile(picked(running_mean(tamed, WINDOW), active), 0.7)
    lower, upper = quartiles(picked(values, active), picked(steady, active), 3 * usual + resolution)
    spread = max(max((upper - lower) / _IQR, 1.5 * usual), resolution)
    roughness = running_mean(running_median(bends), WINDOW)
    noise.learn(profile, history, roughness, usual, spread)

    # An amount of something, which is often small, varies in proportion to its size.
    least, large = quantile(values, 0.02) + profile.centre, upper + profile.centre
    profile.ratios_above = large if 0 <= least < large / 3 else math.inf
    lowest = min(lower - _FAR * spread, -habitual(days, -steady) - spread)
    highest = max(upper + _FAR * spread * level.skew(profile), habitual(days, steady) + spread)
    unrest = running_mean(1.0 * (roughness > profile.rough), WINDOW)
    for i in range(count):
        near = ((values[i] >= lowest) & (values[i] <= highest)) | resting[i]
        good[i] = near & (unrest[i] == 0) & (abs(values[i] - steady[i]) <= _SPIKE * profile.rough)
    for i in range(count if how_many(good) < count // 4 else 0):
        good[i] = True

    switch, sound = jump.learn(profile, history, spread), picked(values, good)
    swings, means = _by_day(values, good, days)
    jump.learn_holding(profile, sound, swings, daily)
    level.learn(profile, history, sound, means, switch)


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
