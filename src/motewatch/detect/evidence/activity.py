"""Activity: a gauge stands still while its neighbours see rain, or runs on while they see none.

This is for sensors that mostly stand still, whose values no line from a neighbour's predicts. It
counts only once a sensor has shown that it moves when its neighbours do, as no appliance does.
"""

from typing import Any

import numpy as np

from motewatch.detect.codes import HEALTHY, MISSING, RUNAWAY, STUCK
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER, TIME
from motewatch.detect.evidence.shared.wording import Part
from motewatch.numerics.jit import embedded

KINDS = ("runaway",)
PROFILE = {"lapse": LIMIT}  # of the readings at odds with the neighbours
MEMORY = {
    "in_step": NUMBER,  # readings at which it has moved with its neighbours
    "out_of_step": NUMBER,  # and those of past spells at which it has not
    "at_odds": NUMBER,  # those of the present spell
    "lapse_since": TIME,
}

LAPSE = 6.0  # the limit, in readings
_BUSY = 4  # readings for which a sensor is busy after a move
_WITNESSES = 3
_SHOWER = 6  # a gauge may have rain to itself for this many times as long as it may miss it
_SHOWN = 2  # limits' worth of readings in step that show the habit, and times as many as were not


@embedded
def update(
    profile: Any, memory: Any, time: int, around: np.ndarray, alone: Any
) -> tuple[float, int]:
    """The evidence and its kind. `around` has the neighbours' rows in `alone`, their verdicts."""
    heard = busy = 0
    for row in around[:, 0]:
        if row >= 0 and alone[row].flag != MISSING:
            heard, busy = heard + 1, busy + (alone[row].repeats < _BUSY)
    mine, theirs = memory.repeats < _BUSY, 4 * busy >= 3 * heard
    at_odds = heard >= _WITNESSES and (busy == 0 if mine else theirs)
    if not at_odds:
        memory.lapse_since = time + 1
        if mine and busy:
            memory.in_step += theirs
            memory.out_of_step, memory.at_odds = (
                memory.out_of_step + min(memory.at_odds, LAPSE),
                0.0,
            )
        return 0.0, HEALTHY
    memory.at_odds += 1 / _SHOWER if mine else 1.0
    shown = memory.in_step >= _SHOWN * max(memory.out_of_step, LAPSE)
    return memory.at_odds / profile.lapse * shown, RUNAWAY if mine else STUCK


def describe(part: Part) -> str:
    return f"kept moving {part.lasting()} while its neighbours stood still"
