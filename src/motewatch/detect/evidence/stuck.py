"""Stuck: a value repeats for far longer than it usually does, unless it is at a rest."""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import Days, habitual, often
from motewatch.detect.evidence.fields import COUNT, LIMIT, Field
from motewatch.detect.evidence.wording import Part
from motewatch.detect.statistics import extremes, median, picked, quantile
from motewatch.numerics.jit import embedded, helping

KINDS = ("stuck",)
PROFILE = {
    "run": LIMIT,  # of the number of repeats
    "rest_low": Field(off=math.nan),  # values that may repeat for ever, such as darkness
    "rest_high": Field(off=math.nan),
}
MEMORY = {"repeats": COUNT}

_LEAST_RUN = 8  # repeats that may always come by chance
_MANY_RUNS = 2500  # among which the rarest lengths can be told from faults
_OVER_COMMON, _OVER_RARE, _OVER_DAILY = 5, 3, 4  # margins over such runs


@embedded
def update(profile: Any, memory: Any, value: float) -> float:
    resting = value == profile.rest_low or value == profile.rest_high
    memory.repeats = min(memory.repeats + 1, 2**30) if value == memory.last and not resting else 0
    return memory.repeats / profile.run


def describe(part: Part) -> str:
    return f"was stuck at {part.values} {part.lasting()}"


@helping
def learn(profile: Any, values: np.ndarray, days: Days) -> tuple[np.ndarray, np.ndarray]:
    """Returns which readings move on, and rest."""
    count, runs = len(values), 0
    repeated, lengths, run_at = np.empty(count), np.zeros(count), np.empty(count, np.int64)
    for i in range(count):
        runs += (i == 0) | (values[i] != values[i - 1])
        repeated[runs - 1], run_at[i] = values[i], runs - 1
        lengths[runs - 1] += 1
    repeated, lengths = repeated[:runs], lengths[:runs]
    low, high = extremes(repeated)
    profile.rest_low = low = low if _is_rest(low, repeated, lengths) else math.nan
    profile.rest_high = high = high if _is_rest(high, repeated, lengths) else math.nan

    resting, length_at = np.empty(count, np.bool_), np.empty(count)
    for i in range(count):
        resting[i] = (values[i] == low) | (values[i] == high)
        length_at[i] = 0.0 if resting[i] else lengths[run_at[i]]
    moving = picked(lengths, (repeated != low) & (repeated != high))
    # The longest runs count if there are many runs, and only as far as the tail leads up to them.
    rare = min(quantile(moving, 0.998), 3 * quantile(moving, 0.99)) if runs > _MANY_RUNS else 0.0
    # A channel that spends a third of its time in long runs need not keep hours for them.
    daily, long = often(days, length_at), 0
    for i in range(count):
        long += length_at[i] > daily / 4
    if 3 * long < count:
        daily = habitual(days, length_at)
    common = _OVER_COMMON * quantile(moving, 0.9)
    profile.run = max(_LEAST_RUN, common, _OVER_RARE * rare, _OVER_DAILY * daily)
    return length_at <= profile.run, resting


def doubt_flat_lines(profiles: np.ndarray, counts: np.ndarray) -> None:
    """Make a node stuck that has lain flat for most of its `counts` readings while its peers moved.

    By itself, such a node could only be taken for healthy.
    """
    for channel in profiles.T:
        known = channel["interval"] > 0
        flat = known & ((channel["low"] == channel["high"]) | (channel["run"] > counts))
        peers = channel[known & ~flat]
        if len(peers) < 2 * np.count_nonzero(flat):
            continue
        rests = np.concatenate([peers["rest_low"], peers["rest_high"]])
        dead = flat & ~np.isin(channel["centre"], rests) & (median(peers["run"]) < math.inf)
        channel["run"][dead] = median(peers["run"])
        channel["rest_low"][dead] = channel["rest_high"][dead] = math.nan


@helping
def _is_rest(end: float, repeated: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether a channel rests at this end of its range, rather than dying or dropping out to it."""
    visits, there, elsewhere = 0, 0.0, 0.0
    for run in range(len(repeated)):
        if repeated[run] == end:
            visits, there = visits + (lengths[run] >= _LEAST_RUN), there + lengths[run]
        else:
            elsewhere += lengths[run]
    natural = end == 0 or 99 <= end <= 100  # none of something, or all of it
    if len(repeated) == 1 or (natural and visits >= 2 and 3 * there > elsewhere):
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
