"""Rises: a change, up or down, that takes several readings but is too large for so few minutes.

No one move of it need pass the step limit. On one node it may be the sun, so it is flagged only
where neighbours share it, as an event: until it is undone, or has become the new level.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import JUST_FLAGGED
from motewatch.detect.days import DAY, recurring
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER, TIME, TRUTH
from motewatch.detect.evidence.shared.history import PLENTY, History
from motewatch.numerics.jit import compiled, embedded

PROFILE = {"rise": LIMIT}  # of the distance from the mean of the last minutes
MEMORY = {
    "foot": NUMBER,  # that mean, which stands still during a rise
    "level_at": TIME,  # when the value was last near it
    "risen": TRUTH,
}

_SPAN = DAY / 72  # of that mean
_READINGS = 4  # in the span; to a slower sensor, a rise is a jump
_OVER_RECURRING, _OF_RANGE = 1.5, 0.6  # the margin over such distances, and a floor
_JOINS, _NEAR = 0.4, 0.1  # shares of the limit: a rise that may join others' event; and none
_UNDONE, _FADES = 0.2, DAY / 3  # a rise is over within this share, which grows by 1 in this time
_GAP = 2 * _SPAN  # after which the last values are no guide


@compiled
def learn(profile: Any, history: History) -> None:
    if len(history.values) < PLENTY or not history.daily or _READINGS * profile.interval > _SPAN:
        return
    sizes, foot = np.zeros(len(history.values)), 0.0
    for i in range(len(sizes)):
        gap = history.intervals[i] * profile.interval > _GAP
        if i == 0 or gap or not (history.good[i - 1] and history.good[i]):
            foot = history.steady[i]
        sizes[i] = abs(history.steady[i] - foot)
        foot += profile.interval / _SPAN * (history.steady[i] - foot)
    floor = max(_OF_RANGE * (profile.high - profile.low), profile.hold)
    profile.rise = max(_OVER_RECURRING * recurring(sizes), floor)


@embedded
def update(profile: Any, memory: Any, time: int, value: float) -> None:
    if profile.rise == math.inf:
        return
    size, was_risen = abs(value - memory.foot), memory.risen
    share = _UNDONE + (time - memory.level_at) / _FADES if was_risen else 1.0
    guided = memory.level_at != 0 and time - memory.time <= _GAP
    memory.risen = guided and size > share * profile.rise
    if memory.risen:
        return
    if was_risen or not guided:
        memory.foot, size = value, 0.0
    memory.foot += profile.interval / _SPAN * (value - memory.foot)
    if size < _NEAR * profile.rise:
        memory.level_at = time


@embedded
def is_under_way(profile: Any, memory: Any, value: float) -> bool:
    """Whether it is large enough to be part of an event, which others have seen more plainly."""
    return memory.risen or abs(value - memory.foot) > _JOINS * profile.rise


@embedded
def join(memory: Any, verdict: Any) -> None:
    """The neighbours share it, so it is held like one that passed the limit."""
    memory.risen = True
    verdict.score, verdict.since = max(verdict.score, JUST_FLAGGED), memory.level_at
