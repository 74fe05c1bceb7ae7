"""Finer thinning around runs of flags, on the node and its neighbours, within a budget."""

import numpy as np
import polars as pl

from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.incidents.runs import SILENCE
from motewatch.numerics.spans import firsts_from
from motewatch.report.charts.thinning import most_points, thin, windows_of

BUDGET = 400_000  # points
NEIGHBOURS = 3  # drawn beside a node
CONTEXT = 60  # intervals shown on each side of a run, unless its own length is more
_EVENTS = 200  # runs of events in a batch that are worth as much as faults
# Stretches in a window, and the worth of a point. Many runs get a sketch before a few get detail.
_SKETCH, _DETAIL, _NEIGHBOUR = (48, 100.0), (360, 1.0), (120, 0.5)


def closeups(model: Model, verdicts: Verdicts, runs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The points around the runs in sorted verdicts, and what each is worth."""
    runs = runs.filter(pl.col("channel") != SILENCE)
    node, channel, start, end, readings, failed, score = (
        runs[name].to_numpy()
        for name in ("node", "channel", "start", "end", "readings", "failed", "score")
    )
    margin = np.maximum(end - start, CONTEXT * model.intervals[node]).astype(np.int64)
    start, end = start - margin, end + margin + 1
    weight = np.sqrt(failed + readings / 4) + np.tanh(score / 100)

    # An event has a run on every node, but only the one that saw most of it is drawn.
    events = np.flatnonzero(runs["event"].to_numpy() > readings / 2)
    weight[events[np.argsort(-score[events], kind="stable")[_EVENTS:]]] /= 1000

    others = model.neighbours[node, :NEIGHBOURS].T
    stretches, worth = np.array([_SKETCH, _DETAIL] + [_NEIGHBOUR] * len(others)).T
    nodes = np.concatenate([node, node, *others]).astype(np.int64)
    channel, start, end = (np.tile(column, len(worth)) for column in (channel, start, end))
    worths = np.outer(worth, weight).ravel().astype(np.float32)
    # A neighbour of -1 picks an empty range of rows.
    starts, times = verdicts.series.starts(len(model.nodes)), verdicts.series.time
    low, high = starts[nodes], starts[nodes + 1]
    windows = windows_of(
        series=nodes * len(model.channels) + channel,
        channel=channel,
        first=firsts_from(times, low, high, start),
        end=firsts_from(times, low, high, end),
        origin=start,
        width=(end - start) // np.repeat(stretches, len(node)) + 1,
    )
    order = np.argsort(-worths, kind="stable")
    order = order[(windows["end"] > windows["first"])[order]]
    order = order[most_points(windows[order], times).cumsum() <= 1.5 * BUDGET]
    points, counts = thin(verdicts, windows[order])
    return within_budget(points, np.repeat(worths[order], counts))


def within_budget(points: np.ndarray, worths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points of most worth."""
    if len(points) <= BUDGET:
        return points, worths
    kept = np.argsort(-worths, kind="stable")[:BUDGET]
    return points.take(kept), worths[kept]
