"""A sensor's history, made ready for each kind of evidence to learn from.

Learning may look ahead, so it first sets aside what is plainly stuck, noisy, spiking or far away.
The limits are read off the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from motewatch.detect.days import Days
from motewatch.detect.evidence.shared.stays import Stays
from motewatch.detect.statistics import differences, extremes, how_many, picked, quantile
from motewatch.numerics.jit import compiled, embedded

ENOUGH = 24  # readings needed to judge a sensor at all
PLENTY = 600  # and to know what it seldom does
WINDOW = 16  # readings over which roughness and slope are measured
TURN = 360.0
_SEAM = 20  # degrees on either side of north that an angle is seen to reach
_COUNTS, _RISES_A_FALL = 5, 12  # a counter has risen so often, and is seldom reset
_GLITCH_MOVES = 6  # the most that a flat line makes
_FINE, _GLITCH = 0.01, 0.25  # shares of its level: its resolution, and a glitch
_CODE_GAP = 2  # ranges from the other values, at which one is a code
_LIVELY = 0.1  # the share of readings that must move, for those to have a range
_NOTHING = 0.05  # of the other values
_SPELL = 4  # readings at zero that are no dropout
_APART = 24  # readings within the range that end a surge
_LEAP = 0.7  # the share of a surge that no one move of it makes
_FAR = 8  # median distances from the median, beyond which an episode is a failure
_CROSSINGS = 4  # into and out of one or two such episodes


class History(NamedTuple):
    values: np.ndarray  # less their median
    steady: np.ndarray  # their running median
    moves: np.ndarray  # the size of each one's move
    intervals: np.ndarray  # since the reading before; at least 1
    resting: np.ndarray  # whether it is at a rest, such as darkness
    good: np.ndarray  # whether it shows no plain fault
    days: Days
    daily: bool  # whether it is long enough to show the daily cycle
    resolution: float  # the least move


@compiled
def least_move(values: np.ndarray) -> float:
    """The sensor's resolution. A glitch or two on a flat line do not show it."""
    moves = np.abs(differences(values))
    moves = picked(moves, moves > 0)
    guess = _FINE * abs(quantile(values, 0.5))
    return quantile(moves, 0.05) if len(moves) > _GLITCH_MOVES or not guess else guess


@compiled
def without_error_codes(values: np.ndarray) -> np.ndarray:
    """Which values are not one extreme value, far from all that the sensor reads otherwise.

    Such a code is no habit, however often it comes. Next to nothing is none: things switch off.
    """
    level = quantile(values, 0.5)
    if level and 2 * how_many(values != level) <= _GLITCH_MOVES:  # a flat line has no range
        return np.abs(values - level) <= _GLITCH * abs(level)
    least, most = extremes(values)
    others = picked(values, (values != least) & (values != most))
    if 2 * len(others) < len(values) or how_many(differences(others) != 0) < _LIVELY * len(others):
        return values == values
    low, high = quantile(others, 0.01), quantile(others, 0.99)
    reach, nothing = _CODE_GAP * (high - low), _NOTHING * max(abs(low), abs(high))
    least = least if least < low - reach and abs(least) > nothing else math.nan
    most = most if most > high + reach and abs(most) > nothing else math.nan
    return (values != least) & (values != most)


@embedded
def switches_off(stays: Stays) -> bool:
    """Whether it has lain at zero, and come back, more than once."""
    spells = 0
    for i in range(len(stays.values) - 1):
        spells += stays.values[i] == 0 and stays.lengths[i] >= _SPELL
    return spells > 1


@compiled
def surges(
    steady: np.ndarray, low: float, high: float, centre: float
) -> tuple[np.ndarray, int, int, float]:
    """Which readings leave a range and come back with no step, and how often they go up and down.

    That is how floods and droughts go, and no fault. Last come the doublings of the `centre` that
    their peaks add up to.
    """
    surging, upwards, downwards = np.zeros(len(steady), np.bool_), 0, 0
    first, last, peak, leap, doublings = 0, -1, 0.0, 0.0, 0.0
    for i in range(1, len(steady)):
        outside = not low <= steady[i] <= high
        if outside or i == last + 1:
            leap = max(leap, abs(steady[i] - steady[i - 1]))
        if outside:
            first, last = i if peak == 0 else first, i
            peak = steady[i] if abs(steady[i]) > abs(peak) else peak
        elif peak and i > last + _APART:
            if leap < _LEAP * abs(peak) and first > 1:
                for row in range(first, last + 1):
                    surging[row] = True
                upwards, downwards = upwards + (peak > 0), downwards + (peak < 0)
                doublings += (
                    math.log2(1 + peak / centre)
                    if peak / centre > 1 and 2 * leap < _LEAP * abs(peak)
                    else 0.0
                )
            peak = leap = 0.0
    return surging, upwards, downwards, doublings


@embedded
def nature(values: np.ndarray) -> tuple[bool, bool, bool]:
    """Whether it passes between 0 and 360, whether it only counts up, and whether it idles."""
    rises = falls = wraps = 0
    for i in range(len(values) - 1):
        move = values[i + 1] - values[i]
        rises, falls = rises + (move > 0), falls + (move < 0)
        wraps += abs(move) > TURN - 2 * _SEAM
    least, most = extremes(values) if wraps else (0.0, 0.0)
    angle = 0 <= least < _SEAM and TURN - _SEAM < most <= TURN
    counter = rises >= _COUNTS and rises > _RISES_A_FALL * falls
    return angle, counter, rises + falls < len(values) - 1


@embedded
def unwrap(angles: np.ndarray) -> None:
    last, turns = angles[0], 0.0
    for i in range(len(angles)):
        if abs(angles[i] - last) > TURN / 2:
            turns -= np.rint((angles[i] - last) / TURN)
        last, angles[i] = angles[i], angles[i] + TURN * turns


@compiled
def quartiles(values: np.ndarray, steady: np.ndarray, jitter: float) -> tuple[float, float]:
    """Of the values, less any far from the rest in one or two long episodes: failures."""
    distances = np.abs(steady - quantile(steady, 0.5))
    near, crossings = distances <= _FAR * max(quantile(distances, 0.5), jitter), 0
    for i in range(len(near) - 1):
        crossings += near[i] != near[i + 1]
    values = picked(values, near) if crossings <= _CROSSINGS else values
    return quantile(values, 0.25), quantile(values, 0.75)
