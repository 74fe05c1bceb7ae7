"""The engine: readings in, verdicts out, the same however the readings are cut into batches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motewatch.detect.codes import MISSING, NOT_EVALUATED
from motewatch.detect.model import Model
from motewatch.detect.neighbours.alignment import WAIT
from motewatch.detect.padding import padded, widened
from motewatch.detect.passes import Batch, Swept, judge_alone, judge_together
from motewatch.detect.readings.series import Series
from motewatch.detect.records import MEMORY, VERDICT, opaque
from motewatch.numerics.jit import compiled
from motewatch.numerics.spans import copy_spans, first_from, take_spans

END = np.iinfo(np.int64).max  # as `until`: no more readings will come
NEVER = np.iinfo(np.int64).min  # the latest time of a node that has not reported


class Verdicts(NamedTuple):
    """Readings, and a VERDICT record for each of their channels."""

    series: Series
    cells: np.ndarray

    def take(self, rows: np.ndarray) -> "Verdicts":
        return Verdicts(self.series.take(rows), self.cells.take(rows, axis=0))


@dataclass
class State:
    """All that the engine remembers.

    Each reading is judged twice: alone as it comes, and then with its neighbours, who see only
    that first verdict. So a node's verdicts depend on its direct neighbours and no others.
    `recent` holds the readings that wait for neighbours, or that neighbours may still need.
    """

    alone: np.ndarray  # MEMORY by node and channel
    together: np.ndarray
    latest: np.ndarray  # each node's last time
    recent: Series
    recent_cells: np.ndarray  # their verdicts alone
    waiting: np.ndarray  # how many of each node's last recent readings have no verdict yet

    @classmethod
    def fresh(cls, nodes: int, channels: int) -> "State":
        return cls(
            alone=np.zeros((nodes, channels), MEMORY),
            together=np.zeros((nodes, channels), MEMORY),
            latest=np.full(nodes, NEVER),
            recent=Series.empty(channels),
            recent_cells=np.empty((0, channels), VERDICT),
            waiting=np.zeros(nodes, np.int64),
        )

    def grown(self, nodes: int, channels: int) -> "State":
        """With fresh rows and columns for further nodes and channels."""
        recent = widened(self.recent, channels)
        cells = unevaluated(recent).cells
        cells[:, : self.recent_cells.shape[1]] = self.recent_cells
        return State(
            alone=padded(self.alone, (nodes, channels)),
            together=padded(self.together, (nodes, channels)),
            latest=padded(self.latest, (nodes,), NEVER),
            recent=recent,
            recent_cells=cells,
            waiting=padded(self.waiting, (nodes,)),
        )


class Engine:
    """Advances a model's nodes through their readings.

    Nodes after the first `own` are only followed for their neighbours' sake, and get no verdicts.
    `whole` promises that a node's readings at one time come in one call, as a log's do. A copy of
    a reading then gets that reading's verdict.
    """

    def __init__(
        self, model: Model, state: State | None = None, own: int | None = None, whole: bool = False
    ) -> None:
        self.whole = whole
        self.model, self.own = model, len(model.nodes) if own is None else own
        self.state = state or State.fresh(*model.profiles.shape)

    def advance(self, series: Series, until: int = END, swept: Swept | None = None) -> Verdicts:
        """Take in readings, and give the verdicts that can no longer change.

        `until` promises that no later call brings a reading from before that time. A verdict is
        given once every neighbour has reported since, or `until` is `WAIT` intervals past it. A
        reading older than its node's last one is "not evaluated". A fresh engine may be given what
        has been `swept` of these readings.
        """
        series, latest = series.sorted(), self.state.latest
        starts = series.starts(len(latest))
        if _note_latest(series.time, starts, latest):
            return self._advance(series, starts, until, swept)
        series, late = without_late(series, latest[series.node], self.own)
        return _joined(self.advance(series, until), *late)

    def _advance(
        self, series: Series, starts: np.ndarray, until: int, swept: Swept | None
    ) -> Verdicts:
        model, state = self.model, self.state
        if swept:
            batch, new = Batch(series, starts, swept.cells, self.whole), starts[:-1]
            state.alone = swept.memories
        elif model.neighbours.size and len(state.recent.time):
            batch, new = _after_recent(state, series, starts, self.whole)
        else:
            batch, new = Batch.of(series, starts, self.whole), starts[:-1]
        judge_alone(model, state.alone, batch, new, bool(swept))
        if not model.neighbours.size:
            return Verdicts(series, batch.cells)

        first, stop = new - state.waiting, batch.starts[1:]
        first[self.own :] = stop[self.own :]
        schedule = model.intervals, model.neighbours, state.latest, until
        end, kept = _schedule(batch.series.time, batch.starts, first, *schedule)
        cells = judge_together(model, state.together, batch, first, end)
        *recent, state.recent_cells = take_spans(kept, stop, *batch.series, batch.cells)
        state.recent, state.waiting = Series(*recent), stop - end
        if len(cells) == len(batch.cells):
            return Verdicts(batch.series, cells)
        return Verdicts(Series(*take_spans(first, end, *batch.series)), cells)


def _after_recent(
    state: State, series: Series, starts: np.ndarray, whole: bool
) -> tuple[Batch, np.ndarray]:
    """Each node's recent readings and then its new ones, and the row at which those begin."""
    held = state.recent.starts(len(state.latest))
    both, new = held + starts, held[1:] + starts[:-1]
    room = Series(*(np.empty((both[-1], *old.shape[1:]), old.dtype) for old in state.recent))
    batch, olds = Batch.of(room, both, whole), (*state.recent, state.recent_cells)
    for old, column in zip(olds, (*room, batch.cells), strict=True):
        copy_spans(old, held[:-1], held[1:], column, both)
    for fresh, column in zip(series, room, strict=True):
        copy_spans(fresh.astype(column.dtype, copy=False), starts[:-1], starts[1:], column, new)
    return batch, new


@compiled
def _note_latest(times: np.ndarray, starts: np.ndarray, latest: np.ndarray) -> bool:
    """Move each node's last time on; or say that a reading is older than it, and change nothing."""
    for node in range(len(latest)):
        if starts[node] < starts[node + 1] and times[starts[node]] < latest[node]:
            return False
    for node in range(len(latest)):
        if starts[node] < starts[node + 1]:
            latest[node] = times[starts[node + 1] - 1]
    return True


@compiled
def _schedule(
    times: np.ndarray,
    starts: np.ndarray,
    first: np.ndarray,
    intervals: np.ndarray,
    neighbours: np.ndarray,
    latest: np.ndarray,
    until: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Where each node's rows to judge now end, and where those to keep begin."""
    end, kept, oldest = np.empty(len(first), np.int64), np.empty(len(first), np.int64), until
    for node in range(len(first)):
        heard = END - 1
        for other in neighbours[node]:
            heard = min(heard, latest[other]) if other >= 0 else heard
        horizon = max(heard + 1, until - int(WAIT * intervals[node]))
        end[node] = first_from(times, first[node], starts[node + 1], horizon)
        if end[node] < starts[node + 1]:
            oldest = min(oldest, times[end[node]])
    # Of the rows before any verdict still to come, only each node's last can be needed.
    for node in range(len(first)):
        low, high = starts[node], starts[node + 1]
        kept[node] = max(first_from(times, low, high, oldest) - 1, low)
    return end, kept


def restart_nodes(state: State, nodes: np.ndarray) -> Verdicts:
    """Forget some nodes' past, and give up on their readings that still wait."""
    recent = state.recent
    theirs = np.isin(recent.node, nodes)
    first_waiting = recent.starts(len(state.latest))[1:] - state.waiting
    waiting = theirs & (np.arange(len(theirs)) >= first_waiting[recent.node])
    kept = np.flatnonzero(~theirs)
    state.recent, state.recent_cells = recent.take(kept), state.recent_cells[kept]
    state.alone[nodes] = state.together[nodes] = 0
    state.latest[nodes], state.waiting[nodes] = NEVER, 0
    return unevaluated(recent.take(np.flatnonzero(waiting)))


def without_late(
    series: Series, latest: np.ndarray, own: float = np.inf
) -> tuple[Series, list[Verdicts]]:
    """The readings that are not before their `latest`, and the verdicts of the own nodes' rest."""
    if not (late := series.time < latest).any():
        return series, []
    stale = series.take(np.flatnonzero(late & (series.node < own)))
    return series.take(np.flatnonzero(~late)), [unevaluated(stale)]


def unevaluated(series: Series) -> Verdicts:
    """The verdicts of readings that cannot be judged."""
    cells = np.zeros(series.values.shape, VERDICT)
    cells["flag"] = np.where(np.isnan(series.values), MISSING, NOT_EVALUATED)
    cells["score"] = cells["expected"] = np.nan
    return Verdicts(series, cells)


def _joined(one: Verdicts, other: Verdicts) -> Verdicts:
    series = Series(*map(np.concatenate, zip(one.series, other.series, strict=True)))
    return Verdicts(series, np.concatenate([opaque(one.cells), opaque(other.cells)]).view(VERDICT))
