"""The stages of a scan, in order, whether its readings are held in memory or kept on disk."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from motewatch.detect.engine import END, Engine, State, Verdicts
from motewatch.detect.learning.stages import Steps, run_steps
from motewatch.detect.model import Model
from motewatch.detect.passes import Swept
from motewatch.detect.readings.series import Series
from motewatch.incidents.grouping import incidents_from, members_of
from motewatch.incidents.runs import all_silences, silent_runs
from motewatch.notes.verdicts import Overruling, unexpected_silences
from motewatch.progress import Progress
from motewatch.publishing.flags import Legend
from motewatch.publishing.provenance import provenance, stamp
from motewatch.report.digest import Digest
from motewatch.report.findings import Findings
from motewatch.scanning import noting
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.job import Job
from motewatch.scanning.misfit import misfits
from motewatch.scanning.noting import Task
from motewatch.scanning.outputs import Destination, Outputs
from motewatch.scanning.periods.history import with_channels
from motewatch.scanning.periods.state_file import save_state
from motewatch.scanning.tables import Tables
from motewatch.scanning.teaching import Teaching
from motewatch.tables.account import Extent
from motewatch.tables.arrays import as_written
from motewatch.tables.matching import coordinates
from motewatch.tables.read import noting_strays
from motewatch.tables.readings import Finding, Readings

if TYPE_CHECKING:
    from motewatch.filling.table import Corrections
    from motewatch.publishing.netcdf import Description
    from motewatch.scanning.periods.history import Thinning


class Scan(ABC):
    """Making one learns and judges. A subclass says how to get at the readings.

    Attributes
    ----------
    source, inventory
        What was read, and how it was understood. No output may replace the source's `paths`.
    model, state
        What was learnt, or the model that was given; and where its nodes are left.
    notes
        What people know, with the log's own names and times.
    silences, flagged
        The runs in which nodes sent nothing, and the merged runs of flags.
    flags, repeats
        How many readings got each flag, and how many have the node and time of another.
    """

    format = "csv"  # of the tables, unless another is asked for
    flagged: pl.DataFrame
    flags: dict[int, int]
    repeats: int

    def __init__(
        self,
        source: Readings,
        inventory: Inventory,
        job: Job,
        to: Destination | None,
        progress: Progress,
    ) -> None:
        nodes, span, ends = inventory.nodes, inventory.span, inventory.ends
        self._past = past = job.past_of(source, inventory)
        self.model, self._learns = job.first_model(source, nodes, past)
        self.positions, self.notes = job.positions_for(source), job.notes_for(source, self.model)
        source = replace(source, paths=job.inputs(source, self.model), units=job.units_for(source))
        self.source, self.inventory, self.job = noting_strays(source, span != ends), inventory, job
        self._stamps = {path: stamp(path) for path in job.sources(source.paths)}
        self._rows = np.array([self.model.index[node] for node in nodes], np.int32)
        state = past.first_state(self.model) if past else State.fresh(*self.model.profiles.shape)
        if past:
            self._tell(past.overlap(self.model, state))
        if to:  # a refusal should come before the work
            to.paths(to.format or self.format, source.paths)
        if job.fill:
            job.longest_gap(self.model.clock)

        if self._learns:
            progress("Learning", 0.15)
            self._learn()

        progress("Judging", 0.4)
        overruling = noting.overruling(self.notes, self.model, self._over_time)
        self.state, gaps = self._judge(state, overruling)
        silences = all_silences(self.model, gaps, self.state.latest, span, ends[0])
        self.silences = unexpected_silences(self.notes, self.model, silences)
        self._tell(noting.account(self.notes, self.model, ends, self._over_time))
        self._tell(job.remarks(self.model))
        if job.model:
            self._tell(misfits(self.model, len(job.model.nodes), inventory, self.flagged))

    def _learn(self) -> None:
        model = self.model
        history = self._past.history(model) if self._past else Series.empty(len(model.channels))
        steps = self._learning(Teaching(self.notes, model.nodes, model.channels), history)
        model = self.model = run_steps(steps, model, coordinates(self.positions, model.nodes))
        self.model = noting.accepting(self.notes, model, history, self._firsts, self._over_time)

    def _tell(self, findings: Iterable[Finding]) -> None:
        self.source = replace(self.source, findings=(*self.source.findings, *findings))

    @cached_property
    def _firsts(self) -> dict[str, int]:
        """Each node's first time."""
        first = self.inventory.first.clip(*self.inventory.span).tolist()
        return dict(zip(self.inventory.nodes, first, strict=True))

    @cached_property
    def runs(self) -> pl.DataFrame:
        """The merged runs of silence and of flags."""
        return pl.concat([self.silences, self.flagged])

    @cached_property
    def incidents(self) -> pl.DataFrame:
        """A row for each incident, in order of onset: `incidents.csv`."""
        return as_written(self._incidents, self.source)

    @cached_property
    def _members(self) -> pl.DataFrame:
        return members_of(self.model, self.runs)

    @cached_property
    def _incidents(self) -> pl.DataFrame:
        """With the engine's times, by which they are drawn."""
        found = incidents_from(self.model, self._members, self.source.units)
        return found.with_columns(pl.col("start", "end").cast(self.source.table["time"].dtype))

    @cached_property
    def _legend(self) -> Legend:
        members = self._members.select("node", "channel", "start", "end", "kind", "incident")
        return Legend(self.model.nodes, self.model.channels, members, self.notes)

    @cached_property
    def _corrections(self) -> "Corrections":
        """The drifts to take out. Their steps are measured on the values that are trusted."""
        from motewatch.filling.drift import ramps_of, unmeasured
        from motewatch.filling.table import Corrections

        notes, model = self.notes, self.model
        corrections = Corrections.before_steps(notes, model, self._legend.members)
        steps = noting.steps(notes, model, partial(self._over_time, trusting=corrections))
        self._tell(unmeasured(notes, steps, self.inventory.ends))
        return replace(corrections, ramps=ramps_of(notes, model, steps, self._firsts))

    def _description(self) -> "Description":
        from motewatch.publishing.netcdf import Description

        files, settings = self._stamps, self.model.settings
        same = [path for path, then in files.items() if then and stamp(path) == then]
        checksums = dict.fromkeys(files) | dict(zip(same, self._checksums(same), strict=True))
        attributes = settings.dataset | provenance(self.job.command, checksums)
        channels = {}
        for name in self.source.channels:
            facts = settings.facts_of(name)
            said = {"long_name": facts.name, "standard_name": facts.standard_name}
            said["units"] = self.source.units.get(name)
            channels[name] = {attribute: text for attribute, text in said.items() if text}
        rows, exact = int(self.inventory.counts.sum()), "time" in self._fractional
        return Description(self.inventory.nodes, channels, rows, exact, self.positions, attributes)

    def publish(self, to: Destination) -> Outputs:
        """Write every output, then put them all in place, and last leave the state."""
        format, inventory, past = to.format or self.format, self.inventory, self._past
        to.paths(format, self.source.paths)
        if past and past.start:
            to.protect_earlier(self.flags)
        tables = Tables(
            to.tables(format),
            self.source.channels,
            self.model.channels,
            self._fractional,
            self._corrections if to.fill else None,
            None if format == "csv" else self._description(),
        )
        with self._drafts(tables, to) as drafts:
            paths = to.publish(drafts, format, self.source.paths)
        if past and not past.is_earlier:
            sample = self._remembered(past.thinning(self.model)) if self._learns else None
            save_state(past.path, past.leaving(self.model, self.state, sample))
        ends = pl.Series(inventory.ends).cast(self.source.table["time"].dtype)
        extent = Extent(int(inventory.counts.sum()), len(inventory.nodes), self.repeats, *ends)
        source = replace(self.source, table=self.source.table.clear())
        return Outputs(paths, self.flags, self.incidents, self.model, source, extent)

    def _findings_from(self, filled: pl.DataFrame | None) -> Callable[[Model, Digest], Findings]:
        """The findings but for their two large parts, so that a worker can be sent the rest."""
        known: dict[str, Any] = {"positions": self.positions, "command": self.job.command}
        known |= {"runs": self.runs, "notes": self.notes, "filled": filled}
        known["members"] = self._members.drop("runs")
        known["given"] = {name.capitalize(): str(path) for name, path in self.job.files.items()}
        return partial(Findings, incidents=self._incidents, source=self.source, **known)

    @abstractmethod
    def _learning(self, teaching: Teaching, history: Series) -> Steps:
        """The steps of learning, on the log's sample."""

    @abstractmethod
    def _remembered(self, thinning: "Thinning") -> Series:
        """What a history keeps of the log's sample."""

    @abstractmethod
    def _over_time(
        self, name: str, task: Task, reach: np.ndarray, trusting: "Corrections | None" = None
    ) -> pl.DataFrame:
        """What a task finds in all readings, given each node's `reach` in time beyond a scope.

        With `trusting`, it sees only the values that those corrections trust.
        """

    @abstractmethod
    def _judge(self, state: State, overruling: Overruling) -> tuple[State, pl.DataFrame]:
        """`judge_window` on all readings: the state and the gaps."""

    @property
    @abstractmethod
    def _fractional(self) -> set[str]:
        """The columns of times that have parts of a second."""

    @abstractmethod
    def _checksums(self, paths: list[Path]) -> list[str]: ...

    @abstractmethod
    def _drafts(self, tables: Tables, to: Destination) -> AbstractContextManager[Path]:
        """A folder in which the findings and the tables, given their `legend`, are written."""


def judge_window(
    engine: Engine,
    series: Series,
    channels: tuple[str, ...],
    until: int = END,
    swept: Swept | None = None,
) -> tuple[Verdicts, pl.DataFrame]:
    """The detector's verdicts and the `silent_runs` of sorted readings with a log's `channels`.

    They are the whole log, or else some nodes' next stretch of time, which ends at `until`.
    """
    series = with_channels(series, channels, engine.model.channels)  # a saved model may have others
    gaps = silent_runs(engine.model, series, engine.state.latest)
    return engine.advance(series, until, swept), gaps
