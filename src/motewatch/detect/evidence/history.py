"""A sensor's history, made ready for each kind of evidence to learn from.

Learning may look ahead, so it first sets aside what is plainly stuck, noisy, spiking or far away.
The limits are read off the rest.
"""

from typing import NamedTuple

import numpy as np

from motewatch.detect.days import Days
from motewatch.detect.statistics import extremes, picked, quantile
from motewatch.numerics.jit import embedded, helping

ENOUGH = 24  # readings needed to judge a sensor at all
WINDOW = 16  # readings over which roughness and slope are measured
TURN = 360.0
_SEAM = 20  # degrees on either side of north that an angle is seen to reach
_COUNTS, _RISES_A_FALL = 5, 12  # a counter has risen so often, and is seldom reset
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


@helping
def quartiles(values: np.ndarray, steady: np.ndarray, jitter: float) -> tuple[float, float]:
    """Of the values, less any far from the rest in one or two long episodes: failures."""
    distances = np.abs(steady - quantile(steady, 0.5))
    near, crossings = distances <= _FAR * max(quantile(distances, 0.5), jitter), 0
    for i in range(len(near) - 1):
        crossings += near[i] != near[i + 1]
    values = picked(values, near) if crossings <= _CROSSINGS else values
    return quantile(values, 0.25), quantile(values, 0.75)
