"""The steps of learning, group by group: the same sample, and the same model to the last digit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from motewatch.detect.copies import without_copies
from motewatch.detect.engine import Engine
from motewatch.detect.learning.sample import Sampler
from motewatch.detect.learning.stages import StepsInMemory, learn_limits
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.detect.neighbours.grid import bin_edges
from motewatch.detect.neighbours.links import choose_candidates, fit_links
from motewatch.detect.series import Series
from motewatch.scanning.partitions.groups import Group, renumbering, split
from motewatch.scanning.partitions.intake import Intake
from motewatch.scanning.partitions.parts import model_part, whole_model
from motewatch.scanning.partitions.shelf import Shelf
from motewatch.scanning.partitions.site import Site, Stage
from motewatch.scanning.partitions.workspace import Workspace


@dataclass(frozen=True)
class _Samples:
    """Draws any nodes' sample from the shelf, which is quicker than keeping it."""

    pieces: list[str]
    sampler: Sampler
    channels: int

    def of(self, work: Workspace, rows: np.ndarray) -> Series:
        numbers = renumbering(rows, len(self.sampler.shares))
        sample = Shelf(work, self.pieces, numbers, self.channels).sample(self.sampler)
        return without_copies(sample, len(rows))


@dataclass(frozen=True)
class _Lesson:
    """A group, and its part of the model so far."""

    number: int
    group: Group
    model: bytes


class StepsInGroups:
    """The `Steps` of learning, as tasks."""

    def __init__(self, site: Site, intake: Intake) -> None:
        counts, *ends = (intake.census[name].to_numpy() for name in ("count", "first", "last"))
        first, last = np.clip(ends, *intake.span)
        sampler = Sampler(counts, last - first, channels := len(intake.source.channels))
        self._site, self._samples = site, _Samples(intake.names, sampler, channels)
        self._sampled = (np.minimum(sampler.shares, 1) * counts).astype(np.int64)
        self._limit = site.sizes.rows(channels)

    def bin_edges(self, nodes: np.ndarray) -> np.ndarray:
        return self._site.run(_stage(0.15, 0.15), partial(_edges, self._samples), [nodes])[0]

    def learn_alone(self, model: Model, edges: np.ndarray | None) -> tuple[Model, np.ndarray]:
        task, parts = partial(_alone, self._samples, edges), self._split(model)
        learnt, counts = zip(*self._site.run(_stage(0.15, 0.25), task, parts), strict=True)
        return self._joined(model, learnt), np.concatenate(counts)

    def fit_links(self, positions: np.ndarray | None) -> list[np.ndarray]:
        site, groups = self._site, len(self._groups)
        [candidates] = site.run(_stage(0.25, 0.26), partial(_candidates, positions), [groups])
        shares = np.array_split(np.arange(len(candidates)), min(site.hands, len(candidates)))
        fitted = site.run(_stage(0.26, 0.3), _fitted, [(rows, candidates[rows]) for rows in shares])
        return [np.concatenate(column) for column in zip(*fitted, strict=True)]

    def learn_limits(self, model: Model) -> Model:
        task, parts = partial(_limits, self._samples), self._split(model)
        return self._joined(model, self._site.run(_stage(0.3, 0.4), task, parts))

    def _split(self, model: Model) -> list[_Lesson]:
        limit = self._limit * (2 if model.neighbours.size else 1)  # halos get no verdicts
        groups = split(model.neighbours, self._sampled, self._sampled, limit, self._site.hands)
        self._groups = [group.without_halo() for group in groups]
        return [_Lesson(n, g, model_to_bytes(model_part(model, g))) for n, g in enumerate(groups)]

    def _joined(self, model: Model, parts: Sequence[bytes]) -> Model:
        return whole_model(model, self._groups, [model_from_bytes(part) for part in parts])


def _stage(start: float, end: float) -> Stage:
    return "Learning", start, end


def _edges(samples: _Samples, work: Workspace, rows: np.ndarray) -> np.ndarray:
    return work.once("edges", np.ndarray, lambda: bin_edges(samples.of(work, rows).time, len(rows)))


def _alone(
    samples: _Samples, edges: np.ndarray | None, work: Workspace, lesson: _Lesson
) -> tuple[bytes, np.ndarray]:
    """Learn each node by itself, keep its part of the grid, and count its sample."""

    def compute() -> tuple[bytes, np.ndarray]:
        steps = StepsInMemory(samples.of(work, lesson.group.rows), lesson.group.own)
        model, counts = steps.learn_alone(model_from_bytes(lesson.model), edges)
        if edges is not None:
            work.save(f"grid/{lesson.number}", steps.grid)
        return model_to_bytes(model), counts

    return work.once(f"alone/{lesson.number}", tuple[bytes, np.ndarray], compute)


def _candidates(positions: np.ndarray | None, work: Workspace, groups: int) -> np.ndarray:
    """Join the grid, whose groups are consecutive nodes, and look through it whole."""

    def compute() -> np.ndarray:
        grid = np.concatenate([work.array(f"grid/{number}") for number in range(groups)])
        work.save("grid/whole", grid)
        return choose_candidates(grid, positions)

    return work.once("candidates", np.ndarray, compute)


def _fitted(work: Workspace, share: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    fit = partial(fit_links, work.array("grid/whole"), *share)
    return work.once(f"links/{share[0][0]}", tuple[np.ndarray, np.ndarray], fit)


def _limits(samples: _Samples, work: Workspace, lesson: _Lesson) -> bytes:
    """Judge a group's sample, with its halo's, and finish its own nodes."""

    def compute() -> bytes:
        model, (rows, own) = model_from_bytes(lesson.model), lesson.group
        tried = Engine(model, own=own).advance(samples.of(work, rows))
        return model_to_bytes(learn_limits(model_part(model, Group(np.arange(own), own)), *tried))

    return work.once(f"limits/{lesson.number}", bytes, compute)
