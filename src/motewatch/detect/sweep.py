"""The one loop that advances sensors through their readings, alone or with their neighbours.

A sensor is one channel of one node, numbered node × channels + channel. Eight go side by side,
each in a lane, and for each tile of their rows the neighbours are asked first.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import ABSENT, DRIFT, EVENT, HEALTHY, SPIKE
from motewatch.detect.days import DAY
from motewatch.detect.evidence.rules import clip, is_lost, is_possible, judge
from motewatch.detect.neighbours.alignment import find_around
from motewatch.detect.neighbours.consensus import (
    ALLOWANCE,
    COUNT,
    NEIGHBOURS,
    PREDICTED,
    SLACK,
    is_shared,
    predict,
)
from motewatch.numerics.banks import LANES, Bank, each, gather, lane_numbers, load, only, scatter
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.lanes import Lanes, anywhere, in_lane, where

_ABSENT = 30  # intervals without a value, and half a day, after which a channel is gone
_HIGHEST_SCORE = 1e30  # finite in the single precision that scores are kept in
_TILE = 17 * LANES  # rows; at a power of two, all lanes' opinions would share a set of the cache


def room_to_sweep() -> tuple[np.ndarray, ...]:
    """For each lane its rows around and its opinions; room to sort in; and each lane's place."""
    around = np.empty((LANES, NEIGHBOURS, 2, _TILE), np.int64)
    opinions, room = np.empty((LANES, 4, _TILE)), np.empty((2, NEIGHBOURS, LANES))
    return around, opinions, room, np.empty((3, LANES), np.int64)


@embedded
def _opinion(opinions: np.ndarray, row: int, step: int) -> Lanes:
    return gather(opinions, (4 * lane_numbers() + row) * _TILE + step)


@embedded
def _absent(profile: Bank, memory: Bank, verdict: Bank, value: Lanes, interval: Lanes) -> None:
    """A value that cannot be judged: an incident once a channel that worked has long been gone."""
    memory.absences = min(memory.absences + memory.started, 2**30)
    gone = memory.absences * interval > max(_ABSENT * profile.interval, DAY / 2)
    verdict.flag = where(math.isnan(value), codes.MISSING, codes.NOT_EVALUATED)
    verdict.score = verdict.expected = verdict.loudness = math.nan
    verdict.kind, verdict.since = where(gone, ABSENT, HEALTHY), memory.time


@embedded
def _name(
    profile: Bank, memory: Bank, verdict: Bank, value: Lanes, slack: Lanes, agreed: Lanes
) -> None:
    """Give flagged values their kind and flag, once it is known what the neighbours share."""
    verdict.kind = where(memory.shared, EVENT, memory.kind)
    jump = abs(value - memory.own)
    # Too fine for the neighbours to tell.
    only(verdict, (verdict.kind == SPIKE) & (jump > 0) & (jump < slack)).expected = memory.own
    # Beyond its own range, but so are the neighbours.
    weather = only(verdict, (memory.kind == DRIFT) & is_possible(profile, value) & agreed)
    weather.kind, weather.expected = EVENT, clip(value, profile.low, profile.high)
    doubtful = (verdict.kind == EVENT) | ((verdict.kind == DRIFT) & (verdict.score < 2.5))
    verdict.flag = where(doubtful, codes.SUSPECT, codes.FAIL)


@borrowing
def sweep(
    sensors: np.ndarray,
    first: np.ndarray,
    end: np.ndarray,
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    copied: np.ndarray,
    profiles: Any,
    memories: Any,
    intervals: np.ndarray,
    neighbours: np.ndarray,
    out: Any,
    shifts: np.ndarray,
    links: Any,
    alone: Any,
    voices: Any,
    around: np.ndarray,
    opinions: np.ndarray,
    room: np.ndarray,
    places: np.ndarray,
) -> None:
    """Write to `out` the verdicts of rows `first[node]` to `end[node]` of each of `sensors`.

    A node's rows lie `shifts[node]` further on in `out`. Those `copied` are passed over.
    `neighbours[node]` lists nodes (-1 for none), whose rows begin at `starts` and whose verdicts
    when judged alone are `alone`. With no columns in `neighbours`, this makes those verdicts.
    """
    channels, among = values.shape[1], neighbours.shape[1] > 0
    nodes, columns, homes = places[0], places[1], places[2]  # a node's lanes share its `around`
    for batch in range(0, len(sensors), LANES):
        used, longest = min(LANES, len(sensors) - batch), 0
        for lane in range(LANES):
            node, columns[lane] = divmod(sensors[batch + min(lane, used - 1)], channels)
            homes[lane] = homes[lane - 1] if lane and nodes[lane - 1] == node else lane
            nodes[lane], longest = node, max(longest, end[node] - first[node])
        owner, column = load(nodes, 0), load(columns, 0)
        begin, stop, sensor = gather(first, owner), gather(end, owner), owner * channels + column
        interval, profile = gather(intervals, owner), gather(profiles, sensor)
        shift = gather(shifts, owner) * channels
        bank = only(gather(memories, sensor), lane_numbers() < used)
        for tile in range(0, longest, _TILE):
            for lane in range(used if among else 0):
                node, channel, near = nodes[lane], columns[lane], around[homes[lane]]
                low, high = first[node] + tile, min(first[node] + tile + _TILE, end[node])
                if low < high and homes[lane] == lane:
                    find_around(times, starts, neighbours[node], low, high, intervals[node], near)
                theirs = links[node, :, channel], near, voices[channel]
                predict(*theirs, profiles[node, channel].apart, high - low, opinions[lane], room)

            for step in range(min(_TILE, longest - tile)):
                row = min(begin + tile + step, stop - 1)
                going = (begin + tile + step < stop) & (lane_numbers() < used)
                going = going & (gather(copied, row) == 0)
                cell = row * channels + column
                value, verdict = gather(values, cell), gather(out, cell + shift)
                known = going & ~math.isnan(value) & (profile.interval != 0)
                count, allowance = each(0.0), each(1.0)
                predicted = slack = each(math.nan)
                if among:
                    count, slack = _opinion(opinions, COUNT, step), _opinion(opinions, SLACK, step)
                    predicted = _opinion(opinions, PREDICTED, step)
                    allowance = _opinion(opinions, ALLOWANCE, step)
                memory = only(bank, known)
                memory.absences = 0
                # One neighbour cannot say which of the two is wrong.
                slack = where((count < 2) & (memory.kind == HEALTHY), math.inf, slack)
                score, verdict.expected = judge(
                    profile, memory, gather(times, row), value, predicted, slack, allowance
                )
                verdict.score, verdict.since = min(score, _HIGHEST_SCORE), memory.since
                verdict.loudness, verdict.kind, verdict.flag = memory.loudness, HEALTHY, codes.PASS
                flagged = known & (memory.kind != HEALTHY)
                departs = flagged & ~is_lost(memory) & is_possible(profile, value)
                memory.shared = memory.shared & departs
                if anywhere(flagged):
                    asking = departs & ~memory.shared
                    for lane in range(used if among else 0):
                        if in_lane(asking, lane):
                            node, channel = nodes[lane], columns[lane]
                            only(memory, lane_numbers() == lane).shared = is_shared(
                                links[node, :, channel],
                                around[homes[lane], :, :, step],
                                values[:, channel],
                                alone[:, channel],
                                in_lane(value, lane),
                                in_lane(verdict.expected, lane),
                                in_lane(verdict.score, lane),
                                in_lane(verdict.since, lane),
                                intervals[node],
                            )
                    agreed = (count > 1) & (abs(value - predicted) < 0.5 * profile.apart)
                    _name(profile, memory, only(verdict, flagged), value, slack, agreed)
                unknown = only(bank, going & ~known)
                if unknown:
                    _absent(profile, unknown, only(verdict, ~known), value, interval)
                scatter(out, cell + shift, only(verdict, going))
        scatter(memories, sensor, bank)
