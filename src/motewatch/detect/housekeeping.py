"""Channels that are not judged: batteries, and those that behave as a setting or a clock does."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from motewatch.detect.model import Model
from motewatch.detect.series import Series

_BATTERY = re.compile(
    r"(?:.*[^a-z])?[vu]?(?:battery|batterie|batt?|akku)"
    r"(?:[^a-z]*(?:m?v|volts?|voltage|level|percent|percentage|pct|soc|value|avg|min))*[^a-z]*"
)
_SUPPLY = re.compile(r"(?:.*[^a-z])?(?:vcc|vdd|supply.*|volts?|voltage)[^a-z]*")
_CELL = 1.8, 4.3  # volts
LOW_PERCENT = 15
LOW_SHARE = 0.83  # of its full voltage, at which a lithium, alkaline or lead battery is near empty
_MOST_VOLTS = 60

_PER_SECOND = np.array([1 / 3600, 1 / 60, 1, 1e3])  # the units that a clock may count in
_CHANGES, _LEVELS = 4, 8  # of a setting: the least changes, among the most values
_HELD = 0.9  # the least share of its readings that repeat the one before


@lru_cache(maxsize=4096)
def is_battery(name: str) -> bool:
    """Whether a name is that of a battery's charge or voltage."""
    return bool(_BATTERY.fullmatch(re.sub(r"\(.*?\)|\[.*?\]", "", name).casefold()))


def is_supply(name: str, profile: Any) -> bool:
    """Whether a channel is, or may well be, the voltage that its node runs on."""
    may_be = _SUPPLY.fullmatch(name.casefold()) or re.fullmatch(r"column_\d+", name)
    return is_battery(name) or bool(
        may_be and _CELL[0] <= profile["low"] < profile["high"] <= _CELL[1]
    )


def low_level(name: str, full: float, whole: bool) -> float:
    """The level at which a battery is low, given its highest and whether all are whole numbers."""
    name = name.casefold()
    if full <= 0:
        return -np.inf  # there is none
    in_volts = full > 100 or re.search(r"volt|v(?![a-z])|v_?bat|batt?v", name)
    in_percent = whole or full > _MOST_VOLTS or re.search("percent|pct|soc|%", name)
    return LOW_PERCENT if in_percent and not in_volts else LOW_SHARE * full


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
        uneven = np.bincount(
            sample.node[2 * values > np.floor(2 * values)], minlength=len(profiles)
        )
        for node in np.flatnonzero((uneven == 0) & (profiles["interval"] > 0)).tolist():
            rows = starts[node] + np.flatnonzero(~np.isnan(values[starts[node] : starts[node + 1]]))
            if _is_setting(values[rows]) or (
                model.clock and _is_clock(sample.time[rows], values[rows])
            ):
                profiles["interval"][node] = 0


def is_unjudged(profiles: np.ndarray) -> np.ndarray:
    """Which were turned off, unlike those of which too little is known."""
    return np.asarray((profiles["interval"] == 0) & (profiles["step"] > 0))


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
