"""Finding the readings within one JSON document."""

from collections.abc import Iterator
from typing import Any

from motewatch.tables import names

Records = list[dict[str, Any]]


def records_in(value: Any) -> Records:
    """The longest list of records. Lists that are alike are joined, each with its own name."""
    if _all(value, dict):
        return _from_groups(value) or value
    if not isinstance(value, dict):
        return []
    inner = {key: records_in(item) for key, item in value.items()}
    longest = max([*_tables(value), *inner.values()], key=len, default=[])
    alike = {key: rows for key, rows in inner.items() if rows and set(rows[0]) == set(longest[0])}
    if len(alike) > 1:
        return [{"field": key} | row for key, rows in alike.items() for row in rows]
    return longest


def _from_groups(groups: Records) -> Records:
    """The timed records within each object, such as a device's, with what the object says."""
    first: Records = next(filter(None, map(records_in, groups[:9])), [{}])
    if not _is_timed(first[0]) or (_is_timed(groups[0]) and len(first) <= len(groups)):
        return []
    rows = []
    for group in groups:
        shared = {k: v for k, v in group.items() if not isinstance(v, list) and not records_in(v)}
        rows += [
            row | {k: v for k, v in shared.items() if k not in row} for row in records_in(group)
        ]
    return rows


def _tables(value: dict[str, Any]) -> Iterator[Records]:
    """A list for each column, or a list for each row beside a list of the columns' names."""
    lengths = {len(inner) if isinstance(inner, list) else 0 for inner in value.values()}
    listed = len(value) > 1 and len(lengths) == 1 and min(lengths) > 1
    if listed and not any(isinstance(inner[0], dict | list) for inner in value.values()):
        yield [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    for rows in (inner for inner in value.values() if _all(inner, list)):
        headers = (v for k, v in value.items() if k != "index" and _all(v, str))
        if header := next((h for h in headers if {len(h)} == set(map(len, rows))), None):
            header, index = names.tidy("the document", header), value.get("index")
            if isinstance(index, list) and len(index) == len(rows):
                header, rows = ["", *header], [[i, *r] for i, r in zip(index, rows, strict=True)]
            yield [dict(zip(header, row, strict=True)) for row in rows]


def _all(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _is_timed(record: dict[str, Any]) -> bool:
    return any(map(names.speaks_of_time, record))
