"""The scan of a log that is never held whole."""

import hashlib
import secrets
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl

from motewatch.detect.engine import State
from motewatch.detect.learning.stages import run_steps
from motewatch.detect.model_file import model_from_bytes, model_to_bytes, state_to_bytes
from motewatch.errors import InputError
from motewatch.incidents.grouping import incidents_of
from motewatch.incidents.runs import all_silences
from motewatch.progress import Progress
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning.job import Job
from motewatch.scanning.outputs import Destination, Outputs, write_findings
from motewatch.scanning.partitions.crew import Crew
from motewatch.scanning.partitions.intake import Intake, stored_in_files, take_in
from motewatch.scanning.partitions.judging import Course, judge_in_groups
from motewatch.scanning.partitions.learning import StepsInGroups
from motewatch.scanning.partitions.site import Site
from motewatch.scanning.partitions.sizes import SIZES, Sizes
from motewatch.scanning.partitions.workspace import Workspace, only_scan_into
from motewatch.scanning.partitions.writing import Tables, gather_parts, writers
from motewatch.tables.account import Extent, quantities
from motewatch.tables.formats.logs import Logs
from motewatch.tables.matching import coordinates
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import noting_strays
from motewatch.tables.readings import Readings

_MERGED = 4  # digests taken in at a time


def scan_in_parts(
    logs: Logs, options: ReadOptions, job: Job, to: Destination, crew: Crew, progress: Progress
) -> tuple[Outputs, State]:
    """Scan and publish, taking up the work of an earlier try at the same scan."""
    with only_scan_into(to.folder):
        work = Workspace.open(to.folder, _fingerprint(logs, options, job, to))
        cut = crew.size, SIZES if crew.remote else SIZES.shared_by(crew.size)
        site = Site(work, crew, *work.once("cut", tuple[int, Sizes], lambda: cut), progress)
        try:
            scanned = _scan(site, logs, options, job, to)
        except InputError:  # the same scan would fail again, so nothing is worth keeping
            work.discard()
            raise
        work.discard()
    return scanned


def _scan(
    site: Site, logs: Logs, options: ReadOptions, job: Job, to: Destination
) -> tuple[Outputs, State]:
    work = site.work
    intake = work.once("intake", Intake, partial(take_in, site, logs, options))
    work.discard("blocks")
    source, nodes = intake.source, intake.census["node"].to_list()
    model, positions = job.first_model(source, nodes), job.positions_for(source)
    large = intake.rows > site.sizes.one_file
    format = to.format or ("parquet" if large else "csv")
    inputs = job.inputs(source, model)
    to.paths(format, inputs)

    if job.model is None:
        places = coordinates(positions, nodes)
        model = run_steps(StepsInGroups(site, intake), model, places)
    rows = np.array([model.index[node] for node in nodes])
    state = job.first_state(model, rows, intake.census["last"].to_numpy())
    counts = np.bincount(rows, intake.census["count"], len(model.nodes)).astype(np.int64)
    course = Course(intake.names, source.channels, rows, counts, intake.span, quantities(source))
    judged = judge_in_groups(site, ("Judging", 0.4, 0.8), course, model, state)
    if job.state:
        to.spare_earlier(judged.flags)
    ends = intake.census.select(pl.min("first"), pl.max("last")).row(0)
    silences = all_silences(model, judged.gaps, judged.state.latest, intake.span, ends[0])
    runs, source = pl.concat([silences, judged.flagged]), noting_strays(source, intake.span != ends)

    fractional = {column for piece in intake.pieces for column in piece.fractional}
    columns = source.table, intake.census["node"], source.channels, model.channels, fractional
    tables = Tables(to.tables(format), large and format == "parquet", *columns)
    parts, joins = writers(tables, intake, judged.verdicts)
    found = model_to_bytes(model), runs, judged.digests, source, positions, job.command
    tasks: list[Callable] = [partial(_write_findings, *found), *parts]
    incidents = site.run(("Writing", 0.8, 0.98), _call, tasks)[0]
    site.run(("Writing", 0.98, 1.0), _call, joins)
    site.progress("Writing", 1.0)
    work.discard("done/parts")  # they are about to be moved
    gather_parts(work, tables, len(intake.pieces))
    paths = to.publish(work / "drafts", format, inputs)

    span = pl.Series(ends).cast(source.table["time"].dtype)
    extent = Extent(intake.rows, len(nodes), judged.repeats, *span)
    return Outputs(paths, judged.flags, incidents, model, source, extent), judged.state


def _call(work: Workspace, task: Callable[[Workspace], Any]) -> Any:
    return task(work)


def _write_findings(
    stored: bytes,
    runs: pl.DataFrame,
    digests: list[str],
    source: Readings,
    positions: pl.DataFrame | None,
    command: tuple[str, ...],
    work: Workspace,
) -> pl.DataFrame:
    """Draft the incidents, the model and the report, and give the incidents."""
    model, digest = model_from_bytes(stored), work.recall(digests[0], Digest)
    for start in range(1, len(digests), _MERGED):
        more = (work.recall(name, Digest) for name in digests[start : start + _MERGED])
        digest = Digest.merged([digest, *more])
    times = pl.col("start", "end").cast(source.table["time"].dtype)
    incidents = incidents_of(model, runs, source.units).with_columns(times)
    write_findings(Findings(model, digest, incidents, source, positions, command), work / "drafts")
    return incidents


def _fingerprint(logs: Logs, options: ReadOptions, job: Job, to: Destination) -> str:
    """A hash of all that the work depends on. A frame or a stream is never taken for another."""
    if not stored_in_files(logs):
        return secrets.token_hex(8)
    files = [
        (source.name, source.path.resolve(), status.st_size, status.st_mtime_ns)
        for source in logs.sources
        for status in [source.path.stat()]
    ]
    asked = version("motewatch"), SIZES, files, options, job.settings, to.format, to.clean
    digest = hashlib.sha256(repr(asked).encode())
    digest.update(model_to_bytes(job.model) if job.model else b"")
    digest.update(state_to_bytes(job.state) if job.state else b"")
    digest.update(b"" if job.positions is None else job.positions.write_csv().encode())
    return digest.hexdigest()[:16]
