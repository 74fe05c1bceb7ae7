"""Judging shelved readings: each group goes through time in windows."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil

import numpy as np
import polars as pl

from motewatch.detect.engine import Engine, State, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.model_file import (
    model_from_bytes,
    model_to_bytes,
    state_from_bytes,
    state_to_bytes,
)
from motewatch.detect.series import Series
from motewatch.incidents.runs import flagged_runs, merge_runs, silent_runs
from motewatch.report.digest import Digest
from motewatch.scanning.partitions.groups import Group, renumbering, split
from motewatch.scanning.partitions.parts import model_part, state_part, whole_state
from motewatch.scanning.partitions.shelf import Shelf, Window
from motewatch.scanning.partitions.site import Site, Stage
from motewatch.scanning.partitions.verdicts import Span, keep_marks
from motewatch.scanning.partitions.workspace import Workspace
from motewatch.tables.arrays import repeats_in
from motewatch.tables.marks import Marks


@dataclass(frozen=True)
class Course:
    """Readings to judge.

    Attributes
    ----------
    pieces, channels
        What is on the shelf.
    rows, counts
        The model's row for each node there, and how many readings each row has.
    span
        The log's first and last time.
    quantities
        The channels that have rows of their own.
    """

    pieces: list[str]
    channels: tuple[str, ...]
    rows: np.ndarray
    counts: np.ndarray
    span: tuple[int, int]
    quantities: tuple[str, ...]

    def shelf(self, work: Workspace, group: Group) -> Shelf:
        numbers = renumbering(group.rows, len(self.counts))[self.rows]
        return Shelf(work, self.pieces, numbers, len(self.channels))


@dataclass(frozen=True)
class Judged:
    """The last state, the merged runs, where each piece's verdicts are, and the digests' names."""

    state: State
    flagged: pl.DataFrame
    gaps: pl.DataFrame
    verdicts: dict[int, list[Span]]
    digests: list[str]
    flags: dict[int, int]  # how many readings got each
    repeats: int  # rows with the node and time of another


@dataclass(frozen=True)
class _Leg:
    """A group's way from one checkpoint to the next."""

    name: str
    windows: list[Window]
    group: Group
    model: bytes
    state: bytes


@dataclass(frozen=True)
class _Arrival:
    flagged: pl.DataFrame
    silences: pl.DataFrame
    verdicts: list[dict[int, Span]]
    digest: str
    flags: dict[int, int]
    repeats: int


def judge_in_groups(site: Site, stage: Stage, course: Course, model: Model, state: State) -> Judged:
    """Judge every reading, from a state."""
    counts = course.counts
    groups = split(model.neighbours, counts, np.ones_like(counts), site.sizes.nodes, site.hands)
    routes = _routes(site, stage, course, model, groups)
    bare = replace(model, boundaries=(None,) * len(model.nodes))
    site.work.once("network", bytes, lambda: model_to_bytes(bare))
    boundaries = zip(model.boundaries, model.alarming, strict=True)  # they are slow to send
    model = replace(
        model, boundaries=tuple(each if alarms else None for each, alarms in boundaries)
    )

    models = [model_to_bytes(model_part(model, group)) for group in groups]
    states = [state_to_bytes(state_part(state, group)) for group in groups]
    arrivals: list[_Arrival] = []
    for leg, shares in enumerate(pairwise(np.linspace(*stage[1:], len(routes[0]) + 1).tolist())):
        items = [
            _Leg(f"judged/{n}-{leg}", routes[n][leg], *group)
            for n, group in enumerate(zip(groups, models, states, strict=True))
        ]
        done = site.run((stage[0], *shares), partial(_travel, course), items)
        states = [state for state, _ in done]
        arrivals += [arrival for _, arrival in done]

    state = whole_state(groups, [state_from_bytes(part) for part in states])
    return _together(model, state, arrivals)


def _routes(
    site: Site, stage: Stage, course: Course, model: Model, groups: list[Group]
) -> list[list[list[Window]]]:
    """For each group, the windows of each leg. All groups have equally many legs."""
    rows = site.sizes.rows(max(len(model.channels), len(course.channels)))
    windows = [int(course.counts[group.rows].sum()) // rows + 1 for group in groups]
    legs = ceil(max(windows) / site.sizes.windows)
    items = [
        (number, group, ceil(count / legs))
        for number, (group, count) in enumerate(zip(groups, windows, strict=True))
    ]
    return site.run((*stage[:2], stage[1]), partial(_route, course, legs), items)


def _route(
    course: Course, legs: int, work: Workspace, item: tuple[int, Group, int]
) -> list[list[Window]]:
    number, group, each = item
    windows = partial(course.shelf(work, group).windows, legs * each)
    route = work.once(f"judged/{number}.route", list[Window], windows)
    return [route[start : start + each] for start in range(0, len(route), each)]


def _together(model: Model, state: State, arrivals: list[_Arrival]) -> Judged:
    flagged = merge_runs(model, pl.concat(arrival.flagged for arrival in arrivals))
    gaps = pl.concat(arrival.silences for arrival in arrivals)
    verdicts: dict[int, list[Span]] = {}
    for window in (window for arrival in arrivals for window in arrival.verdicts):
        for piece, span in window.items():
            verdicts.setdefault(piece, []).append(span)
    digests = [arrival.digest for arrival in arrivals]
    flags = sum((Counter(arrival.flags) for arrival in arrivals), Counter())
    repeats = sum(arrival.repeats for arrival in arrivals)
    return Judged(state, flagged, gaps, verdicts, digests, dict(flags), repeats)


def _travel(course: Course, work: Workspace, leg: _Leg) -> tuple[bytes, _Arrival]:
    return work.once(leg.name, tuple[bytes, _Arrival], partial(_judge_leg, course, work, leg))


def _judge_leg(course: Course, work: Workspace, leg: _Leg) -> tuple[bytes, _Arrival]:
    """The state at the end of a leg, and what was found on the way."""
    engine = Engine(
        model_from_bytes(leg.model), state_from_bytes(leg.state), leg.group.own, whole=True
    )
    network = model_from_bytes(work.recall("network", bytes))
    shelf = course.shelf(work, leg.group)
    runs, digests, kept, repeats = [], [], [], 0
    flags: Counter[int] = Counter()
    for number, window in enumerate(leg.windows):
        series = shelf.within(window)
        repeats += repeats_in(series, course.channels, course.quantities, leg.group.own)
        series = _in_columns(series, course.channels, engine.model.channels)
        silences = silent_runs(engine.model, series, engine.state.latest)
        verdicts = engine.advance(series, until=window.before)
        flagged = flagged_runs(engine.model, verdicts)
        verdicts, name = _renumbered(verdicts, leg.group), f"{leg.name}-{number}"
        runs.append((flagged := _own_runs(flagged, leg.group), _own_runs(silences, leg.group)))
        marks = Marks.of(verdicts.cells)
        kept.append(keep_marks(work, name, verdicts.series.ticket, marks))
        flags.update(marks.counts())
        digests.append(Digest.of(network, course.span, verdicts, flagged))
        del series, verdicts, marks  # or two windows would be held at once
    work.once(f"{leg.name}.digest", Digest, lambda: Digest.merged(digests))
    flagged, silences = map(pl.concat, zip(*runs, strict=True))
    arrival = _Arrival(flagged, silences, kept, f"{leg.name}.digest", dict(flags), repeats)
    return state_to_bytes(engine.state), arrival


def _in_columns(series: Series, shelved: tuple[str, ...], wanted: tuple[str, ...]) -> Series:
    """A saved model may have other channels than the log."""
    if shelved == wanted:
        return series
    columns = np.array([shelved.index(name) if name in shelved else -1 for name in wanted])
    return series._replace(values=np.where(columns < 0, np.nan, series.values.take(columns, 1)))


def _renumbered(verdicts: Verdicts, group: Group) -> Verdicts:
    """With the nodes numbered as in the whole network."""
    series, cells = verdicts
    counts = np.diff(series.starts(group.own))
    return Verdicts(
        series._replace(node=group.rows[: group.own].astype(np.int32).repeat(counts)), cells
    )


def _own_runs(runs: pl.DataFrame, group: Group) -> pl.DataFrame:
    runs = runs.filter(pl.col("node") < group.own)
    return runs.with_columns(node=pl.Series(group.rows, dtype=pl.Int32).gather(runs["node"]))
