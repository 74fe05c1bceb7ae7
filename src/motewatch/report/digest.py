"""All that the report needs of any number of verdicts, in a bounded size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.records import VERDICT
from motewatch.detect.series import Series
from motewatch.incidents.runs import flagged_runs
from motewatch.report.closeups import closeups, within_budget
from motewatch.report.thinning import STATES, tally, thin, windows_of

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
    """

    grid: Grid
    by_time: np.ndarray
    by_channel: np.ndarray
    latest: np.ndarray
    outline: np.ndarray
    closeups: np.ndarray
    worths: np.ndarray

    @classmethod
    def of(
        cls,
        model: Model,
        span: tuple[int, int],
        verdicts: Verdicts,
        runs: pl.DataFrame | None = None,
    ) -> "Digest":
        """Digest one batch, in any order.

        `span` is the first and last time of the whole log, as the engine counts time. Readings
        outside it are counted, and not drawn. `runs` are the batch's `flagged_runs`, if at hand.
        """
        grid, verdicts = Grid.of(model, span), _in_order(verdicts)
        series, (nodes, channels) = verdicts.series, model.profiles.shape
        by_time = np.zeros((nodes, grid.columns, len(STATES)), np.uint32)
        by_channel = np.zeros((nodes, channels, len(STATES)), np.int64)
        columns = (series.time.clip(grid.start, grid.end) - grid.start) // grid.column
        tally(series.node, columns, verdicts.cells, by_time, by_channel)

        runs = flagged_runs(model, verdicts) if runs is None else runs
        verdicts = _within(grid, verdicts)
        series = verdicts.series
        starts, latest = series.starts(nodes), np.full(nodes, NEVER)
        present = starts[1:] > starts[:-1]
        latest[present] = series.time[starts[1:][present] - 1]
        outline = _outline(grid, verdicts, starts)
        return cls(grid, by_time, by_channel, latest, outline, *closeups(model, verdicts, runs))

    @classmethod
    def merged(cls, digests: Iterable["Digest"]) -> "Digest":
        """One digest of several. Merging many at a time is quicker than merging in pairs."""
        parts = list(digests)
        if len({part.grid for part in parts}) != 1:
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
        )


def in_order(points: np.ndarray) -> np.ndarray:
    """Points by series, then time."""
    series, time = (np.ascontiguousarray(points[name]) for name in ("series", "time"))
    return points.take(Series(series, time, time, time).order())


def _in_order(verdicts: Verdicts) -> Verdicts:
    series, cells = verdicts
    if series.is_sorted():
        return verdicts
    order = series.order()
    return Verdicts(series.take(order), cells.take(order, axis=0))


def _within(grid: Grid, verdicts: Verdicts) -> Verdicts:
    series, cells = verdicts
    inside = (series.time >= grid.start) & (series.time <= grid.end)
    return verdicts if inside.all() else Verdicts(series.take(inside.nonzero()[0]), cells[inside])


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
    points = in_order(points)
    cells = np.zeros((len(points), 1), VERDICT)
    for name in ("expected", "score", "flag", "kind"):
        cells[name][:, 0] = points[name]
    node, time, values = (points[name].copy() for name in ("series", "time", "value"))
    series = Series(node, time, values.reshape(-1, 1), time)
    return _outline(grid, Verdicts(series, cells), series.starts(count))
