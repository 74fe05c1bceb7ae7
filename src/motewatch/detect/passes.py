"""The two passes over a batch of readings, alone and with neighbours, shared among threads."""

from typing import NamedTuple

import numpy as np

from motewatch.detect.copies import originals_of
from motewatch.detect.joint.scoring import judge_jointly
from motewatch.detect.model import Model
from motewatch.detect.neighbours.consensus import speak
from motewatch.detect.records import VERDICT, VOICE
from motewatch.detect.series import Series
from motewatch.detect.sweep import room_to_sweep, sweep
from motewatch.numerics.banks import LANES
from motewatch.numerics.jit import compiled
from motewatch.numerics.spans import offsets
from motewatch.numerics.threads import THREADS, in_parts, thread_map

_THREADED = 40_000  # values from which threads pay
_SPEAKING = 20  # multiplications that take as long as one value's voice
_NO_VOICES = np.empty((0, 0), VOICE)


class Batch(NamedTuple):
    """Sorted readings, where each node's start, and what the pass alone makes of them."""

    series: Series
    starts: np.ndarray
    cells: np.ndarray
    distances: np.ndarray  # from the node's joint boundary; NaN if it has none that can alarm
    whole: bool  # whether it has all of a node's readings at one time, so that copies can be told

    @classmethod
    def of(cls, series: Series, starts: np.ndarray, whole: bool) -> "Batch":
        distances = np.full(len(series.time), np.nan)
        return cls(series, starts, np.empty(series.values.shape, VERDICT), distances, whole)


def judge_alone(model: Model, memories: np.ndarray, batch: Batch, first: np.ndarray) -> None:
    """Fill in a batch's distances and cells, from each node's row `first` on."""
    end = batch.starts[1:]

    def measure(nodes: np.ndarray) -> None:
        for node in nodes.tolist():
            if boundary := model.boundaries[node]:
                rows = slice(first[node], end[node])
                values = batch.series.values[rows, model.joined[node]]
                batch.distances[rows] = boundary.distance(values)

    watched = _watched(model, first, end)
    thread_map(measure, _shares(watched, batch))
    nobody, shifts = np.empty((len(first), 0), np.int32), np.zeros(len(first), np.int64)
    _pass(model, memories, batch, first, end, watched, nobody, _NO_VOICES, batch.cells, shifts)


def judge_together(
    model: Model, memories: np.ndarray, batch: Batch, first: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """The verdicts of each node's rows `first` to `end`, one node after another."""
    rows, channels = batch.cells.shape
    voices, to = np.empty((channels, rows), VOICE), offsets(end - first)
    in_parts(
        lambda part: speak(batch.series.values, batch.cells, *part.indices(rows)[:2], voices),
        rows,
        _SPEAKING * channels,
    )
    cells, watched = np.empty((to[-1], channels), VERDICT), _watched(model, first, end)
    shifts = to[:-1] - first
    _pass(model, memories, batch, first, end, watched, model.neighbours, voices, cells, shifts)
    return cells


def _watched(model: Model, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    return (model.alarming & (end > first)).nonzero()[0]


def _pass(
    model: Model,
    memories: np.ndarray,
    batch: Batch,
    first: np.ndarray,
    end: np.ndarray,
    watched: np.ndarray,
    neighbours: np.ndarray,
    voices: np.ndarray,
    out: np.ndarray,
    shifts: np.ndarray,
) -> None:
    readings = (
        first,
        end,
        batch.starts,
        batch.series.time,
        np.ascontiguousarray(batch.series.values),
    )
    back = (
        originals_of(batch.series, first, end)
        if batch.whole
        else np.zeros(len(batch.cells), np.int16)
    )
    shared = *readings, back, model.profiles, memories, model.intervals, neighbours, out, shifts

    def each_channel(sensors: np.ndarray) -> None:
        sweep(sensors, *shared, model.links, batch.cells, voices, *room_to_sweep())

    def jointly(nodes: np.ndarray) -> None:
        judge_jointly(nodes, *shared, model.joints, batch.distances, room_to_sweep()[0][0])

    lengths = end - first  # lanes that go side by side should end together
    sensors = _sensors((-lengths).argsort(kind="stable"), lengths, out.shape[1])
    thread_map(each_channel, _shares(sensors, batch, LANES))
    thread_map(jointly, _shares(watched, batch))
    if batch.whole and len(copies := np.flatnonzero(back)):
        places = copies + shifts[batch.series.node[copies]]
        out[places] = out[places - back[copies]]


@compiled
def _sensors(nodes: np.ndarray, lengths: np.ndarray, channels: int) -> np.ndarray:
    """Those of the nodes that have rows."""
    sensors, count = np.empty(len(nodes) * channels, np.int64), 0
    for node in nodes:
        for channel in range(channels if lengths[node] else 0):
            sensors[count] = node * channels + channel
            count += 1
    return sensors[:count]


def _shares(items: np.ndarray, batch: Batch, unit: int = 1) -> list[np.ndarray]:
    shares = 8 * THREADS if batch.cells.size > _THREADED else 1
    size = unit * (len(items) // (shares * unit) + 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
