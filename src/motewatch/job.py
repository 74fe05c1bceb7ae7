"""What a scan is asked to do, and the steps that it takes whatever the size of the log."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np
import polars as pl

from motewatch.carrying import carried_on, load_state
from motewatch.network.engine import END, Engine, State, Verdicts
from motewatch.network.learning import untaught
from motewatch.network.model import Model
from motewatch.network.runs import flagged_runs, silent_runs
from motewatch.network.series import Series
from motewatch.network.settings import Settings
from motewatch.tables.matching import matched
from motewatch.tables.readings import Readings

Progress = Callable[[str, float], None]  # told what is being done, and the share done before it


def quietly(stage: str, share: float) -> None:
    """The progress that tells no one."""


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

    def carrying_on(self, state_file: Path) -> "Job":
        model, state = load_state(state_file, self.model and self.model.tuned(self.settings))
        return replace(self, model=model, state=state, files=self._kept_from(model))

    def first_model(self, source: Readings, nodes: Sequence[str]) -> Model:
        """The given model, made to suit the log; or else one that has all to learn."""
        if self.model:
            return matched(self.model.tuned(self.settings).including(nodes), source)
        self.settings.check_facts(source.channels)
        clock = source.table["time"].dtype == pl.Datetime
        return untaught(nodes, source.channels, clock, self.settings)

    def first_state(self, model: Model, node: np.ndarray, time: np.ndarray) -> State:
        """The state to start from, for a log that has readings of these nodes at these times."""
        fresh = State.fresh(*model.profiles.shape)
        return carried_on(self.state, fresh, node, time) if self.state else fresh

    def positions_for(self, source: Readings) -> pl.DataFrame | None:
        return source.positions if self.positions is None else self.positions

    def inputs(self, source: Readings, model: Model) -> tuple[Path, ...]:
        """The files that no output of a scan with this model may replace."""
        return *source.paths, *self._kept_from(model)

    def _kept_from(self, model: Model | None) -> tuple[Path, ...]:
        """The model's own file may be written again, as long as nothing in it has changed."""
        changeable = attrgetter("nodes", "channels", "settings")
        if self.model_file and changeable(model) != changeable(self.model):
            return *self.files, self.model_file
        return self.files


def judge(
    engine: Engine, series: Series, until: int = END
) -> tuple[Verdicts, pl.DataFrame, pl.DataFrame]:
    """Advance an engine through sorted readings: the verdicts, their runs, and the silences."""
    silences = silent_runs(engine.model, series, engine.state.latest)
    verdicts = engine.advance(series, until)
    return verdicts, flagged_runs(engine.model, verdicts), silences
