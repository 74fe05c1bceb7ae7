"""One sensor's clues, as hindsight reasons with them."""

from bisect import bisect_left
from collections import namedtuple
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.evidence.jump import ONWARD
from motewatch.detect.hindsight.clues import CLUE
from motewatch.detect.records import PROFILE

UNDONE = 0.3  # a step is undone when this share of it is left
_RIVALS = 3  # moves of its order beside it, up to which a step stands alone

Clue: Any = namedtuple("Clue", CLUE.names or ())  # type: ignore[misc]
Profile: Any = namedtuple("Profile", PROFILE.names or ())  # type: ignore[misc]


class Sensor(NamedTuple):
    """Its clues are in order of time. `day` is the length of one, and `levels` are by field."""

    profile: Any
    day: int
    levels: dict[str, np.ndarray]
    steps: list[Any]
    runs: list[Any]

    def ends_in_a_step(self, run: Any) -> bool:
        after = self.steps[(at := first_ending(self.steps, run.end + 1)) : at + 1]
        return any(step.start == run.end and is_sheer(step) for step in after)


def first_ending(clues: list[Any], time: float) -> int:
    """The place of the first that ends at a time or later."""
    return bisect_left(clues, time, key=attrgetter("end"))


def size_of(step: Any) -> float:
    return step.value - step.before


def is_sheer(step: Any) -> bool:
    """Whether it is all made in one move, and stands out from the moves before and after."""
    return step.onward < ONWARD and step.rivals <= _RIVALS
