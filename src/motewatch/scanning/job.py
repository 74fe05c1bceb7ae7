"""What a scan is asked to do, and the steps that it takes whatever the size of the log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.model_file import load_model
from motewatch.detect.settings import Settings, read_config
from motewatch.errors import InputError
from motewatch.filling.length import gap_length
from motewatch.notes.reading import notes_of, sheet_of
from motewatch.notes.sheet import Sheet
from motewatch.notes.table import Notes
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.periods.past import Past
from motewatch.scanning.periods.state_file import StateFile, load_state
from motewatch.tables.matching import matched
from motewatch.tables.names import some
from motewatch.tables.options import ReadOptions
from motewatch.tables.positions import read_positions
from motewatch.tables.readings import Finding, Readings


@dataclass(frozen=True, eq=False)
class Job:
    """How to judge.

    Attributes
    ----------
    model
        What to judge with, in place of learning.
    positions
        `node`, `x` and `y`, in place of those in the log.
    state
        What earlier scans left, if they left anything.
    notes, options
        The cells of the notes, whose times are read as the log's are.
    fill, max_gap
        Whether the filled table is wanted, and the longest gap to fill.
    hindsight, as_mote
        Whether verdicts may use later readings; or only what the exported C has.
    files
        The files that were given beside the logs, by option.
    command
        The words of a command that repeats the scan.
    """

    settings: Settings
    model: Model | None = None
    positions: pl.DataFrame | None = None
    state: StateFile | None = None
    notes: Sheet | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    fill: bool = False
    max_gap: str | int | timedelta | None = None
    files: Mapping[str, Path] = field(default_factory=dict)
    command: tuple[str, ...] = ()
    hindsight: bool = True
    as_mote: bool = False

    @classmethod
    def from_options(
        cls, asked: Mapping[str, Any], options: ReadOptions, command: tuple[str, ...]
    ) -> "Job":
        """From the arguments of `scan`."""
        files = {
            name: Path(asked[name])
            for name in ("model", "positions", "config", "notes", "state")
            if isinstance(asked[name], str | Path)
        }
        model = load_model(files["model"]) if "model" in files else asked["model"]
        judging = {name: asked[name] for name in list(signature(choose_settings).parameters)[1:]}
        return cls(
            choose_settings(model, **judging),
            model,
            None if asked["positions"] is None else read_positions(asked["positions"]),
            load_state(files["state"]) if "state" in files else None,
            None if asked["notes"] is None else sheet_of(asked["notes"]),
            options,
            asked["fill"],
            asked["max_gap"],
            files,
            command,
            asked["hindsight"],
            asked["as_mote"],
        )

    @property
    def looks_ahead(self) -> bool:
        return self.hindsight and not (self.as_mote or self.settings.as_published)

    def judging_with(self, model: Model) -> Model:
        return model.on_a_mote() if self.as_mote else model

    def past_of(self, source: Readings, log: Inventory) -> Past | None:
        if "state" not in self.files:
            return None
        zoned = getattr(source.table["time"].dtype, "time_zone", None) is not None
        return Past(self.files["state"], self.state, log, _has_clock(source), zoned)

    def first_model(
        self, source: Readings, nodes: Sequence[str], past: Past | None
    ) -> tuple[Model, bool]:
        """A finished model that suits the log, or else a blank; and whether it is to be learnt."""
        nodes = list(dict.fromkeys([*(past.nodes if past else ()), *nodes]))
        if model := self.model or (past and past.model_then()):
            model = matched(model.tuned(self.settings).including(nodes), source)
            if past and self.model:
                past.check(model)
            return model, False
        self.settings.check_facts(source.channels)
        if past:
            past.check_nodes()
        return Model.blank(nodes, source.channels, _has_clock(source), self.settings), True

    def positions_for(self, source: Readings) -> pl.DataFrame | None:
        return source.positions if self.positions is None else self.positions

    def notes_for(self, source: Readings, model: Model) -> Notes:
        if self.notes is None:
            return Notes()
        notes = notes_of(self.notes, source.table["time"].dtype, self.options)
        return notes.checked().spelt_as(model.nodes, model.channels)

    def units_for(self, source: Readings) -> dict[str, str]:
        given = {name: self.settings.facts_of(name).unit for name in source.channels}
        return source.units | {name: unit for name, unit in given.items() if unit is not None}

    def longest_gap(self, clock: bool) -> int:
        return gap_length(self.max_gap, clock)

    def remarks(self, model: Model) -> Iterator[Finding]:
        if absent := self.settings.unmatched(model.nodes):
            yield Finding("config", f"no node matches {some(absent)}", notable=True)

    def inputs(self, source: Readings, model: Model) -> tuple[Path, ...]:
        """The files that no output of a scan with this model may replace.

        The model's own file may be written again, as long as nothing in it has changed.
        """
        changeable = attrgetter("nodes", "channels", "settings")
        free = {"state"} | (
            {"model"} if self.model and changeable(model) == changeable(self.model) else set()
        )
        return *source.paths, *(path for name, path in self.files.items() if name not in free)

    def sources(self, logs: Sequence[Path]) -> list[Path]:
        """The files that decide the outputs. The state is left out, since the scan changes it."""
        given = (path for name, path in self.files.items() if name != "state")
        return list(dict.fromkeys([*logs, *given]))


def _has_clock(source: Readings) -> bool:
    return source.table["time"].dtype == pl.Datetime


def choose_settings(
    model: Model | None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    as_published: bool = False,
    nu: float | None = None,
) -> Settings:
    """The settings given, over those of the model or the defaults."""
    given: dict[str, Any] = {
        "sensitivity": sensitivity and float(sensitivity),
        "detector": detector,
        "neighbours": neighbours,
        "as_published": as_published or None,
        "nu": nu and float(nu),
    }
    if config is not None:
        tables = read_config(config)
        given |= {"facts": tables.channels, "dataset": tables.dataset}
    base = msgspec.structs.asdict(model.settings if model else Settings())
    if nu is not None and not (as_published or base["as_published"]):
        raise InputError("--nu needs --as-published; for the usual scan there is --sensitivity")
    if model and as_published and not base["as_published"]:
        raise InputError("the model was learnt without --as-published")
    for name in "detector", "nu":
        if model and given[name] not in (None, base[name]):
            raise InputError(f"the model was learnt with the {name} {base[name]!r}")
    return Settings(**base | {name: value for name, value in given.items() if value is not None})
