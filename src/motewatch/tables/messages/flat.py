"""Flat records: what every message is brought to."""

from collections.abc import Iterator
from typing import Any

import msgspec

from motewatch.errors import InputError
from motewatch.tables.limits import JSON_DEPTH

Record = dict[str, Any]

OWN = "input_"  # before a payload's field that is called as one of the envelope's


def flattened(record: Record, prefix: str = "") -> Record:
    """Nested objects give names such as `BME280.Pressure`, and lists stay as text, as in logs."""
    return dict(_fields(record, prefix, 1))


def enveloped(envelope: Record, values: Record) -> Record:
    """The envelope's node and time, which no field among the values can overrule."""
    if any(isinstance(value, dict | list) for value in envelope.values()):
        raise InputError("its device's name or its time is a list or an object")
    taken = {key.casefold() for key in envelope}
    return envelope | {OWN * (key.casefold() in taken) + key: v for key, v in values.items()}


def _fields(record: Record, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > JSON_DEPTH:
        raise InputError(f"it is nested past the limit of {JSON_DEPTH} levels")
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, list):
            yield f"{prefix}{key}", msgspec.json.encode(value, enc_hook=str).decode()
        else:
            yield f"{prefix}{key}", value
