"""Learning one sensor's profile from its history, faults and all."""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import DAY, Days, days_of, habitual, recurring
from motewatch.detect.evidence import activity, cycle, flicker, jump, level, noise, rise, stuck
from motewatch.detect.evidence.shared import stays
from motewatch.detect.evidence.shared.common import growth
from motewatch.detect.evidence.shared.history import (
    ENOUGH,
    TURN,
    WINDOW,
    History,
    least_move,
    nature,
    quartiles,
    surges,
    switches_off,
    unwrap,
    without_error_codes,
)
from motewatch.detect.readings.copies import usual_gap
from motewatch.detect.statistics import (
    differences,
    how_many,
    picked,
    quantile,
    running_mean,
    running_median,
)
from motewatch.numerics.jit import compiled

_IQR = 1.35  # of a Gaussian, in standard deviations
_FAR = 4  # spreads beyond the quartiles, from which a value is not learnt from
_SPIKE = 8  # limits of roughness from the running median, likewise
_DIGITS_BACK = 3.5  # least moves by which a counter may fall
_RESTART = 0.25  # of its highest count, above which a counter has not started again
_DOUBLINGS = 3  # that its surges add up to, if it is an amount
_SURGES = 3  # beyond which they are its nature
_SKEW = 1.3  # times further up than down, an amount reaches
_IDLE = 3  # readings to a move, in a sensor that mostly stands still
_COUNTER_STEPS, _ANGLE_STEPS = 10, 2  # factors on the step limit of what wanders freely


@compiled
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
    real = without_error_codes(values)
    times, values = picked(times, real), picked(values, real)
    profile.interval = usual_gap(differences(times)) or 1.0
    profile.least, profile.most, profile.witness = least, most, True

    wraps, counts, idles = nature(values)
    is_angle = wraps if math.isnan(angle) else angle > 0
    is_counter = counts if math.isnan(counter) else counter > 0
    days, digit = days_of(times, clock), least_move(values)
    flats = stays.learn(profile, values, digit)
    profile.switches_off = switches_off(flats)
    if is_angle:  # a vane has no ends, and stops wherever the wind drops
        profile.end_band, profile.gentle, flats.gentle[:] = -1, math.inf, True
    moving, resting = stuck.learn(profile, flats, days)
    if ENOUGH <= how_many(moving) < len(values):
        times, values = picked(times, moving), picked(values, moving)
        resting, days = picked(resting, moving), days_of(times, clock)
    if is_angle:
        unwrap(values)
    profile.centre, intervals = quantile(values, 0.5), differences(times)
    for i in range(len(values)):
        values[i] -= profile.centre
        intervals[i] = max(intervals[i] / profile.interval, 1.0)
    daily = clock and times[-1] - times[0] > 2 * DAY
    history = _learn_limits(profile, values, intervals, resting, days, daily, digit)

    if not is_counter:
        flicker.learn(profile, history)
    if is_angle or is_counter:  # their level may be anything, and they may wander at any speed
        profile.below = profile.above = profile.hold = profile.rough = math.inf
        profile.low, profile.high = -math.inf, math.inf
        profile.period, profile.ratios_above = TURN * is_angle, math.inf
        if is_counter:
            profile.restart = min(profile.step, _RESTART * (profile.centre + quantile(values, 1.0)))
            profile.fall = _DIGITS_BACK * digit
        profile.step *= _COUNTER_STEPS if is_counter else _ANGLE_STEPS
    elif profile.ratios_above == math.inf:
        rise.learn(profile, history)
        cycle.learn(profile, history, times)
    idle = is_counter and idles
    if is_counter:  # any may be switched off for a day, and what has idled may idle for any time
        profile.calm_run = math.inf if idle else max(profile.run, 2 * profile.patience)
        profile.run = profile.low_run = profile.high_run = profile.calm_run
        profile.end_band, profile.gentle = -1, math.inf
    if (idle or profile.rest_low == 0) and _IDLE * len(flats.values) < len(flats.of):
        profile.lapse = activity.LAPSE


@compiled
def _learn_limits(
    profile: Any,
    values: np.ndarray,
    intervals: np.ndarray,
    resting: np.ndarray,
    days: Days,
    daily: bool,
    resolution: float,
) -> History:
    count, signed, steady = len(values), differences(values), running_median(values)
    moves, active = np.abs(signed), ~resting  # a sensor that rests is measured where it does not
    if profile.centre == 0 and how_many(resting) and how_many(picked(moves, active) > 0) < 3:
        resolution = math.inf  # a gauge that has been dry says nothing of rain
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

    # An amount of something, which is often small or at times surges, varies in ratios.
    lowest, highest = lower - _FAR * spread, upper + _FAR * spread
    surging, upwards, downwards, doublings = surges(steady, lowest, highest, profile.centre)
    least, most = quantile(values, 0.02) + profile.centre, quantile(values, 0.98) + profile.centre
    large = max(abs(lower + profile.centre), abs(upper + profile.centre))
    small, big = quantile(values, 0.1), quantile(values, 0.9)
    often_small = least >= 0 and small + profile.centre < large / 3 and big > -_SKEW * small
    amount = often_small or ((least > 0 or most < 0) and doublings >= _DOUBLINGS)
    profile.ratios_above = large if amount else math.inf
    profile.surges = max(upwards, downwards if most < 0 else 0) > _SURGES
    lowest = min(lowest, -habitual(days, -steady) - spread)
    highest = max(upper + _FAR * spread * level.skew(profile), habitual(days, steady) + spread)
    ratios = np.empty(count)
    for i in range(count):
        ratios[i] = growth(profile, steady[i] + profile.centre, math.inf)
        roughness[i] /= ratios[i]
    if amount:  # clouds, gusts and floods make it rough now and then, all the year round
        profile.rough = max(profile.rough, recurring(roughness))
    unrest = running_mean(1.0 * (roughness > profile.rough), WINDOW)
    for i in range(count):
        recurs = (upwards if values[i] > 0 else downwards) > 1
        near = ((values[i] >= lowest) & (values[i] <= highest)) | resting[i] | (surging[i] & recurs)
        spiking = abs(values[i] - steady[i]) > _SPIKE * profile.rough * ratios[i]
        good[i] = near & (unrest[i] == 0) & ~spiking
    for i in range(count if how_many(good) < count // 4 else 0):
        good[i] = True

    switch, sound = jump.learn(profile, history, spread), picked(values, good)
    swings, means = _by_day(values, good, days)
    jump.learn_holding(profile, sound, swings, daily)
    level.learn(profile, history, sound, means, switch)
    return history


@compiled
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
