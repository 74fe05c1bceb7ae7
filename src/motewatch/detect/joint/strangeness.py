"""From a row's distance from its node's boundary to a verdict."""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import SUSPECT, UNUSUAL
from motewatch.detect.joint.residuals import Measures
from motewatch.detect.sweep import Work
from motewatch.numerics.jit import borrowing, embedded

FAINTEST = 1e-5  # a kernel sum below this is as good as none, also in a mote's arithmetic
# Strangeness is 1 at the limit. An alarm lasts while it stays above ALARM_ENDS, and is taken to
# have begun when it last rose through ALARM_BEGAN.
ALARM_ENDS, _ALARM_BEGAN = 0.4, 0.25
REPAIRED = 1.5  # a reading that looks right while the averages are this strange ends it at once
READING_WEIGHT = 1 / 6  # in smoothing the strangeness of readings, which residuals need no more
STRANGEST = 2.0  # the most that one reading counts for in that
LEAST_SCORE = 1.000001  # of a flagged reading
HIGHEST_SCORE = 1e30  # finite in the single precision that scores are kept in


def depth_at(ceiling: float, distance: Any) -> Any:
    """A kernel's distance levels off at the ceiling; the logarithm of what is left does not."""
    return -np.log(np.maximum((ceiling - distance) / 2, FAINTEST)) if ceiling > 0 else distance


def alarming_distance(joint: Any) -> float:
    """The distance at which strangeness reaches 1, or at which it stops growing short of that."""
    ceiling, depth = joint["ceiling"], joint["typical"] + joint["limit"]
    return ceiling - 2 * max(np.exp(-depth), FAINTEST) if ceiling > 0 else depth


@borrowing
def flag_strange(
    work: Work, nodes: np.ndarray, joints: Any, widths: np.ndarray, measures: Measures
) -> None:
    """Amend the verdicts of `sweep`, given each row's depth. `widths` are those of the `Stack`."""
    for node in nodes:
        joint, memory = joints[node], work.memories[node, 0]
        weight = 1.0 if widths[node] else READING_WEIGHT
        for row in range(work.first[node], work.end[node]):
            depth, time = measures.distances[row], work.times[row]
            if work.copied[row]:
                continue
            if math.isnan(depth):
                memory.strange_since = time  # no onset is put before a reading that was not judged
                continue
            strangeness = math.sqrt(max(depth - joint.typical, 0.0) / joint.limit)
            if memory.strangeness < _ALARM_BEGAN:
                memory.strange_since = time
            memory.strangeness += weight * (min(strangeness, STRANGEST) - memory.strangeness)
            lesser = min(memory.strangeness, strangeness)
            if strangeness > REPAIRED and math.isnan(measures.expected[row]):
                memory.accused, memory.strange_since = 0, time
            if memory.strangeness < ALARM_ENDS:
                memory.accused = 0
            if lesser > (ALARM_ENDS if memory.accused else 1.0):
                _flag(memory, work.out[row], measures, row, time, strangeness)


@embedded
def _flag(memory: Any, cells: Any, measures: Measures, row: int, time: int, score: float) -> None:
    channel, expected = measures.blamed[row], measures.expected[row]
    if not math.isnan(expected):
        if memory.accused and memory.accused != 1 + channel:
            memory.strange_since = time
        memory.accused, verdict = 1 + channel, cells[channel]
        verdict.flag, verdict.kind, verdict.expected = SUSPECT, UNUSUAL, expected
        verdict.score = min(max(score, LEAST_SCORE), HIGHEST_SCORE)
        verdict.since = memory.strange_since or time
