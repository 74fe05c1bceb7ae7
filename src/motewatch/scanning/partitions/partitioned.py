"""The scan of a log that is never held whole."""

import hashlib
import secrets
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from motewatch.atomic import HIDDEN
from motewatch.detect.engine import State
from motewatch.detect.model_file import model_to_bytes
from motewatch.detect.readings.series import Series
from motewatch.errors import InputError
from motewatch.incidents.runs import merge_runs
from motewatch.notes.verdicts import Overruling
from motewatch.progress import Progress
from motewatch.publishing.provenance import checksum
from motewatch.scanning.folder_lock import only_scan_into
from motewatch.scanning.job import Job
from motewatch.scanning.noting import Task
from motewatch.scanning.outputs import Destination, Outputs
from motewatch.scanning.partitions.cluster import Cluster
from motewatch.scanning.partitions.disk.marks import save_by_piece
from motewatch.scanning.partitions.disk.pieces import (
    parts_of,
    some_changes,
    store_trusted,
    with_estimates,
)
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.judging import judge_in_groups
from motewatch.scanning.partitions.learning import StepsInGroups
from motewatch.scanning.partitions.passes import Keep, Pass
from motewatch.scanning.partitions.reading import StoredLog, read_to_disk, stored_in_files
from motewatch.scanning.partitions.sizes import SIZES, Sizes
from motewatch.scanning.partitions.tasks import Executor, Runner
from motewatch.scanning.partitions.writing import draft_all, draft_findings
from motewatch.scanning.periods.history import Thinning
from motewatch.scanning.stages import Scan
from motewatch.scanning.tables import Tables
from motewatch.scanning.teaching import Teaching
from motewatch.tables.formats.logs import Logs
from motewatch.tables.options import ReadOptions

if TYPE_CHECKING:
    from motewatch.filling.table import Corrections

_LAYOUT = 3  # of the workspace: raise it when what is kept there changes


def scan_in_partitions(
    logs: Logs, options: ReadOptions, job: Job, to: Destination, client: Any, progress: Progress
) -> Outputs:
    """Scan and publish, in threads or by a Dask client, taking up the work of an earlier try."""
    executor = Executor() if client is None else Cluster(client)
    name = f"{HIDDEN}work-{_fingerprint(logs, options, job, to)}"
    with only_scan_into(to.folder, keep=name):
        work = Workspace.open(to.folder, name)
        cut = executor.size, SIZES if executor.remote else SIZES.shared_by(executor.size)
        runner = Runner(work, executor, *work.once("cut", tuple[int, Sizes], lambda: cut), progress)
        try:
            log = work.once("log", StoredLog, partial(read_to_disk, runner, logs, options))
            work.discard("blocks")
            outputs = _ScanInPartitions(runner, log, job, to).publish(to)
        except InputError:  # the same scan would fail again, so nothing is worth keeping
            work.discard()
            raise
        work.discard()
    return outputs


class _ScanInPartitions(Scan):
    def __init__(self, runner: Runner, log: StoredLog, job: Job, to: Destination) -> None:
        self._runner, self._log = runner, log
        self.format = "parquet" if log.is_large(runner.sizes) else "csv"
        super().__init__(log.source, log.inventory, job, to, runner.progress)

    def _learning(self, teaching: Teaching, history: Series) -> StepsInGroups:
        self._steps = StepsInGroups(self._runner, self._log, self._rows, teaching, history)
        return self._steps

    def _remembered(self, thinning: Thinning) -> Series:
        return self._steps.remembered(thinning)

    def _over_time(
        self,
        name: str,
        task: Task,
        reach: np.ndarray,
        trusting: "Corrections | None" = None,
        keep: Keep | None = None,
    ) -> pl.DataFrame:
        runner, log, model = self._runner, self._log, self.model
        if not trusting:
            return Pass(name, task, log.source.channels).run(runner, log, model, reach, 0.4)
        name = f"trusted-{name}"
        store_trusted(runner, self._pieces, trusting, name)
        return Pass(name, task, model.channels, name, keep).run(runner, log, model, reach, 0.8)

    def _judge(self, state: State, overruling: Overruling) -> tuple[State, pl.DataFrame]:
        model = self.job.judging_with(self.model)
        given = self._runner, self._log, model, state, self._rows, overruling, self.job
        state, found = judge_in_groups(*given)
        self._found, self.flags, self.repeats = found, found.flags, found.repeats
        self.flagged = merge_runs(self.model, found.flagged)
        self._pieces = parts_of(self._log, found.marks, found.reasons)
        return state, found.gaps

    @property
    def _fractional(self) -> set[str]:
        return {column for piece in self._log.pieces for column in piece.fractional}

    def _checksums(self, paths: list[Path]) -> list[str]:
        tasks = [partial(_checksum, path.absolute()) for path in paths]
        return self._runner.run(("Writing", 0.8, 0.8), tasks)

    def _drafts(self, tables: Tables, to: Destination) -> nullcontext[Path]:
        pieces, filled, tables = self._pieces, None, replace(tables, legend=self._legend)
        if tables.corrections:
            from motewatch.filling.gaps import estimates_in, reach_of_filling

            longest = self.job.longest_gap(self.model.clock)
            task, reach = partial(estimates_in, longest), reach_of_filling(self.model, longest)
            places = self._over_time("estimates", task, reach, tables.corrections, save_by_piece)
            pieces = with_estimates(pieces, places)
            filled = some_changes(self._runner, pieces, tables)
        findings = self._findings_from(filled), model_to_bytes(self.model), self._found.digests
        other = partial(draft_findings, *findings)
        return nullcontext(draft_all(self._runner, self._log, pieces, tables, other))


def _checksum(path: Path, _: Workspace) -> str:
    return checksum(path)


def _fingerprint(logs: Logs, options: ReadOptions, job: Job, to: Destination) -> str:
    """A hash of all that the work depends on. A frame or a stream is never taken for another."""
    if not stored_in_files(logs):
        return secrets.token_hex(8)
    files = [
        (source.name, source.path.resolve(), status.st_size, status.st_mtime_ns)
        for source in logs.sources
        for status in [source.path.stat()]
    ]
    asked = (
        version("motewatch"),
        _LAYOUT,
        SIZES,
        files,
        options,
        job.settings,
        job.notes,
        job.max_gap,
        job.hindsight,
        job.as_mote,
    )
    digest = hashlib.sha256(repr((asked, to.format, to.clean, to.fill)).encode())
    digest.update(model_to_bytes(job.model) if job.model else b"")
    digest.update(msgspec.msgpack.encode(job.state))
    digest.update(b"" if job.positions is None else job.positions.write_csv().encode())
    return digest.hexdigest()[:16]
