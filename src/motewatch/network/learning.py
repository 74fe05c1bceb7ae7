"""Learning a model from readings, with no labels.

`learn_alone` and `learn_limits` take each node by itself, so a large network can go through them
group by group.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import msgspec
import numpy as np

from motewatch.boundary import Boundary
from motewatch.network.codes import HEALTHY, OFFSET, PASS
from motewatch.network.days import Days
from motewatch.network.engine import Engine
from motewatch.network.grid import bin_edges, on_grid, timekeepers
from motewatch.network.joint import learn_joint
from motewatch.network.links import choose_candidates, fit_links
from motewatch.network.model import Model
from motewatch.network.profile import ENOUGH, learn_profile
from motewatch.network.repeats import doubt_flat_lines
from motewatch.network.series import Series
from motewatch.network.settings import Settings
from motewatch.network.tails import median, quantiles, running_mean
from motewatch.numerics.jit import compiled
from motewatch.numerics.spans import ranges, take_spans
from motewatch.numerics.threads import map_in_turn, thread_map
from motewatch.training.radius import squared_radius

Learnt = TypeVar("Learnt")

_JOINT_ROWS, _JOINT_MOST = 100, 1024  # healthy rows that a joint boundary needs, and takes
_THREADED = 10_000  # readings a node, below which threads only wait for each other
_SILENT = 30  # intervals, at the least, without a reading


def learn(
    sample: Series,
    nodes: Sequence[str],
    channels: Sequence[str],
    clock: bool,
    settings: Settings,
    positions: np.ndarray | None = None,
) -> Model:
    """Learn a network from a sample of its readings, faults and all.

    `positions` has a row of x and y for each node, NaN where unknown.
    """
    sample, model = sample.sorted(), untaught(nodes, channels, clock, settings)
    cells = learn_alone(model, sample)
    if wants_links(model):
        starts, keepers = sample.starts(len(nodes)), timekeepers(len(nodes))
        [times] = take_spans(starts[keepers], starts[keepers + 1], sample.time)
        grid = on_grid(sample, cells, len(nodes), bin_edges(times, len(keepers)))
        links = fit_links(grid, np.arange(len(nodes)), choose_candidates(grid, positions))
        model = linked(model, np.diff(starts), *links)
        cells = Engine(model).advance(sample).cells
    return learn_limits(model, sample, cells).tuned(settings)


def untaught(
    nodes: Sequence[str], channels: Sequence[str], clock: bool, settings: Settings
) -> Model:
    """The model that learning starts from. Limits are learnt at sensitivity 1, and tuned last."""
    return Model.blank(nodes, channels, clock, msgspec.structs.replace(settings, sensitivity=1.0))


def learn_alone(model: Model, sample: Series) -> np.ndarray:
    """Fill in what each node shows by itself, and give the verdicts on the sorted sample so far."""
    _each_node(_learn_alone, model, sample)
    cells = Engine(model).advance(sample).cells
    starts = sample.starts(len(model.nodes))
    changed = np.flatnonzero(_give_up_holding(model.profiles, starts, sample.values, cells))
    if len(rows := ranges(starts[changed], starts[changed + 1])):
        cells[rows] = Engine(model).advance(sample.take(rows)).cells
    return cells


def wants_links(model: Model) -> bool:
    return model.settings.neighbours and len(model.nodes) > 1


def linked(model: Model, counts: np.ndarray, neighbours: np.ndarray, links: np.ndarray) -> Model:
    """The model with its nodes' neighbours. `counts` are their readings in the sample."""
    doubt_flat_lines(model.profiles, counts)
    unbounded = np.isinf(model.profiles["above"])[:, None]  # angles and counters
    links["misfit"] = np.where(unbounded, np.nan, links["misfit"])
    return replace(model, neighbours=neighbours, links=links)


def learn_limits(model: Model, sample: Series, cells: np.ndarray) -> Model:
    """Finish learning, from the verdicts that the model so far gives on the sample."""
    if model.neighbours.size:
        _each_node(_learn_apart, model, sample, cells)
    _each_node(_learn_radius, model, sample, cells)
    return replace(model, boundaries=tuple(_each_node(_learn_together, model, sample, cells)))


def _each_node(
    step: Callable[..., Learnt], model: Model, sample: Series, *columns: np.ndarray
) -> list[Learnt]:
    spans = [slice(*ends) for ends in pairwise(sample.starts(len(model.nodes)).tolist())]
    columns = (sample.time, sample.values, *columns)

    def learn_node(node: int) -> Learnt:
        return step(model, node, *(column[spans[node]] for column in columns))

    nodes = range(len(spans))
    long = len(sample.time) > _THREADED * len(nodes)
    return (thread_map if long else map_in_turn)(learn_node, nodes)


def _learn_alone(model: Model, node: int, times: np.ndarray, values: np.ndarray) -> None:
    gaps = np.diff(times)
    model.intervals[node] = interval = median(gaps[gaps > 0])
    if len(times) >= ENOUGH and interval:
        usual_gap = Days(times[1:], model.clock).often(gaps)
        model.silences[node] = max(_SILENT * interval, 6 * usual_gap)
    for name, profile, column in zip(model.channels, model.profiles[node], values.T, strict=True):
        known = ~np.isnan(column)
        facts = model.settings.facts_of(name)
        learn_profile(profile, times[known], column[known], model.clock, facts)


@compiled
def _give_up_holding(
    profiles: Any, starts: np.ndarray, values: np.ndarray, cells: Any
) -> np.ndarray:
    """Stop holding the jumps of a channel that jumps by nature. Says which nodes have one.

    Such a channel is held a third of the time, or its holds fade away, as when a tank is refilled,
    where a fault would end with a jump back.
    """
    changed = np.zeros(len(profiles), np.bool_)
    for node in range(len(profiles)):
        for channel in range(values.shape[1]):
            profile, end, held, ended, faded = profiles[node, channel], starts[node + 1], 0, 0, 0
            for row in range(starts[node], end):
                value = values[row, channel]
                if cells[row, channel].kind == OFFSET and profile.low <= value <= profile.high:
                    held += 1
                    if row + 1 < end and cells[row + 1, channel].kind == HEALTHY:
                        ended += 1
                        faded += abs(values[row + 1, channel] - value) < profile.step
            if 3 * held > end - starts[node] or (faded >= 2 and 2 * faded > ended):
                profile.hold, changed[node] = np.inf, True
    return changed


def _learn_apart(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> None:
    """How far each channel may be from what its neighbours predict."""
    residuals = np.where(cells["flag"] == PASS, np.abs(values - cells["expected"]), 0)
    for profile, sizes in zip(model.profiles[node], residuals.T, strict=True):
        predicted = sizes > 0
        if np.count_nonzero(predicted) >= ENOUGH:
            sizes, days = sizes[predicted], Days(times[predicted], model.clock)
            most_days = days.habitual(running_mean(sizes, 8))
            profile["apart"] = max(
                7 * quantiles(sizes, 0.6)[0], 2.5 * most_days, 0.4 * profile["step"]
            )


def _learn_radius(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> None:
    """Fit the quarter-sphere to the healthy evidence, with a margin, never inside the limits."""
    for profile, channel in zip(model.profiles[node], cells.T, strict=True):
        scores = channel["score"][channel["flag"] == PASS]
        if len(scores):
            profile["radius"] = max(1.0, 1.25 * squared_radius(scores**2, nu=0.02) ** 0.5)


def _learn_together(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> Boundary | None:
    profiles, passed = model.profiles[node], np.equal(cells["flag"].T, PASS, order="C")
    joined = np.isfinite(profiles["above"]) & (2 * passed.sum(axis=1) > len(times))
    healthy = passed[joined].all(axis=0)
    if np.count_nonzero(healthy) < _JOINT_ROWS:
        return None
    rows = np.flatnonzero(healthy)[:: 1 + len(times) // _JOINT_MOST]
    joined &= np.ptp(values[rows].T.copy(), axis=1) > 0
    if np.count_nonzero(joined) < 2:
        return None
    profiles["joined"] = joined
    days = Days(times[rows], model.clock)
    return learn_joint(model.joints[node], values[rows][:, joined], days, model.settings.detector)
