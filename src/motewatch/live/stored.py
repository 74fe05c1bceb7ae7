"""`report`: scan's outputs from a state, which a running `watch` may be writing."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from msgspec import json, msgpack

from motewatch.errors import InputError
from motewatch.live.database import Database
from motewatch.live.journal import recovered
from motewatch.live.lines import Judged, as_table, in_order, other_fields
from motewatch.network import runs
from motewatch.network.codes import NOT_EVALUATED
from motewatch.network.engine import NEVER, Verdicts
from motewatch.network.incidents import incidents_of
from motewatch.network.model import Model
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings, checked_outputs
from motewatch.tables.limits import COLUMNS
from motewatch.tables.marks import Marks
from motewatch.tables.names import tidy
from motewatch.tables.readings import Readings, Skipped
from motewatch.tables.write import atomic, spreadsheet_safe

_VALUES = 1_000_000  # in memory at once


def report(state: Path, out: Path, format: str) -> tuple[Counter[int], pl.DataFrame, list[Path]]:
    """Write the outputs. Returns how many readings got each flag, the incidents, and the paths.

    Readings that still wait for neighbours are judged without them, here only.
    """
    paths = checked_outputs(out, [f"readings.{format}"], [state])
    with closing(Database(state, writer=False)) as database:
        stream = recovered(database)
        if stream is None or not stream.tickets:
            raise InputError(f"{state} holds no readings yet")
        waiting, model, aware = stream.flush(), stream.model, bool(stream.aware)
        with atomic(paths[0]) as draft:
            flags, span = _write_readings(_pieces(database, waiting, model), model, aware, draft)
        digest, found = _digest(_pieces(database, waiting, model), model, span, stream.clock.front)
        source = _account(database, as_table(model, waiting.series, aware).clear(), model)
    incidents = incidents_of(model, found, {})
    command = "motewatch", "report", str(state), "--out", "results"
    Findings(model, digest, incidents, source, None, command).write(out)
    return flags, incidents, paths


def _pieces(database: Database, waiting: Judged, model: Model) -> Iterator[Judged]:
    """All readings in order of arrival. One that waited is held back until its turn has come."""
    width, held, size = len(model.channels), list[Judged](), 0
    for (body,) in database.rows("SELECT body FROM judged ORDER BY id"):
        held.append(Judged.from_data(msgpack.decode(body)))
        size += max(len(held[-1].cells), 50) * width
        if size >= _VALUES:
            (series, cells, carried), size = _one(held, width), 0
            early, late = np.split(np.arange(len(cells)), [len(cells) // 2])
            yield Judged(series.take(early), cells[early], carried[: len(early)])
            held = [Judged(series.take(late), cells[late], carried[len(early) :])]
    yield _one([*held, waiting], width)


def _one(pieces: list[Judged], width: int) -> Judged:
    verdicts, order = in_order(pieces, width)
    carried = [fields for piece in pieces for fields in piece.carried]
    return Judged(*verdicts, [carried[row] for row in order.tolist()])


def _write_readings(
    pieces: Iterator[Judged], model: Model, aware: bool, path: Path
) -> tuple[Counter[int], tuple[int, int]]:
    """Returns the count of each flag, and the span of the times that could be judged."""
    flags, names, ends, every = Counter[int](), dict[str, None](), [], []
    with TemporaryDirectory(dir=path.parent) as folder:
        parts, fractions = [], False
        for number, (series, cells, carried) in enumerate(pieces):
            table, qc = as_table(model, series, aware), Marks.of(cells).columns(model.channels)
            others = _carried(carried, {*table.columns, *qc.columns}, names)
            whole = table.hstack([*others, *qc])
            parts.append(Path(folder, f"{number}.parquet"))
            (spreadsheet_safe(whole) if path.suffix == ".csv" else whole).write_parquet(parts[-1])
            flags.update(dict(qc["qc_flag"].value_counts().rows()))
            fractions |= bool((series.time % 1_000_000).any())
            ends += _ends(series.time[qc["qc_flag"].to_numpy() != NOT_EVALUATED])
            every += _ends(series.time)
        frames = [pl.scan_parquet(part, glob=False) for part in parts]
        joined = pl.concat(frames, how="diagonal")
        columns = joined.collect_schema().names()
        own = columns[columns.index("qc_flag") :][: qc.width]
        joined = joined.select(*(name for name in columns if name not in own), *own)
        if path.suffix == ".csv":
            time = "%Y-%m-%dT%H:%M:%S" + "%.6f" * fractions + "Z" * aware
            joined.sink_csv(path, datetime_format=time)
        else:
            joined.sink_parquet(path)
    # Warm-up belongs on the page, but a reading from a wrong clock would squeeze the rest off it.
    first, last = min(ends or every, default=0), max(ends or every, default=0)
    return flags, (max(min(every, default=0), 2 * first - last), last)


def _ends(times: np.ndarray) -> list[int]:
    return [int(times.min()), int(times.max())] if len(times) else []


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


def _digest(
    pieces: Iterator[Judged], model: Model, span: tuple[int, int], now: int
) -> tuple[Digest, pl.DataFrame]:
    latest, digests, flagged, silent = np.full(len(model.nodes), NEVER), list[Digest](), [], []
    for series, cells, _ in pieces:
        rows = np.flatnonzero((series.time >= span[0]) & (series.time <= span[1]))
        verdicts = Verdicts(series.take(rows), cells[rows])
        timely = verdicts.series.sorted()
        timely = timely.take(np.flatnonzero(timely.time >= latest[timely.node]))
        silent.append(runs.silent_runs(model, timely, latest))
        latest[timely.node] = timely.time
        flagged.append(runs.flagged_runs(model, verdicts))
        digests = [Digest.merged([*digests, Digest.of(model, span, verdicts, flagged[-1])])]
    silent.append(runs.still_silent(model, latest, min(now, span[1])))
    return digests[0], pl.concat([runs.merge_runs(model, pl.concat(flagged)), *silent])


def _account(database: Database, table: pl.DataFrame, model: Model) -> Readings:
    rows = database.rows(
        "SELECT number, topic, reason, payload FROM set_aside ORDER BY 1"
    ).fetchall()
    skipped = tuple(
        Skipped(topic or "-", number, reason, payload.decode(errors="replace"))
        for number, topic, reason, payload in rows
    )
    count, path = rows[-1][0] if rows else 0, database.path
    return Readings(
        table,
        model.channels,
        files=(str(path),),
        skipped=skipped,
        skipped_lines=count,
        paths=(path,),
    )
