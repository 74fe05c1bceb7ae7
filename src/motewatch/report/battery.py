"""Whether a node's trouble comes with a falling supply voltage."""

import re

import numpy as np

from motewatch.detect.channels.batteries import is_battery
from motewatch.detect.model import Model
from motewatch.report.digest import Points

_SUPPLY = re.compile(r"volt|vcc|vdd|^column_\d+$", re.IGNORECASE)  # or it has no name
_VOLTS = 1.8, 4.3  # that a mote runs on
_FALL = 0.07  # a lead battery is flat after this share of its voltage, and other cells later
_STEADY = 0.15  # share of that fall by which a channel of unknown meaning may rise on the way
_LOW_CHARGE = 30  # per cent
_SLICES, _EACH, _LAST = 8, 50, 5  # a series is summed up by the medians of so many values


def battery_advice(model: Model, points: Points, row: int) -> str:
    """Advice if a channel that may be the node's supply ends at its lowest, and else nothing."""
    for column, name in enumerate(model.channels):
        low, high = model.profiles[["low", "high"]][row, column].tolist()
        if not (
            is_battery(name) or (_SUPPLY.search(name) and _VOLTS[0] <= low < high <= _VOLTS[1])
        ):
            continue
        values = points.values_of(row, column)
        if len(values) < _SLICES:
            continue
        picked = values[np.linspace(0, len(values) - 1, _SLICES * _EACH).astype(int)]
        levels, last = np.median(picked.reshape(_SLICES, _EACH), axis=1), np.median(picked[-_LAST:])
        top, fall = levels.max(), levels.max() - last
        if fall <= _FALL * abs(top) or last > levels.min() or _LOW_CHARGE < last < top <= 100:
            continue
        if is_battery(name) or np.diff(levels).max() <= _STEADY * fall:
            doubt = "" if is_battery(name) else "if that is its supply, "
            return f"{name} fell from about {top:.4g} to {last:.4g}: {doubt}change the battery"
    return ""
