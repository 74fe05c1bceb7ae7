"""The last stage: each piece is joined with its verdicts, and the parts make the outputs."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from motewatch.atomic import atomic
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes
from motewatch.numerics.spans import ranges
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.outputs import write_findings
from motewatch.scanning.partitions.disk.pieces import Part
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.reading import StoredLog
from motewatch.scanning.partitions.tasks import Runner, Task
from motewatch.scanning.tables import Tables

_MERGED = 4  # digests taken in at a time


def draft_all(
    runner: Runner, log: StoredLog, parts: list[Part], tables: Tables, other: Task[None]
) -> Path:
    """Write the tables while another task writes the findings, and give their folder.

    CSV is written in parts and joined, and the Parquet of a large log stays a folder of parts.
    Other files cannot be joined without encoding them again, so one task writes each.
    """
    work, large = runner.work, log.is_large(runner.sizes)
    joined = [name for name in tables.names if name.endswith(".csv")]
    folders = [name for name in tables.names if name.endswith(".parquet") and large]
    tasks: list[Task[None]] = [other]
    tasks += (
        partial(_write_whole, tables, n, parts) for n in tables.names if n not in joined + folders
    )
    tasks += (partial(_write_part, tables, joined + folders, part) for part in parts)
    runner.run(("Writing", 0.8, 0.98), tasks, "parts/task")
    runner.run(("Writing", 0.98, 1.0), [partial(_join, name, len(parts)) for name in joined])
    runner.progress("Writing", 1.0)

    work.discard("done/parts")  # they are about to be moved
    for name in folders:  # without what a killed worker left by them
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


def _path(work: Workspace, name: str, number: int) -> Path:
    return work / f"parts/{name}/part-{number:06}{Path(name).suffix}"


def _write_part(tables: Tables, names: list[str], part: Part, work: Workspace) -> None:
    for name, frame in tables.frames(part.rows(work), names):
        traced = name in ("readings.parquet", "clean.parquet")  # filling adds rows that no file had
        frame = _with_origins(frame, part) if traced else frame
        tables.write([frame], _path(work, name, part.number), header=part.number == 0)


def _write_whole(tables: Tables, name: str, parts: list[Part], work: Workspace) -> None:
    frames = (frame for part in parts for _, frame in tables.frames(part.rows(work), [name]))
    tables.write(frames, work / f"drafts/{name}")


def _with_origins(frame: pl.DataFrame, part: Part) -> pl.DataFrame:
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
