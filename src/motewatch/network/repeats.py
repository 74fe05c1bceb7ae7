"""Learning how long a channel's value may repeat, and at which values it may rest for ever."""

import math
from typing import Any

import numpy as np

from motewatch.network.days import Days
from motewatch.network.tails import differences, quantiles


def learn_repeats(profile: Any, values: np.ndarray, days: Days) -> tuple[np.ndarray, ...]:
    """Set `run` and the rests of a PROFILE record. Returns which readings stick, and rest."""
    changed = differences(values) != 0
    changed[0] = True
    firsts = np.flatnonzero(changed)
    lengths, repeated = np.append(firsts[1:], len(values)) - firsts, values[firsts]
    long = lengths > 4 * quantiles(lengths, 0.9)[0]
    low, high = quantiles(repeated, 0.1, 0.9)
    rests = np.zeros(len(firsts), bool)
    for name, end in ("rest_low", repeated.min()), ("rest_high", repeated.max()):
        there = repeated == end
        natural = end == 0 or 99 <= end <= 100  # none of something, or all of it
        near = low - (high - low) <= end <= high + (high - low)
        often = lengths[there].sum() > len(values) / 4 and np.count_nonzero(there) >= 2
        saturates = near and np.count_nonzero(there & long) >= 3
        is_rest = (natural and (near or often)) or saturates or len(firsts) == 1
        profile[name] = end if is_rest else math.nan
        rests |= there & is_rest
    length_at = np.where(rests, 0, lengths).repeat(lengths)
    common, rare = quantiles(lengths[~rests], 0.9, 0.998 if len(lengths) > 2500 else 0.9)
    profile["run"] = max(8, 5 * common, 3 * rare, 4 * days.habitual(length_at))
    return length_at > profile["run"], rests.repeat(lengths)
