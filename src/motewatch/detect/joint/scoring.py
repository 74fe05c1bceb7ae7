"""Readings whose channels are each ordinary, but lie outside their node's joint boundary."""

import math
from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import UNUSUAL
from motewatch.detect.evidence.common import SMOOTHING
from motewatch.detect.neighbours.alignment import align
from motewatch.detect.sweep import Work
from motewatch.numerics.jit import borrowing, embedded

FAINTEST = 1e-5  # a kernel sum below this is as good as none, also in a mote's arithmetic


def depth_at(ceiling: float, distance: Any) -> Any:
    """A kernel's distance levels off at the ceiling; the logarithm of what is left does not."""
    return -np.log(np.maximum((ceiling - distance) / 2, FAINTEST)) if ceiling > 0 else distance


def alarming_distance(joint: Any) -> float:
    """The distance at which strangeness reaches 1, or at which it stops growing short of that."""
    ceiling, depth = joint["ceiling"], joint["typical"] + joint["limit"]
    return ceiling - 2 * max(np.exp(-depth), FAINTEST) if ceiling > 0 else depth


_depth_at = embedded(depth_at)


@embedded
def _strangeness(joint: Any, distance: float) -> float:
    return math.sqrt(max(_depth_at(joint.ceiling, distance) - joint.typical, 0.0) / joint.limit)


@embedded
def _strange_nearby(joints: Any, others: Any, around: np.ndarray, distances: np.ndarray) -> bool:
    """Whether two neighbours' channels are rather strange too: then it is the weather."""
    count = 0
    for k in range(len(others)):
        row = around[k, 0, 0]
        count += row >= 0 and _strangeness(joints[others[k]], distances[row]) > 0.6
    return count >= 2


@embedded
def _judge_row(profiles: Any, memory: Any, values: Any, strangeness: float, out: Any) -> None:
    """Flag a row whose channels are each ordinary, but have been strange together for a while."""
    blamed, furthest, outside = 0, -1.0, 0
    for channel in range(len(values)):
        profile, value = profiles[channel], values[channel]
        if profile.joined:
            outside += not profile.low <= value <= profile.high
            if out[channel].flag != codes.PASS or 16 * outside > len(values):
                strangeness = 0.0
            distance = abs(value - profile.centre) / (profile.above + profile.below)
            if distance > furthest:
                blamed, furthest = channel, distance
    memory.strangeness += 2 * SMOOTHING * (min(strangeness, 2.0) - memory.strangeness)
    if min(memory.strangeness, strangeness) > 1:
        verdict = out[blamed]
        verdict.score, verdict.kind, verdict.flag = strangeness, UNUSUAL, codes.SUSPECT
        verdict.expected = profiles[blamed].centre


@borrowing
def judge_jointly(
    work: Work, nodes: np.ndarray, joints: Any, distances: np.ndarray, around: np.ndarray
) -> None:
    """Amend the verdicts of `sweep`, by each row's distance from its node's joint boundary."""
    for node in nodes:
        others, interval = work.neighbours[node], work.intervals[node]
        for row in range(work.first[node], work.end[node]):
            if math.isnan(distances[row]) or work.copied[row]:
                continue
            strangeness = _strangeness(joints[node], distances[row])
            if strangeness > 1:
                align(work.times, work.starts, others, row, row + 1, interval, around)
                if _strange_nearby(joints, others, around, distances):
                    strangeness = 0.0
            memory, verdicts = work.memories[node, 0], work.out[row + work.shifts[node]]
            _judge_row(work.profiles[node], memory, work.values[row], strangeness, verdicts)
