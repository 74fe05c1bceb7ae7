"""JSON: a record a line, or one document that holds a list of records."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import msgspec
import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names
from motewatch.tables.block import Block, NotALog, counting, placed
from motewatch.tables.readings import Skipped

_decode = msgspec.json.Decoder(float_hook=str).decode  # 1.10 keeps its spelling
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|([\[{])|([\]}])')
_NOT_FINITE = re.compile(r"(?<=[:,\[])\s*-?(?:NaN|nan|Infinity|inf)(?=\s*[,}\]])")


def is_lines(text: str) -> bool:
    """Whether several of the first lines are each an object."""
    return len(re.findall(r'(?m)^ *\{ *".*\} *$', text[: 1 << 16])) > 1 and not is_list(text)


def is_list(text: str) -> bool:
    return bool(re.match(r"\s*\[\s*[{\]]", text))


def is_document(text: str) -> bool:
    return is_list(text) or bool(re.match(r'\s*\{\s*"', text))


def from_lines(file: int, name: str, first_line: int, text: str) -> Block:
    """JSON Lines. A line that is no object is listed, and the rest are read."""
    records, lines, skipped = [], [], []
    for number, line in enumerate(text.split("\n"), first_line):
        try:
            record = _decoded(f"{name}:{number}", line)
        except msgspec.DecodeError:
            record = None
        if isinstance(record, dict):
            records.append(record)
            lines.append(number)
        elif line.strip():
            skipped.append(Skipped(name, number, "not a JSON object", line[:200]))
    cells = placed(_cells(name, records), file, pl.Series(lines, dtype=pl.Int64))
    return Block(cells, "JSON Lines", {}, tuple(skipped[: limits.LISTED]), len(skipped))


def from_document(file: int, name: str, texts: Iterable[str]) -> Block:
    """One JSON value: its longest list of objects, or itself as a single reading."""
    text = ""
    for piece in texts:
        text += piece
        if len(text) > limits.JSON_DOCUMENT_CHARACTERS:
            raise InputError(f"{name} is past the limit for one JSON document: use JSON Lines")
    try:
        document = _decoded(name, text)
    except msgspec.DecodeError as error:
        raise InputError(f"{name}: {error}") from None
    records = max(_lists(document), key=len, default=[document])
    cells = _cells(name, records) if isinstance(records[0], dict) else pl.DataFrame()
    if cells.is_empty():
        raise NotALog(f"{name} has no readings")
    return Block(placed(cells, file, counting(1, len(records))), "JSON")


def _decoded(where: str, text: str) -> Any:
    if text.count("{") + text.count("[") > limits.JSON_DEPTH:
        steps = (bool(found[1]) - bool(found[2]) for found in _BRACKETS.finditer(text))
        if any(depth > limits.JSON_DEPTH for depth in accumulate(steps)):
            raise InputError(
                f"{where}: JSON is nested past the limit of {limits.JSON_DEPTH} levels"
            )
    try:
        return _decode(text)
    except msgspec.DecodeError:  # many loggers write NaN, which JSON lacks
        return _decode(_NOT_FINITE.sub("null", text))


def _lists(value: Any) -> Iterator[list[dict[str, Any]]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from _lists(inner)


def _cells(name: str, records: list[dict[str, Any]]) -> pl.DataFrame:
    columns = dict(_columns(name, records, ""))
    return pl.DataFrame(dict(zip(names.tidy(name, columns), columns.values(), strict=True)))


def _columns(name: str, records: list[Any], prefix: str) -> Iterator[tuple[str, pl.Series]]:
    """Every key as a column of text. Nested objects give names such as `BME280.Pressure`."""
    keys = dict.fromkeys(key for record in records for key in record)
    names.tidy(name, keys)  # refuses too many before they are built
    for key in keys:
        values = [record.get(key) for record in records]
        types = set(map(type, values))
        if dict in types:
            inner = [value if isinstance(value, dict) else {} for value in values]
            yield from _columns(name, inner, f"{prefix}{key}.")
            values = [None if isinstance(value, dict) else value for value in values]
        if not types <= {str, type(None), dict}:
            values = list(map(_text, values))
        if dict not in types or any(values):
            yield prefix + key, pl.Series(values, dtype=pl.String)


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return str(value) if type(value) is int else msgspec.json.encode(value).decode()
