"""Stays: stretches in which a sensor's value keeps still, and how long they last by nature.

Water settles onto 0 °C, and wet soil onto the end of a sensor's range. So a stay says nothing if
it was reached gently, at an end of the range. Any other is weighed against those that were seen.
"""

from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.days import Days, often
from motewatch.detect.evidence.shared.common import SMOOTHING
from motewatch.detect.evidence.shared.fields import NUMBER, Field
from motewatch.detect.statistics import picked, quantile, ranked
from motewatch.numerics.jit import compiled, embedded

PROFILE = {
    "gentle": Field(off=-1),  # the mean move up to which a stay is reached gently
    "low_end": NUMBER,  # the ends of the range
    "high_end": NUMBER,
    "end_band": Field(off=-1),  # how near to one, or to zero, a value is at it
}
MEMORY = {"mean_move": NUMBER}  # the mean size of the last moves

STILL = 3  # repeats that count as moves of 0; more would make any blip in a long stay look gentle
_GENTLE_DIGITS = 1.5  # a flickering last digit, and a little more
_END_BAND = 0.05  # of the range
_FEW = 10  # stays, among which none can be told to be too long
_LEAD = 2.5  # a stay is natural if one this many times shorter is


class Stays(NamedTuple):
    values: np.ndarray  # the mean of each
    lengths: np.ndarray
    gentle: np.ndarray  # whether it was reached gently
    of: np.ndarray  # the stay that each reading is in


@compiled
def stays_of(values: np.ndarray, band: float, gentle: float) -> Stays:
    """A stay lasts while the values keep within `band` of their mean."""
    count, found, repeats, mean_move = len(values), 0, 0, 0.0
    stays = Stays(
        np.empty(count), np.zeros(count), np.empty(count, np.bool_), np.empty(count, np.int64)
    )
    for i in range(count):
        move = abs(values[i] - values[max(i - 1, 0)])
        repeats = 0 if move else repeats + 1
        mean_move += SMOOTHING * (move - mean_move) * (repeats <= STILL)
        if i == 0 or abs(values[i] - stays.values[found - 1]) > band:
            stays.values[found], stays.gentle[found] = values[i], mean_move <= gentle
            found += 1
        stays.of[i] = found - 1
        stays.lengths[found - 1] += 1
        stays.values[found - 1] += (values[i] - stays.values[found - 1]) / stays.lengths[found - 1]
    return Stays(stays.values[:found], stays.lengths[:found], stays.gentle[:found], stays.of)


@compiled
def learn(profile: Any, values: np.ndarray, digit: float) -> Stays:
    """Gives the stays at exactly one value. `digit` is the sensor's least move."""
    profile.gentle = _GENTLE_DIGITS * digit
    stays = stays_of(values, 0.0, profile.gentle)
    profile.low_end, profile.high_end = quantile(stays.values, 0.01), quantile(stays.values, 0.99)
    profile.end_band = _END_BAND * (profile.high_end - profile.low_end)
    return stays


@embedded
def update(memory: Any, value: float) -> None:
    if memory.repeats <= STILL:
        memory.mean_move += SMOOTHING * (abs(value - memory.last) - memory.mean_move)


@embedded
def is_at(profile: Any, value: float, end: float) -> bool:
    return abs(value - end) <= profile.end_band


@embedded
def is_settled(profile: Any, value: float, gentle: bool) -> bool:
    """Whether a stay may last for ever."""
    at_an_end = is_at(profile, value, profile.low_end) | is_at(profile, value, profile.high_end)
    return gentle & (at_an_end | is_at(profile, value, 0.0))


@compiled
def longest(lengths: np.ndarray, natural: float) -> float:
    """The longest that the tail leads up to, from a length that is known to be natural."""
    while True:
        reached = natural
        for length in lengths:
            reached = max(reached, length if length <= _LEAD * natural else 0.0)
        if reached == natural:
            return natural
        natural = reached


@compiled
def lengths_at(stays: Stays, among: np.ndarray) -> np.ndarray:
    """For each reading, the length of its stay; 0 unless that is `among` some."""
    lengths = np.empty(len(stays.of))
    for i in range(len(lengths)):
        lengths[i] = stays.lengths[stays.of[i]] * among[stays.of[i]]
    return lengths


@compiled
def longest_natural(stays: Stays, among: np.ndarray, days: Days) -> float:
    """Of some stays. Natural are the common ones, the daily ones, and a third of the history.

    But one stay among many is no habit, however much of the history it fills.
    """
    lengths, length_at = picked(stays.lengths, among), lengths_at(stays, among)
    common = quantile(lengths, 0.9 if len(lengths) > _FEW else 1.0)
    habit = max(often(days, length_at), quantile(length_at, 2 / 3))
    if len(lengths) > _FEW:
        habit = min(habit, ranked(lengths.copy(), len(lengths) - 2))
    return longest(lengths, max(common, habit))
