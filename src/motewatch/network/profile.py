"""Learning one channel's limits from its history, faults and all.

Learning may look ahead, so it first sets aside what is plainly stuck, noisy, spiking or far
away, and then reads the limits off the tails of the rest.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.network.days import DAY, Days
from motewatch.network.evidence import BAND
from motewatch.network.repeats import learn_repeats
from motewatch.network.settings import ChannelFacts
from motewatch.network.tails import (
    differences,
    median,
    quantiles,
    running_mean,
    running_median,
    tail_limit,
)

ENOUGH = 24  # readings needed to judge a channel at all
_WINDOW = 16  # readings over which roughness and slope are measured
_MANY_DAYS = 10  # among which noise that comes most days cannot be a run of faults


class _History(NamedTuple):
    values: np.ndarray  # centred on their median
    resting: np.ndarray
    intervals: np.ndarray  # since the reading before; at least 1
    days: Days
    daily: bool  # whether it is long enough to show the daily cycle


@np.errstate(over="ignore", invalid="ignore")  # wild values are set aside, however large
def learn_profile(
    profile: Any, times: np.ndarray, values: np.ndarray, clock: bool, facts: ChannelFacts
) -> None:
    """Fill a PROFILE record from finite `values`. Without a `clock`, times number the readings."""
    possible = (values >= facts.min) & (values <= facts.max)
    if ENOUGH <= np.count_nonzero(possible) < len(values):
        times, values = times[possible], values[possible]
    if len(values) < ENOUGH:
        return
    gaps = differences(times)
    profile["interval"] = interval = median(gaps[gaps > 0]) or 1.0
    profile["least"], profile["most"] = facts.min, facts.max
    profile["apart"], profile["radius"] = math.inf, 1.0

    days = Days(times, clock)
    stuck, resting = learn_repeats(profile, values, days)
    if ENOUGH <= np.count_nonzero(~stuck) < len(values):
        times, values, resting = times[~stuck], values[~stuck], resting[~stuck]
        days, gaps = Days(times, clock), differences(times)
    angle = _is_angle(values) if facts.angle is None else facts.angle
    counter = _is_counter(values) if facts.counter is None else facts.counter
    if angle:
        values = np.unwrap(values, period=360.0)
    profile["centre"] = median(values)
    intervals = np.maximum(gaps / interval, 1)
    daily = clock and times[-1] - times[0] > 2 * DAY
    history = _History(values - profile["centre"], resting, intervals, days, daily)
    _learn_limits(profile, history)

    if angle or counter:  # their level may be anything, and they may wander at any speed
        profile["below"] = profile["above"] = profile["hold"] = profile["rough"] = math.inf
        profile["low"], profile["high"] = -math.inf, math.inf
        profile["step"] *= 10 if counter else 2
        profile["period"], profile["knee"] = 360.0 * angle, math.inf
    if counter and (stuck.any() or (differences(values)[1:] == 0).any()):
        profile["run"] = math.inf  # what has idled may idle for any time


def _is_angle(values: np.ndarray) -> bool:
    """Between 0 and 360, and passing from one end to the other."""
    if not (0 <= values.min() < 20 and 340 < values.max() <= 360):
        return False
    return bool((np.abs(differences(values)) > 320).any())


def _is_counter(values: np.ndarray) -> bool:
    moves = differences(values)
    rises, falls = np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)
    return bool(rises >= 5 and rises > 12 * falls)


def _learn_limits(profile: Any, history: _History) -> None:
    values, resting, intervals, days, daily = history
    signed, steady = differences(values), running_median(values)
    moves, active = np.abs(signed), ~resting  # a channel that rests is measured where it does not
    if profile["centre"] == 0 and resting.any() and np.count_nonzero(moves[active]) < 3:
        resolution = math.inf  # a gauge that has been dry says nothing of rain
    else:
        resolution = quantiles(moves[moves > 0], 0.05)[0] or 0.01 * abs(profile["centre"])

    bends = np.minimum(moves, np.abs(differences(signed))) / np.sqrt(intervals)
    tamed = np.minimum(bends, quantiles(bends[active], 0.9)[0])
    usual = quantiles(running_mean(tamed, _WINDOW)[active], 0.7)[0]
    lower, upper = _quartiles(values[active], steady[active], 3 * usual + resolution)
    spread = max((upper - lower) / 1.35, 1.5 * usual, resolution)
    roughness = running_mean(running_median(bends), _WINDOW)
    most_days = days.often(roughness) if daily and len(days.starts) >= _MANY_DAYS else 0
    profile["rough"] = rough = max(2.5 * usual, 0.06 * spread, 4 * resolution, 1.3 * most_days)

    # An amount of something, which is often small, varies in proportion to its size.
    least, knee = quantiles(values, 0.02)[0] + profile["centre"], upper + profile["centre"]
    profile["knee"] = knee if 0 <= least < knee / 3 else math.inf
    lowest = min(lower - 4 * spread, -days.habitual(-steady) - spread)
    highest = max(upper + 4 * spread * _skew(profile), days.habitual(steady) + spread)
    near = ((values >= lowest) & (values <= highest)) | resting
    calm = running_mean((roughness > rough).astype(float), _WINDOW) == 0
    good = near & calm & (np.abs(values - steady) <= 8 * rough)
    if np.count_nonzero(good) < len(good) // 4:
        good[:] = True

    # Lasting jumps that come most days, or that leave a rest, are switches, such as lights.
    pairs = good & ~differences(good)
    lasting = days.habitual(np.where(pairs, np.abs(differences(steady)), 0))
    switch = max(lasting, quantiles(moves[differences(resting)], 0.9)[0])
    ordinary = tail_limit(moves[pairs & active & (intervals < 2)])
    # Quantised moves must not tie with the limit, so it is no whole multiple of one.
    profile["step"] = max(1.1 * ordinary, 1.51 * switch, 3.5 * resolution, 0.25 * spread)
    _learn_holding(profile, history, good)
    _learn_levels(profile, history, good, 2 * resolution, 2 * switch)


def _quartiles(values: np.ndarray, steady: np.ndarray, jitter: float) -> list[float]:
    """Of the values, less any far from the rest in one or two long episodes: failures."""
    distances = np.abs(steady - median(steady))
    far = distances > 8 * max(median(distances), jitter)
    return quantiles(
        values[~far] if np.count_nonzero(differences(far)) <= 4 else values, 0.25, 0.75
    )


def _skew(profile: Any) -> float:
    """How many times further than usual a channel may reach upwards."""
    return 2 if profile["knee"] < math.inf else 1


def _learn_holding(profile: Any, history: _History, good: np.ndarray) -> None:
    """A jump is held if it is most of a day's swing, or all the range of a shorter history."""
    low, lower, upper, high = quantiles(history.values[good], 0.002, 0.25, 0.75, 0.998)
    profile["low"], profile["high"] = profile["centre"] + low, profile["centre"] + high
    hold, profile["patience"] = high - low, 200
    if history.daily:
        gapped = np.where(good, history.values, np.nan)
        swings = np.fmax.reduceat(gapped, history.days.starts) - np.fmin.reduceat(
            gapped, history.days.starts
        )
        hold = 0.6 * max(median(swings[swings >= 0]), upper - lower)
        # On a daily cycle, a true offset looks the more ordinary for less than half of each day.
        profile["patience"] = max(DAY / 2 / profile["interval"], 6)
    profile["hold"] = max(hold, 1.5 * profile["step"])


def _learn_levels(
    profile: Any, history: _History, good: np.ndarray, least_margin: float, least_above: float
) -> None:
    values, band = history.values[good], BAND * profile["step"]
    levels = np.clip(running_mean(values, 24), values - band, values + band)
    lag = min(_WINDOW, len(levels) - 1)
    profile["rate"], fastest = quantiles(np.abs(levels[lag:] - levels[:-lag]) / lag, 0.8, 0.99)
    profile["slope"] = 2 * fastest

    lowest, highest = quantiles(levels, 0.01, 0.99)
    lowest, highest = min(lowest, 0), max(highest, 0)
    width = highest - lowest
    # The fewer days seen, the more of the range is still unknown.
    unseen = min(0.4 + 2 / len(history.days.starts), 1.05) if history.daily else 1.05
    margin = max(unseen * width, least_margin)
    least_below = profile["centre"] - profile["low"] if history.resting.any() else 0
    profile["below"] = max(margin - lowest, tail_limit(-levels[levels < 0]), least_below)
    profile["above"] = max(
        _skew(profile) * margin + highest, tail_limit(levels[levels > 0]), least_above
    )
    if history.daily:
        # Weather may go on changing twice as fast as it has from one day to the next.
        counts = np.add.reduceat(good, history.days.starts, dtype=float)
        sums = np.add.reduceat(np.where(good, history.values, 0), history.days.starts)
        means = sums[counts > 0] / counts[counts > 0]
        a_day = max(width / 7, 2 * quantiles(np.abs(means[1:] - means[:-1]), 0.8)[0])
        profile["pace"] = a_day * profile["interval"] / DAY
    else:  # a short history that wandered will go on wandering
        wander = min(levels.var() / (values.var() or 1), 1)
        profile["pace"] = 40 * wander * width / len(levels)
