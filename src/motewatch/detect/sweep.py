"""The one loop that advances sensors through their readings, alone or with their neighbours."""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import ABSENT, DRIFT, EVENT, HEALTHY, SPIKE
from motewatch.detect.evidence import activity, missing, rise
from motewatch.detect.evidence.bounds import is_possible
from motewatch.detect.evidence.level import beyond
from motewatch.detect.evidence.node import find_frozen, implicate
from motewatch.detect.evidence.rules import judge
from motewatch.detect.evidence.shared.common import growth, is_lost
from motewatch.detect.neighbours.alignment import align
from motewatch.detect.neighbours.consensus import (
    NEIGHBOURS,
    OPINION,
    WILD,
    is_shared,
    predict,
)
from motewatch.numerics.jit import borrowing, embedded

_DOUBTED = 6  # readings in a row that the neighbours do not share, which end an event
_TILE = 136  # rows for which the neighbours are asked at once; a power of two would clash in cache


class Work(NamedTuple):
    """One pass over a batch of readings, which are in order of node and time."""

    times: np.ndarray  # by row
    values: np.ndarray  # by row and channel
    alone: np.ndarray  # their VERDICT records when judged alone
    copied: np.ndarray  # by row: nonzero for a copy of a reading, which is passed over
    starts: np.ndarray  # by node: where its rows begin
    first: np.ndarray  # by node: the rows to judge
    end: np.ndarray
    shifts: np.ndarray  # by node: how much further on its rows lie in `out`
    out: np.ndarray  # the VERDICT records to write
    memories: np.ndarray  # by node and channel; with no columns, it only notes what is predicted
    profiles: np.ndarray
    intervals: np.ndarray  # by node
    neighbours: np.ndarray  # by node; with no columns, this pass makes the verdicts `alone`
    links: np.ndarray  # by node, neighbour and channel


def room_to_sweep(channels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a tile: the neighbours' rows, each channel's opinions, and room to sort in."""
    around, room = np.empty((NEIGHBOURS, 2, _TILE), np.int64), np.empty((3, NEIGHBOURS, _TILE))
    return around, np.empty((channels, _TILE), OPINION), room


@borrowing
def sweep(
    work: Work, begin: int, stop: int, around: np.ndarray, opinions: Any, room: np.ndarray
) -> None:
    """Judge the nodes `begin` to `stop`."""
    channels, among = work.values.shape[1], work.neighbours.shape[1] > 0
    judging = work.memories.shape[1] > 0
    for node in range(begin, stop):
        others, interval, profiles = (
            work.neighbours[node],
            work.intervals[node],
            work.profiles[node],
        )
        for first in range(work.first[node], work.end[node], _TILE):
            end = min(first + _TILE, work.end[node])
            align(work.times, work.starts, others, first, end, interval, around)
            for channel in range(channels if among else 0):
                links, said = work.links[node, :, channel], opinions[channel, : end - first]
                values, alone = work.values[:, channel], work.alone[:, channel]
                predict(links, around, values, alone, profiles[channel].apart, said, room)
                for i in range(0 if judging else end - first):
                    if said[i].count:
                        alone[first + i].expected = said[i].predicted
            for row in range(first, end if judging else first):
                if work.copied[row]:
                    continue
                near, verdicts = (
                    around[: len(others), :, row - first],
                    work.out[row + work.shifts[node]],
                )
                for channel in range(channels):
                    _judge(work, node, channel, row, near, opinions[channel, row - first])
                find_frozen(profiles, work.memories[node], verdicts)
                implicate(profiles, verdicts, work.times[row])


@embedded
def _judge(work: Work, node: int, channel: int, row: int, around: np.ndarray, opinion: Any) -> None:
    profile, memory = work.profiles[node, channel], work.memories[node, channel]
    value, verdict = work.values[row, channel], work.out[row + work.shifts[node], channel]
    time = work.times[row]
    if math.isnan(value) or profile.interval == 0:
        verdict.flag = codes.MISSING if math.isnan(value) else codes.NOT_EVALUATED
        verdict.kind = ABSENT if missing.update(profile, memory, work.intervals[node]) else HEALTHY
        verdict.score = verdict.expected = verdict.roughness = verdict.departure = math.nan
        verdict.since, verdict.repeats, verdict.only_jumped = memory.time, 0, False
        return

    memory.absences = 0
    count, predicted, slack, allowance = 0.0, math.nan, math.nan, 1.0
    if len(around):
        count, predicted, allowance = opinion.count, opinion.predicted, opinion.allowance
        # One neighbour cannot say which of the two is wrong.
        slack = math.inf if count < 2 and memory.kind == HEALTHY else opinion.slack
    judge(profile, memory, verdict, time, value, predicted, slack, allowance)
    if not len(around):
        return

    own, alone = verdict.expected, work.alone[:, channel]
    # A small spike is too fine for the neighbours to tell.
    if count and not (memory.kind == SPIKE and 0 < abs(value - own) < slack):
        verdict.expected = predicted
    rising = memory.kind == HEALTHY and rise.is_under_way(profile, memory, value)
    if rising:
        own, verdict.departure = memory.foot, value - memory.foot
    if (
        (memory.kind == HEALTHY and not rising)
        or is_lost(memory.kind)
        or not is_possible(profile, value)
    ):
        memory.shared = False
    else:
        # They predict this value, and so have made the same departure.
        apart = profile.apart * growth(profile, value, predicted)
        agreed = (
            count > 1 and not rising and abs(value - predicted) < 0.5 * min(apart, abs(value - own))
        )
        wild = memory.sheer and beyond(profile, value) > WILD
        links, values = work.links[node, :, channel], work.values[:, channel]
        # Unless it was this sensor that had strayed, and has now come back to them.
        back = agreed and memory.strayed > 0.5 * abs(value - own)
        if (agreed and not back and (memory.shared or memory.kind == DRIFT)) or is_shared(
            links, around, values, alone, value, verdict, work.intervals[node], wild, rising
        ):
            memory.unshared, memory.shared = 0, True
        else:
            memory.unshared = min(memory.unshared + 1, _DOUBTED)
            memory.shared &= memory.unshared < _DOUBTED and not wild
        if memory.shared:
            verdict.kind, verdict.flag, verdict.expected = EVENT, codes.SUSPECT, own
            if rising:
                rise.join(memory, verdict)
        elif back and memory.kind == DRIFT:
            verdict.kind, verdict.flag, verdict.score = HEALTHY, codes.PASS, 1.0
    if profile.lapse < math.inf:
        lapse, kind = activity.update(profile, memory, time, around, alone)
        if lapse > 1 and verdict.flag == codes.PASS:
            verdict.flag, verdict.kind, verdict.score = codes.SUSPECT, kind, lapse
            verdict.since = memory.lapse_since
