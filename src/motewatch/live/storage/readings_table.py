"""A state's readings as one table, whose further fields may differ from message to message."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from msgspec import json

from motewatch.detect.model import Model
from motewatch.live.stream.judged import Judged, as_table, other_fields
from motewatch.tables.limits import COLUMNS
from motewatch.tables.marks import Marks
from motewatch.tables.names import tidy
from motewatch.tables.write import COMPRESSION, spreadsheet_safe, time_format


def write_readings(pieces: Iterable[Judged], model: Model, aware: bool, path: Path) -> Counter[int]:
    """Returns the count of each flag."""
    flags, names = Counter[int](), dict[str, None]()
    with TemporaryDirectory(dir=path.parent) as folder:
        parts, fractions = [], False
        for number, (series, cells, carried) in enumerate(pieces):
            marks = Marks.of(cells)
            table, qc = as_table(model, series, aware), marks.columns(model.channels)
            others = _carried(carried, {*table.columns, *qc.columns}, names)
            whole = table.hstack([*others, *qc])
            parts.append(Path(folder, f"{number}.parquet"))
            (spreadsheet_safe(whole) if path.suffix == ".csv" else whole).write_parquet(parts[-1])
            flags.update(marks.counts())
            fractions |= bool((series.time % 1_000_000).any())
        frames = [pl.scan_parquet(part, glob=False) for part in parts]
        joined = pl.concat(frames, how="diagonal")
        columns = joined.collect_schema().names()
        own = columns[columns.index("qc_flag") :][: qc.width]
        joined = joined.select(*(name for name in columns if name not in own), *own)
        if path.suffix == ".csv":
            joined.sink_csv(path, datetime_format=time_format(fractions, aware))
        else:
            joined.sink_parquet(path, compression=COMPRESSION)
    return flags


def _carried(carried: list[bytes], own: set[str], names: dict[str, None]) -> list[pl.Series]:
    """The other fields as columns of text. `names` gathers theirs, up to the limit for a log."""
    if not any(carried):
        return []
    records = [other_fields(fields, own) for fields in carried]
    for name in dict.fromkeys(name for record in records for name in record):
        if len(names) + len(own) < COLUMNS // 4:
            names[name] = None
    headings = tidy("the state", [*own, *names])[len(own) :]
    return [
        pl.Series(heading, [_text(record.get(name)) for record in records], pl.String)
        for heading, name in zip(headings, names, strict=True)
    ]


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.encode(value).decode()
