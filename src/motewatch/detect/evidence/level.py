"""Level: the smoothed value leaves the healthy range, which follows the seasons."""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import DAY
from motewatch.detect.evidence.shared.common import BAND, clip, smoothed
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER, TRUTH
from motewatch.detect.evidence.shared.history import WINDOW, History
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.statistics import (
    changes,
    how_many,
    picked,
    quantile,
    running_mean,
    tail_limit,
    variance,
)
from motewatch.numerics.jit import compiled, embedded

KINDS = ("drift",)
PROFILE = {
    "below": LIMIT,  # of the level's distance from the centre
    "above": LIMIT,
    "pace": NUMBER,  # how far the seasons may move that range in an interval
    "surges": TRUTH,  # whether it is known to leave that range and come back, as floods do
}
MEMORY = {
    "level": NUMBER,  # the smoothed value
    "season": NUMBER,  # how far the healthy range has moved
}

EBB = 0.25  # of that pace, at which the range moves back while the level is in it
_SPAN = 24  # readings whose mean is a level, as the smoothing makes it
# Shares of the range that may still be unseen: always, after one day, and at the most.
_UNSEEN, _UNSEEN_A_DAY, _MOST_UNSEEN = 0.4, 2, 1.05
_DAYS_TO_CROSS = 7  # in which the weather may always move by the whole range
_WANDER = 40  # ranges by which a short history that wandered may move, in as long again


@embedded
def skew(profile: Any) -> float:
    """How many times further than usual a sensor may reach upwards."""
    return 2.0 if profile.ratios_above < math.inf else 1.0


@compiled
def learn(
    profile: Any, history: History, values: np.ndarray, means: np.ndarray, switch: float
) -> None:
    """From the good values, their means by day, and the size of the sensor's switches."""
    levels, band = running_mean(values, _SPAN), BAND * profile.step
    for i in range(len(levels)):
        levels[i] = clip(levels[i], values[i] - band, values[i] + band)
    rates = changes(levels, min(WINDOW, len(levels) - 1))
    profile.rate, profile.slope = quantile(rates, 0.8), 2 * quantile(rates, 0.99)

    lowest, highest = min(quantile(levels, 0.01), 0.0), max(quantile(levels, 0.99), 0.0)
    width, unseen = highest - lowest, _MOST_UNSEEN
    if history.daily:
        unseen = min(_UNSEEN + _UNSEEN_A_DAY / (len(history.days.starts) - 1), unseen)
    margin, falls = max(unseen * width, 2 * history.resolution), -levels
    to_rest = profile.centre - profile.low if how_many(history.resting) else 0.0
    profile.below = max(max(margin - lowest, to_rest), tail_limit(picked(falls, falls > 0)))
    highest += skew(profile) * margin
    profile.above = max(max(highest, 2 * switch), tail_limit(picked(levels, levels > 0)))
    if history.daily:
        # Weather may go on changing twice as fast as it has from one day to the next.
        a_day = max(width / _DAYS_TO_CROSS, 2 * quantile(changes(means, 1), 0.8))
        profile.pace = a_day * profile.interval / DAY
    else:
        wander = min(variance(levels) / (variance(values) or 1.0), 1.0)
        profile.pace = _WANDER * wander * width / len(levels)


@embedded
def beyond(profile: Any, level: float) -> float:
    distance = level - profile.centre
    return abs(distance) / (profile.above if distance > 0 else profile.below)


@embedded
def update(profile: Any, memory: Any, value: float, abrupt: bool) -> float:
    usual = profile.centre + memory.season
    memory.level = smoothed(memory.level, value, BAND * profile.step, abrupt, usual)
    return min(beyond(profile, memory.level), beyond(profile, memory.level - memory.season))


@embedded
def follow_season(profile: Any, memory: Any, most: float) -> None:
    """Move the healthy range towards the level. No fault ever does."""
    drag = memory.level - clip(memory.level, profile.low, profile.high) - memory.season
    if profile.low <= memory.level - memory.season <= profile.high:
        most *= EBB
    memory.season += clip(drag, -most, most)


def describe(part: Part) -> str:
    if part.under == part.over == 0:
        return f"was far from its usual level {part.lasting()}, at {part.values}"
    return f"drifted {part.away} {part.lasting('over')}"
