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

from motewatch.numerics.spans import ranges
from motewatch.scanning.partitions.intake import Intake, table_of
from motewatch.scanning.partitions.verdicts import Span, kept_marks
from motewatch.scanning.partitions.workspace import Workspace
from motewatch.tables.marks import blanked, marked
from motewatch.tables.write import COMPRESSION, atomic, write_csv, write_table

Task = Callable[[Workspace], None]


@dataclass(frozen=True)
class _Part:
    number: int
    piece: str
    verdicts: list[Span]
    origins: list[Span]  # in the input


@dataclass(frozen=True)
class Tables:
    """The tables to write: `readings.csv`, say. If `partitioned`, each is a folder of parts.

    Attributes
    ----------
    empty, nodes, channels
        The input's table with no rows, its nodes by name, and its channels.
    judged
        The model's channels.
    fractional
        The columns of times that have parts of a second.
    """

    names: list[str]
    partitioned: bool
    empty: pl.DataFrame
    nodes: pl.Series
    channels: tuple[str, ...]
    judged: tuple[str, ...]
    fractional: set[str]

    @property
    def in_parts(self) -> bool:
        """Parquet files cannot be joined without encoding them again."""
        return self.partitioned or self.names[0].endswith(".csv")

    def frames(self, work: Workspace, part: _Part) -> dict[str, pl.DataFrame]:
        table = table_of(work, part.piece, self.empty, self.nodes, self.channels)
        marks = kept_marks(work, part.verdicts, table.height)
        readings = marked(table, self.channels, self.judged, marks)
        return {
            name: readings if name.startswith("readings") else blanked(readings, self.channels)
            for name in self.names
        }


def writers(
    tables: Tables, intake: Intake, verdicts: dict[int, list[Span]]
) -> tuple[list[Task], list[Task]]:
    """The tasks that write the tables, or their parts; and those that then join the parts."""
    parts = list(_parts(intake, verdicts))
    if not tables.in_parts:
        return [partial(_write_whole, tables, name, parts) for name in tables.names], []
    joiners: list[Task] = [partial(_join, name, len(parts)) for name in tables.names]
    return [
        partial(_write_part, tables, part) for part in parts
    ], [] if tables.partitioned else joiners


def gather_parts(work: Workspace, tables: Tables, count: int) -> None:
    """Move the parts into a folder for each table, without what a killed worker left by them."""
    for name in tables.names if tables.partitioned else ():
        work.discard(f"drafts/{name}")
        (folder := work / f"drafts/{name}").mkdir()
        for part in (_path(work, name, number) for number in range(count)):
            part.rename(folder / part.name)


def _parts(intake: Intake, verdicts: dict[int, list[Span]]) -> Iterator[_Part]:
    done: Counter[int] = Counter()
    for number, piece in enumerate(intake.pieces):
        origins = []
        for file, count in piece.files:
            origins.append((intake.files[file], done[file], done[file] + count))
            done[file] += count
        yield _Part(number, piece.name, verdicts[number], origins)


def _path(work: Workspace, name: str, number: int) -> Path:
    return work / f"parts/{name}/part-{number:06}{Path(name).suffix}"


def _write_part(tables: Tables, part: _Part, work: Workspace) -> None:
    def write() -> None:
        for name, frame in tables.frames(work, part).items():
            if tables.partitioned:
                write_table(_with_origins(frame, part), _path(work, name, part.number))
                continue
            with atomic(_path(work, name, part.number)) as draft:
                write_csv(frame, draft, tables.fractional, header=part.number == 0)

    work.once(f"parts/{part.number}", type(None), write)


def _write_whole(tables: Tables, name: str, parts: list[_Part], work: Workspace) -> None:
    """One Parquet file, encoded while its next part is put together."""
    first = [tables.frames(work, parts[0])[name]]

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        yield first.pop()
        yield from (tables.frames(work, part)[name] for part in parts[1:])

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
