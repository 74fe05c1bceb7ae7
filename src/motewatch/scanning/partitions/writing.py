"""The last stage: each piece is joined with its verdicts, and the parts make the outputs."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from motewatch.atomic import atomic
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes
from motewatch.numerics.spans import ranges
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.outputs import Tables, write_findings
from motewatch.scanning.partitions.marks import Span, load_marks
from motewatch.scanning.partitions.reading import StoredLog, table_of
from motewatch.scanning.partitions.tasks import Runner, Task
from motewatch.scanning.partitions.workspace import Workspace
from motewatch.tables.write import COMPRESSION, write_csv, write_table

_MERGED = 4  # digests taken in at a time


@dataclass(frozen=True)
class _Part:
    number: int
    piece: str
    marks: list[Span]
    origins: list[Span]  # in the input


@dataclass(frozen=True)
class _Layout:
    """How to make the tables from the pieces. If `partitioned`, each is a folder of parts."""

    tables: Tables
    partitioned: bool
    empty: pl.DataFrame  # the input's table, with no rows
    nodes: pl.Series
    fractional: set[str]  # the columns of times that have parts of a second

    def frames(self, work: Workspace, part: _Part) -> dict[str, pl.DataFrame]:
        rows = table_of(work, part.piece, self.empty, self.nodes, self.tables.channels)
        return self.tables.frames(rows, load_marks(work, part.marks, rows.height))


def draft_all(
    runner: Runner, log: StoredLog, marks: list[dict[int, Span]], tables: Tables, other: Task[None]
) -> Path:
    """Write the tables while another task writes the findings, and give their folder."""
    work, parts, parquet = runner.work, _parts(log, marks), tables.names[0].endswith(".parquet")
    fractional = {column for piece in log.pieces for column in piece.fractional}
    nodes, partitioned = pl.Series(log.inventory.nodes), parquet and log.is_large(runner.sizes)
    layout = _Layout(tables, partitioned, log.source.table, nodes, fractional)

    if parquet and not partitioned:  # Parquet files cannot be joined without encoding them again
        tasks: list[Task[None]] = [
            partial(_write_whole, layout, name, parts) for name in tables.names
        ]
    else:
        tasks = [partial(_write_part, layout, part) for part in parts]
    runner.run(("Writing", 0.8, 0.98), [other, *tasks], "parts/task")
    joins = [] if parquet else [partial(_join, name, len(parts)) for name in tables.names]
    runner.run(("Writing", 0.98, 1.0), joins)
    runner.progress("Writing", 1.0)

    work.discard("done/parts")  # they are about to be moved
    for name in tables.names if partitioned else ():  # without what a killed worker left by them
        work.discard(f"drafts/{name}")
        (folder := work / f"drafts/{name}").mkdir()
        for path in (_path(work, name, part.number) for part in parts):
            path.rename(folder / path.name)
    return work / "drafts"


def draft_findings(
    findings: Callable[[Model, Digest], Findings], model: bytes, digests: list[str], work: Workspace
) -> None:
    digest = work.recall(digests[0], Digest)
    for start in range(1, len(digests), _MERGED):
        more = (work.recall(name, Digest) for name in digests[start : start + _MERGED])
        digest = Digest.merged([digest, *more])
    write_findings(findings(model_from_bytes(model), digest), work / "drafts")


def _parts(log: StoredLog, marks: list[dict[int, Span]]) -> list[_Part]:
    parts = [_Part(number, piece.name, [], []) for number, piece in enumerate(log.pieces)]
    for window in marks:
        for number, span in window.items():
            parts[number].marks.append(span)
    done: Counter[int] = Counter()
    for part, piece in zip(parts, log.pieces, strict=True):
        for file, count in piece.files:
            part.origins.append((log.files[file], done[file], done[file] + count))
            done[file] += count
    return parts


def _path(work: Workspace, name: str, number: int) -> Path:
    return work / f"parts/{name}/part-{number:06}{Path(name).suffix}"


def _write_part(layout: _Layout, part: _Part, work: Workspace) -> None:
    for name, frame in layout.frames(work, part).items():
        if layout.partitioned:
            write_table(_with_origins(frame, part), _path(work, name, part.number))
            continue
        with atomic(_path(work, name, part.number)) as draft:
            write_csv(frame, draft, layout.fractional, header=part.number == 0)


def _write_whole(layout: _Layout, name: str, parts: list[_Part], work: Workspace) -> None:
    """One Parquet file, encoded while its next part is put together."""
    first = [layout.frames(work, parts[0])[name]]

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        yield first.pop()
        yield from (layout.frames(work, part)[name] for part in parts[1:])

    with atomic(work / f"drafts/{name}") as draft:
        source = register_io_source(frames, schema=first[0].schema)
        source.sink_parquet(draft, compression=COMPRESSION)


def _with_origins(frame: pl.DataFrame, part: _Part) -> pl.DataFrame:
    prefix = "source"
    while {f"{prefix}_file", f"{prefix}_row"} & set(frame.columns):
        prefix = f"_{prefix}"
    files, starts, ends = map(np.array, zip(*part.origins, strict=True))
    return frame.with_columns(
        pl.Series(f"{prefix}_file", files).gather(np.arange(len(files)).repeat(ends - starts)),
        pl.Series(f"{prefix}_row", ranges(starts, ends)),
    )


def _join(name: str, count: int, work: Workspace) -> None:
    with atomic(work / f"drafts/{name}") as draft, draft.open("wb") as whole:
        for number in range(count):
            with _path(work, name, number).open("rb") as part:
                shutil.copyfileobj(part, whole, 1 << 20)
