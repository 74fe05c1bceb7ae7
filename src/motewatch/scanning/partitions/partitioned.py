"""The scan of a log that is never held whole."""

import hashlib
import secrets
from contextlib import nullcontext
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from motewatch.atomic import HIDDEN
from motewatch.detect.engine import State
from motewatch.detect.model_file import model_to_bytes, state_to_bytes
from motewatch.errors import InputError
from motewatch.incidents.runs import merge_runs
from motewatch.progress import Progress
from motewatch.scanning.folder_lock import only_scan_into
from motewatch.scanning.job import Job
from motewatch.scanning.outputs import Destination, Outputs, Tables
from motewatch.scanning.partitions.cluster import Cluster
from motewatch.scanning.partitions.judging import judge_in_groups
from motewatch.scanning.partitions.learning import StepsInGroups
from motewatch.scanning.partitions.reading import StoredLog, read_to_disk, stored_in_files
from motewatch.scanning.partitions.sizes import SIZES, Sizes
from motewatch.scanning.partitions.tasks import Executor, Runner
from motewatch.scanning.partitions.workspace import Workspace
from motewatch.scanning.partitions.writing import draft_all, draft_findings
from motewatch.scanning.stages import Scan
from motewatch.tables.formats.logs import Logs
from motewatch.tables.options import ReadOptions

_LAYOUT = 2  # of the workspace: raise it when what is kept there changes


def scan_in_partitions(
    logs: Logs, options: ReadOptions, job: Job, to: Destination, client: Any, progress: Progress
) -> tuple[Outputs, State]:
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
            scan = _ScanInPartitions(runner, log, job, to)
            outputs = scan.publish(to)
        except InputError:  # the same scan would fail again, so nothing is worth keeping
            work.discard()
            raise
        work.discard()
    return outputs, scan.state


class _ScanInPartitions(Scan):
    def __init__(self, runner: Runner, log: StoredLog, job: Job, to: Destination) -> None:
        self._runner, self._log = runner, log
        self.format = "parquet" if log.is_large(runner.sizes) else "csv"
        super().__init__(log.source, log.inventory, job, to, runner.progress)

    def _learning(self) -> StepsInGroups:
        return StepsInGroups(self._runner, self._log)

    def _judge(self, state: State, rows: np.ndarray) -> tuple[State, pl.DataFrame]:
        state, found = judge_in_groups(self._runner, self._log, self.model, state, rows)
        self._found, self.flags, self.repeats = found, found.flags, found.repeats
        self.flagged = merge_runs(self.model, found.flagged)
        return state, found.gaps

    def _drafts(self, tables: Tables, to: Destination) -> nullcontext[Path]:
        findings = self._findings_from(), model_to_bytes(self.model), self._found.digests
        task = partial(draft_findings, *findings)
        return nullcontext(draft_all(self._runner, self._log, self._found.marks, tables, task))


def _fingerprint(logs: Logs, options: ReadOptions, job: Job, to: Destination) -> str:
    """A hash of all that the work depends on. A frame or a stream is never taken for another."""
    if not stored_in_files(logs):
        return secrets.token_hex(8)
    files = [
        (source.name, source.path.resolve(), status.st_size, status.st_mtime_ns)
        for source in logs.sources
        for status in [source.path.stat()]
    ]
    asked = version("motewatch"), _LAYOUT, SIZES, files, options, job.settings, to.format, to.clean
    digest = hashlib.sha256(repr(asked).encode())
    digest.update(model_to_bytes(job.model) if job.model else b"")
    digest.update(state_to_bytes(job.state) if job.state else b"")
    digest.update(b"" if job.positions is None else job.positions.write_csv().encode())
    return digest.hexdigest()[:16]
