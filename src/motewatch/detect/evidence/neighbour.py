"""Neighbours: a sensor parts from what they predict; or departs with them, which is an event."""

from typing import Any

import numpy as np

from motewatch.detect.days import Days, habitual
from motewatch.detect.evidence.common import BAND, SETTLED, smoothed
from motewatch.detect.evidence.fields import LIMIT, NUMBER
from motewatch.detect.evidence.wording import Part
from motewatch.detect.statistics import quantile, running_mean
from motewatch.numerics.jit import embedded, helping

KINDS = ("event",)
PROFILE = {"apart": LIMIT}  # of the distance from what the neighbours predict
MEMORY = {
    "residual": NUMBER,  # that distance, smoothed
    "peak_residual": NUMBER,  # the most that it has reached in this run of flags
}

_OVER_USUAL, _OVER_DAILY, _OF_STEP = 7, 2.5, 0.4  # margins, and a floor
_SPAN = 8  # readings over which a day's greatest distance is averaged


@helping
def learn(profile: Any, distances: np.ndarray, days: Days) -> None:
    """From the distances of the values that passed."""
    usual, daily = quantile(distances, 0.6), habitual(days, running_mean(distances, _SPAN))
    profile.apart = max(max(_OVER_USUAL * usual, _OVER_DAILY * daily), _OF_STEP * profile.step)


@embedded
def update(profile: Any, memory: Any, residual: float, abrupt: bool, slack: float) -> float:
    """`slack` is how far the neighbours' prediction may be off."""
    band = min(BAND * profile.step, 0.5 * slack)
    memory.residual = smoothed(memory.residual, residual, band, abrupt, 0.0)
    apart = abs(memory.residual) / max(slack, SETTLED * memory.peak_residual)
    memory.peak_residual = max(memory.peak_residual, abs(memory.residual))
    return apart


def describe(part: Part) -> str:
    return f"was {part.away} {part.lasting()}"
