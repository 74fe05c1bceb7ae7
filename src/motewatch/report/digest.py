"""All that the report needs of any number of verdicts, in a bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.incidents.runs import flagged_runs
from motewatch.report.charts.closeups import closeups, within_budget
from motewatch.report.charts.thinning import POINT, STATES, planes_of, tally, thin, windows_of

WHOLE = 2_500_000  # values up to which every reading is held
# Stretches in all series together: few series share the first, and many the second.
_FEW, _MANY, _ENOUGH = 80_000, 360_000, 1024
_CELLS, _COLUMNS = 400_000, 336  # of the health map


class Grid(NamedTuple):
    """How time is cut: in stretches for thinning, and in columns for the health map."""

    start: int
    end: int
    stretch: int
    column: int

    @classmethod
    def of(cls, model: Model, span: tuple[int, int]) -> "Grid":
        start, end = map(int, span)
        series = max(model.profiles.size, 1)
        stretches = max(_FEW // series, min(_MANY // series, _ENOUGH), 1)
        columns = max(min(_CELLS // max(len(model.nodes), 1), _COLUMNS), 1)
        return cls(start, end, (end - start) // stretches + 1, (end - start) // columns + 1)

    @property
    def columns(self) -> int:
        return (self.end - self.start) // self.column + 1


class Points(NamedTuple):
    """Readings to draw, by channel, then node, then time.

    Those of a series are from `starts[channel × nodes + node]` to the next start. If they are
    `whole`, some have no value, and all channels share the times of the first.
    """

    whole: bool
    nodes: int
    starts: np.ndarray
    time: np.ndarray
    value: np.ndarray
    expected: np.ndarray
    marks: np.ndarray

    def values_of(self, node: int, channel: int) -> np.ndarray:
        first, end = self.starts[channel * self.nodes + node :][:2]
        return self.value[first:end][~np.isnan(self.value[first:end])]


class Held(NamedTuple):
    """Every reading, by node and time. The last three have a row for each channel."""

    node: np.ndarray
    time: np.ndarray
    value: np.ndarray
    expected: np.ndarray
    marks: np.ndarray

    @classmethod
    def of(cls, verdicts: Verdicts) -> "Held":
        series, cells = verdicts
        return cls(series.node, series.time, *planes_of(series.values, cells))

    @classmethod
    def joined(cls, parts: Iterable["Held"]) -> "Held":
        node, time, *planes = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        order = Series(node, time, time, time).order()
        return cls(*(each.take(order, axis=-1) for each in (node, time, *planes)))


@dataclass(frozen=True, eq=False)
class Digest:
    """Counts of verdicts, and the readings worth drawing. Plain arrays, of up to about 60 MB.

    Digests of one model and span merge in any order, however the readings were divided. Only
    `closeups` depends on the division: a batch can give no more context than it holds.

    Attributes
    ----------
    by_time, by_channel
        For each node, how many rows of each column, and values of each channel, are in each of
        `STATES`.
    latest
        Each node's last time.
    outline
        The lowest, highest and worst reading of each stretch of each series, as POINT records.
    closeups, worths
        More points, around flags, and which of them to give up last.
    held
        In place of those points, every reading of a log that is small enough.
    """

    grid: Grid
    by_time: np.ndarray
    by_channel: np.ndarray
    latest: np.ndarray
    outline: np.ndarray
    closeups: np.ndarray
    worths: np.ndarray
    held: Held | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        span: tuple[int, int],
        verdicts: Verdicts,
        runs: pl.DataFrame | None = None,
        rows: int | None = None,
    ) -> "Digest":
        """Digest one batch, in any order.

        `span` is the first and last time of the whole log, as the engine counts time. Readings
        outside it are counted, and not drawn. `runs` are the batch's `flagged_runs`, if at hand.
        `rows` is the number of readings in the whole log; if it is not known, they are thinned.
        """
        grid, verdicts = Grid.of(model, span), _in_order(verdicts)
        series, (nodes, channels) = verdicts.series, model.profiles.shape
        by_time = np.zeros((nodes, grid.columns, len(STATES)), np.uint32)
        by_channel = np.zeros((nodes, channels, len(STATES)), np.int64)
        columns = (series.time.clip(grid.start, grid.end) - grid.start) // grid.column
        tally(series.node, columns, verdicts.cells, by_time, by_channel)

        counted, verdicts = verdicts, _within(grid, verdicts)
        series = verdicts.series
        starts, latest = series.starts(nodes), np.full(nodes, NEVER)
        present = starts[1:] > starts[:-1]
        latest[present] = series.time[starts[1:][present] - 1]
        if rows is not None and rows * channels <= WHOLE:
            none, worths = np.empty(0, POINT), np.empty(0, np.float32)
            return cls(grid, by_time, by_channel, latest, none, none, worths, Held.of(verdicts))
        runs = flagged_runs(model, counted) if runs is None else runs
        outline = _outline(grid, verdicts, starts)
        return cls(grid, by_time, by_channel, latest, outline, *closeups(model, verdicts, runs))

    @classmethod
    def merged(cls, digests: Iterable["Digest"]) -> "Digest":
        """One digest of several. Merging many at a time is quicker than merging in pairs."""
        parts = list(digests)
        if len({(part.grid, part.held is None) for part in parts}) != 1:
            raise ValueError("only digests of one model and span can be merged")
        by_time, by_channel, latest, outlines, near, worths = zip(
            *((p.by_time, p.by_channel, p.latest, p.outline, p.closeups, p.worths) for p in parts),
            strict=True,
        )
        return cls(
            parts[0].grid,
            sum(by_time[1:], by_time[0]),
            sum(by_channel[1:], by_channel[0]),
            np.max(latest, axis=0),
            _thinned_again(parts[0].grid, np.concatenate(outlines), by_channel[0][..., 0].size),
            *within_budget(np.concatenate(near), np.concatenate(worths)),
            parts[0].held and Held.joined(part.held for part in parts if part.held),
        )

    @cached_property
    def points(self) -> Points:
        nodes, channels = self.by_channel.shape[:2]
        if self.held:
            counts = np.tile(np.bincount(self.held.node, minlength=nodes), channels)
            planes = (plane.ravel() for plane in self.held[2:])
            return Points(True, nodes, np.append(0, counts.cumsum()), self.held.time, *planes)
        points = np.concatenate([self.outline, self.closeups])
        points["series"] = points["series"] % channels * nodes + points["series"] // channels
        points, fresh = _by_series(points), np.arange(len(points)) == 0
        for name in ("series", "time", "value"):
            fresh[1:] |= points[name][1:] != points[name][:-1]
        points = points.take(np.flatnonzero(fresh))
        starts = points["series"].searchsorted(np.arange(nodes * channels + 1))
        planes = (plane[0] for plane in planes_of(points["value"][:, None], points[:, None]))
        return Points(False, nodes, starts, points["time"].copy(), *planes)


def _by_series(points: np.ndarray) -> np.ndarray:
    """Points by series, then time."""
    series, time = (np.ascontiguousarray(points[name]) for name in ("series", "time"))
    return points.take(Series(series, time, time, time).order())


def _in_order(verdicts: Verdicts) -> Verdicts:
    return verdicts if verdicts.series.is_sorted() else verdicts.take(verdicts.series.order())


def _within(grid: Grid, verdicts: Verdicts) -> Verdicts:
    inside = (verdicts.series.time >= grid.start) & (verdicts.series.time <= grid.end)
    return verdicts if inside.all() else verdicts.take(np.flatnonzero(inside))


def _outline(grid: Grid, verdicts: Verdicts, starts: np.ndarray) -> np.ndarray:
    channels = verdicts.cells.shape[1]
    series = np.flatnonzero(np.repeat(starts[1:] > starts[:-1], channels))
    node, channel = np.divmod(series, channels)
    rows = {"first": starts[node], "end": starts[node + 1]}
    windows = windows_of(
        series=series, channel=channel, origin=grid.start, width=grid.stretch, **rows
    )
    return thin(verdicts, windows)[0]


def _thinned_again(grid: Grid, points: np.ndarray, count: int) -> np.ndarray:
    """Points are the verdicts of a network that has a node of one channel for each series."""
    points = _by_series(points)
    cells = np.zeros((len(points), 1), VERDICT)
    for name in ("expected", "score", "flag", "kind"):
        cells[name][:, 0] = points[name]
    node, time, values = (points[name].copy() for name in ("series", "time", "value"))
    series = Series(node, time, values.reshape(-1, 1), time)
    return _outline(grid, Verdicts(series, cells), series.starts(count))
