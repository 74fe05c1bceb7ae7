"""The steps of learning, group by group: the same sample, and the same model to the last digit."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from motewatch.detect.learning.sample import Sampler
from motewatch.detect.learning.stages import StepsInMemory, judged_alone, learn_limits
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.detect.neighbours.grid import bin_edges
from motewatch.detect.neighbours.links import choose_candidates, fit_links
from motewatch.detect.passes import note_predictions
from motewatch.detect.readings.series import Series
from motewatch.detect.records import MEMORY
from motewatch.scanning.partitions.disk.store import Store
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.groups import Group, renumbering, split
from motewatch.scanning.partitions.model_parts import model_part, whole_model
from motewatch.scanning.partitions.reading import StoredLog
from motewatch.scanning.partitions.tasks import Runner, Task
from motewatch.scanning.periods.history import Thinning, joined
from motewatch.scanning.teaching import Teaching

_Draw = Callable[[np.ndarray, Workspace], Series]  # the sample of some rows of the model


class StepsInGroups:
    """The `Steps` of learning, as tasks."""

    def __init__(
        self, runner: Runner, log: StoredLog, rows: np.ndarray, teaching: Teaching, history: Series
    ) -> None:
        """`rows` are the log's nodes' rows in the model."""
        sampler, nodes = log.inventory.sampler(len(teaching.channels)), len(teaching.nodes)
        for name, column in zip(Series._fields, history, strict=True):
            runner.work.save(f"history.{name}", column)
        self._from_log = partial(_from_log, log.names, sampler, rows, teaching)
        self._runner, self._draw = runner, partial(_draw, self._from_log, teaching)
        sampled = np.bincount(rows, np.minimum(sampler.shares, 1) * log.inventory.counts, nodes)
        self._sampled = sampled.astype(np.int64) + np.diff(history.starts(nodes))

    def remembered(self, thinning: Thinning) -> Series:
        """What a history keeps of the log's sample, once it has been learnt from."""
        tasks = [partial(_thinned, self._from_log, thinning, group.rows) for group in self._groups]
        return joined(*self._runner.run(("Writing", 1.0, 1.0), tasks))

    def bin_edges(self, nodes: np.ndarray) -> np.ndarray:
        return self._run(0.2, 0.2, [partial(_edges, self._draw, nodes)], "edges", np.ndarray)[0]

    def learn_alone(self, model: Model) -> tuple[Model, np.ndarray]:
        tasks = self._by_group(model, partial(_alone, self._draw))
        done = self._run(0.15, 0.2, tasks, "alone", tuple[bytes, np.ndarray])
        parts, counts = zip(*done, strict=True)
        return self._joined(model, parts), np.concatenate(counts)

    def try_alone(self, model: Model, edges: np.ndarray | None) -> Model:
        tasks = self._by_group(model, partial(_tried, self._draw, edges))
        return self._joined(model, self._run(0.2, 0.25, tasks, "tried", bytes))

    def fit_links(self, positions: np.ndarray | None) -> list[np.ndarray]:
        task = partial(_candidates, positions, [group.rows[0] for group in self._groups])
        [candidates] = self._run(0.25, 0.26, [task], "candidates", np.ndarray)
        shares = np.array_split(range(len(candidates)), min(self._runner.workers, len(candidates)))
        tasks = [partial(_links, rows, candidates[rows]) for rows in shares]
        fitted = self._run(0.26, 0.3, tasks, "links", tuple[np.ndarray, np.ndarray])
        return [np.concatenate(column) for column in zip(*fitted, strict=True)]

    def learn_limits(self, model: Model) -> Model:
        tasks = self._by_group(model, partial(_limits, self._draw))
        return self._joined(model, self._run(0.3, 0.4, tasks, "limits", bytes))

    def _run(self, start: float, end: float, *tasks: Any) -> list[Any]:
        return self._runner.run(("Learning", start, end), *tasks)

    def _by_group(self, model: Model, task: Callable[..., Any]) -> list[Task[Any]]:
        limit = self._runner.sizes.rows(len(model.channels))
        limit *= 2 if model.neighbours.size else 1  # halos get no verdicts, so more readings fit
        groups = split(model.neighbours, self._sampled, self._sampled, limit, self._runner.workers)
        self._groups = [group.without_halo() for group in groups]
        return [partial(task, group, model_to_bytes(model_part(model, group))) for group in groups]

    def _joined(self, model: Model, parts: Sequence[bytes]) -> Model:
        return whole_model(model, self._groups, [model_from_bytes(part) for part in parts])


def _from_log(
    pieces: list[str],
    sampler: Sampler,
    log_rows: np.ndarray,
    teaching: Teaching,
    rows: np.ndarray,
    work: Workspace,
) -> Series:
    numbers = renumbering(rows, len(teaching.nodes))[log_rows]
    return Store(work, pieces, numbers, len(teaching.channels)).sample(sampler)


def _draw(from_log: _Draw, teaching: Teaching, rows: np.ndarray, work: Workspace) -> Series:
    """Drawing a sample from the store again is quicker than keeping it."""
    history = Series(*(work.array(f"history.{name}") for name in Series._fields))
    return teaching.sample(from_log(rows, work), history, rows)


def _thinned(from_log: _Draw, thinning: Thinning, rows: np.ndarray, work: Workspace) -> Series:
    kept = thinning.of(from_log(rows, work))
    return kept._replace(node=rows.astype(np.int32)[kept.node])


def _edges(draw: _Draw, rows: np.ndarray, work: Workspace) -> np.ndarray:
    return bin_edges(draw(rows, work).time, len(rows))


def _alone(draw: _Draw, group: Group, part: bytes, work: Workspace) -> tuple[bytes, np.ndarray]:
    steps = StepsInMemory(draw(group.rows, work), group.own)
    model, counts = steps.learn_alone(model_from_bytes(part))
    return model_to_bytes(model), counts


def _tried(
    draw: _Draw, edges: np.ndarray | None, group: Group, part: bytes, work: Workspace
) -> bytes:
    steps = StepsInMemory(draw(group.rows, work), group.own)
    model = steps.try_alone(model_from_bytes(part), edges)
    if edges is not None:
        work.save(f"grid/{group.rows[0]}", steps.grid)
    return model_to_bytes(model)


def _candidates(positions: np.ndarray | None, firsts: list[int], work: Workspace) -> np.ndarray:
    """Join the grid, whose groups are consecutive nodes, and look through it whole."""
    grid = np.concatenate([work.array(f"grid/{first}") for first in firsts])
    work.save("grid/whole", grid)
    return choose_candidates(grid, positions)


def _links(rows: np.ndarray, candidates: np.ndarray, work: Workspace) -> Sequence[np.ndarray]:
    return fit_links(work.array("grid/whole"), rows, candidates)


def _limits(draw: _Draw, group: Group, part: bytes, work: Workspace) -> bytes:
    """Judge a group's sample, with its halo's, and finish its own nodes."""
    model, (rows, own) = model_from_bytes(part), group
    batch = judged_alone(model, draw(rows, work).sorted(), np.zeros(model.profiles.shape, MEMORY))
    if model.neighbours.size:
        note_predictions(model, batch, own)
    ours, model = np.arange(batch.starts[own]), model_part(model, Group(np.arange(own), own))
    return model_to_bytes(learn_limits(model, batch.series.take(ours), batch.cells[: len(ours)]))
