"""Learning a model from readings, with no labels.

`run_steps` is the one sequence. Its steps take each node by itself, or with its neighbours, so a
large network can go through them group by group.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from motewatch.detect.channels.facts import fact_table
from motewatch.detect.channels.housekeeping import leave_unjudged
from motewatch.detect.codes import HEALTHY, OFFSET, PASS
from motewatch.detect.days import DAY, READINGS_A_DAY, days_of, often
from motewatch.detect.evidence import missing, neighbour
from motewatch.detect.evidence.shared.history import ENOUGH
from motewatch.detect.joint.learning import learn_boundaries
from motewatch.detect.learning.peers import cap_limits, doubt_flat_lines
from motewatch.detect.learning.profile import learn_profile
from motewatch.detect.learning.trial import Trial
from motewatch.detect.model import Model
from motewatch.detect.neighbours.grid import bin_edges, on_grid, timekeepers
from motewatch.detect.neighbours.links import choose_candidates, fit_links
from motewatch.detect.passes import Batch, Swept, judge_alone, note_predictions
from motewatch.detect.readings.copies import usual_gap
from motewatch.detect.readings.series import Series
from motewatch.detect.records import MEMORY
from motewatch.detect.settings import Settings
from motewatch.detect.statistics import differences
from motewatch.numerics.jit import compiled
from motewatch.numerics.spans import take_spans
from motewatch.numerics.threads import in_parts

_LEARNING = 400  # multiplications that take as long as learning from one value
_SILENT = 30  # intervals, at the least, without a reading


class Steps(Protocol):
    """The steps of learning, on a sample that is held whole or read in partitions."""

    def bin_edges(self, nodes: np.ndarray) -> np.ndarray:
        """The `bin_edges` of these nodes' readings."""

    def learn_alone(self, model: Model) -> tuple[Model, np.ndarray]:
        """`learn_alone`, and each node's number of readings."""

    def try_alone(self, model: Model, edges: np.ndarray | None) -> Model:
        """`try_alone`. With edges, it keeps the grid of the values that pass."""

    def fit_links(self, positions: np.ndarray | None) -> Sequence[np.ndarray]:
        """Each node's neighbours and links, from that grid."""

    def learn_limits(self, model: Model) -> Model:
        """`learn_limits`, from the verdicts of the model so far."""


def run_steps(steps: Steps, blank: Model, positions: np.ndarray | None) -> Model:
    """Fill in a blank model. Limits are learnt at sensitivity 1, and tuned last."""
    settings, nodes = blank.settings, len(blank.nodes)
    model = replace(blank, settings=settings.for_learning())
    model, counts = steps.learn_alone(model)
    if not settings.neighbours or nodes < 2:
        return steps.learn_limits(steps.try_alone(model, None)).tuned(settings)
    days = counts * model.intervals / DAY if model.clock else counts / READINGS_A_DAY
    doubt_flat_lines(model.profiles)
    cap_limits(model.profiles, days)
    model = steps.try_alone(model, steps.bin_edges(timekeepers(nodes)))
    model = steps.learn_limits(_linked(model, *steps.fit_links(positions)))
    cap_limits(model.profiles, days)  # for those that have just been learnt
    return model.tuned(settings)


class StepsInMemory:
    """The steps on a sorted sample of so many nodes."""

    def __init__(self, sample: Series, nodes: int) -> None:
        self._sample, self._starts = sample, sample.starts(nodes)

    def bin_edges(self, nodes: np.ndarray) -> np.ndarray:
        [times] = take_spans(self._starts[nodes], self._starts[nodes + 1], self._sample.time)
        return bin_edges(times, len(nodes))

    def learn_alone(self, model: Model) -> tuple[Model, np.ndarray]:
        learn_alone(model, self._sample)
        return model, np.diff(self._starts)

    def try_alone(self, model: Model, edges: np.ndarray | None) -> Model:
        self.trial = try_alone(model, self._sample)
        self._cells = self.trial.swept.cells
        if edges is not None:
            self.grid = on_grid(self._sample, self._cells, len(model.nodes), edges)
        return model

    def fit_links(self, positions: np.ndarray | None) -> Sequence[np.ndarray]:
        candidates = choose_candidates(self.grid, positions)
        return fit_links(self.grid, np.arange(len(self.grid)), candidates)

    def learn_limits(self, model: Model) -> Model:
        if model.neighbours.size:
            batch = Batch(self._sample, self._starts, self._cells, False)
            note_predictions(model, batch, len(model.nodes))
        return learn_limits(model, self._sample, self._cells)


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
    blank = Model.blank(nodes, channels, clock, settings)
    return run_steps(StepsInMemory(sample.sorted(), len(nodes)), blank, positions)


def learn_alone(model: Model, sample: Series) -> None:
    """Fill in what each node of a sorted sample shows by itself."""
    learnt = model.profiles, model.intervals, model.silences, model.clock, _facts(model)
    _each_sensor(_learn_alone, model, sample, *learnt)
    leave_unjudged(model, sample)


def try_alone(model: Model, sample: Series) -> Trial:
    """The verdicts on a sorted sample, once the profiles that they show to be wrong are mended."""
    memories = np.zeros(model.profiles.shape, MEMORY)
    _, starts, cells, _ = batch = judged_alone(model, sample, memories)
    if (changed := _give_up_holding(model.profiles, starts, sample.values, cells)).any():
        memories[changed] = 0
        judge_alone(model, memories, batch, np.where(changed, starts[:-1], starts[1:]))
    return Trial(sample.ticket, model.profiles.copy(), Swept(cells, memories))


def judged_alone(model: Model, sample: Series, memories: np.ndarray) -> Batch:
    """A sorted sample, with the verdicts that each node gives by itself."""
    batch = Batch.of(sample, sample.starts(len(model.nodes)), whole=True)
    judge_alone(model, memories, batch, batch.starts[:-1])
    return batch


def _linked(model: Model, neighbours: np.ndarray, links: np.ndarray) -> Model:
    """The model with its nodes' neighbours."""
    unbounded = np.isinf(model.profiles["above"])[:, None]  # angles and counters
    links["misfit"] = np.where(unbounded, np.nan, links["misfit"])
    return replace(model, neighbours=neighbours, links=links)


def learn_limits(model: Model, sample: Series, cells: np.ndarray) -> Model:
    """Finish learning, from the sample's verdicts alone, with the neighbours' predictions noted."""
    if model.neighbours.size:
        _each_sensor(_learn_margins, model, sample, model.profiles, cells, model.clock)
    return learn_boundaries(model, sample, cells)


def _facts(model: Model) -> np.ndarray:
    """What `learn_profile` takes of each sensor's `ChannelFacts`, with NaN for None."""
    facts = ("min", "max", "angle", "counter")
    tables = (fact_table(model.settings, fact, model.nodes, model.channels) for fact in facts)
    return np.dstack(list(tables))


def _each_sensor(step: Callable[..., None], model: Model, sample: Series, *given: Any) -> None:
    """Share out a compiled step, which takes a range of node × channels + channel."""
    readings = sample.starts(len(model.nodes)), sample.time, np.ascontiguousarray(sample.values)
    sensors = model.profiles.size
    cost = _LEARNING * sample.values.size // max(sensors, 1)
    in_parts(lambda part: step(*part.indices(sensors)[:2], *readings, *given), sensors, cost)


@compiled
def _learn_alone(
    first: int,
    end: int,
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    profiles: Any,
    intervals: np.ndarray,
    silences: np.ndarray,
    clock: bool,
    facts: np.ndarray,
) -> None:
    for sensor in range(first, end):
        node, channel = divmod(sensor, values.shape[1])
        own = times[starts[node] : starts[node + 1]]
        if channel == 0:
            gaps = differences(own)[1:]
            intervals[node] = interval = usual_gap(gaps)
            if len(own) >= ENOUGH and interval:
                longest = often(days_of(own[1:], clock), gaps)
                silences[node] = max(_SILENT * interval, 6 * longest)
        column = np.empty(len(own))
        for i in range(len(own)):
            column[i] = values[starts[node] + i, channel]
        missing.learn(profiles[node, channel], own, column, clock)
        learn_profile(profiles[node, channel], own, column, clock, facts[node, channel])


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
                profile.jumps_by_nature = changed[node] = True
    return changed


@compiled
def _learn_margins(
    first: int,
    end: int,
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    profiles: Any,
    cells: Any,
    clock: bool,
) -> None:
    """How far each sensor may be from what its neighbours predict."""
    for sensor in range(first, end):
        node, channel = divmod(sensor, values.shape[1])
        rows, count = starts[node + 1] - starts[node], 0
        sizes, when = np.empty(rows), np.empty(rows, np.int64)
        for row in range(starts[node], starts[node + 1]):
            cell = cells[row, channel]
            sizes[count], when[count] = abs(values[row, channel] - cell.expected), times[row]
            count += cell.flag == PASS and sizes[count] > 0
        if count >= ENOUGH:
            neighbour.learn(profiles[node, channel], sizes[:count], days_of(when[:count], clock))
