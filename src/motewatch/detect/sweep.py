"""The one loop that advances sensors through their readings, alone or with their neighbours."""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import ABSENT, DRIFT, EVENT, HEALTHY, SPIKE
from motewatch.detect.evidence import missing
from motewatch.detect.evidence.bounds import is_possible
from motewatch.detect.evidence.common import clip, is_lost
from motewatch.detect.evidence.rules import judge
from motewatch.detect.neighbours.alignment import align
from motewatch.detect.neighbours.consensus import (
    NEIGHBOURS,
    OPINION,
    is_shared,
    predict,
)
from motewatch.numerics.jit import borrowing, embedded

SURE_DRIFT = 2.5  # the score from which a drift fails
_HIGHEST_SCORE = 1e30  # finite in the single precision that scores are kept in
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
    memories: np.ndarray  # by node and channel
    profiles: np.ndarray
    intervals: np.ndarray  # by node
    neighbours: np.ndarray  # by node; with no columns, this pass makes the verdicts `alone`
    links: np.ndarray  # by node, neighbour and channel


def room_to_sweep(channels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a tile: the neighbours' rows, each channel's opinions, and room to sort in."""
    around, room = np.empty((NEIGHBOURS, 2, _TILE), np.int64), np.empty((2, NEIGHBOURS, _TILE))
    return around, np.empty((channels, _TILE), OPINION), room


@borrowing
def sweep(
    work: Work, begin: int, stop: int, around: np.ndarray, opinions: Any, room: np.ndarray
) -> None:
    """Judge the sensors `begin` to `stop`, which are numbered node × channels + channel."""
    width, among = work.values.shape[1], work.neighbours.shape[1] > 0
    for node in range(begin // width, -(-stop // width)):
        channels = range(max(begin - node * width, 0), min(stop - node * width, width))
        others, interval = work.neighbours[node], work.intervals[node]
        for first in range(work.first[node], work.end[node], _TILE):
            end = min(first + _TILE, work.end[node])
            if among:
                align(work.times, work.starts, others, first, end, interval, around)
                for channel in channels:
                    links, values = work.links[node, :, channel], work.values[:, channel]
                    apart, said = (
                        work.profiles[node, channel].apart,
                        opinions[channel, : end - first],
                    )
                    predict(links, around, values, work.alone[:, channel], apart, said, room)
            for row in range(first, end):
                if not work.copied[row]:
                    for channel in channels:
                        opinion = opinions[channel, row - first]
                        _judge(work, node, channel, row, around[:, :, row - first], opinion)


@embedded
def _judge(work: Work, node: int, channel: int, row: int, around: np.ndarray, opinion: Any) -> None:
    profile, memory = work.profiles[node, channel], work.memories[node, channel]
    value, verdict = work.values[row, channel], work.out[row + work.shifts[node], channel]
    if math.isnan(value) or profile.interval == 0:
        verdict.flag = codes.MISSING if math.isnan(value) else codes.NOT_EVALUATED
        verdict.kind = ABSENT if missing.update(profile, memory, work.intervals[node]) else HEALTHY
        verdict.score = verdict.expected = verdict.roughness = math.nan
        verdict.since = memory.time
        return

    among, memory.absences = work.neighbours.shape[1] > 0, 0
    count, predicted, slack, allowance = 0.0, math.nan, math.nan, 1.0
    if among:
        count, predicted, allowance = opinion.count, opinion.predicted, opinion.allowance
        # One neighbour cannot say which of the two is wrong.
        slack = math.inf if count < 2 and memory.kind == HEALTHY else opinion.slack
    time = work.times[row]
    score, verdict.expected = judge(profile, memory, time, value, predicted, slack, allowance)
    verdict.score, verdict.since = min(score, _HIGHEST_SCORE), memory.since
    verdict.roughness, verdict.kind, verdict.flag = memory.roughness, memory.kind, codes.PASS
    if memory.kind == HEALTHY or is_lost(memory.kind) or not is_possible(profile, value):
        memory.shared = False
    elif among and not memory.shared:
        links, interval = work.links[node, :, channel], work.intervals[node]
        values, alone = work.values[:, channel], work.alone[:, channel]
        memory.shared = is_shared(links, around, values, alone, value, verdict, score, interval)
    if memory.kind == HEALTHY:
        return

    if memory.shared:
        verdict.kind = EVENT
    if verdict.kind == SPIKE and 0 < abs(value - memory.baseline) < slack:
        verdict.expected = memory.baseline  # too fine for the neighbours to tell
    agreed = count > 1 and abs(value - predicted) < 0.5 * profile.apart
    if memory.kind == DRIFT and agreed and is_possible(profile, value):
        verdict.kind, verdict.expected = EVENT, clip(value, profile.low, profile.high)
    doubtful = verdict.kind == EVENT or (verdict.kind == DRIFT and score < SURE_DRIFT)
    verdict.flag = codes.SUSPECT if doubtful else codes.FAIL
