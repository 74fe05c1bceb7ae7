"""What a model that was learnt from a short history must not be sure of."""

import re

import numpy as np

from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.detect.readings.copies import burst_of
from motewatch.detect.readings.series import Series

# Days of history at which a limit is twice what was learnt.
_MODESTY = {"below": 2.0, "above": 2.0, "apart": 1.0, "rough": 0.2}
_MODESTY |= {"run": 0.3, "calm_run": 1.0, "low_run": 1.0, "high_run": 1.0, "linger": 1.0}
_EVEN, _PUNCTUAL = 0.25, 0.5  # a node on a timer has this share of gaps so near its interval
_QUEUED = 1_000  # microseconds: readings closer together were dated as they left a queue
_FEW = 24  # readings at which the limit of a step is twice what was learnt
_YOUNG = 3  # days in which a node may not yet have made its longest pause
_TOTAL = re.compile(r"total|energy|kwh|count|\bsum\b", re.IGNORECASE)


def modest(model: Model, sample: Series, counts: np.ndarray, day: float) -> Model:
    """Widen the limits that a short history understates: it has seen little of the weather."""
    days = np.maximum(counts * model.profiles["interval"] / day, 0.2)
    for limit, doubling in _MODESTY.items():
        model.profiles[limit] *= 1 + doubling / days
    for limit in "below", "above", "apart":  # no level can be judged before a whole day is seen
        model.profiles[limit][days < 1] = np.inf
    model.joints["limit"][days.max(axis=1) < 1] = np.inf
    if model.clock:
        _be_patient(model, sample)
    model.profiles["step"] *= 1 + _FEW / np.maximum(counts, _FEW)
    _leave_unjudged(model, sample)
    return model


def _be_patient(model: Model, sample: Series) -> None:
    """A node that reports when something changes may well pause for longer than it has so far."""
    node, gaps, nodes = sample.node[1:], np.diff(sample.time), len(model.nodes)
    node, gaps = (
        one[(np.diff(sample.node) == 0) & (gaps > burst_of(model.intervals)[node])]
        for one in (node, gaps)
    )
    even = np.abs(gaps / np.maximum(model.intervals[node], 1) - 1) < _EVEN
    on_change = np.bincount(node, even, nodes) < _PUNCTUAL * np.bincount(node, minlength=nodes)
    young = np.bincount(node, gaps, nodes) < _YOUNG * DAY
    model.silences[on_change & young] = np.maximum(model.silences[on_change & young], DAY)
    model.silences[model.intervals < _QUEUED] = np.inf


def _leave_unjudged(model: Model, sample: Series) -> None:
    """A switch, which a log would not judge either; and a meter that has yet to show what it is."""
    for name, profiles, values in zip(
        model.channels, model.profiles.T, sample.values.T, strict=True
    ):
        node, values = (column[~np.isnan(values)] for column in (sample.node, values))
        if (values == 1).any() and ((values == 0) | (values == 1)).all():
            profiles["interval"] = 0
        counters = np.isfinite(profiles["fall"])
        if _TOTAL.search(name) or 2 * counters.sum() > np.count_nonzero(profiles["interval"]):
            fallen = node[1:][(values[1:] < values[:-1]) & (node[1:] == node[:-1])]
            profiles["interval"][~counters & ~np.isin(np.arange(len(profiles)), fallen)] = 0
