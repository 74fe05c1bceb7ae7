"""The engine: readings in, verdicts out, the same however the readings are cut into batches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motewatch.network.codes import MISSING, NOT_EVALUATED
from motewatch.network.consensus import NEIGHBOURS, WAIT
from motewatch.network.model import Model
from motewatch.network.records import MEMORY, VERDICT
from motewatch.network.series import Series, by_node
from motewatch.network.sweep import sweep
from motewatch.numerics.threads import THREADS, thread_map

END = np.iinfo(np.int64).max  # as `until`: no more readings will come
NEVER = np.iinfo(np.int64).min  # the latest time of a node that has not reported
_THREADED = 20_000  # values from which threads pay


class Verdicts(NamedTuple):
    """Readings, and a VERDICT record for each of their channels."""

    series: Series
    cells: np.ndarray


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
    recent_distances: np.ndarray
    waiting: np.ndarray  # how many of each node's last recent readings have no verdict yet

    @classmethod
    def fresh(cls, nodes: int, channels: int) -> "State":
        return cls(
            alone=np.zeros((nodes, channels), MEMORY),
            together=np.zeros((nodes, channels), MEMORY),
            latest=np.full(nodes, NEVER),
            recent=Series.empty(channels),
            recent_cells=np.empty((0, channels), VERDICT),
            recent_distances=np.empty(0),
            waiting=np.zeros(nodes, np.int64),
        )


class Engine:
    """Advances a model's nodes through their readings."""

    def __init__(self, model: Model, state: State | None = None) -> None:
        self.model = model
        self.state = state or State.fresh(*model.profiles.shape)

    def advance(self, series: Series, until: int = END) -> Verdicts:
        """Take in readings, and give the verdicts that can no longer change.

        `until` promises that no later call brings a reading from before that time. A verdict is
        given once every neighbour has reported since, or `until` is `WAIT` intervals past it. A
        reading older than its node's last one is "not evaluated".
        """
        series = series.sorted()
        late = series.time < self.state.latest[series.node]
        if not late.any():
            return self._advance(series, until)
        judged = self._advance(series.take(np.flatnonzero(~late)), until)
        return _joined(judged, unevaluated(series.take(np.flatnonzero(late))))

    def _advance(self, series: Series, until: int) -> Verdicts:
        model, state = self.model, self.state
        starts = series.starts(len(model.nodes))
        present = np.flatnonzero(starts[1:] > starts[:-1])
        state.latest[present] = series.time[starts[present + 1] - 1]
        distances = self._distances(series, starts, present)
        cells = self._sweep(series, distances, starts, starts[:-1], starts[1:], None)
        if not model.neighbours.size:
            return Verdicts(series, cells)

        waiting = state.waiting + np.diff(starts)
        if len(state.recent.time):
            series, cells = _joined(
                Verdicts(state.recent, state.recent_cells), Verdicts(series, cells)
            )
            order = by_node(series.node)
            series, cells = series.take(order), cells.take(order, axis=0)
            distances = np.concatenate([state.recent_distances, distances])[order]
            starts = series.starts(len(model.nodes))
        first = starts[1:] - waiting
        ready, kept, end = self._schedule(series, starts, first, until)
        final = self._sweep(series, distances, starts, first, end, cells)
        state.recent, state.recent_cells = series.take(kept), cells.take(kept, axis=0)
        state.recent_distances, state.waiting = distances[kept], starts[1:] - end
        if len(ready) == len(final):
            return Verdicts(series, final)
        return Verdicts(series.take(ready), final.take(ready, axis=0))

    def _distances(self, series: Series, starts: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Each reading's distance from its node's joint boundary; NaN if there is none."""
        model, distances = self.model, np.full(len(series.time), np.nan)

        def score(nodes: np.ndarray) -> None:
            for node in nodes.tolist():
                if boundary := model.boundaries[node]:
                    rows = slice(starts[node], starts[node + 1])
                    distances[rows] = boundary.distance(series.values[rows, model.joined[node]])

        thread_map(score, _shares(present[model.alarming[present]], series))
        return distances

    def _schedule(
        self, series: Series, starts: np.ndarray, first: np.ndarray, until: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows to judge now, the rows to keep, and where each node's judged rows end."""
        model, node, time = self.model, series.node, series.time
        # A neighbour of -1 picks the appended END: there is no one to wait for.
        heard = np.append(self.state.latest, END)[model.neighbours].min(axis=1)
        horizon = np.maximum(heard, until - (WAIT * model.intervals).astype(np.int64) - 1)
        open_ = np.arange(len(time)) >= first[node]
        due = time <= horizon[node]
        ready = np.flatnonzero(open_ & due)
        oldest = time[open_ & ~due].min(initial=until)
        # Of the rows before any verdict still to come, only each node's last can be needed.
        kept = np.zeros(len(time), bool)
        kept[:-1] = time[1:] >= oldest
        kept[starts[1:][starts[1:] > starts[:-1]] - 1] = True
        return ready, np.flatnonzero(kept), first + np.bincount(node[ready], minlength=len(first))

    def _sweep(
        self,
        series: Series,
        distances: np.ndarray,
        starts: np.ndarray,
        first: np.ndarray,
        end: np.ndarray,
        alone: np.ndarray | None,
    ) -> np.ndarray:
        model, cells = self.model, np.empty(series.values.shape, VERDICT)
        if alone is None:
            company = (
                self.state.alone,
                model.intervals,
                model.neighbours[:, :0],
                model.links,
                cells,
            )
        else:
            company = (self.state.together, model.intervals, model.neighbours, model.links, alone)
        shared = (
            first,
            end,
            starts,
            series.time,
            series.values,
            distances,
            model.profiles,
            model.joints,
        )
        room = (5, NEIGHBOURS + 16)  # with space between the threads' cache lines

        def run(nodes: np.ndarray) -> None:
            sweep(nodes, *shared, *company, cells, np.empty(room, np.int64), np.empty(room))

        thread_map(run, _shares(np.flatnonzero(end > first), series))
        return cells


def restart_nodes(state: State, nodes: np.ndarray) -> Verdicts:
    """Forget some nodes' past, and give up on their readings that still wait."""
    recent = state.recent
    theirs = np.isin(recent.node, nodes)
    first_waiting = recent.starts(len(state.latest))[1:] - state.waiting
    waiting = theirs & (np.arange(len(theirs)) >= first_waiting[recent.node])
    kept = np.flatnonzero(~theirs)
    state.recent, state.recent_cells = recent.take(kept), state.recent_cells[kept]
    state.recent_distances = state.recent_distances[kept]
    state.alone[nodes] = state.together[nodes] = 0
    state.latest[nodes], state.waiting[nodes] = NEVER, 0
    return unevaluated(recent.take(np.flatnonzero(waiting)))


def unevaluated(series: Series) -> Verdicts:
    """The verdicts of readings that cannot be judged."""
    cells = np.zeros(series.values.shape, VERDICT)
    cells["flag"] = np.where(np.isnan(series.values), MISSING, NOT_EVALUATED)
    cells["score"] = cells["expected"] = np.nan
    return Verdicts(series, cells)


def _joined(one: Verdicts, other: Verdicts) -> Verdicts:
    series = Series(*map(np.concatenate, zip(one.series, other.series, strict=True)))
    cells = [cells.view(np.int64) for cells in (one.cells, other.cells)]  # records copy slowly
    return Verdicts(series, np.concatenate(cells).view(VERDICT))


def _shares(nodes: np.ndarray, series: Series) -> list[np.ndarray]:
    return np.array_split(nodes, 4 * THREADS) if series.values.size > _THREADED else [nodes]
