"""Stuck: a value repeats for far longer than it does by nature.

A stuck sensor stops in mid-movement. So the limit depends on where a value lies, and on how it was
reached; see `shared/stays.py`.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import STUCK
from motewatch.detect.days import Days, habitual, often
from motewatch.detect.evidence.shared.fields import COUNT, LIMIT, NUMBER, TIME, TRUTH, Field
from motewatch.detect.evidence.shared.stays import (
    Stays,
    is_at,
    is_settled,
    lengths_at,
    longest,
    longest_natural,
)
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.statistics import extremes, picked, quantile
from motewatch.numerics.jit import compiled, embedded

KINDS = ("stuck",)
PROFILE = {
    "run": LIMIT,  # of the number of repeats, after a stop in mid-movement
    "calm_run": LIMIT,  # after slowing down gently
    "low_run": LIMIT,  # after running into an end of the range
    "high_run": LIMIT,
    "rest_low": Field(off=math.nan),  # values that it often keeps, such as darkness
    "rest_high": Field(off=math.nan),
}
MEMORY = {
    "repeats": COUNT,
    "repeating_since": TIME,
    "run_limit": NUMBER,  # the limit that holds for this value
    "mid_move": TRUTH,  # whether that is the first
}

MID_MOVE, CALM, LOW, HIGH, FOR_EVER = range(5)  # how a value was reached, and where
_LEAST_RUN = 8  # repeats that may always come by chance
_OVER_COMMON, _OVER_NATURAL, _OVER_DAILY = 5, 3, 4  # margins over such runs


@embedded
def _setting(profile: Any, value: float, gentle: bool) -> int:
    if is_settled(profile, value, gentle):
        return FOR_EVER
    if value == profile.rest_low or is_at(profile, value, profile.low_end):
        return LOW
    if value == profile.rest_high or is_at(profile, value, profile.high_end):
        return HIGH
    return CALM if gentle else MID_MOVE


@embedded
def _limit(profile: Any, setting: int) -> float:
    return (profile.run, profile.calm_run, profile.low_run, profile.high_run, math.inf)[setting]


@embedded
def update(profile: Any, memory: Any, time: int, value: float) -> float:
    memory.repeats = min(memory.repeats + 1, 2**30) if value == memory.last else 0
    if memory.repeats == 0:
        return 0.0
    if memory.repeats == 1 or memory.run_limit == 0:
        gentle = memory.mean_move <= profile.gentle and memory.kind != STUCK
        setting = _setting(profile, value, gentle)
        memory.run_limit, memory.mid_move = _limit(profile, setting), setting == MID_MOVE
        memory.repeating_since = time
    return memory.repeats / memory.run_limit


def describe(part: Part) -> str:
    return f"was stuck at {part.values} {part.lasting()}"


@compiled
def learn(profile: Any, stays: Stays, days: Days) -> tuple[np.ndarray, np.ndarray]:
    """Returns which readings move on, and which rest."""
    values, lengths, count = stays.values, stays.lengths, len(stays.of)
    low, high = extremes(values)
    if profile.end_band >= 0:
        profile.rest_low = low if _is_rest(low, values, lengths) else math.nan
        profile.rest_high = high if _is_rest(high, values, lengths) else math.nan
    settings, places = np.empty(len(values)), np.empty(len(values))
    for i in range(len(values)):
        settings[i] = _setting(profile, values[i], stays.gentle[i])
        places[i] = _setting(profile, values[i], False)
        rest = profile.rest_low if places[i] == LOW else profile.rest_high
        if abs(values[i] - rest) > 0:  # stays beside a rest are no guide to those at it
            places[i] = MID_MOVE

    length_at, long = lengths_at(stays, settings == MID_MOVE), 0
    daily = often(days, length_at)
    for i in range(count):
        long += length_at[i] > daily / _OVER_DAILY
    if 3 * long < count:  # a sensor that spends a third of its time in long runs need keep no hours
        daily = habitual(days, length_at)
    stops = picked(lengths, settings == MID_MOVE)
    common = quantile(stops, 0.9)
    run = max(
        _OVER_COMMON * common, max(_OVER_NATURAL * longest(stops, common), _OVER_DAILY * daily)
    )
    profile.run = run = max(run, float(_LEAST_RUN))
    profile.calm_run = max(run, _OVER_NATURAL * longest_natural(stays, settings == CALM, days))
    profile.low_run = max(run, _OVER_NATURAL * longest_natural(stays, places == LOW, days))
    profile.high_run = max(run, _OVER_NATURAL * longest_natural(stays, places == HIGH, days))

    moving, resting = np.empty(count, np.bool_), np.empty(count, np.bool_)
    for i in range(count):
        stay = stays.of[i]
        moving[i] = lengths[stay] <= _limit(profile, int(settings[stay]))
        resting[i] = (values[stay] == profile.rest_low) | (values[stay] == profile.rest_high)
        resting[i] |= (settings[stay] == FOR_EVER) & (lengths[stay] > profile.calm_run)
    return moving, resting


@compiled
def _is_rest(end: float, repeated: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether a channel rests at this end of its range, rather than dying or dropping out to it."""
    visits, there, elsewhere = 0, 0.0, 0.0
    for run in range(len(repeated)):
        if repeated[run] == end:
            visits, there = visits + (lengths[run] >= _LEAST_RUN), there + lengths[run]
        else:
            elsewhere += lengths[run]
    natural = end == 0 or 99 <= end <= 100  # none of something, or all of it
    if len(repeated) == 1 or (
        visits >= 2 and there > (elsewhere / 3 if natural else 2 * elsewhere)
    ):
        return True
    if not natural and visits < 3:
        return False
    count = len(repeated) - 1
    moves, to_or_from, others = (
        np.empty(count),
        np.empty(count, np.bool_),
        np.empty(count, np.bool_),
    )
    for run in range(count):
        moves[run] = abs(repeated[run + 1] - repeated[run])
        to_or_from[run] = (repeated[run] == end) | (repeated[run + 1] == end)
        others[run] = not to_or_from[run]
    low, high = quantile(repeated, 0.1), quantile(repeated, 0.9)
    gentle = quantile(picked(moves, to_or_from), 0.5) <= 2 * quantile(picked(moves, others), 0.9)
    return gentle and low - (high - low) <= end <= high + (high - low)
