"""Which field of a record is its time, which its node, and which are channels.

The names are those by which a log's columns are known. They decide once for each shape of record.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from motewatch.live.payloads.values import measure
from motewatch.tables import names
from motewatch.tables.meaning.find_node import LIKELY, NODE_NAMES
from motewatch.tables.meaning.housekeeping import housekeeping
from motewatch.tables.meaning.roles import named_role
from motewatch.tables.messages.flat import Record
from motewatch.tables.messages.topics import TEMPLATE, Origin
from motewatch.tables.options import Names, ReadOptions, listed
from motewatch.tables.timing import stamps
from motewatch.tables.timing.times import EPOCH_YEARS

TOPIC = "topic"  # as one of the fields that name a node, where a record has no such field
_TIMES = ("time|timestamp|time stamp|date ?time|ts", "(received|created) at|last seen|epoch|date")
_OTHER_TIMES = r"(input|.*\b(start|started|boot|reset|installed|expires?|next|up ?time))\b.*"
_OWN_NAMES = "sensor|id|name|topic"  # of a node, rather than of where it is or belongs


class Layout(NamedTuple):
    """What a survey has found that names do not tell. `quantity` says what `value` is of."""

    time: tuple[str, ...] = ()
    node: tuple[str, ...] = ()
    quantity: str = ""
    value: str = ""


class Shape(NamedTuple):
    time: tuple[str, ...]
    node: tuple[str, ...]
    channels: tuple[str, ...]
    texts: tuple[str, ...]  # channels too, once they are known or hold a number
    carried: tuple[str, ...]
    upkeep: bool  # whether it has housekeeping, and so is a node's even with no channel
    weak: bool  # whether its node's name may well be another's too, on another topic


def shape_of(
    record: Record,
    origin: Origin,
    layout: Layout,
    options: ReadOptions,
    judged: Sequence[str] | None,
) -> Shape:
    """`judged` lists the only channels that there may be, if a model settles that."""
    time = _named(record, options.time) if options.time else layout.time or _time(record)
    rest = [key for key in record if key not in time]
    node = (
        _named(rest, options.node) if options.node else layout.node or _node(record, rest, origin)
    )
    rest = [key for key in rest if key not in node and (key, record[key]) != ("node", None)]

    typical = {key: measure(record[key])[0] for key in rest}
    free = [key for key in rest if key not in _named(rest, options.label)]
    if judged is None and not options.channels:
        free = [key for key in free if _may_be_channel(key, record, typical[key])]
    for only in filter(None, (judged, options.channels)):
        free = list(_named(free, only))
    channels = tuple(key for key in free if type(record[key]) in (int, float, bool))
    texts = tuple(key for key in free if key not in channels)
    carried = tuple(key for key in rest if key not in free)
    upkeep = any(housekeeping(key, record, typical[key]) for key in carried)
    weak = len(node) == 1 and not options.node and not names.says(node[0], "|".join(NODE_NAMES))
    return Shape(time, node, channels, texts, carried, upkeep, weak)


def _time(record: Record) -> tuple[str, ...]:
    """A field that is named as a time, and rather one that holds a date."""
    if record.get("time", "") is None:  # an envelope's
        return ("time",)
    flat = [key for key in record if "." not in key and not names.says(key, _OTHER_TIMES)]
    spoken = [key for key in flat if names.speaks_of_time(key) or key in ("t", "dt")]
    named = [key for pattern in _TIMES for key in _saying(record, pattern)]
    dated = [key for key in (*named, *spoken) if _is_date(record[key])]
    if dated and not re.search(r"\d:\d|^[\d.]+$", str(record[dated[0]])):  # the day alone
        hours = [key for key in spoken if re.match(stamps.TIME_OF_DAY, str(record[key]))]
        return dated[0], *hours[:1]
    return tuple((dated or named)[:1])


def _is_date(value: Any) -> bool:
    if type(value) is str and re.match(stamps.STAMP, value[:100]):
        return True
    return measure(value)[0] >= EPOCH_YEARS[0]


def _node(record: Record, keys: list[str], origin: Origin) -> tuple[str, ...]:
    keys = [key for key in keys if "." not in key]  # `DS18B20.Id` names a part, not the node
    if origin.system:  # only an envelope, such as a bridge's, knows better than the topic
        return ("node",) if record.get("node") and origin.system != TEMPLATE else ()
    if record.get("node", "") is None and origin.node:
        return ()
    likely = [key for key in keys if _may_name(key, record[key])]
    found = [key for pattern in NODE_NAMES for key in _saying(keys, pattern)]
    return tuple((found + _saying(likely, _OWN_NAMES if origin.node else LIKELY))[:1])


def _may_name(key: str, value: Any) -> bool:
    """A field of numbers named "sensor" is as often the reading itself, and "unit" its unit."""
    if type(value) is str:
        return not (names.says(key, "unit") and names.is_unit(value))
    return names.says(key, "id|name") or (
        type(value) is int and not names.says(key, "sensor|probe|meter")
    )


def _may_be_channel(key: str, record: Record, typical: float) -> bool:
    if type(record[key]) is bool or not key.strip() or key.endswith("_qc"):
        return False
    dated = names.speaks_of_time(key) and typical >= EPOCH_YEARS[0]
    placing = "." not in key and names.says(key, "|".join(NODE_NAMES))
    return not (
        dated or placing or names.says(key, "|".join(_TIMES)) or named_role(key, record, typical)
    )


def _saying(keys: Iterable[str], pattern: str) -> list[str]:
    return sorted((key for key in keys if names.says(key, pattern)), key=lambda key: "." in key)


def _named(keys: Iterable[str], given: Names) -> tuple[str, ...]:
    spelt = {key.casefold(): key for key in keys}
    wanted = [
        part.strip().casefold() for text in listed(given) for part in (text, *text.split(","))
    ]
    return tuple(dict.fromkeys(spelt[name] for name in wanted if name in spelt))
