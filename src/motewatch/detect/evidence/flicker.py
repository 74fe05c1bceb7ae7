"""Flicker: a sensor is frozen but for its last digit, or for the hum of its wiring."""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import recurring
from motewatch.detect.evidence.shared.fields import COUNT, LIMIT, NUMBER, TIME, TRUTH
from motewatch.detect.evidence.shared.history import PLENTY, History
from motewatch.detect.evidence.shared.stays import is_at, is_settled, lengths_at, stays_of
from motewatch.detect.statistics import quantile
from motewatch.numerics.jit import compiled, embedded

PROFILE = {
    "flicker": NUMBER,  # how far a value may stray, and still be where it was
    "linger": LIMIT,  # of the readings for which it is
}
MEMORY = {
    "lingering_at": NUMBER,
    "lingering_since": TIME,
    "lingers": COUNT,
    "must_leave": TRUTH,
}

_DIGITS = 2.5  # one up and one down, and no tie
_OVER_NATURAL, _LEAST = 4, 36  # the margin over natural stays, and a floor in readings


@compiled
def learn(profile: Any, history: History) -> None:
    profile.flicker = max(_DIGITS * history.resolution, quantile(history.moves, 0.5))
    if len(history.values) < PLENTY or profile.flicker == math.inf:
        return
    stays = stays_of(history.values, profile.flicker, profile.gentle)
    among = np.empty(len(stays.values), np.bool_)
    for i in range(len(among)):
        among[i] = not _is_free(profile, stays.values[i] + profile.centre, stays.gentle[i])
    natural = recurring(lengths_at(stays, among))
    profile.linger = max(_OVER_NATURAL * natural, max(profile.calm_run, float(_LEAST)))


@embedded
def _is_free(profile: Any, value: float, gentle: bool) -> bool:
    """Near nothing, as in ice or by night, values hardly move however they got there."""
    rests = is_at(profile, value, profile.rest_low) | is_at(profile, value, profile.rest_high)
    return rests | is_settled(profile, value, gentle) | is_at(profile, value, 0.0)


@embedded
def update(profile: Any, memory: Any, time: int, value: float) -> float:
    if abs(value - memory.lingering_at) > profile.flicker:
        memory.lingering_at, memory.lingers = value, 0
        memory.must_leave = not _is_free(profile, value, memory.mean_move <= profile.gentle)
    else:
        memory.lingers = min(memory.lingers + 1, 2**30)
        memory.lingering_at += (value - memory.lingering_at) / (memory.lingers + 1)
        memory.must_leave &= not _is_free(profile, value, False)
    if memory.lingers <= 1:
        memory.lingering_since = time
    return memory.lingers / profile.linger if memory.must_leave else 0.0
