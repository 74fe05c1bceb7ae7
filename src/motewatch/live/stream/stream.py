"""The engine, kept running: batches in, verdicts and alerts out. It touches no file or socket."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from motewatch.detect.engine import END, NEVER, Engine, Verdicts, restart_nodes
from motewatch.detect.model import Model
from motewatch.detect.model_file import state_from_bytes, state_to_bytes
from motewatch.detect.readings.series import Series
from motewatch.detect.settings import Settings
from motewatch.detect.statistics import median
from motewatch.errors import InputError
from motewatch.live.alerts.conditions import Conditions
from motewatch.live.alerts.flapping import Flapping
from motewatch.live.alerts.tracker import Alert, Alerts
from motewatch.live.payloads.parser import Arrivals
from motewatch.live.payloads.values import is_marker
from motewatch.live.stream.echoes import Echoes
from motewatch.live.stream.history import Past
from motewatch.live.stream.judged import Judged, in_order
from motewatch.live.stream.learner import Learner
from motewatch.live.stream.noted import Noted
from motewatch.live.stream.renewals import Step, stepped
from motewatch.live.stream.resizing import arranged, with_model
from motewatch.live.stream.timing.clock import NetworkClock, Placed
from motewatch.live.stream.timing.pace import Pace
from motewatch.live.stream.timing.strays import Strays
from motewatch.notes.table import Notes
from motewatch.tables.names import some

_BACKLOG = 30  # days for which a late reading is still learnt from
_PARTS = ("conditions", "flapping", "echoes", "strays", "noted")  # which a state in format 1 lacks


class Stream:
    """Judges with the model `given`, or else learns one as it goes.

    Attributes
    ----------
    tickets
        How many readings it has taken. Each one's ticket is its place among them.
    wait
        Whether a refit that is due is waited for and taken. While a journal is replayed, none is.
    """

    def __init__(self, settings: Settings, given: Model | None = None) -> None:
        self.given = given and given.tuned(settings)
        self.noted = noted = Noted()
        self.clock, self.learner, self.alerts = NetworkClock(), Learner(noted), Alerts(noted)
        self.conditions, self.flapping = Conditions(), Flapping()
        self.echoes, self.strays, self.tickets = Echoes(), Strays(), 0
        self.aware: bool | None = None
        self.wait = True
        self._carried: dict[int, bytes] = {}
        self._restarted: list[int] = []
        self._use(Engine(self.given or Model.blank((), (), True, settings)))

    @property
    def model(self) -> Model:
        return self.engine.model

    @property
    def open_incidents(self) -> dict[str, Alert]:
        """By id, as they were at the last call of `changes`."""
        return self.flapping.open([*self.alerts.open.values(), *self.conditions.open.values()])

    def grow(self, nodes: Sequence[str], channels: Sequence[str], clock: bool) -> None:
        """Make room for the nodes and channels that have been added to the model's own."""
        if (len(nodes), len(channels)) != self.model.profiles.shape:
            self.alerts.gather(self.model)
            known = self.given.including(nodes) if self.given else replace(self.model, clock=clock)
            model = arranged(known, nodes, channels)
            self._use(with_model(self.engine, self.noted.renewed(model) if self.given else model))

    def change(self, settings: Settings, given: Model | None) -> list[Judged]:
        """Go on with other settings, or another model. Returns the readings this has judged."""
        model = self.model
        if given and (given.clock, given.channels) != (model.clock, model.channels):
            raise InputError(
                f"the model does not suit this state, which has {some(model.channels)} by "
                f"{'time' if model.clock else 'reading number'}: use a new --state"
            )
        if given and not (self.given and _same_levels(given, self.given)):
            self.noted.forget_steps()
        if given := given or self.given:
            self.given = given.tuned(settings)
            nodes = list(dict.fromkeys(model.nodes + given.nodes))
            model = arranged(self.given.including(nodes), nodes, model.channels)
        model = self.noted.renewed(model) if given else model.tuned(settings)
        flushed = [self.flush()] if self.model.neighbours.size > model.neighbours.size else []
        self._use(with_model(self.engine, model))
        return flushed

    def heed(self, notes: Notes) -> None:
        """Go on with other notes."""
        self.noted.heed(notes, self.model, self.clock.said)
        if self.given:  # a renewal may have been struck out
            self.change(self.model.settings, None)

    def take(self, batch: Arrivals, arrival: int | None = None, idle: int = 0) -> Judged:
        """Take in readings, and give those whose verdicts are final.

        Where readings come in real time, `arrival` is the time, and `idle` is how long there
        have been none.
        """
        start, self.tickets = self.tickets, self.tickets + len(batch.time)
        series = Series(batch.node, batch.time, batch.values, np.arange(start, self.tickets))
        if any(batch.carried):
            self._carried.update(enumerate(batch.carried, start))
        self.conditions.aware, pieces, taken = bool(self.aware), list[Verdicts](), 0
        for notice in batch.notices:
            if notice.after > taken:
                first, series = series.split(notice.after - taken)
                pieces, taken = pieces + self._take(first, arrival, 0), notice.after
            if self.clock.now != NEVER:
                self.conditions.note(self.model, self.clock, notice)
        return self._judged(pieces + self._take(series, arrival, idle))

    def flush(self) -> Judged:
        """Judge the readings that still wait, with what is known."""
        if self.clock.now == NEVER:
            return self._judged([])
        return self._judged(self._advance(self.clock.release(len(self.model.channels)), END))

    def changes(self, idle: int = 0) -> list[Alert]:
        """The incidents that have opened, worsened or closed since this was last asked."""
        clock, model = self.clock, self.model
        if clock.now == NEVER:
            return []
        latest, now = clock.said.copy(), clock.own_times(idle)
        # What was open by a clock that has since been moved could never be seen to end.
        latest[self._restarted], now[self._restarted], self._restarted = NEVER, END // 2, []
        alerts = self.conditions.changes() + self.alerts.changes(
            model, latest, now, bool(self.aware)
        )
        return self.flapping.fold(alerts, clock.now + idle, clock.pace.day)

    def _use(self, engine: Engine) -> None:
        model, self.engine = engine.model, engine
        self.clock.grow(len(model.nodes))
        self.learner.grow(model)
        self.echoes.grow(model)
        self.interval = median(model.intervals[model.intervals > 0])
        self.clock.pace = Pace.of(self.interval, model.clock, bool(self.aware))

    def _take(self, series: Series, arrival: int | None, idle: int) -> list[Verdicts]:
        pieces: list[Verdicts] = []
        if not self.given and len(series.time):
            self.learner.expect(series, self.clock.heard >= 0)
            while len(series.time) and series.ticket[-1] + 1 >= self.learner.milestone:
                first, series = series.split(self.learner.milestone - int(series.ticket[0]))
                pieces += self._admit(first, arrival, 0)
                self._review()
        return pieces + self._admit(series, arrival, idle)

    def _review(self) -> None:
        """A node with a wrong clock has its memory among the strays, where a refit must find it."""
        clock, state, astray = self.clock, self.engine.state, np.flatnonzero(self.clock.skews.by)
        if len(astray):
            state.alone[astray] = state.together[astray] = self.strays.memory(self.model)[astray]
        self._use(self.learner.review(self.engine, clock.active, clock.now, self.wait))
        if len(astray):
            self.strays.memory(self.model)[astray] = self.engine.state.alone[astray]

    def _admit(self, series: Series, arrival: int | None, idle: int) -> list[Verdicts]:
        if self.clock.pace.local and self.aware:
            self.clock.pace = self.clock.pace._replace(local=False)
        placed = self.clock.admit(series := self._unmarked(series), arrival)
        if self.clock.now == NEVER:
            return []
        self.conditions.hear(self.model, series)
        return self._advance(placed, self.clock.now + idle)

    def _unmarked(self, series: Series) -> Series:
        """Marks for "no value", such as -9999, are missing unless healthy values come near."""
        if not (marked := is_marker(series.values)).any():
            return series
        lows = self.model.profiles["low"][series.node]
        near = np.isfinite(lows) & (lows <= 0.75 * series.values)
        return series._replace(values=np.where(marked & ~near, np.nan, series.values))

    def _advance(self, placed: Placed, until: int) -> list[Verdicts]:
        series, pieces, taken = placed.in_step, list[Verdicts](), 0
        for after, node, skew, time in placed.restarts:
            (first, series), taken = series.split(after - taken), after
            pieces += self._judge(first, int(series.time.min(initial=until)))
            waiting = restart_nodes(self.engine.state, np.array([node])).series
            pieces += self._given(self._alone(waiting))
            self._restarted.append(node)
            self.conditions.note_clock(self.model, node, skew, time)
        pieces += self._judge(series, until)
        if placed.apart:
            pieces += self._judge_apart(placed.apart)
        return pieces

    def _judge(self, series: Series, until: int) -> list[Verdicts]:
        series = self.echoes.originals(series)
        self.alerts.note_gaps(self.model, series, self.engine.state.latest)
        pieces = []
        for verdicts in self.noted.advance(self.engine, series, until, self._renew):
            if not self.given:
                self.learner.remember(verdicts)
            pieces += self._given(verdicts)
        return pieces

    def _renew(self, steps: list[Step]) -> Engine:
        model = stepped(self.model, steps)
        self.learner.forget(steps, model)
        self._use(Engine(model, self.engine.state))
        return self.engine

    def _alone(self, series: Series) -> Verdicts:
        return self.noted.decided(self.model, self.strays.judge(self.model, series))

    def _judge_apart(self, series: Series) -> list[Verdicts]:
        """A time that nothing bears out is not learnt from, and dates no incident in the future."""
        clock, verdicts = self.clock, self._alone(self.echoes.originals(series))
        node, time = verdicts.series[:2]
        astray = clock.skews.by[node] != 0
        if not self.given:
            recent = (time <= clock.front) & (time > clock.front - _BACKLOG * clock.pace.day)
            rows = np.flatnonzero(astray | recent)
            self.learner.remember(Verdicts(verdicts.series.take(rows), verdicts.cells[rows]))
        return self._given(verdicts, np.where(clock.skews.by != 0, END, clock.front))

    def _given(self, verdicts: Verdicts, latest: np.ndarray | None = None) -> list[Verdicts]:
        """With those of copies, at their stated times. No incident is dated after `latest`."""
        pieces = self.echoes.with_copies(verdicts)
        if written := self.clock.written:
            pieces = [
                _at(one, [*map(written.pop, one.series.ticket, one.series.time)]) for one in pieces
            ]
        for piece in pieces:
            series = piece.series
            dated = (
                piece
                if latest is None
                else _at(piece, np.minimum(series.time, latest[series.node]))
            )
            self.alerts.note_flags(self.model, dated)
        return pieces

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
            "alerts": self.alerts.to_data(self.model),
            "carried": self._carried,
            "tickets": self.tickets,
            "aware": self.aware,
            "late": self.clock.late,
            "future": self.clock.future,
        } | {name: getattr(self, name).to_data() for name in ("clock", "learner", *_PARTS)}

    def restore(self, data: dict[str, Any], model: Model, past: Past) -> None:
        engine = Engine(model, state_from_bytes(data["engine"]))
        self.tickets, self.aware, self._carried = data["tickets"], data["aware"], data["carried"]
        self.clock.restore(data["clock"], engine.state.latest)
        self.clock.late, self.clock.future = data["late"], data["future"]
        self.alerts.restore(data["alerts"])
        for name in data.keys() & _PARTS:
            getattr(self, name).restore(data[name])
        self.learner.restore(data["learner"], past, model)
        self._use(engine)
        if model.clock and self.clock.now != NEVER:
            self.clock.age.advance(self.clock.now, 0)  # format 1 has none


def _same_levels(one: Model, other: Model) -> bool:
    return np.array_equal(one.profiles["centre"], other.profiles["centre"], equal_nan=True)


def _at(verdicts: Verdicts, times: Any) -> Verdicts:
    """The same verdicts at times that are no later."""
    cells, times = verdicts.cells.copy(), np.asarray(times, np.int64)
    cells["since"] = np.minimum(cells["since"], times[:, None])
    return Verdicts(verdicts.series._replace(time=times), cells)
