"""The two passes over a batch of readings, alone and with neighbours, shared among threads."""

from typing import NamedTuple

import numpy as np

from motewatch.detect.joint.published import judge_as_published
from motewatch.detect.joint.scoring import judge_jointly, keep_unusual
from motewatch.detect.model import Model
from motewatch.detect.readings.copies import originals_of
from motewatch.detect.readings.series import Series
from motewatch.detect.records import MEMORY, VERDICT
from motewatch.detect.sweep import Work, room_to_sweep, sweep
from motewatch.numerics.spans import offsets
from motewatch.numerics.threads import in_parts

_JUDGING = 200  # multiplications that take as long as judging one value


class Batch(NamedTuple):
    """Sorted readings, where each node's start, and what the pass alone makes of them."""

    series: Series
    starts: np.ndarray
    cells: np.ndarray
    whole: bool  # whether it has all of a node's readings at one time, so that copies can be told

    @classmethod
    def of(cls, series: Series, starts: np.ndarray, whole: bool) -> "Batch":
        return cls(series, starts, np.empty(series.values.shape, VERDICT), whole)


class Swept(NamedTuple):
    """The cells and memories that `sweep` leaves, of nodes alone and from their first readings."""

    cells: np.ndarray
    memories: np.ndarray


def judge_alone(
    model: Model, memories: np.ndarray, batch: Batch, first: np.ndarray, swept: bool = False
) -> None:
    """Fill in a batch's cells, from each node's row `first` on; or finish `Swept` ones."""
    end = batch.starts[1:]
    if model.settings.as_published:
        for node in np.flatnonzero(end > first).tolist():
            rows = slice(first[node], end[node])
            judge_as_published(
                model, node, batch.series.time[rows], batch.series.values[rows], batch.cells[rows]
            )
        return
    nobody, shifts = np.empty((len(first), 0), np.int32), np.zeros(len(first), np.int64)
    _pass(model, memories, batch, first, end, nobody, batch.cells, shifts, swept)


def judge_together(
    model: Model, memories: np.ndarray, batch: Batch, first: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """The verdicts of each node's rows `first` to `end`, one node after another."""
    to = offsets(end - first)
    cells = np.empty((to[-1], len(model.channels)), VERDICT)
    _pass(model, memories, batch, first, end, model.neighbours, cells, to[:-1] - first)
    return cells


def note_predictions(model: Model, batch: Batch, nodes: int) -> None:
    """Make what their neighbours predict the expected values, in the cells of the first nodes."""
    first, end = batch.starts[:-1], batch.starts[1:].copy()
    end[nodes:] = first[nodes:]
    nothing, shifts = np.empty((len(first), 0), MEMORY), np.zeros(len(first), np.int64)
    _pass(model, nothing, batch, first, end, model.neighbours, batch.cells, shifts)


def _pass(
    model: Model,
    memories: np.ndarray,
    batch: Batch,
    first: np.ndarray,
    end: np.ndarray,
    neighbours: np.ndarray,
    out: np.ndarray,
    shifts: np.ndarray,
    swept: bool = False,
) -> None:
    series, nodes, channels = batch.series, len(memories), out.shape[1]
    back = np.zeros(len(batch.cells), np.int16)
    if batch.whole:
        back = originals_of(series, first, end, model.intervals)
    readings = series.time, np.ascontiguousarray(series.values), batch.cells, back
    network = model.profiles, model.intervals, neighbours, model.links
    work = Work(*readings, batch.starts, first, end, shifts, out, memories, *network)
    cost = _JUDGING * out.size // max(nodes, 1)

    def each_node(part: slice) -> None:
        sweep(work, *part.indices(nodes)[:2], *room_to_sweep(channels))

    if not swept:
        in_parts(each_node, nodes, cost)
    if not neighbours.shape[1]:
        judge_jointly(model, work)
    elif out is not batch.cells and model.alarming.any():
        keep_unusual(work, series.node)
    if batch.whole and len(copies := np.flatnonzero(back)):
        places = copies + shifts[series.node[copies]]
        out[places] = out[places - back[copies]]
