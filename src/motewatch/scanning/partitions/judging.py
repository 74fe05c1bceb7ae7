"""Judging stored readings: each group goes through time in windows."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from math import ceil

import numpy as np
import polars as pl

from motewatch.detect.engine import Engine, State, Verdicts
from motewatch.detect.hindsight.reasoning import revisions_of
from motewatch.detect.hindsight.revisions import revise
from motewatch.detect.model import Model
from motewatch.detect.model_file import (
    model_from_bytes,
    model_to_bytes,
    state_from_bytes,
    state_to_bytes,
)
from motewatch.incidents.runs import flagged_runs
from motewatch.notes.verdicts import Overruling
from motewatch.publishing.flags import reasons_of
from motewatch.report.digest import Digest
from motewatch.scanning.job import Job
from motewatch.scanning.partitions.disk.marks import Span, save_by_piece, save_marks
from motewatch.scanning.partitions.disk.store import Store, Window
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.groups import Group, renumbering, split
from motewatch.scanning.partitions.model_parts import model_part, state_part, whole_state
from motewatch.scanning.partitions.reading import StoredLog
from motewatch.scanning.partitions.tasks import Runner
from motewatch.scanning.stages import judge_window
from motewatch.tables.account import quantities
from motewatch.tables.arrays import repeats_in
from motewatch.tables.marks import Marks


@dataclass(frozen=True)
class _Plan:
    """What every task needs to know of the log."""

    pieces: list[str]
    channels: tuple[str, ...]
    quantities: tuple[str, ...]  # the channels that have rows of their own
    span: tuple[int, int]
    rows: np.ndarray  # the model's row for each node of the inventory
    counts: np.ndarray  # how many readings each row of the model has
    overruling: Overruling
    hindsight: bool
    whole: bool  # as for `Engine`

    def store(self, work: Workspace, group: Group) -> Store:
        numbers = renumbering(group.rows, len(self.counts))[self.rows]
        return Store(work, self.pieces, numbers, len(self.channels))


@dataclass(frozen=True)
class Found:
    """What judging some windows gave. Their marks and digests stay on disk."""

    flagged: pl.DataFrame
    gaps: pl.DataFrame
    flags: dict[int, int]
    repeats: int
    marks: list[dict[int, Span]]  # for each window, where each piece's are
    reasons: pl.DataFrame  # and where its reasons are
    digests: list[str]

    @classmethod
    def joined(cls, parts: list["Found"]) -> "Found":
        return cls(
            pl.concat(part.flagged for part in parts),
            pl.concat(part.gaps for part in parts),
            dict(sum((Counter(part.flags) for part in parts), Counter())),
            sum(part.repeats for part in parts),
            [window for part in parts for window in part.marks],
            pl.concat(part.reasons for part in parts),
            [digest for part in parts for digest in part.digests],
        )


def judge_in_groups(
    runner: Runner,
    log: StoredLog,
    model: Model,
    state: State,
    rows: np.ndarray,
    overruling: Overruling,
    job: Job,
) -> tuple[State, Found]:
    """Judge every reading, from a state. `rows` are the log's nodes' rows in the model."""
    source, sizes = log.source, runner.sizes
    counts = np.bincount(rows, log.inventory.counts, len(model.nodes)).astype(np.int64)
    plan = _Plan(
        log.names,
        source.channels,
        quantities(source),
        log.inventory.span,
        rows,
        counts,
        overruling,
        job.looks_ahead,
        not job.as_mote,
    )
    groups = split(model.neighbours, counts, np.ones_like(counts), sizes.nodes, runner.workers)
    schedules = _schedules(runner, plan, model, groups)
    bare = replace(model, boundaries=(None,) * len(model.nodes))
    runner.work.once("network", bytes, lambda: model_to_bytes(bare))
    boundaries = zip(model.boundaries, model.alarming, strict=True)  # they are slow to send
    model = replace(
        model, boundaries=tuple(each if alarms else None for each, alarms in boundaries)
    )

    models = [model_to_bytes(model_part(model, group)) for group in groups]
    states = [state_to_bytes(state_part(state, group)) for group in groups]
    if (
        plan.hindsight
    ):  # the engine goes through the log twice, which is quicker than keeping its verdicts
        whole = zip(schedules, groups, models, states, strict=True)
        surveys = [partial(_look_ahead, plan, n, *group) for n, group in enumerate(whole)]
        runner.run(("Judging", 0.4, 0.55), surveys)
    parts: list[Found] = []
    for turn, shares in enumerate(pairwise(np.linspace(0.55, 0.8, len(schedules[0]) + 1).tolist())):
        tasks = [
            partial(_judge, plan, n, f"judged/{n}-{turn}", schedules[n][turn], *group)
            for n, group in enumerate(zip(groups, models, states, strict=True))
        ]
        done = runner.run(("Judging", *shares), tasks, f"judged/{turn}", tuple[bytes, Found])
        states = [state for state, _ in done]
        parts += [part for _, part in done]
    return whole_state(groups, list(map(state_from_bytes, states))), Found.joined(parts)


def _schedules(
    runner: Runner, plan: _Plan, model: Model, groups: list[Group]
) -> list[list[list[Window]]]:
    """For each group, its windows from each checkpoint to the next. All have equally many turns."""
    rows = runner.sizes.rows(max(len(model.channels), len(plan.channels)))
    windows = [int(plan.counts[group.rows].sum()) // rows + 1 for group in groups]
    turns = ceil(max(windows) / runner.sizes.windows)
    cuts = zip(groups, windows, strict=True)
    tasks = [partial(_schedule, plan, group, turns, ceil(count / turns)) for group, count in cuts]
    return runner.run(("Judging", 0.4, 0.4), tasks, "schedule", list[list[Window]])


def _schedule(
    plan: _Plan, group: Group, turns: int, each: int, work: Workspace
) -> list[list[Window]]:
    windows = plan.store(work, group).windows(turns * each)
    return [windows[start : start + each] for start in range(0, len(windows), each)]


def _look_ahead(
    plan: _Plan,
    index: int,
    turns: list[list[Window]],
    group: Group,
    model: bytes,
    state: bytes,
    work: Workspace,
) -> None:
    """Keep the revisions that hindsight makes of a group's verdicts."""
    engine = Engine(model_from_bytes(model), state_from_bytes(state), group.own, plan.whole)
    store = plan.store(work, group)
    pieces = (
        judge_window(engine, store.within(window), plan.channels, window.before)[0]
        for window in chain(*turns)
    )
    work.once(f"revisions/{index}", np.ndarray, partial(revisions_of, engine.model, pieces))


def _judge(
    plan: _Plan,
    index: int,
    name: str,
    windows: list[Window],
    group: Group,
    model: bytes,
    state: bytes,
    work: Workspace,
) -> tuple[bytes, Found]:
    """A group's state after some windows, and what was found in them."""
    rows, own = group.rows.astype(np.int32), group.own
    engine = Engine(model_from_bytes(model), state_from_bytes(state), own, plan.whole)
    revisions = work.recall(f"revisions/{index}", np.ndarray) if plan.hindsight else None
    network = model_from_bytes(work.recall("network", bytes))
    store, parts, digests = plan.store(work, group), [], []
    for number, window in enumerate(windows):
        series = store.within(window)
        repeats = repeats_in(series, plan.channels, plan.quantities, own)
        (series, cells), gaps = judge_window(engine, series, plan.channels, window.before)
        if revisions is not None:
            revise(engine.model, revisions, Verdicts(series, cells))
        # From here on, nodes are numbered as in the whole network.
        verdicts = Verdicts(series._replace(node=rows.take(series.node)), cells)
        series, cells = verdicts = plan.overruling.of(network, verdicts)
        gaps = gaps.filter(pl.col("node") < own)
        gaps = gaps.with_columns(node=pl.Series(rows).gather(gaps["node"]))
        flagged, marks = flagged_runs(network, verdicts), Marks.of(cells)
        saved = save_marks(work, f"{name}-{number}", series.ticket, marks)
        reasons = reasons_of(plan.overruling.notes, network, verdicts)
        reasons = save_by_piece(work, f"{name}-{number}.reasons", reasons)
        parts.append(Found(flagged, gaps, marks.counts(), repeats, [saved], reasons, []))
        digests.append(Digest.of(network, plan.span, verdicts, flagged, int(plan.counts.sum())))
        del series, cells, verdicts, marks  # or two windows would be held at once
    work.once(digest := f"{name}.digest", Digest, lambda: Digest.merged(digests))
    return state_to_bytes(engine.state), replace(Found.joined(parts), digests=[digest])
