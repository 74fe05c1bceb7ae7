"""Whether a node's trouble comes with a falling supply voltage."""

import re

import numpy as np

from motewatch.report.digest import Points

_BATTERY = re.compile(r"batt|v_?bat|(?<![a-z])bat(?![a-z])|vcc|vdd", re.IGNORECASE)
_VOLTAGE = re.compile(r"volt", re.IGNORECASE)
_UNNAMED = re.compile(r"column_\d+")
_VOLTS = 1.0, 15.0  # from one cell to a lead battery
_LOW_CHARGE = 30  # per cent
_FALL = 0.07  # a lead battery is flat after this share of its voltage, and other cells later
_STEADY = 0.15  # share of that fall by which an unnamed channel may rise on the way
_SLICES, _EACH = 8, 50  # a series is summed up by the medians of so many values


def battery_advice(points: Points, channels: tuple[str, ...], row: int) -> str:
    """Advice if a channel that may be the node's supply ends at its lowest, and else nothing."""
    for column, name in enumerate(channels):
        named = _BATTERY.search(name) or _VOLTAGE.search(name)
        if not (named or _UNNAMED.fullmatch(name)):
            continue
        values = points.values_of(row, column)
        if len(values) < _SLICES * 3:
            continue
        picked = values[np.linspace(0, len(values) - 1, _SLICES * _EACH).astype(int)]
        levels, last = np.median(picked.reshape(_SLICES, _EACH), axis=1), np.median(picked[-5:])
        top, fall = levels.max(), levels.max() - last
        if fall <= _FALL * abs(top) or last > levels.min() or _LOW_CHARGE < last < top <= 100:
            continue
        steady = np.diff(levels).max() <= _STEADY * fall
        if named or (steady and max(_VOLTS[0], top / 2) <= last < top <= _VOLTS[1]):
            doubt = "" if _BATTERY.search(name) else "if that is its supply, "
            return f"{name} fell from about {top:.4g} to {last:.4g}: {doubt}change the battery"
    return ""
