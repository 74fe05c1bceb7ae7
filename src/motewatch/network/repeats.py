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
    common, uncommon, rare = quantiles(lengths[~rests], 0.9, 0.99, 0.998)
    # The longest runs count if there are many runs, and only as far as the tail leads up to them.
    rare = min(rare, 3 * uncommon) if len(lengths) > 2500 else 0
    # A channel that spends a third of its time in long runs need not keep hours for them.
    daily = days.often(length_at)
    if 3 * np.count_nonzero(length_at > daily / 4) < len(values):
        daily = days.habitual(length_at)
    profile["run"] = max(8, 5 * common, 3 * rare, 4 * daily)
    return length_at > profile["run"], rests.repeat(lengths)
