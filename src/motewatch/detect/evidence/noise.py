"""Noise: a sustained zigzag, found by a cumulative sum (Page's CUSUM) of large reversals.

Noise zigzags where real change runs on, so only reversals raise the alarm. Any move that is large
for that noise keeps it up.
"""

from typing import Any

import numpy as np

from motewatch.detect.codes import NOISE
from motewatch.detect.days import often
from motewatch.detect.evidence.shared.common import SMOOTHING, clip
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER, TIME
from motewatch.detect.evidence.shared.history import History
from motewatch.detect.evidence.shared.wording import Part
from motewatch.numerics.jit import compiled, embedded

KINDS = ("noise",)
PROFILE = {"rough": LIMIT}  # of the size of a reversal
MEMORY = {
    "roughness": NUMBER,  # the smoothed size of moves, over their limit
    "noise": NUMBER,  # the cumulative sum, to which no reading adds more than 1
    "rough_since": TIME,  # when that sum was last zero
}

NOISE_ON, NOISE_OFF = 6.0, 3.0  # rough readings that begin noise, and quiet ones that end it
RUNNING_ON = -0.3  # what a large move adds to the sum if it is no reversal
BRINK = 0.7  # the evidence just before the alarm, which other evidence may add to
QUIET_SHARE, LEAST_QUIET, MOST_QUIET = 0.4, 0.5, 4.0  # of the noise's size: a move that is quiet
GROWTH = 4.0  # one move raises the roughness as if it were at most this many times that
SURELY_NOISE = 8.0  # the roughness that no weather explains; a dry wind on a pass reaches 6

_OVER_USUAL, _OVER_DAILY = 2.5, 1.3  # margins over the usual bend, and most days' roughest
_OF_SPREAD, _DIGITS = 0.06, 4  # floors, as a share of the spread and in least moves
_MANY_DAYS = 10  # among which noise that comes most days cannot be a run of faults


@compiled
def learn(
    profile: Any, history: History, roughness: np.ndarray, usual: float, spread: float
) -> None:
    days = history.days
    daily = often(days, roughness) if history.daily and len(days.starts) > _MANY_DAYS else 0.0
    floor = max(_OF_SPREAD * spread, _DIGITS * history.resolution)
    profile.rough = max(max(_OVER_USUAL * usual, _OVER_DAILY * daily), floor)


@embedded
def update(memory: Any, time: int, value: float, limit: float, allowance: float) -> float:
    """`allowance` multiplies the limit while the neighbours are rough too."""
    move = value - memory.last
    if memory.noise == 0:
        memory.rough_since = time
    size = min(abs(move), abs(value - memory.baseline)) / limit
    memory.roughness += SMOOTHING * (min(size, GROWTH * memory.roughness + 1) - memory.roughness)
    size, roughness = size / allowance, memory.roughness / allowance
    if memory.kind == NOISE:
        excess = size / clip(QUIET_SHARE * roughness, LEAST_QUIET, MOST_QUIET) - 1
        memory.noise = clip(memory.noise + min(excess, 1.0), 0.0, NOISE_OFF)
        return 2 + roughness if memory.noise > 0 else 0.0
    excess = min(size - 1, 1.0 if move * memory.move < 0 else RUNNING_ON)
    memory.noise = max(memory.noise + excess, 0.0)
    if memory.noise <= NOISE_ON:
        return BRINK * memory.noise / NOISE_ON
    memory.noise = NOISE_OFF
    return 2 + roughness


def describe(part: Part) -> str:
    return f"was far noisier than usual {part.lasting()}"
