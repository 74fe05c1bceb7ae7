"""The last stage: each piece is joined with its verdicts, and the parts make the outputs."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from motewatch.fleet.intake import Intake, Piece
from motewatch.fleet.judging import Judged
from motewatch.fleet.shelf import ranges
from motewatch.fleet.site import Site
from motewatch.fleet.verdicts import Span, kept_cells
from motewatch.fleet.workspace import Workspace
from motewatch.network.model import Model
from motewatch.network.runs import RUN
from motewatch.result import Result
from motewatch.tables.readings import Readings
from motewatch.tables.write import COMPRESSION, atomic, write_csv, write_table


@dataclass(frozen=True)
class Tables:
    """The tables to write: `readings.csv`, say. If `partitioned`, each is a folder of parts."""

    names: list[str]
    partitioned: bool
    parts: int

    def part(self, name: str, number: int) -> str:
        return f"parts/{name}/part-{number:06}{Path(name).suffix}"


@dataclass(frozen=True)
class _Part:
    number: int
    piece: str
    verdicts: list[Span]
    origins: list[Span]  # in the input


def write_parts(
    site: Site, intake: Intake, model: Model, judged: Judged, tables: Tables
) -> dict[int, int]:
    """Write a part of each table for each piece, and count the flags."""
    parts = [
        _Part(number, piece.name, judged.verdicts[number], origins)
        for number, (piece, origins) in enumerate(_origins(intake))
    ]
    fractional = {column for piece in intake.pieces for column in piece.fractional}
    source = Readings(intake.source.table, intake.source.channels)
    channels_only = Model.blank((), model.channels, model.clock, model.settings)
    task = partial(_write_part, source, channels_only, tables, fractional)
    return dict(sum(map(Counter, site.run(("Writing", 0.8, 0.95), task, parts)), Counter()))


def joiners(tables: Tables) -> list[Callable[[Workspace], None]]:
    """The tasks that make one file of each table's parts."""
    return [] if tables.partitioned else [partial(_join, tables, name) for name in tables.names]


def gather_parts(work: Workspace, tables: Tables) -> None:
    """Move the parts into a folder for each table, without what a killed worker left by them."""
    for name in tables.names if tables.partitioned else ():
        work.discard(f"drafts/{name}")
        (folder := work / f"drafts/{name}").mkdir()
        for part in (work / tables.part(name, number) for number in range(tables.parts)):
            part.rename(folder / part.name)


def _origins(intake: Intake) -> Iterator[tuple[Piece, list[Span]]]:
    done: Counter[int] = Counter()
    for piece in intake.pieces:
        origins = []
        for file, count in piece.files:
            origins.append((intake.files[file], done[file], done[file] + count))
            done[file] += count
        yield piece, origins


def _write_part(
    source: Readings,
    model: Model,
    tables: Tables,
    fractional: set[str],
    work: Workspace,
    part: _Part,
) -> dict[int, int]:
    def compute() -> dict[int, int]:
        table = work.frame(f"{part.piece}.table")
        cells = kept_cells(work, part.verdicts, table.height, len(model.channels))
        result = Result(replace(source, table=table), model, cells, RUN.to_frame())
        for name in tables.names:
            frame, path = getattr(result, Path(name).stem), tables.part(name, part.number)
            if tables.partitioned:
                write_table(_with_origins(frame, part), work / path)
            elif name.endswith(".csv"):
                with atomic(work / path) as draft:
                    write_csv(frame, draft, fractional, header=part.number == 0)
            else:
                work.save(path, frame)
        return dict(result.readings["qc_flag"].value_counts().rows())

    return work.once(f"parts/{part.number}", dict[int, int], compute)


def _with_origins(frame: pl.DataFrame, part: _Part) -> pl.DataFrame:
    prefix = "source"
    while {f"{prefix}_file", f"{prefix}_row"} & set(frame.columns):
        prefix = f"_{prefix}"
    files, starts, ends = map(np.array, zip(*part.origins, strict=True))
    return frame.with_columns(
        pl.Series(f"{prefix}_file", files).gather(np.arange(len(files)).repeat(ends - starts)),
        pl.Series(f"{prefix}_row", ranges(starts, ends)),
    )


def _join(tables: Tables, name: str, work: Workspace) -> None:
    parts = [work / tables.part(name, number) for number in range(tables.parts)]
    with atomic(work / f"drafts/{name}") as draft:
        if name.endswith(".parquet"):
            pl.scan_ipc(parts, glob=False, hive_partitioning=False).sink_parquet(
                draft, compression=COMPRESSION
            )
            return
        with draft.open("wb") as whole:
            for part in parts:
                with part.open("rb") as file:
                    shutil.copyfileobj(file, whole, 1 << 20)
