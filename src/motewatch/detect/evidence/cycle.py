"""The daily cycle: a sensor's own expectation, and an excursion from it.

What is expected is the level of the last day, plus what this time of day usually adds. An excursion
is a departure from that of the last days which is beyond the weather that the sensor has seen.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import DAY, recurring
from motewatch.detect.evidence.shared.common import clip
from motewatch.detect.evidence.shared.fields import CODE, LIMIT, NUMBER, Field
from motewatch.detect.evidence.shared.history import History
from motewatch.detect.statistics import quantile
from motewatch.numerics.jit import compiled, embedded

HOURS = 24
PROFILE = {
    "cycle": Field(f"({HOURS},)f4"),  # what the middle of each hour adds to a day's mean
    "excursion": LIMIT,  # of the distance from what is expected
    "normal": NUMBER,  # the time over which a level becomes normal
}
MEMORY = {
    "day_level": NUMBER,
    "normal_level": NUMBER,
    "normal_span": NUMBER,  # the time of which that is the mean
    "on_excursion": CODE,  # 1 upwards, -1 downwards, or 0
}

_HOUR = DAY // HOURS
_DAYS = 5  # from which a cycle is learnt
_OVER_COMMON, _OVER_RECURRING = 2.0, 1.1  # margins over such distances
_NORMAL, _NEW_NORMAL = 10.0 * DAY, 1.0 * DAY  # the longest `normal`; and that on an excursion
_SPANS = 10  # of `normal` in the history, to show how far the weather strays in one
_UNSEEN_DAYS = 8  # of history, at which the limit is twice what was learnt
_RETURNED = 0.65  # an excursion is over within this share of the limit


def added(profile: Any, time: int) -> float:
    """What a time of day adds to the level."""
    hour, part = divmod(time - _HOUR // 2, _HOUR)
    before, after = profile.cycle[hour % HOURS], profile.cycle[(hour + 1) % HOURS]
    return before + (after - before) * (part / _HOUR)


_added = embedded(added)


@compiled
def learn(profile: Any, history: History, times: np.ndarray) -> None:
    values, good, starts = history.values, history.good, history.days.starts
    if len(history.days.slots) == 0 or len(starts) <= _DAYS:
        return
    sums, counts = np.zeros(HOURS), np.zeros(HOURS)
    for day in range(len(starts) - 1):
        total = count = 0.0
        for i in range(starts[day], starts[day + 1]):
            total, count = total + (values[i] if good[i] else 0.0), count + good[i]
        for i in range(starts[day], starts[day + 1]):
            if good[i] and 2 * count * profile.interval > DAY:
                sums[times[i] // _HOUR % HOURS] += values[i] - total / count
                counts[times[i] // _HOUR % HOURS] += 1
    for hour in range(HOURS):
        profile.cycle[hour] = sums[hour] / max(counts[hour], 1.0)

    days = len(starts) - 1
    profile.normal = min(days * DAY / _SPANS, _NORMAL)
    sizes, seen, level, span, last = np.empty(len(values)), 0, 0.0, 0.0, times[0] - 1
    for i in range(len(values)):
        if good[i]:
            distance, span = (
                values[i] - _added(profile, times[i]) - level,
                min(span + times[i] - last, profile.normal),
            )
            pull = min((times[i] - last) / span, 1.0)
            sizes[seen], level, last = abs(distance), level + pull * distance, times[i]
            seen += pull < 1
    common, rare = quantile(sizes[:seen], 0.9), recurring(sizes[:seen])
    limit = max(_OVER_COMMON * common, _OVER_RECURRING * rare) * (1 + (_UNSEEN_DAYS / days) ** 2)
    if limit < math.inf:
        profile.excursion = max(limit, profile.hold)


@embedded
def expected(profile: Any, memory: Any, time: int) -> float:
    return memory.day_level + _added(profile, time)


@embedded
def update(profile: Any, memory: Any, time: int, value: float, believed: bool, anew: bool) -> float:
    """Only values that are `believed` move the levels. A jump that is starts them `anew`."""
    if profile.excursion == math.inf:
        return 0.0
    level, limit, elapsed = value - _added(profile, time), profile.excursion, time - memory.time
    distance = level - memory.normal_level
    if memory.normal_span == 0 or (anew and abs(distance) > _RETURNED * limit):
        memory.day_level = memory.normal_level = level
        memory.normal_span, distance = profile.interval, 0.0
    evidence = abs(distance) / (_RETURNED * limit if memory.on_excursion * distance > 0 else limit)
    memory.on_excursion = (1 if distance > 0 else -1) if believed and evidence > 1 else 0
    if believed:
        memory.normal_span = min(memory.normal_span + elapsed, profile.normal)
        span = min(memory.normal_span, _NEW_NORMAL) if memory.on_excursion else memory.normal_span
        memory.normal_level += min(elapsed / span, 1.0) * clip(distance, -2 * limit, 2 * limit)
        if not memory.on_excursion:
            memory.day_level += min(elapsed / min(span, DAY), 1.0) * (level - memory.day_level)
    return evidence
