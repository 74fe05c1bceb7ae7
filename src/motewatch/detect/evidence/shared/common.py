"""What every kind of evidence uses: the sensor's nature, and its last reading."""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import DRIFT, NOISE, OFFSET, STUCK
from motewatch.detect.evidence.shared.fields import CODE, NUMBER, TIME, TRUTH, Field
from motewatch.numerics.jit import embedded

SMOOTHING = 1 / 12  # weight of a new reading in the smoothed values
BAND = 0.6  # a smoothed value stays within this share of the step limit from the reading
SETTLED = 0.15  # a disturbance is over when this share of it is left

PROFILE = {
    "interval": NUMBER,  # usual time between readings; 0 if too little is known to judge
    "centre": NUMBER,  # the median healthy value
    "low": NUMBER,  # the range of healthy values
    "high": NUMBER,
    "period": NUMBER,  # 360 for an angle, else 0
    "ratios_above": Field(off=math.inf),  # above this size, moves grow in proportion to it
}
MEMORY = {
    "started": TRUTH,
    "time": TIME,  # of the last reading
    "last": NUMBER,  # its value
    "move": NUMBER,  # and how far that had moved
    "kind": CODE,  # its kind, before neighbours were asked whether they share it
    "since": TIME,  # when the present run of flags began
    "quiet_at": TIME,  # when its level last gave no cause for doubt
    "shared": TRUTH,  # whether neighbours share that run
}


@embedded
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@embedded
def growth(profile: Any, one: float, other: float) -> float:
    """The factor on limits between two values: large ones move in ratios."""
    return max(min(abs(one), abs(other)) / profile.ratios_above, 1.0)


@embedded
def is_lost(kind: int) -> bool:
    """Whether a sensor has lost track of the truth."""
    return (kind == STUCK) | (kind == NOISE)


@embedded
def is_away(kind: int) -> bool:
    """Whether a sensor follows the truth from afar."""
    return (kind == OFFSET) | (kind == DRIFT)


@embedded
def smoothed(before: float, value: float, band: float, abrupt: bool, usual: float) -> float:
    """Averages small noise away, yet follows at once what is not noise."""
    guess = usual if abrupt else before + SMOOTHING * (value - before)
    return clip(guess, value - band, value + band)


@embedded
def turned(profile: Any, angle: float, towards: float) -> float:
    """An angle, to within half a turn of another."""
    return angle + profile.period * np.floor((towards - angle) / profile.period + 0.5)
