"""Missing: a sensor that worked has long had no value, while its node goes on reporting."""

from typing import Any

import numpy as np

from motewatch.detect.days import DAY, days_of, often
from motewatch.detect.evidence.shared.fields import COUNT, NUMBER
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.statistics import differences, how_many, picked
from motewatch.numerics.jit import compiled, embedded

KINDS = ("missing",)
PROFILE = {"pause": NUMBER}  # the readings in a row that lack it on most days
MEMORY = {"absences": COUNT}  # the node's readings in a row that lacked this channel

_LONG = 30  # intervals; and half a day
_PAUSES = 6  # of a channel that is sent only when it changes


@embedded
def update(profile: Any, memory: Any, interval: float) -> bool:
    """Take in a reading that lacks the value. `interval` is the node's."""
    memory.absences = min(memory.absences + memory.started, 2**30)
    long = memory.absences * interval > max(_LONG * profile.interval, DAY / 2)
    return long and memory.absences > _PAUSES * profile.pause


@compiled
def learn(profile: Any, times: np.ndarray, values: np.ndarray, clock: bool) -> None:
    """From all of a node's readings, with NaN in those that lack the channel."""
    present = values == values
    if 1 < how_many(present) < len(values):
        places = picked(np.arange(len(values)), present)
        profile.pause = often(days_of(picked(times, present), clock), differences(places)) - 1


def describe(part: Part) -> str:
    return f"had no value for {part.long}"
