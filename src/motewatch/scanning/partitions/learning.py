"""The second stage: the steps of `learn`, group by group, on the same sample."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from motewatch.detect.copies import without_copies
from motewatch.detect.engine import Engine
from motewatch.detect.learning.sample import Sampler
from motewatch.detect.learning.stages import learn_alone, learn_limits, linked, wants_links
from motewatch.detect.model import Model
from motewatch.detect.model_file import model_from_bytes, model_to_bytes
from motewatch.detect.neighbours.grid import bin_edges, on_grid, timekeepers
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


def learn_in_groups(
    site: Site, intake: Intake, model: Model, positions: np.ndarray | None
) -> Model:
    """Teach an untaught model, to the last digit as `learn` would."""
    counts, first, last = (intake.census[name].to_numpy() for name in ("count", "first", "last"))
    sampler = Sampler(
        counts, last.clip(*intake.span) - first.clip(*intake.span), len(model.channels)
    )
    samples = _Samples(intake.names, sampler, len(model.channels))
    sampled = (np.minimum(sampler.shares, 1) * counts).astype(np.int64)
    limit = site.sizes.rows(len(model.channels))

    def lessons(groups: list[Group]) -> list[_Lesson]:
        return [_Lesson(n, g, model_to_bytes(model_part(model, g))) for n, g in enumerate(groups)]

    edges = None
    if wants_links(model):
        rows = timekeepers(len(model.nodes))
        [edges] = site.run(_stage(0.15, 0.15), partial(_edges, samples), [rows])
    groups = split(model.neighbours, sampled, sampled, limit, site.hands)
    alone = site.run(_stage(0.15, 0.25), partial(_alone, samples, edges), lessons(groups))
    model = whole_model(model, groups, [model_from_bytes(part) for part, _ in alone])
    if edges is not None:
        counts = np.concatenate([counts for _, counts in alone])
        model = linked(model, counts, *_links(site, len(groups), positions))
        # Halos get no verdicts, so that twice the readings fit.
        groups = split(model.neighbours, sampled, sampled, 2 * limit, site.hands)
    parts = site.run(_stage(0.3, 0.4), partial(_limits, samples), lessons(groups))
    own = [group.without_halo() for group in groups]
    return whole_model(model, own, [model_from_bytes(part) for part in parts])


def _stage(start: float, end: float) -> Stage:
    return "Learning", start, end


def _edges(samples: _Samples, work: Workspace, rows: np.ndarray) -> np.ndarray:
    return work.once("edges", np.ndarray, lambda: bin_edges(samples.of(work, rows).time, len(rows)))


def _alone(
    samples: _Samples, edges: np.ndarray | None, work: Workspace, lesson: _Lesson
) -> tuple[bytes, np.ndarray]:
    """Learn each node by itself, keep its part of the grid, and count its sample."""

    def compute() -> tuple[bytes, np.ndarray]:
        model, nodes = model_from_bytes(lesson.model), lesson.group.own
        sample = samples.of(work, lesson.group.rows)
        cells = learn_alone(model, sample)
        if edges is not None:
            work.save(f"grid/{lesson.number}", on_grid(sample, cells, nodes, edges))
        return model_to_bytes(model), np.diff(sample.starts(nodes))

    return work.once(f"alone/{lesson.number}", tuple[bytes, np.ndarray], compute)


def _links(site: Site, groups: int, positions: np.ndarray | None) -> list[np.ndarray]:
    [candidates] = site.run(_stage(0.25, 0.26), partial(_candidates, positions), [groups])
    shares = np.array_split(np.arange(len(candidates)), min(site.hands, len(candidates)))
    fitted = site.run(_stage(0.26, 0.3), _fitted, [(rows, candidates[rows]) for rows in shares])
    return [np.concatenate(column) for column in zip(*fitted, strict=True)]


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
