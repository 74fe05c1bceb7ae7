"""The one loop that advances nodes through their readings, alone or with their neighbours."""

import math
from typing import Any

import numpy as np

from motewatch.network import codes
from motewatch.network.codes import ABSENT, DRIFT, EVENT, HEALTHY, NOISE, SPIKE, STUCK, UNUSUAL
from motewatch.network.consensus import STALE, WAIT, allowance, is_shared, predict
from motewatch.network.days import DAY
from motewatch.network.evidence import SMOOTHING, clip, judge
from motewatch.network.joint import FAINTEST
from motewatch.numerics.jit import borrowing, inlined

_ABSENT = 30  # intervals without a value, and half a day, after which a channel is gone
_HIGHEST_SCORE = 1e30  # finite in the single precision that scores are kept in


@inlined
def _first_from(times: np.ndarray, low: int, high: int, time: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if times[middle] < time else (low, middle)
    return low


@inlined
def _around(
    times: np.ndarray, spans: np.ndarray, k: int, time: int, interval: float
) -> tuple[int, int]:
    """Neighbour k's rows on either side of a time, the nearer first; -1 where it is too far off.

    `spans[:, k]` is where its rows start, have got to, and end. Clocks jitter, so that a branch
    here would be unpredictable: each choice is arithmetic.
    """
    low, at, high, last = spans[0, k], spans[1, k], spans[2, k], len(times) - 1
    for _ in range(2):
        at += (at < high) & (times[min(at, last)] < time)
    while at < high and times[at] < time:
        at += 1
    spans[1, k] = at
    ago, ahead = time - times[max(at - 1, 0)], times[min(at, last)] - time
    has_past = (at > low) & (ago <= STALE * interval)
    has_coming = (at < high) & (ahead <= WAIT * interval)
    past, coming = at * has_past - 1, (at + 1) * has_coming - 1
    swap = (coming - past) * (has_coming & ((ahead < ago) | (not has_past)))
    return past + swap, coming - swap


@inlined
def _flag(kind: int, score: float) -> int:
    if kind == HEALTHY:
        return codes.PASS
    doubtful = kind in (EVENT, UNUSUAL) or (kind == DRIFT and score < 2.5)
    return codes.SUSPECT if doubtful else codes.FAIL


@inlined
def _absence(profile: Any, memory: Any, interval: float) -> int:
    """The kind of a missing value: an incident once a channel that worked has long been gone."""
    memory.absences = min(memory.absences + memory.started, 2**30)
    gone = memory.absences * interval > max(_ABSENT * profile.interval, DAY / 2)
    return ABSENT if gone else HEALTHY


@inlined
def _strangeness(joint: Any, distance: float) -> float:
    """A kernel's distance levels off at the ceiling; the logarithm of what is left does not."""
    if joint.ceiling > 0:
        distance = -math.log(max((joint.ceiling - distance) / 2, FAINTEST))
    return math.sqrt(max(distance - joint.typical, 0.0) / joint.limit)


@inlined
def _strange_nearby(joints: Any, others: Any, around: np.ndarray, distances: np.ndarray) -> bool:
    """Whether two neighbours' channels are rather strange too: then it is the weather."""
    count = 0
    for k in range(len(around)):
        row = around[k, 0]
        count += row >= 0 and _strangeness(joints[others[k]], distances[row]) > 0.6
    return count >= 2


@inlined
def _judge_together(
    profiles: Any, memories: Any, node: int, row: int, values: Any, strangeness: float, out: Any
) -> None:
    """Flag a row whose channels are each ordinary, but have been strange together for a while."""
    blamed, furthest, outside = 0, -1.0, 0
    for channel in range(values.shape[1]):
        profile, value = profiles[node, channel], values[row, channel]
        if profile.joined:
            outside += not profile.low <= value <= profile.high
            if out[row, channel].flag != codes.PASS or 16 * outside > values.shape[1]:
                strangeness = 0.0
            distance = abs(value - profile.centre) / (profile.above + profile.below)
            if distance > furthest:
                blamed, furthest = channel, distance
    memory = memories[node, 0]
    memory.strangeness += 2 * SMOOTHING * (min(strangeness, 2.0) - memory.strangeness)
    if min(memory.strangeness, strangeness) > 1:
        verdict = out[row, blamed]
        verdict.score, verdict.kind, verdict.flag = strangeness, UNUSUAL, codes.SUSPECT
        verdict.expected = profiles[node, blamed].centre


@borrowing
def sweep(
    nodes: np.ndarray,
    first: np.ndarray,
    end: np.ndarray,
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    distances: np.ndarray,
    profiles: Any,
    joints: Any,
    memories: Any,
    intervals: np.ndarray,
    neighbours: np.ndarray,
    links: Any,
    alone: Any,
    out: Any,
    places: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Write to `out` the verdicts of rows `first[node]` to `end[node]` of each of `nodes`.

    `neighbours[node]` lists nodes (-1 for none), whose rows begin at `starts` and whose verdicts
    when judged alone are `alone`. With no columns in `neighbours`, this makes those verdicts.
    `places` (integers) and `scratch` are room to work in, with 5 rows and enough columns.
    """
    width = neighbours.shape[1]
    spans, around = places[2:], places[:2, :width].T
    for node in nodes:
        interval = intervals[node]
        for k in range(width):
            other = neighbours[node, k]
            low, high = (starts[other], starts[other + 1]) if other >= 0 else (0, 0)
            spans[0, k], spans[2, k] = low, high
            spans[1, k] = _first_from(times, low, high, times[first[node]])
        for row in range(first[node], end[node]):
            time = times[row]
            for k in range(width):
                around[k, 0], around[k, 1] = _around(times, spans, k, time, interval)

            for channel in range(values.shape[1]):
                profile, memory = profiles[node, channel], memories[node, channel]
                value, verdict = values[row, channel], out[row, channel]
                if math.isnan(value) or profile.interval == 0:
                    verdict.flag = codes.MISSING if math.isnan(value) else codes.NOT_EVALUATED
                    verdict.score = verdict.expected = verdict.loudness = math.nan
                    verdict.kind, verdict.since = _absence(profile, memory, interval), memory.time
                    continue
                memory.absences = 0
                count, predicted, disagreement, misfit, loudness = predict(
                    links, node, channel, around, values, alone, scratch
                )
                slack = profile.apart * misfit + disagreement
                if count < 2 and memory.kind == HEALTHY:
                    slack = math.inf  # one neighbour cannot say which of the two is wrong
                score, verdict.expected = judge(
                    profile, memory, time, value, predicted, slack, allowance(loudness)
                )
                verdict.score = min(score, _HIGHEST_SCORE)
                verdict.since, verdict.loudness = memory.since, memory.loudness
                possible = profile.least <= value <= profile.most
                if memory.kind in (HEALTHY, STUCK, NOISE) or not possible:
                    memory.shared = False
                elif not memory.shared:
                    memory.shared = is_shared(
                        links, node, channel, around, values, alone, verdict, value, interval
                    )
                verdict.kind = EVENT if memory.shared else memory.kind
                if verdict.kind == SPIKE and 0 < abs(value - memory.own) < slack:
                    verdict.expected = memory.own  # too fine for the neighbours to tell
                agreed = count > 1 and abs(value - predicted) < 0.5 * profile.apart
                if memory.kind == DRIFT and possible and agreed:
                    verdict.kind = EVENT  # beyond its own range, but so are the neighbours
                    verdict.expected = clip(value, profile.low, profile.high)
                verdict.flag = _flag(verdict.kind, score)
            if not math.isnan(distances[row]):
                strangeness = _strangeness(joints[node], distances[row])
                if strangeness > 1 and _strange_nearby(joints, neighbours[node], around, distances):
                    strangeness = 0.0
                _judge_together(profiles, memories, node, row, values, strangeness, out)
