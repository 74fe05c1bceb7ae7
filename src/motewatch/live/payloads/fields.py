"""Which field of a record is its time, which its node, and which are channels.

A stream cannot be surveyed as a log is, so names and types decide, once for each shape of record.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from motewatch.live.payloads.decoding import Record
from motewatch.tables import names
from motewatch.tables.meaning import roles
from motewatch.tables.meaning.find_node import NODE_NAMES
from motewatch.tables.numbers import MARKERS
from motewatch.tables.options import Names, ReadOptions, listed

_TIMES = ("time|timestamp|time stamp|date ?time|ts", "(received|created) at|last seen|epoch|date")
_NODES = (*NODE_NAMES, "sensor|id|name|topic")
_CARRIED = roles.COUNTER, roles.LATITUDE, roles.LONGITUDE, roles.IDENTIFIER, roles.LABEL
_NO_CHANNEL = "|".join([*_TIMES, "uptime( sec)?|millis", roles.CALENDAR, *_CARRIED])


class Shape(NamedTuple):
    time: tuple[str, ...]
    node: tuple[str, ...]
    channels: tuple[str, ...]
    texts: tuple[str, ...]  # channels too, once they are known or hold a number
    carried: tuple[str, ...]


def shape_of(record: Record, options: ReadOptions, judged: Sequence[str] | None) -> Shape:
    """`judged` lists the only channels that there may be, if a model settles that."""
    time = _named(record, options.time) if options.time else _first(record, _TIMES)
    rest = [key for key in record if key not in time]
    # A field of numbers named "sensor" is as often the reading itself.
    possible = [key for key in rest if key != "sensor" or type(record[key]) is str]
    flat = [key for key in possible if "." not in key]  # `DS18B20.Id` names a part, not the node
    node = _named(rest, options.node) if options.node else _first(flat, _NODES)
    rest = [key for key in rest if key not in node]

    free = [key for key in rest if key not in _named(rest, options.label)]
    if judged is None and not options.channels:
        free = [key for key in free if type(record[key]) is not bool and _may_be_channel(key)]
    for only in filter(None, (judged, options.channels)):
        free = list(_named(free, only))
    channels = tuple(key for key in free if type(record[key]) in (int, float, bool))
    texts = tuple(key for key in free if key not in channels)
    return Shape(time, node, channels, texts, tuple(key for key in rest if key not in free))


def number(value: Any) -> float:
    """NaN for whatever is not one."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def is_marker(values: np.ndarray) -> np.ndarray:
    """Whether each value is one of the usual marks for "no value", such as -9999."""
    low = values <= max(MARKERS) + 0.01
    return np.isin(values.clip(-1e9, 0).round(2), MARKERS) if low.any() else low


def _may_be_channel(key: str) -> bool:
    own = key.casefold().startswith("qc_") or key.casefold() in ("time", "node")
    return bool(key.strip()) and not (own or key.endswith("_qc") or names.says(key, _NO_CHANNEL))


def _first(keys: Iterable[str], patterns: Sequence[str]) -> tuple[str, ...]:
    ordered = sorted(keys, key=lambda key: "." in key)
    return next(((key,) for p in patterns for key in ordered if names.says(key, p)), ())


def _named(keys: Iterable[str], given: Names) -> tuple[str, ...]:
    spelt = {key.casefold(): key for key in keys}
    wanted = [
        part.strip().casefold() for text in listed(given) for part in (text, *text.split(","))
    ]
    return tuple(dict.fromkeys(spelt[name] for name in wanted if name in spelt))
