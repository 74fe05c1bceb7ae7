"""Neighbours: a sensor parts from what they predict; or departs with them, which is an event."""

from typing import Any

import numpy as np

from motewatch.detect.days import Days, habitual, recurring
from motewatch.detect.evidence.shared.common import BAND, SETTLED, smoothed
from motewatch.detect.evidence.shared.fields import COUNT, LIMIT, NUMBER
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.statistics import quantile, running_mean
from motewatch.numerics.jit import compiled, embedded

KINDS = ("event",)
PROFILE = {"apart": LIMIT}  # of the distance from what the neighbours predict
MEMORY = {
    "residual": NUMBER,  # that distance, smoothed
    "peak_residual": NUMBER,  # the most that it has reached in this run of flags
    "strayed": NUMBER,  # and lately, flagged or not
    "unshared": COUNT,  # readings in a row of an event that the neighbours have not shared
}

_OVER_USUAL, _OVER_DAILY, _OVER_RECURRING, _OF_STEP = 7, 2.5, 1.5, 0.4  # margins, and a floor
_FADING = 0.5  # of `strayed` in a span of patience, so that it lasts about a day
_SPAN = 8  # readings over which a day's greatest distance is averaged


@compiled
def learn(profile: Any, distances: np.ndarray, days: Days) -> None:
    """From the distances of the values that passed."""
    smooth, usual = running_mean(distances, _SPAN), _OVER_USUAL * quantile(distances, 0.6)
    habit = max(_OVER_DAILY * habitual(days, smooth), _OVER_RECURRING * recurring(smooth))
    profile.apart = max(max(usual, habit), _OF_STEP * profile.step)


@embedded
def update(profile: Any, memory: Any, residual: float, abrupt: bool, slack: float) -> float:
    """`slack` is how far the neighbours' prediction may be off."""
    band = min(BAND * profile.step, 0.5 * slack)
    memory.residual = smoothed(memory.residual, residual, band, abrupt, 0.0)
    apart = abs(memory.residual) / max(slack, SETTLED * memory.peak_residual)
    memory.peak_residual = max(memory.peak_residual, abs(memory.residual))
    memory.strayed = max(memory.strayed * (1 - _FADING / profile.patience), abs(memory.residual))
    return apart


def describe(part: Part) -> str:
    return f"was {part.away} {part.lasting()}"
