"""SenML in JSON (RFC 8428): one record for each device and time."""

import re
from typing import Any

import msgspec

from motewatch.errors import InputError
from motewatch.tables.messages.flat import Record, enveloped

_VERSION = 10
_RELATIVE = 2**28  # a time below this counts from now
_VALUES = {"v", "vs", "vb", "vd", "s", "bv", "bs"}
_LABELS = _VALUES | {"bn", "bt", "bu", "bver", "n", "u", "t", "ut"}
_DEVICE = re.compile(r"(urn:dev:\w+:[^:/_;]+)[:/_;]*(.*)", re.S)  # RFC 9039, and a part of it
_OBJECT_PATH = re.compile(r"/\d+(/\d*)*")  # of LwM2M, which names no device
_QUANTITIES = {
    "Cel": "temperature",
    "K": "temperature",
    "%RH": "humidity",
    "Pa": "pressure",
    "lx": "illuminance",
    "V": "voltage",
    "A": "current",
    "W": "power",
    "J": "energy",
    "%EL": "battery_percent",
    "lat": "latitude",
    "lon": "longitude",
}


class _Entry(msgspec.Struct):
    bn: str = ""
    bt: float = 0.0
    bu: str = ""
    bv: float | None = None
    bs: float | None = None
    bver: int = _VERSION
    n: str = ""
    u: str = ""
    t: float = 0.0
    v: float | None = None
    s: float | None = None
    vb: bool | None = None
    vs: str | None = None
    vd: str | None = None


def is_senml(pack: list[Record]) -> bool:
    labels = {label for entry in pack for label in entry}
    named = any(type(entry.get("bn", entry.get("n"))) is str for entry in pack)
    return bool(labels & _VALUES) and (labels <= _LABELS or (named and "time" not in labels))


def senml_records(pack: list[Record], now: float | None) -> list[Record]:
    """`now` is in seconds since 1970. A log has none, and so no time but those that are stated."""
    found: dict[tuple[str, float], Record] = {}
    units: dict[tuple[str, str], str] = {}
    base: Record = {}
    for fields in pack:
        entry = _checked(base | fields)
        base |= {label: fields[label] for label in fields.keys() & _LABELS if label[0] == "b"}
        (node, channel), unit = _names(entry), entry.u or entry.bu
        quantity = _QUANTITIES.get(unit, unit)
        if channel and unit and units.setdefault((node, channel), unit) != unit:
            channel = f"{channel}.{quantity}"
        channel = channel or quantity or "value"
        if values := _values(entry, channel):
            found.setdefault((node, entry.bt + entry.t), {}).update(values)
    return [
        enveloped(({"node": node} if node else {}) | {"time": _time(time, now)}, values)
        for (node, time), values in found.items()
        if float in map(type, values.values())
    ]


def _checked(fields: Record) -> _Entry:
    if unknown := [label for label in fields if label.endswith("_")]:
        raise InputError(f"its SenML has a field that must be understood: {unknown[0][:20]!r}")
    try:
        entry = msgspec.convert(fields, _Entry, strict=False)
    except msgspec.ValidationError:
        raise InputError("it is not valid SenML") from None
    if entry.bver > _VERSION:
        raise InputError(f"its SenML is of a version after {_VERSION}")
    return entry


def _names(entry: _Entry) -> tuple[str, str]:
    """The device and the channel, either of which may be empty."""
    name = entry.bn + entry.n
    if _OBJECT_PATH.fullmatch(name):
        return "", name.strip("/")
    if entry.bn and entry.n:
        node, channel = entry.bn, entry.n
    elif device := _DEVICE.fullmatch(name):
        node, channel = device.groups()
    elif cut := max(name.rfind(":"), name.rfind("/")) + 1:
        node, channel = name[:cut], name[cut:]
    else:
        node, channel = entry.bn, entry.n
    return node.rstrip(":/.-_"), channel


def _values(entry: _Entry, channel: str) -> dict[str, Any]:
    """A base value by itself counts where the entry has a name, and no value of another kind."""
    others = [value for value in (entry.vb, entry.vs, entry.vd) if value is not None]
    alone = bool(entry.n) and not others and entry.v is None and entry.s is None
    values: dict[str, Any] = {channel: others[0]} if others else {}
    if entry.v is not None or (alone and entry.bv is not None):
        values[channel] = (entry.bv or 0.0) + (entry.v or 0.0)
    if entry.s is not None or (alone and entry.bs is not None):
        values[f"{channel}.sum"] = (entry.bs or 0.0) + (entry.s or 0.0)
    return values


def _time(time: float, now: float | None) -> float | None:
    return time if time >= _RELATIVE else now + time if time and now else None
