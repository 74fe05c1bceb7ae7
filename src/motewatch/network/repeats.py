"""Learning how long a channel's value may repeat, and at which values it may rest for ever."""

import math
from typing import Any

import numpy as np

from motewatch.network.days import Days
from motewatch.network.tails import differences, median, quantiles

_LEAST_RUN = 8  # repeats that may always come by chance


def learn_repeats(profile: Any, values: np.ndarray, days: Days) -> tuple[np.ndarray, ...]:
    """Set `run` and the rests of a PROFILE record. Returns which readings stick, and rest."""
    changed = differences(values) != 0
    changed[0] = True
    firsts = np.flatnonzero(changed)
    lengths, repeated = np.append(firsts[1:], len(values)) - firsts, values[firsts]
    rests = np.zeros(len(firsts), bool)
    for name, end in ("rest_low", repeated.min()), ("rest_high", repeated.max()):
        profile[name] = end if _is_rest(end, repeated, lengths) else math.nan
        rests |= repeated == profile[name]
    length_at = np.where(rests, 0, lengths).repeat(lengths)
    common, uncommon, rare = quantiles(lengths[~rests], 0.9, 0.99, 0.998)
    # The longest runs count if there are many runs, and only as far as the tail leads up to them.
    rare = min(rare, 3 * uncommon) if len(lengths) > 2500 else 0
    # A channel that spends a third of its time in long runs need not keep hours for them.
    daily = days.often(length_at)
    if 3 * np.count_nonzero(length_at > daily / 4) < len(values):
        daily = days.habitual(length_at)
    profile["run"] = max(_LEAST_RUN, 5 * common, 3 * rare, 4 * daily)
    return length_at > profile["run"], rests.repeat(lengths)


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


def _is_rest(end: float, repeated: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether a channel rests at this end of its range, rather than dying or dropping out to it."""
    if len(repeated) == 1:
        return True
    there = repeated == end
    visits = np.count_nonzero(there & (lengths >= _LEAST_RUN))
    natural = end == 0 or 99 <= end <= 100  # none of something, or all of it
    if not natural and visits < 3:
        return False
    if natural and visits >= 2 and 4 * lengths[there].sum() > lengths.sum():
        return True
    moves = np.abs(repeated[1:] - repeated[:-1])
    to_or_from = there[1:] | there[:-1]
    low, high = quantiles(repeated, 0.1, 0.9)
    near = low - (high - low) <= end <= high + (high - low)
    return near and median(moves[to_or_from]) <= 2 * quantiles(moves[~to_or_from], 0.9)[0]
