"""`report`: scan's outputs from a state, which a running `watch` may be writing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import msgpack

from motewatch.detect.codes import NOT_EVALUATED, SUSPECT
from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.hindsight.reasoning import revisions_of
from motewatch.detect.hindsight.revisions import RAISE, revise
from motewatch.detect.model import Model
from motewatch.detect.readings.span import ends_of, span_of
from motewatch.detect.records import opaque
from motewatch.errors import InputError
from motewatch.incidents import runs
from motewatch.incidents.grouping import incidents_from, members_of
from motewatch.live.fleet.stored_notes import load_notes, present
from motewatch.live.storage.database import Database
from motewatch.live.storage.journal import recovered
from motewatch.live.storage.readings_table import write_readings
from motewatch.live.stream.judged import Judged, as_one, as_table, in_order
from motewatch.notes.reading import read_notes
from motewatch.notes.table import Notes
from motewatch.notes.verdicts import overruled, unexpected_silences
from motewatch.publishing.flags import Legend, reasons_of
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.outputs import Destination, write_findings
from motewatch.tables.marks import Marks
from motewatch.tables.readings import Readings, Skipped
from motewatch.tables.write import write_csv

_VALUES = 1_000_000  # in memory at once
_KEPT = 4  # such pieces, up to which a state is read only once
_RECENT = 100_000_000  # bytes of the latest readings that the served page draws

_Pieces = Callable[[], Iterable[Judged]]


def report(
    state: Path, out: Path, format: str, notes: Path | None = None, hindsight: bool = True
) -> tuple[Counter[int], pl.DataFrame, list[Path]]:
    """Write the outputs. Returns how many readings got each flag, the incidents, and the paths.

    Readings that still wait for neighbours are judged without them, here only. A table of
    `notes` takes the place of those that the state keeps. `hindsight` revises the verdicts as a
    scan's are, and also here only.
    """
    to = Destination(out, format)
    inputs = [state, notes] if notes else [state]
    to.paths(format, inputs)
    with closing(Database(state, writer=False)) as database:
        findings, pieces = _found(database, 0, notes, hindsight)
        with to.drafting() as drafts:
            path = drafts / f"readings.{format}"
            flags = write_readings(pieces(), findings.model, findings.zoned, path)
            _write_flags(pieces, findings, drafts / "flags.csv")
            write_findings(findings, drafts)
            return flags, findings.incidents, to.publish(drafts, format, inputs)


def _write_flags(pieces: _Pieces, findings: Findings, path: Path) -> None:
    model, notes = findings.model, findings.notes
    legend = Legend(model.nodes, model.channels, findings.members, notes)
    exact = ["time"] * any((series.time % 1_000_000).any() for series, _, _ in pieces())
    with path.open("wb") as file:
        for number, (series, cells, _) in enumerate(pieces()):
            verdicts = Verdicts(series._replace(ticket=np.arange(len(cells))), cells)
            times = as_table(model, series, findings.zoned)["time"]
            flags = legend.flags(reasons_of(notes, model, verdicts), times)
            write_csv(flags, file, exact, header=number == 0)


def recent_findings(state: Path) -> Findings:
    """Of the latest readings, for a page that others may see: so without paths or payloads."""
    with closing(Database(state, writer=False)) as database:
        first = size = 0
        for number, length in database.rows("SELECT id, length(body) FROM judged ORDER BY id DESC"):
            if (size := size + length) > _RECENT:
                first = number
                break
        findings, _ = _found(database, first)
    skipped = tuple(replace(line, text="") for line in findings.source.skipped)
    source = replace(findings.source, files=(state.name,), skipped=skipped)
    now = present(findings.digest.grid.end, findings.model.clock, findings.zoned)
    return replace(findings, source=source, command=(), now=now)


def _found(
    database: Database, first: int, table: Path | None = None, hindsight: bool = False
) -> tuple[Findings, _Pieces]:
    """The findings of the batches from the `first` on, and a function that gives their readings."""
    stream = recovered(database)
    if stream is None or not (stream.tickets and stream.model.channels):
        raise InputError(f"{database.path} holds no readings yet")
    waiting, model, aware = stream.flush(), stream.model, bool(stream.aware)
    source = _account(database, as_table(model, waiting.series, aware).clear(), model)
    notes = read_notes(table, source.table["time"].dtype) if table else load_notes(database)
    notes = notes.checked().spelt_as(model.nodes, model.channels)

    def again(pieces: _Pieces) -> _Pieces:
        """They are gone through several times, so they are kept if they are few."""
        few = stream.tickets * len(model.channels) <= _KEPT * _VALUES
        return cache(lambda: list(pieces())) if few else pieces

    stored, revisions = again(partial(_pieces, database, first, waiting, model)), None
    span = _span(stored())
    if hindsight and not model.settings.as_published:
        revisions = revisions_of(model, _by_time(stored(), span))
        if not stream.given:  # what younger models flagged is too weak a ground to fail more
            revisions["flag"][revisions["action"] == RAISE] = SUSPECT

    @again
    def pieces() -> Iterator[Judged]:
        for piece in stored():
            if revisions is not None:
                revise(model, revisions, Verdicts(piece.series, piece.cells))
            yield _noted(notes, model, piece)

    digest, found = _digest(pieces(), model, notes, span, stream.clock.front, stream.tickets)
    given = {"Notes": str(table)} if table else {}
    options: tuple[str, ...] = ("--notes", str(table)) if table else ()
    options += ("--no-hindsight",) * (not hindsight)
    command = "motewatch", "report", str(database.path), *options, "--out", "results"
    members = members_of(model, found)
    known = model, digest, incidents_from(model, members, {}), source, None, command
    return Findings(*known, runs=found, members=members, given=given, notes=notes), pieces


def _noted(notes: Notes, model: Model, piece: Judged) -> Judged:
    """With the notes' flags, since a note may have been written after its readings were judged."""
    if not notes:
        return piece
    order, cells = piece.series.order(), np.empty_like(piece.cells)
    ordered = Verdicts(piece.series, piece.cells).take(order)
    opaque(cells)[order] = opaque(overruled(notes, model, ordered).cells)
    return Judged(piece.series, cells, piece.carried)


def _pieces(database: Database, first: int, waiting: Judged, model: Model) -> Iterator[Judged]:
    """All readings in order of arrival. One that waited is held back until its turn has come."""
    width, held, size = len(model.channels), list[Judged](), 0
    for (body,) in database.rows("SELECT body FROM judged WHERE id >= ? ORDER BY id", first):
        held.append(Judged.from_data(msgpack.decode(body)))
        size += max(len(held[-1].cells), 50) * width
        if size >= _VALUES:
            (series, cells, carried), size = as_one(held, width), 0
            early, late = series.split(half := len(cells) // 2)
            yield Judged(early, cells[:half], carried[:half])
            held = [Judged(late, cells[half:], carried[half:])]
    yield as_one([*held, *(judged for _, judged in database.unfiled.judged), waiting], width)


def _by_time(pieces: Iterable[Judged], span: tuple[int, int]) -> Iterator[Verdicts]:
    """The readings of a span in order of time, as far as a buffer of the latest can sort them.

    In order of arrival, one that is stamped ahead would hide from hindsight all up to its time.
    """
    held: list[Verdicts] = []
    for piece in pieces:
        width = piece.cells.shape[1]
        verdicts, _ = in_order([*held, piece], width)
        series = verdicts.series
        rows = np.flatnonzero((series.time >= span[0]) & (series.time <= span[1]))
        rows = rows[series.time[rows].argsort(kind="stable")]
        ready, latest = np.split(rows, [max(len(rows) - _VALUES // (2 * width), 0)])
        yield verdicts.take(ready)
        held = [verdicts.take(latest)]
    yield from held


def _span(pieces: Iterable[Judged]) -> tuple[int, int]:
    """That of the readings that could be judged, and of the warm-up before them."""
    every = judged = np.empty(0, np.int64)
    count = 0
    for series, cells, _ in pieces:
        times = series.time[Marks.of(cells).rows["flag"] != NOT_EVALUATED]
        every, judged = ends_of(np.append(every, series.time)), ends_of(np.append(judged, times))
        count += len(times)
    if not len(every):
        return 0, 0
    first, last = span_of(judged if count else every, count)
    return int(every[every >= 2 * first - last].min(initial=first)), last


def _digest(
    pieces: Iterable[Judged],
    model: Model,
    notes: Notes,
    span: tuple[int, int],
    now: int,
    count: int,
) -> tuple[Digest, pl.DataFrame]:
    latest, digests, flagged, silent = np.full(len(model.nodes), NEVER), list[Digest](), [], []
    for series, cells, _ in pieces:
        rows = np.flatnonzero((series.time >= span[0]) & (series.time <= span[1]))
        verdicts = Verdicts(series, cells).take(rows)
        silent.append(runs.silent_runs(model, verdicts.series.sorted(), latest))
        np.maximum.at(latest, verdicts.series.node, verdicts.series.time)
        flagged.append(runs.flagged_runs(model, verdicts))
        digests = [Digest.merged([*digests, Digest.of(model, span, verdicts, flagged[-1], count)])]
    silent.append(runs.still_silent(model, latest, min(now, span[1])))
    silences = unexpected_silences(notes, model, pl.concat(silent))
    return digests[0], pl.concat([runs.merge_runs(model, pl.concat(flagged)), silences])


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
