"""Notes in a running stream, where one may come long after what it speaks of."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motewatch.detect.engine import END, NEVER, Engine, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.neighbours.alignment import WAIT
from motewatch.detect.readings.series import Series
from motewatch.incidents.runs import SILENCE, are_silent
from motewatch.live.stream.history import Past
from motewatch.live.stream.renewals import Renewal, Step, stepped
from motewatch.notes.table import ACCEPT, DECIDING, NO_NOTE, RENEWING, RETIRED, VISIT, Notes
from motewatch.notes.verdicts import ABSENCE_EXPECTED, SETTLING, overruled, untaught

_EXCUSING = (ACCEPT, VISIT, *RENEWING)  # what they cover is no incident


class Noted:
    """Applies the `notes` in force. Without any, each of its methods changes nothing."""

    def __init__(self) -> None:
        self.notes, self.renewals = Notes(), list[Renewal]()

    def heed(self, notes: Notes, model: Model, latest: np.ndarray) -> None:
        """Go on with these notes, given each node's `latest` time."""
        before = {(r.node, r.channel, r.time): r for r in self.renewals}
        heard = dict(zip(model.nodes, latest.tolist(), strict=True))
        keys = ((n.node, n.channel, n.renewed) for n in notes.rows if n.action in RENEWING)
        self.notes, self.renewals = notes, []
        for node, channel, time in dict.fromkeys(keys):
            last = heard.get(node, time) if node else int(latest.max(initial=time))
            new = Renewal(node, channel, time, max(time, last))
            self.renewals.append(before.get((node, channel, time), new))

    def renewed(self, model: Model) -> Model:
        """A given model, with the steps that have been measured since."""
        steps = [step for renewal in self.renewals for step in renewal.steps or () if step[2]]
        return stepped(model, steps) if steps else model

    def forget_steps(self) -> None:
        """Another model has been given, which knows the new levels."""
        for renewal in self.renewals:
            renewal.steps = renewal.steps and [(*step[:2], 0.0) for step in renewal.steps]

    def advance(
        self, engine: Engine, series: Series, until: int, renew: Callable[[list[Step]], Engine]
    ) -> Iterator[Verdicts]:
        """As `Engine.advance`. `renew` gives the engine to go on with after some steps."""
        while True:
            pending = [renewal for renewal in self.renewals if renewal.steps is None]
            rows = ((one.last_row(engine.model, series), k) for k, one in enumerate(pending))
            row, k = min(((row, k) for row, k in rows if row is not None), default=(None, 0))
            first, series = (series, series) if row is None else series.split(row)
            promise = until if row is None else int(series.time.min(initial=until))
            verdicts = engine.advance(first, promise)
            for renewal in pending:
                renewal.measure(engine.model, verdicts)
            yield self.decided(engine.model, verdicts)
            if row is None:
                return
            if steps := pending[k].finish(engine):
                engine = renew(steps)

    def decided(self, model: Model, verdicts: Verdicts) -> Verdicts:
        """With the notes' flags in place of the detector's."""
        if not self.notes:
            return verdicts
        series, cells = verdicts
        begun = np.where(cells["kind"] != 0, cells["since"], END).min(axis=1, initial=END)
        stretches = series.node, np.minimum(begun, series.time), series.time
        if not len(rows := self._concerned(model, *stretches, (*DECIDING, RETIRED))):
            return verdicts
        done = {
            (model.nodes[node], model.channels[channel], renewal.time): 0.0
            for renewal in self.renewals
            for node, channel, _ in renewal.steps or ()
        }
        rows, cells = rows[series.take(rows).order()], cells.copy()
        noted = Verdicts(series.take(rows), cells[rows])
        cells[rows] = overruled(self.notes, model, noted, done).cells
        return Verdicts(series, cells)

    def taught(self, model: Model, past: Past) -> Past:
        """A sorted history, less what notes rule out or have outdated. What they accept is good."""
        if not self.notes:
            return past
        names, (node, time, *_) = (model.nodes, model.channels), past.series
        series = untaught(self.notes, *names, past.series)
        for renewal in self.renewals:
            for row, channel, step in renewal.steps or ():
                if step:
                    own = slice(*node.searchsorted([row, row + 1]))
                    series.values[own, channel][time[own] < renewal.time] = np.nan
        decided = self.notes.covered(node, time, *names) != NO_NOTE
        return Past(series, past.doubted & ~decided)

    def accepted(self, model: Model, latest: np.ndarray) -> np.ndarray:
        """Whether each sensor's last value is one that a note accepts."""
        nodes, accepting = np.arange(len(latest)), [n.action == ACCEPT for n in self.notes.rows]
        if not any(accepting):
            return np.zeros(model.profiles.shape, bool)
        rows = self.notes.covered(nodes, latest, model.nodes, model.channels)
        return np.append(accepting, False)[rows]

    def due_from(self, model: Model, latest: np.ndarray, now: np.ndarray) -> np.ndarray:
        """When each node's silence counts from: its `latest` time, or the end of its excuse."""
        if not self.notes:
            return latest
        silent, latest = np.flatnonzero(are_silent(model, latest, now)), latest.copy()
        excused = self._concerned(model, silent, latest[silent], now[silent], ABSENCE_EXPECTED)
        for row in silent[excused].tolist():
            spans = self.notes.spans(model.nodes[row], None, ABSENCE_EXPECTED)
            end = max((span.end for span in spans if span.start <= now[row]), default=NEVER)
            latest[row] = NEVER if end >= now[row] else max(latest[row], end)
        return latest

    def over(self, model: Model, latest: np.ndarray, runs: pl.DataFrame) -> np.ndarray:
        """Whether a note has put an end to each of some runs, given each node's `latest` time."""
        over = np.zeros(runs.height, bool)
        if not self.notes:
            return over
        nodes, starts, ends = (runs[name].to_numpy() for name in ("node", "start", "end"))
        rows = self._concerned(model, nodes, starts, np.maximum(latest[nodes], ends), _EXCUSING)
        concerned = runs.select("node", "channel", "start", "end")[rows].rows()
        for row, (node, channel, start, end) in zip(rows, concerned, strict=True):
            if channel == SILENCE:
                continue
            judged = int(latest[node]) - int((WAIT + 1) * model.intervals[node])  # no verdict waits
            sensor = model.nodes[node], model.channels[channel]
            notes = (self.notes.covering(*sensor, time) for time in (start, end, judged))
            first, last, now = (bool(note and note.action in _EXCUSING) for note in notes)
            done = (renewal for renewal in self.renewals if renewal.time <= judged)
            mended = any(renewal.ends(model, node, channel, start, end) for renewal in done)
            over[row] = (first and last) or (now and (last or end <= judged)) or mended
        return over

    def to_data(self) -> Any:
        return self.renewals

    def restore(self, data: Any) -> None:
        self.renewals = msgspec.convert(data, list[Renewal])

    def _concerned(
        self,
        model: Model,
        node: np.ndarray,
        first: np.ndarray,
        last: np.ndarray,
        actions: tuple[str, ...],
    ) -> np.ndarray:
        """The rows of the stretches of time that such a note reaches into, or ends just before.

        It is quick, and spares the other nodes a look at their notes.
        """
        concerned = np.zeros(len(node), bool)
        first = first - (SETTLING * model.intervals[node]).astype(np.int64)
        earliest, latest = int(first.min(initial=END)), int(last.max(initial=NEVER))
        for note in self.notes.rows:
            end = note.renewed if note.action in RENEWING else note.end
            if note.action in actions and note.start <= latest and end >= earliest:
                own = True if note.node is None else node == model.index.get(note.node, -1)
                concerned |= own & (last >= note.start) & (first <= end)
        return np.flatnonzero(concerned)
