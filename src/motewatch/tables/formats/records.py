"""JSON: a record a line, or one document that holds a list of records."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from typing import Any

import msgspec
import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names
from motewatch.tables.cells.block import Block, NotALog, check_cells, counting, placed
from motewatch.tables.formats.documents import records_in
from motewatch.tables.messages.topics import Origin, Topics
from motewatch.tables.messages.unpacking import is_packed, records_of
from motewatch.tables.readings import Skipped

_DECODER = msgspec.json.Decoder(float_hook=str)  # 1.10 keeps its spelling
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|([\[{])|([\]}])')
_PREAMBLE = re.compile(r"\s*(?:(?:```|//|#).*\s*)*")  # a code fence or comments
_TOPIC = re.compile(r'([\w.-]+|[^\s{\[",]*/[^{\[",]*?) +(?=\{|\[ *\{)')
_SENML = re.compile(r'(?m)^(?:\S+ )?\[ *\{ *"(?:b[ntu]|n)".*\] *$')
_LAST_COMMA = re.compile(r",(?=\s*(?:[}\]]|$))")
_NOT_FINITE = re.compile(r"(?<=[:,\[])\s*-?(?:NaN|nan|Infinity|inf)(?=\s*[,}\]])")


def is_lines(text: str) -> bool:
    """Whether several of the first lines are each an object."""
    head = text[: 1 << 16]
    if len(_SENML.findall(head)) > 1:
        return True
    line = rf'(?m)^(?:{_TOPIC.pattern}| *)\{{ *".*\}},? *$'
    objects = re.findall(line, head) if "{" in head else []
    return len(objects) > 1 and not re.search(r"(?m)^\s*?\[\s*(\{|$)|\[ *$", head)


def is_document(name: str, text: str) -> bool:
    """Whether the text is one JSON value, and not a log below some error message in JSON."""
    head = _PREAMBLE.sub("", text[:4096], count=1)
    closed = text[-99:].rstrip("` \n").endswith(("}", "]")) or len(text) >= limits.BLOCK_BYTES
    return bool(re.match(r'\[\s*[{\]]|\{\s*"', head)) and (closed or ".json" in name.lower())


def from_lines(file: int, name: str, first_line: int, text: str) -> Block:
    """JSON Lines. A line that is no object is listed, and the rest are read."""
    records, skipped = _all_objects(text), []
    records = [] if any(map(is_packed, records[:1] + records[-1:])) else records
    lines, topics = list(range(first_line, first_line + len(records))), Topics()
    for number, line in enumerate([] if records else text.split("\n"), first_line):
        found, why = _line_records(f"{name}:{number}", line, topics) if line.strip() else ([], "")
        records += found
        lines += [number] * len(found)
        if why:
            skipped.append(Skipped(name, number, why, line[:200]))
    cells = placed(as_cells(name, records), file, pl.Series(lines, dtype=pl.Int64))
    return Block(cells, "JSON Lines", {}, tuple(skipped[: limits.LISTED]), len(skipped))


def _line_records(where: str, line: str, topics: Topics) -> tuple[list[Any], str]:
    """Its records, or why it has none. MQTT clients print the topic before each message."""
    topic = _TOPIC.match(line)
    try:
        document = _decoded(where, line[topic.end() :] if topic else line)
    except msgspec.DecodeError:
        document = None
    if document == {}:
        return [], "it has no field"
    if not (isinstance(document, dict) or (isinstance(document, list) and "{" in line)):
        return [], "not a JSON object"
    try:
        origin = topics.origin(topic[1], False) if topic else Origin()
        records = records_of(document, origin)
    except InputError as error:
        return [], str(error)
    if origin.system:
        return [
            {"node": ""} | one | {"node": one.get("node") or origin.node} for one in records
        ], ""
    named = not topic or (
        isinstance(document, dict) and is_packed(document) and all("node" in one for one in records)
    )
    return records if named else [{"topic": origin.device} | one for one in records], ""


def _all_objects(text: str) -> list[Any]:
    """The records in one call, if every line is an object with few brackets; otherwise none."""
    lines = pl.read_lines(text.encode()).to_series()
    if (lines.str.count_matches(r"[\[{]") > limits.JSON_DEPTH).any():
        return []
    try:
        records = _DECODER.decode_lines(text)
    except (msgspec.DecodeError, RecursionError):
        return []
    return records if len(records) == len(lines) and {*map(type, records)} == {dict} else []


def from_document(file: int, name: str, texts: Iterable[str]) -> Block:
    """One JSON value: its longest list of objects, or itself as a single reading."""
    text = ""
    for piece in texts:
        text += piece
        if len(text) > limits.JSON_DOCUMENT_CHARACTERS:
            raise InputError(f"{name} is past the limit for one JSON document: use JSON Lines")
    try:
        document = _decoded(name, _PREAMBLE.sub("", text, count=1).rstrip("` \n"))
    except msgspec.DecodeError as error:
        raise InputError(f"{name}: {error}") from None
    records, keys = records_in(document)
    records = records or [document]
    cells = as_cells(name, records) if isinstance(records[0], dict) else pl.DataFrame()
    if cells.is_empty():
        raise NotALog("has no readings")
    describing = tuple(c for c in cells.columns if c in keys or c.partition(".")[0] in keys)
    return Block(placed(cells, file, counting(1, len(records))), "JSON", describing=describing)


def _decoded(where: str, text: str) -> Any:
    if text.count("{") + text.count("[") > limits.JSON_DEPTH:
        steps = (bool(found[1]) - bool(found[2]) for found in _BRACKETS.finditer(text))
        if any(depth > limits.JSON_DEPTH for depth in accumulate(steps)):
            raise InputError(
                f"{where}: JSON is nested past the limit of {limits.JSON_DEPTH} levels"
            )
    try:
        return _DECODER.decode(text)
    except msgspec.DecodeError:  # many loggers write NaN and last commas, which JSON lacks
        return _DECODER.decode(_LAST_COMMA.sub("", _NOT_FINITE.sub("null", text)))


def as_cells(name: str, records: list[dict[str, Any]]) -> pl.DataFrame:
    columns = []
    for column in _columns(name, records, ""):
        columns.append(column)
        check_cells(name, len(records), len(columns))
    headings = names.tidy(name, (heading for heading, _ in columns))
    return pl.DataFrame([cells.alias(to) for to, (_, cells) in zip(headings, columns, strict=True)])


def _columns(name: str, records: list[Any], prefix: str) -> Iterator[tuple[str, pl.Series]]:
    """Every key as a column of text. Nested objects give names such as `BME280.Pressure`."""
    keys = dict.fromkeys(chain.from_iterable(records))
    names.tidy(name, keys)  # refuses too many before they are built
    check_cells(name, len(records), len(keys))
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
