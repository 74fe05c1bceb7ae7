"""The engine, kept running: batches in, verdicts and alerts out. It touches no file or socket."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from motewatch.detect.engine import (
    END,
    NEVER,
    Engine,
    Verdicts,
    restart_nodes,
    unevaluated,
    without_late,
)
from motewatch.detect.model import Model
from motewatch.detect.model_file import state_from_bytes, state_to_bytes
from motewatch.detect.series import Series
from motewatch.detect.settings import Settings
from motewatch.detect.statistics import median
from motewatch.errors import InputError
from motewatch.incidents.runs import PATIENCE
from motewatch.live.alerts.tracker import Alert, Alerts
from motewatch.live.payloads.fields import is_marker
from motewatch.live.payloads.parser import Arrivals
from motewatch.live.stream.clock import HOUR, NetworkClock
from motewatch.live.stream.history import Past
from motewatch.live.stream.judged import Judged, in_order
from motewatch.live.stream.learner import Learner
from motewatch.live.stream.resizing import arranged, with_model
from motewatch.notes.table import Notes
from motewatch.numerics.jit import compiled
from motewatch.tables.names import some

_NUMBERED_LEAP = 1_000  # for an hour, where times are reading numbers


class Stream:
    """Judges with the model `given`, or else learns one as it goes.

    Attributes
    ----------
    tickets
        How many readings it has taken. Each one's ticket is its place among them.
    wait
        Whether a refit is waited for when it is due, which makes a replay repeatable.
    """

    def __init__(self, settings: Settings, given: Model | None = None) -> None:
        self.given = given and given.tuned(settings)
        self.clock, self.learner, self.alerts = NetworkClock(), Learner(), Alerts()
        self.notes = Notes()
        self.tickets = self.late = self.future = 0
        self.aware: bool | None = None
        self.wait: bool | None = True
        self._carried: dict[int, bytes] = {}
        self._use(Engine(self.given or Model.blank((), (), True, settings)))

    @property
    def model(self) -> Model:
        return self.engine.model

    @property
    def open_incidents(self) -> dict[str, Alert]:
        """By id, as they were at the last call of `changes`."""
        return self.alerts.open

    def grow(self, nodes: Sequence[str], channels: Sequence[str], clock: bool) -> None:
        """Make room for the nodes and channels that have been added to the model's own."""
        if (len(nodes), len(channels)) != self.model.profiles.shape:
            self.alerts.gather(self.model)
            known = self.given.including(nodes) if self.given else replace(self.model, clock=clock)
            self._use(with_model(self.engine, arranged(known, nodes, channels)))

    def change(self, settings: Settings, given: Model | None) -> list[Judged]:
        """Go on with other settings, or another model. Returns the readings this has judged."""
        model = self.model
        if given and (given.clock, given.channels) != (model.clock, model.channels):
            raise InputError(
                f"the model does not suit this state, which has {some(model.channels)} by "
                f"{'time' if model.clock else 'reading number'}: use a new --state"
            )
        if given := given or self.given:
            self.given = given.tuned(settings)
            nodes = list(dict.fromkeys(model.nodes + given.nodes))
            model = arranged(self.given.including(nodes), nodes, model.channels)
        model = model if given else model.tuned(settings)
        flushed = [self.flush()] if self.model.neighbours.size > model.neighbours.size else []
        self._use(with_model(self.engine, model))
        return flushed

    def take(self, batch: Arrivals, arrival: int | None = None, idle: int = 0) -> Judged:
        """Take in readings, and give those whose verdicts are final.

        Where readings come in real time, `arrival` is the time, and `idle` is how long there
        have been none.
        """
        start, self.tickets = self.tickets, self.tickets + len(batch.time)
        series = Series(batch.node, batch.time, batch.values, np.arange(start, self.tickets))
        if any(batch.carried):
            self._carried.update(enumerate(batch.carried, start))
        pieces: list[Verdicts] = []
        if not self.given:
            self.learner.expect(series, self.clock.heard >= 0)
            while (count := self.learner.milestone - start) <= len(series.time):
                (first, series), start = series.split(count), start + count
                pieces += self._admit(first, arrival, 0)
                self._use(
                    self.learner.review(self.engine, self.clock.active, self.clock.now, self.wait)
                )
        return self._judged(pieces + self._admit(series, arrival, idle))

    def flush(self) -> Judged:
        """Judge the readings that still wait, with what is known."""
        if self.clock.now == NEVER:
            return self._judged([])
        believed, future = self.clock.release(self._leap, len(self.model.channels))
        return self._judged(self._advance(believed, future, END))

    def changes(self, idle: int = 0) -> list[Alert]:
        """The incidents that have opened, worsened or closed since this was last asked."""
        if self.clock.now == NEVER:
            return []
        now = self.clock.now + idle - self.clock.lag
        return self.alerts.changes(self.model, self.engine.state.latest, now, bool(self.aware))

    def _use(self, engine: Engine) -> None:
        model, self.engine = engine.model, engine
        self.clock.grow(len(model.nodes))
        self.learner.grow(model)
        self.interval = median(model.intervals[model.intervals > 0])
        self._leap = max(int(PATIENCE * self.interval), HOUR if model.clock else _NUMBERED_LEAP)

    def _admit(self, series: Series, arrival: int | None, idle: int) -> list[Verdicts]:
        believed, future = self.clock.admit(self._unmarked(series), self._leap, arrival)
        if self.clock.now == NEVER:
            return []
        return self._advance(believed, future, self.clock.now + idle)

    def _unmarked(self, series: Series) -> Series:
        """Marks for "no value", such as -9999, are missing unless healthy values come near."""
        if not (marked := is_marker(series.values)).any():
            return series
        lows = self.model.profiles["low"][series.node]
        near = np.isfinite(lows) & (lows <= 0.75 * series.values)
        return series._replace(values=np.where(marked & ~near, np.nan, series.values))

    def _advance(self, series: Series, future: Series | None, until: int) -> list[Verdicts]:
        pieces = []
        if future is not None:
            self.future += len(future.time)
            pieces.append(unevaluated(future))
        while True:
            before = _latest_before(series.node, series.time, self.engine.state.latest.copy())
            if (row := self.clock.set_back(series, before, self._leap)) is None:
                return pieces + self._judge(series, before, until)
            first, series = series.split(row + 1)
            pieces += self._judge(first, before[: row + 1], int(series.time.min(initial=until)))
            pieces.append(restart_nodes(self.engine.state, first.node[-1:]))

    def _judge(self, series: Series, before: np.ndarray, until: int) -> list[Verdicts]:
        model, (series, pieces) = self.model, without_late(series, before)
        self.late += len(before) - len(series.time)
        self.alerts.note_gaps(model, series, self.engine.state.latest)
        verdicts = self.engine.advance(series, until)
        self.alerts.note_flags(model, verdicts)
        if not self.given:
            self.learner.remember(verdicts)
        return [*pieces, verdicts]

    def _judged(self, pieces: list[Verdicts]) -> Judged:
        alone = len(pieces) == 1 and len(pieces[0].cells) < 2
        series, cells = pieces[0] if alone else in_order(pieces, len(self.model.channels))[0]
        if not self._carried:
            return Judged(series, cells, [b""] * len(cells))
        return Judged(series, cells, [self._carried.pop(t, b"") for t in series.ticket.tolist()])

    def to_data(self) -> dict[str, Any]:
        """All but the models and the learner's past, which change seldom and are stored apart."""
        return {
            "engine": state_to_bytes(self.engine.state),
            "clock": self.clock.to_data(),
            "learner": self.learner.to_data(),
            "alerts": self.alerts.to_data(self.model),
            "carried": self._carried,
        } | {name: getattr(self, name) for name in ("tickets", "late", "future", "aware")}

    def restore(self, data: dict[str, Any], model: Model, past: Past) -> None:
        self.tickets, self.late, self.future = data["tickets"], data["late"], data["future"]
        self.aware, self._carried = data["aware"], data["carried"]
        self.clock.restore(data["clock"])
        self.learner.restore(data["learner"], past, model)
        self.alerts.restore(data["alerts"])
        self._use(Engine(model, state_from_bytes(data["engine"])))


@compiled
def _latest_before(node: np.ndarray, time: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """The latest time that each reading's node had stated, given `latest` before the first."""
    before = np.empty(len(node), np.int64)
    for row in range(len(node)):
        before[row] = latest[node[row]]
        latest[node[row]] = max(before[row], time[row])
    return before
