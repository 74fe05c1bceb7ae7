"""The second stage: the steps of `learn`, group by group, on the same sample."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from motewatch.fleet.groups import split
from motewatch.fleet.intake import Intake
from motewatch.fleet.judging import Course, judge_in_groups
from motewatch.fleet.parts import model_part, whole_model
from motewatch.fleet.shelf import Shelf, shelve
from motewatch.fleet.site import Site
from motewatch.fleet.verdicts import Span, kept_cells
from motewatch.fleet.workspace import Workspace
from motewatch.network.codes import PASS
from motewatch.network.engine import State
from motewatch.network.learning import learn_alone, learn_limits, linked, wants_links
from motewatch.network.model import Model
from motewatch.network.model_file import model_from_bytes, model_to_bytes
from motewatch.network.sample import Sampler
from motewatch.network.series import Series


@dataclass(frozen=True)
class _Lesson:
    """Some consecutive nodes: their rows, their part of the model so far, and their verdicts."""

    number: int
    rows: np.ndarray
    model: bytes
    verdicts: list[Span]

    @property
    def sample(self) -> str:
        return f"sample/{self.number}"


def learn_in_groups(
    site: Site, intake: Intake, model: Model, positions: np.ndarray | None
) -> Model:
    """Teach an untaught model, to the last digit as `learn` would."""
    counts, first, last = (intake.census[name].to_numpy() for name in ("count", "first", "last"))
    sampler = Sampler(counts, last - first, len(model.channels))
    sampled = (np.minimum(sampler.shares, 1) * counts).astype(np.int64)
    limit = site.sizes.rows(len(model.channels))
    groups = split(model.neighbours, sampled, sampled, limit, site.hands)

    def lessons(verdicts: dict[int, list[Span]]) -> list[_Lesson]:
        return [
            _Lesson(n, group.rows, model_to_bytes(model_part(model, group)), verdicts.get(n, []))
            for n, group in enumerate(groups)
        ]

    def taught(parts: list[bytes]) -> Model:
        return whole_model(model, groups, [model_from_bytes(part) for part in parts])

    alone = lessons({})
    samples = [lesson.sample for lesson in alone]
    model = taught(
        site.run(("Learning", 0.15, 0.25), partial(_alone, intake.names, sampler), alone)
    )
    if wants_links(model):
        link = partial(_linked, samples, positions)
        model = model_from_bytes(
            site.run(("Learning", 0.25, 0.3), link, [model_to_bytes(model)])[0]
        )
    course = Course("tried", samples, model.channels, sampled)
    fresh = State.fresh(*model.profiles.shape)
    tried = judge_in_groups(site, ("Learning", 0.3, 0.35), course, model, fresh)
    return taught(site.run(("Learning", 0.35, 0.4), _limits, lessons(tried.verdicts)))


def _alone(pieces: list[str], sampler: Sampler, work: Workspace, lesson: _Lesson) -> bytes:
    """Draw a group's sample, keep it for the later steps, and learn each node by itself."""

    def compute() -> bytes:
        model, rows = model_from_bytes(lesson.model), lesson.rows
        shelf = Shelf(work, pieces, model.nodes, len(model.channels))
        sample = shelf.all(lambda node, time: sampler.keeps(rows[node], time))
        shelve(
            work, lesson.sample, sample._replace(ticket=np.arange(len(sample.time))), model.nodes
        )
        work.save(f"{lesson.sample}.node", rows.astype(np.int32)[sample.node])
        work.save(f"{lesson.sample}.trusted", learn_alone(model, sample)["flag"] == PASS)
        return model_to_bytes(model)

    return work.once(lesson.sample, bytes, compute)


def _linked(
    samples: list[str], positions: np.ndarray | None, work: Workspace, model: bytes
) -> bytes:
    """Choose neighbours, which takes the whole sample. Its groups are consecutive nodes."""

    def whole(kind: str, field: str | slice = slice(None)) -> np.ndarray:
        return np.concatenate([work.array(f"{name}.{kind}")[field] for name in samples])

    def compute() -> bytes:
        node, time = whole("node"), whole("series", "time")
        sample = Series(node, time, whole("series", "values"), ticket=time)
        return model_to_bytes(linked(model_from_bytes(model), sample, whole("trusted"), positions))

    return work.once("links", bytes, compute)


def _limits(work: Workspace, lesson: _Lesson) -> bytes:
    def compute() -> bytes:
        model = model_from_bytes(lesson.model)
        sample = Shelf(work, [lesson.sample], model.nodes, len(model.channels)).all()
        cells = kept_cells(work, lesson.verdicts, *sample.values.shape)
        return model_to_bytes(learn_limits(model, sample, cells))

    return work.once(f"limits/{lesson.number}", bytes, compute)
