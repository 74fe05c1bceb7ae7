"""Channels that are not judged: batteries, and those that behave as a setting or a clock does."""

import numpy as np

from motewatch.detect.channels.batteries import is_battery, low_level
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series

_LARGEST = 2.0**52  # beyond which every number is whole
_PER_SECOND = np.array([1 / 3600, 1 / 60, 1, 1e3])  # the units that a clock may count in
_CHANGES, _LEVELS = 4, 8  # of a setting: the least changes, among the most values
_GLANCE = 16  # one value in so many clears most sensors of being either
_HELD = 0.9  # the least share of its readings that repeat the one before


def low_batteries(model: Model, series: Series) -> np.ndarray:
    """Whether each value is that of a low battery."""
    low = np.zeros(series.values.shape, bool)
    for channel, name in enumerate(model.channels):
        if is_battery(name):
            ends = model.profiles[["low", "high"]][:, channel].tolist()
            levels = [low_level(name, high, least % 1 == high % 1 == 0) for least, high in ends]
            low[:, channel] = series.values[:, channel] <= np.array(levels)[series.node]
    return low


def leave_unjudged(model: Model, sample: Series) -> None:
    """Turn such channels off, once their profiles are learnt. One with limits given is judged."""
    starts = sample.starts(len(model.nodes))
    for name, profiles, values in zip(
        model.channels, model.profiles.T, sample.values.T, strict=True
    ):
        if model.settings.facts_of(name).asks_for_judging:
            continue
        if is_battery(name):
            profiles["interval"] = 0
            continue
        may_be = profiles["interval"] > 0
        may_be[sample.node[::_GLANCE][_is_uneven(values[::_GLANCE])]] = False
        for node in np.flatnonzero(may_be).tolist():
            rows = starts[node] + np.flatnonzero(~np.isnan(values[starts[node] : starts[node + 1]]))
            if not _is_uneven(own := values[rows]).any() and (
                _is_setting(own) or (model.clock and _is_clock(sample.time[rows], own))
            ):
                profiles["interval"][node] = 0


def _is_uneven(values: np.ndarray) -> np.ndarray:
    """Which are neither whole numbers nor halves."""
    halves = 2 * values.clip(-_LARGEST, _LARGEST)
    return (halves > np.floor(halves)) | (np.abs(values) > _LARGEST)


def is_unjudged(profiles: np.ndarray) -> np.ndarray:
    """Which were turned off, unlike those of which too little is known."""
    return np.asarray(
        (profiles["interval"] == 0) & (profiles["step"] > 0) & (profiles["step"] < np.inf)
    )


def _is_setting(values: np.ndarray) -> bool:
    """It goes back and forth between a few round values, and holds each.

    A coarse sensor moves by one step to the next value, a load or a gauge rests at 0, and an error
    code lies far off.
    """
    changes = np.flatnonzero(np.diff(values)) + 1
    if not _CHANGES <= len(changes) <= (1 - _HELD) * len(values) or np.diff(changes).min() < 2:
        return False
    held = values[np.append(0, changes)]
    levels = np.unique(held)
    if len(levels) > _LEVELS or not 0 < levels[-1] < 5 * levels[0]:
        return False
    skips = np.abs(np.diff(levels.searchsorted(held))) > 1
    return bool(np.median(np.abs(np.diff(held))) >= 2 and (len(levels) <= 3 or skips.mean() > 0.25))


def _is_clock(times: np.ndarray, values: np.ndarray) -> bool:
    """It gains as much as the time that passes, but for restarts."""
    seconds, gains = np.diff(times) / 1e6, np.diff(values)
    due = _PER_SECOND[:, None] * seconds
    agrees = (gains > 0) & (np.abs(gains - due) <= np.maximum(0.02 * due, np.minimum(due / 4, 1)))
    return bool(agrees.mean(axis=1).max() > 0.95)
