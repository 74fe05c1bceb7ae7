"""What a scan is asked to do, and the steps that it takes whatever the size of the log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motewatch.detect.engine import State
from motewatch.detect.model import Model
from motewatch.detect.model_file import load_model
from motewatch.detect.settings import ChannelFacts, Settings, read_facts
from motewatch.errors import InputError
from motewatch.scanning.state_file import load_state, resumed_state
from motewatch.tables.matching import matched
from motewatch.tables.positions import read_positions
from motewatch.tables.readings import Readings


@dataclass(frozen=True, eq=False)
class Job:
    """How to judge.

    Attributes
    ----------
    model, state
        What to judge with, in place of learning, and where an earlier scan left its nodes.
    positions
        `node`, `x` and `y`, in place of those in the log.
    files, model_file
        Where the positions, the settings and the model were read from.
    command
        The words of a command that repeats the scan.
    """

    settings: Settings
    model: Model | None = None
    positions: pl.DataFrame | None = None
    state: State | None = None
    files: tuple[Path, ...] = ()
    model_file: Path | None = None
    command: tuple[str, ...] = ()

    @classmethod
    def from_options(
        cls,
        model: Model | str | Path | None,
        positions: Any,
        sensitivity: float | None,
        detector: str | None,
        neighbours: bool | None,
        config: str | Path | Mapping[str, ChannelFacts] | None,
        command: tuple[str, ...],
        as_published: bool = False,
        nu: float | None = None,
    ) -> "Job":
        """From the arguments of `scan`."""
        saved = load_model(model) if isinstance(model, str | Path) else model
        return cls(
            choose_settings(saved, sensitivity, detector, neighbours, config, as_published, nu),
            saved,
            None if positions is None else read_positions(positions),
            files=tuple(Path(file) for file in (positions, config) if isinstance(file, str | Path)),
            model_file=Path(model) if isinstance(model, str | Path) else None,
            command=command,
        )

    def resuming(self, state_file: Path) -> "Job":
        model, state = load_state(state_file, self.model and self.model.tuned(self.settings))
        return replace(self, model=model, state=state, files=self._protected(model))

    def first_model(self, source: Readings, nodes: Sequence[str]) -> Model:
        """The given model, made to suit the log; or else one that has all to learn."""
        if self.model:
            return matched(self.model.tuned(self.settings).including(nodes), source)
        self.settings.check_facts(source.channels)
        clock = source.table["time"].dtype == pl.Datetime
        return Model.blank(nodes, source.channels, clock, self.settings)

    def first_state(self, model: Model, node: np.ndarray, time: np.ndarray) -> State:
        """The state to start from, for a log that has readings of these nodes at these times."""
        if self.state:
            return resumed_state(self.state, model, node, time)
        return State.fresh(*model.profiles.shape)

    def positions_for(self, source: Readings) -> pl.DataFrame | None:
        return source.positions if self.positions is None else self.positions

    def inputs(self, source: Readings, model: Model) -> tuple[Path, ...]:
        """The files that no output of a scan with this model may replace."""
        return *source.paths, *self._protected(model)

    def _protected(self, model: Model | None) -> tuple[Path, ...]:
        """The model's own file may be written again, as long as nothing in it has changed."""
        changeable = attrgetter("nodes", "channels", "settings")
        if self.model_file and changeable(model) != changeable(self.model):
            return *self.files, self.model_file
        return self.files


def choose_settings(
    model: Model | None,
    sensitivity: float | None = None,
    detector: str | None = None,
    neighbours: bool | None = None,
    config: str | Path | Mapping[str, ChannelFacts] | None = None,
    as_published: bool = False,
    nu: float | None = None,
) -> Settings:
    """The settings given, over those of the model or the defaults."""
    facts = read_facts(config) if isinstance(config, str | Path) else config and dict(config)
    given: dict[str, Any] = {
        "sensitivity": sensitivity and float(sensitivity),
        "detector": detector,
        "neighbours": neighbours,
        "facts": facts,
        "as_published": as_published or None,
        "nu": nu and float(nu),
    }
    base = msgspec.structs.asdict(model.settings if model else Settings())
    if nu is not None and not (as_published or base["as_published"]):
        raise InputError("--nu needs --as-published; for the usual scan there is --sensitivity")
    if model and as_published and not base["as_published"]:
        raise InputError("the model was learnt without --as-published")
    for name in "detector", "nu":
        if model and given[name] not in (None, base[name]):
            raise InputError(f"the model was learnt with the {name} {base[name]!r}")
    return Settings(**base | {name: value for name, value in given.items() if value is not None})
