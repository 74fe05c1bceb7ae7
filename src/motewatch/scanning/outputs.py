"""A scan's folder of outputs, which never holds a part of a file or a mixture of two scans."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from motewatch.atomic import HIDDEN, atomic
from motewatch.detect.codes import NOT_EVALUATED
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_to_bytes
from motewatch.errors import InputError, require
from motewatch.notes.proposals import proposed_visits
from motewatch.report.findings import Findings
from motewatch.report.page import render
from motewatch.scanning.folder_lock import only_scan_into
from motewatch.tables.account import Extent
from motewatch.tables.arrays import as_written
from motewatch.tables.readings import Readings
from motewatch.tables.write import protect_inputs, write_table

NAMES = ("incidents.csv", "nodes_to_visit.csv", "proposed_notes.csv", "model.mw", "report.html")
STEMS = ("readings", "clean", "filled")
_FLAGS = "flags.csv"
_ENDINGS = {"csv": "csv", "parquet": "parquet", "netcdf": "nc"}
_TABLES = (*(f"{table}.{ending}" for table in STEMS for ending in _ENDINGS.values()), _FLAGS)
_PART = re.compile(r"part-\d+\.parquet")


@dataclass(frozen=True, eq=False, repr=False)
class Outputs:
    """What a scan wrote to a folder. It holds no readings, so a log of any size gives one.

    Attributes
    ----------
    paths
        The outputs. The first is the readings: a file, or a folder of Parquet files.
    flags
        How many readings got each `qc_flag`.
    incidents, model
        As in `Result`.
    source, extent
        How the logs were understood (the table is empty), and how much they held.
    """

    paths: list[Path]
    flags: dict[int, int]
    incidents: pl.DataFrame
    model: Model
    source: Readings
    extent: Extent


@dataclass(frozen=True)
class Destination:
    """Where outputs go, and in what form. With no `format`, the size of the log decides."""

    folder: Path
    format: str | None = None
    clean: bool = False
    fill: bool = False

    def __post_init__(self) -> None:
        if self.format not in (None, *_ENDINGS):
            raise InputError(f"the format is csv, parquet or netcdf, not {self.format!r}")
        for module in ("netCDF4", "cf_units") if self.format == "netcdf" else ():
            require(module, "netcdf")
        _check_folder(self.folder)

    def check_state_path(self, path: Path) -> None:
        """Refuse a further file that an output would take the place of."""
        if path.resolve() in [self.folder.resolve() / name for name in ("", *_TABLES, *NAMES)]:
            raise InputError(f"{path} is an output of the scan: give the state another name")
        _check_folder(path.parent)

    def protect_earlier(self, flags: dict[int, int]) -> None:
        """Refuse to replace readings with a scan that a state has left mostly unevaluated."""
        written = any((self.folder / name).exists() for name in _TABLES)
        if written and 2 * flags.get(NOT_EVALUATED, 0) > sum(flags.values()):
            raise InputError(
                "the state is already past most readings of these logs, and their verdicts in "
                f"{self.folder} would be lost: give another --out, or leave out --state"
            )

    def tables(self, format: str) -> list[str]:
        stems = compress(STEMS, (True, self.clean, self.fill))
        return [*(f"{stem}.{_ENDINGS[format]}" for stem in stems), _FLAGS]

    def paths(self, format: str, inputs: Sequence[Path]) -> list[Path]:
        """The outputs, once it is known that writing them would destroy nothing else."""
        paths = [self.folder / name for name in (*self.tables(format), *NAMES)]
        for folder in filter(Path.is_dir, paths):
            parts = list(folder.iterdir())
            if folder.suffix != ".parquet" or not all(_PART.fullmatch(p.name) for p in parts):
                raise InputError(f"{folder} is a folder, so no file can be written there")
            protect_inputs(parts, inputs)
        protect_inputs(paths, inputs)
        return paths

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """A passing folder beside the outputs, from which `publish` can move them in one step."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with only_scan_into(self.folder), TemporaryDirectory("", HIDDEN, self.folder) as drafts:
            yield Path(drafts)

    def publish(self, drafts: Path, format: str, inputs: Sequence[Path]) -> list[Path]:
        """Put finished drafts in place of the earlier outputs, which go first, report and all."""
        paths, model = self.paths(format, inputs), self.folder / "model.mw"
        if model.exists():
            tables = (self.folder / name for name in _TABLES)
            _set_aside([table for table in tables if table.exists() and table not in paths], inputs)
        for path in reversed(paths):
            if path != model:  # it may be the model in use, so it is replaced in one step
                _remove(path)
        for path in sorted(paths, key=lambda path: path != model):
            (drafts / path.name).replace(path)
        return paths


def write_findings(findings: Findings, drafts: Path) -> None:
    """Draft the outputs in `NAMES`."""
    incidents, to_visit, proposed, model, report = (drafts / name for name in NAMES)
    found = as_written(findings.incidents, findings.source)
    write_table(found.with_columns(pl.col("nodes").list.join(", ")), incidents)
    write_table(nodes_to_visit(findings), to_visit)
    write_table(proposed_notes(findings), proposed)
    for path, content in (model, model_to_bytes(findings.model)), (report, render(findings)):
        with atomic(path) as draft:
            draft.write_bytes(content)


def nodes_to_visit(findings: Findings) -> pl.DataFrame:
    return findings.visits.filter(pl.col("need").is_in(["visit", "watch"]))


def proposed_notes(findings: Findings) -> pl.DataFrame:
    visits = proposed_visits(findings.notes, findings.model, findings.runs)
    return as_written(visits, findings.source)


def _check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder")


def _set_aside(tables: list[Path], inputs: Sequence[Path]) -> None:
    """Rename an earlier scan's tables that this one does not replace, unless it read them."""
    if not tables:
        return
    read = {place for path in map(Path.resolve, inputs) for place in (path, path.parent)}
    for table in tables:
        stale = table.with_name(f"{table.name}.stale")
        if read.isdisjoint({table.resolve(), stale.resolve()}):
            _remove(stale)
            table.rename(stale)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
