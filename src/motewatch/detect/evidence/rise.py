"""Rises: a change, up or down, that takes several readings but is too large to be so quick.

No one move of it need pass the step limit. It is flagged until it is undone, or has lasted so long
that it is the new level.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import recurring
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER
from motewatch.detect.evidence.shared.history import PLENTY, History
from motewatch.numerics.jit import embedded, helping

PROFILE = {"rise": LIMIT}  # of the distance from the mean of the last values
MEMORY = {
    "foot": NUMBER,  # that mean, which stands still during a rise
    "risen_for": NUMBER,  # intervals since the rise was seen; 0 if there is none
}

_PULL = 1 / 60  # of a new reading on that mean
_OVER_RECURRING, _OF_RANGE = 1.5, 0.6  # the margin over such distances, and a floor
_UNDONE = 0.25  # a rise is over within this share of the limit, which grows with time
_GAP = 30  # intervals, after which the last values are no guide


@helping
def learn(profile: Any, history: History) -> None:
    sizes, foot = np.zeros(len(history.values)), 0.0
    for i in range(len(sizes)):
        if i == 0 or history.intervals[i] > _GAP or not (history.good[i - 1] and history.good[i]):
            foot = history.steady[i]
        sizes[i] = abs(history.steady[i] - foot)
        foot += _PULL * (history.steady[i] - foot)
    if len(sizes) >= PLENTY and history.daily:
        floor = max(_OF_RANGE * (profile.high - profile.low), profile.hold)
        profile.rise = max(_OVER_RECURRING * recurring(sizes), floor)


@embedded
def update(profile: Any, memory: Any, value: float, intervals: float, jumped: bool) -> float:
    """`jumped` says that the value, or the last one, is other evidence's to judge."""
    if profile.rise == math.inf:
        return 0.0
    if jumped or intervals > _GAP or memory.foot == 0:
        memory.foot, memory.risen_for = value, 0.0
    share = _UNDONE + memory.risen_for / profile.patience if memory.risen_for else 1.0
    evidence = abs(value - memory.foot) / (share * profile.rise)
    if evidence > 1:
        memory.risen_for += max(intervals, 1.0)
    elif memory.risen_for:
        memory.foot, memory.risen_for = value, 0.0
    else:
        memory.foot += _PULL * (value - memory.foot)
    return evidence
