"""Finding the readings within one JSON document."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from motewatch.tables import names

Record = dict[str, Any]


class Found(NamedTuple):
    """Records, and those of their keys that only describe the series to which they belong."""

    records: list[Record]
    describing: frozenset[str] = frozenset()

    @property
    def timed(self) -> bool:
        return bool(self.records) and _is_timed(self.records[0])


def records_in(value: Any) -> Found:
    """The longest list of records, timed ones first. Alike lists are joined, each named."""
    if _all(value, dict):
        return _from_groups(value) or Found(value)
    if not isinstance(value, dict):
        return Found([])
    inner = {key: records_in(item) for key, item in value.items() if isinstance(item, dict | list)}
    lists = [*map(Found, _tables(value)), *inner.values()]
    best = max(lists, key=lambda found: (found.timed, len(found.records)), default=Found([]))
    alike = {k: rows for k, (rows, _) in inner.items() if rows and {*rows[0]} == {*best.records[0]}}
    if len(alike) > 1:
        rows = [{"field": key} | row for key, rows in alike.items() for row in rows]
        return best._replace(records=rows)
    return best


def _from_groups(groups: list[Record]) -> Found | None:
    """The timed records within each object, such as a device's, with what the object says."""
    timed, within = _is_timed(groups[0]), map(records_in, groups)
    first = list(islice(within, 9))
    if timed and all(len(found.records) <= len(groups) for found in first):
        return None
    rows, describing = [], set[str]()
    for group, found in zip(groups, chain(first, within), strict=True):
        if found.timed:
            shared = _description(group)
            rows += [
                row | {k: v for k, v in shared.items() if k not in row} for row in found.records
            ]
            describing |= found.describing | (set() if timed else {*shared} - {*found.records[0]})
    return Found(rows, frozenset(describing)) if rows else None


def _description(group: Record) -> Record:
    """What an object says besides its lists. `[{"value": 7, ...}]` is a way to write 7."""
    said: Record = {}
    for key, value in group.items():
        if isinstance(value, dict):
            said[key] = _description(value)
        elif not isinstance(value, list):
            said[key] = value
        elif len(value) == 1 and _all(value, dict) and not _is_timed(value[0]):
            inner = value[0].get("value")
            said[key] = None if isinstance(inner, list) else inner
    return {key: value for key, value in said.items() if value not in (None, {}, [])}


def _tables(value: Record) -> Iterator[list[Record]]:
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


def _is_timed(record: Record) -> bool:
    """Whether a key speaks of time. A time zone is no time, and neither is a `timeSeries`."""
    return any(
        names.speaks_of_time(key) and not names.says(key, ".*(zone|offset).*")
        for key, value in record.items()
        if not isinstance(value, list)
    )
