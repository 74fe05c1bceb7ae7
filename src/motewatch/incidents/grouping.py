"""Incidents: what a person is told. One for a fault, and one for an event, outage or freeze."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl

from motewatch.detect.codes import KINDS, SEVERITIES
from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.incidents.parts import Member, Run
from motewatch.incidents.runs import IS_EVENT, PATIENCE, SILENCE, condensed, settled
from motewatch.incidents.sentences import explain
from motewatch.incidents.streaks import BATTERY

UNJUDGED = ("silent", "missing", "battery")  # the kinds of incident that are of no flagged value
_LONG = 30  # readings that make an incident lasting
_SEVERAL = 3  # failed readings that are more than a passing glitch
_FIRST = ("spike", "offset", "drift", "noise", "stuck")  # the earlier wins a tie
_FAULTS = (*_FIRST, *(kind for kind in KINDS[1:] if kind not in (*_FIRST, "event")))
_HALTS = ("silent", "missing", "stuck")  # what stops at one moment has one cause
_OF_NODES = ("unusual", "implicated")  # found of a node as a whole, whichever channel is named
_NEVER_REAL = (*UNJUDGED, "implicated", "runaway")
_MILLISECOND = 1000
_SLACK = 2  # intervals by which the ends of even the shortest halts may differ


def members_of(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """The `settled` runs in order of onset, each with its `kind` and the id of its `incident`.

    A member is an incident's stretch on one channel of one node. Two of a sensor's overlap, and
    are `interleaved`, only if one is an event or `missing`. Its incident has a `severity`, and is
    `sure` if a value failed or neighbours show it to be wrong, and else possibly real. `runs` are
    those that it is made of.
    """
    runs = condensed(model, runs)
    members = settled(model, runs).with_columns(kind=run_kind()).sort("start", "node", "channel")
    node, channel = (members[name].to_numpy() for name in ("node", "channel"))
    predicted = (model.links["misfit"][node, :, channel] > 0).any(axis=1)
    leeway = np.where(predicted, model.profiles["apart"][node, channel], np.inf)
    contradicted = pl.max_horizontal("over", -pl.col("under")) > pl.Series(leeway)
    start, end = pl.col("start"), pl.col("end")
    overlapping = (end.cum_max().shift() >= start) | (start.shift(-1) <= end)
    sure = contradicted | (pl.col("failed") > 0) | pl.col("kind").is_in(_NEVER_REAL)
    sizes, rows = members["parts"].list.len(), members["parts"].explode().drop_nulls()
    owners = pl.Series("owner", np.repeat(np.arange(members.height), sizes))
    own = runs[rows].group_by(owners, maintain_order=True).agg(runs=pl.struct(Run._fields))
    members = members.with_columns(
        own["runs"],
        interleaved=overlapping.over("node", "channel").fill_null(False),
        incident=np.unique(incident_groups(model, members), return_inverse=True)[1] + 1,
        sure=sure,
    )
    shared = pl.col("sure").any(), _severity(model.clock).max().alias("severity")
    members = members.drop("parts").with_columns(each.over("incident") for each in shared)
    return _from_readings(model, members)  # last, since alerts are matched by the settled order


def _from_readings(model: Model, members: pl.DataFrame) -> pl.DataFrame:
    """An onset may be estimated, or a microsecond after a sound reading: tell the next reading."""
    start = pl.col("start")
    intervals = pl.Series(model.intervals[members["node"].to_numpy()]).cast(pl.Int64).clip(1)
    following = pl.min_horizontal(start - 1 + intervals, "first")
    between = (start % _MILLISECOND != 0) & (pl.col("first") % _MILLISECOND == 0) & model.clock
    return members.with_columns(start=pl.when(between).then(following).otherwise(start))


def incidents_of(model: Model, runs: pl.DataFrame, units: Mapping[str, str]) -> pl.DataFrame:
    """The incidents of merged runs."""
    return incidents_from(model, members_of(model, runs), units)


def incidents_from(model: Model, members: pl.DataFrame, units: Mapping[str, str]) -> pl.DataFrame:
    """A row for each incident, in order of onset.

    `node` and `channel` are those that saw the most of it, and `nodes` lists all that saw it.
    """
    strongest = pl.col("kind", "node", "channel", "value", "expected").get(
        pl.col("score").arg_max()
    )
    found = members.group_by(id="incident", maintain_order=True).agg(
        pl.min("start"),
        pl.max("end", "score"),
        pl.sum("readings"),
        strongest,
        severity=pl.first("severity"),
        nodes=pl.col("node").unique(maintain_order=True),
    )
    if model.clock:  # an onset just after a reading is a microsecond later, and is told as its time
        found = found.with_columns(pl.col("start") - (pl.col("start") % 1_000_000 == 1))
    channels = pl.Series([*model.channels, None], dtype=pl.String)
    return found.select(
        "id",
        pl.col("start", "end").cast(pl.Datetime("us") if model.clock else pl.Int64),
        "kind",
        pl.Series(SEVERITIES).gather(found["severity"]).alias("severity"),
        pl.Series("node", [model.nodes[row] for row in found["node"].to_list()], pl.String),
        pl.Series(
            "nodes",
            [[model.nodes[n] for n in row] for row in found["nodes"].to_list()],
            pl.List(pl.String),
        ),
        channels.gather(found["channel"]).alias("channel"),
        "readings",
        pl.when(~pl.col("kind").is_in(UNJUDGED)).then(pl.col("score", "value", "expected")),
        pl.Series("explanation", _explanations(model, members, units), pl.String),
    )


def _explanations(model: Model, members: pl.DataFrame, units: Mapping[str, str]) -> list[str]:
    incidents: dict[int, list[Member]] = defaultdict(list)
    silences: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for incident, runs, *facts in members.select("incident", *Member._fields).rows():
        incidents[incident].append(member := Member([Run(**run) for run in runs], *facts))
        if member.channel == SILENCE:
            silences[member.node].append((member.start, member.end))
    return [explain(model, each, silences, units) for each in incidents.values()]


def run_kind() -> pl.Expr:
    """The commonest kind. As with an event, a third will do for a stuck sensor."""
    commonest = pl.concat_list(_FAULTS).list.arg_max()
    return (
        pl.when(pl.col("channel") == SILENCE)
        .then(pl.lit("silent"))
        .when(pl.col("code") == BATTERY)
        .then(pl.lit("battery"))
        .when(IS_EVENT)
        .then(pl.when(pl.col("failed") == 0).then(pl.lit("event")).otherwise(pl.lit("offset")))
        .when(3 * pl.col("stuck") >= pl.col("readings"))
        .then(pl.lit("stuck"))
        .otherwise(pl.lit(pl.Series(_FAULTS)).gather(commonest))
    )


def _severity(clock: bool) -> pl.Expr:
    """Of a member, as a place in `SEVERITIES`. An incident is as grave as its gravest."""
    silent, failed = pl.col("kind") == "silent", pl.col("failed")
    # A wrong level is seldom impossible, so it seldom fails, however long it stays.
    days = (pl.col("end") - pl.col("start") >= DAY) & clock
    lasting = (
        pl.col("sure") & days & (pl.col("readings") >= _LONG) & ~pl.col("kind").is_in(UNJUDGED)
    )
    return (
        pl.when(pl.col("kind").is_in(["event", "implicated"]))
        .then(0)
        .when(lasting | (failed >= _LONG) | (pl.col("kind") == "missing") | (silent & (failed > 0)))
        .then(2)
        .when(
            silent
            | (pl.col("kind") == "battery")
            | (failed >= _SEVERAL)
            | (pl.col("readings") >= _LONG)
        )
        .then(1)
        .otherwise(0)
    )


def incident_groups(model: Model, runs: pl.DataFrame) -> np.ndarray:
    """For each settled run, in order of start, the first run of its incident.

    Events join where they overlap on a node or on neighbours, and so do a node's unusual runs, and
    its implicated ones. Silences, missing values and stuck values each join where they begin
    together and end together, on one node or on neighbours.
    """
    leader = list(range(runs.height))

    def find(run: int) -> int:
        while leader[run] != run:
            leader[run] = leader[leader[run]]
            run = leader[run]
        return run

    # For each kind and node, the runs that a later one may yet join.
    recent: dict[tuple[str, int], list[tuple[int, int, int]]] = defaultdict(list)
    shared = runs.with_row_index().filter(pl.col("kind").is_in(["event", *_OF_NODES, *_HALTS]))
    near: dict[int, set[int]] = defaultdict(set)
    rows = np.unique(shared["node"].to_numpy())
    intervals = dict(zip(rows.tolist(), model.intervals[rows].tolist(), strict=True))
    for node, others in zip(rows.tolist(), model.neighbours[rows].tolist(), strict=True):
        for other in others:
            near[node].add(other)
            near[other].add(node)
    unended = (pl.col("kind") == "silent") & (pl.col("failed") > 0)
    named = pl.when(unended).then(pl.lit("unended")).otherwise("kind")
    for run, kind, node, start, end in shared.select("index", named, "node", "start", "end").rows():
        patience, halt = PATIENCE * intervals[node], kind not in ("event", *_OF_NODES)
        slack = min(max((end - start) / 4, _SLACK * intervals[node]), patience)
        joined = set()
        for other in {node} if kind in _OF_NODES else near[node] | {node}:
            for theirs, their_start, their_end in recent.get((kind, other), ()):
                alike = max(start - their_start, abs(end - their_end)) <= slack
                if alike if halt else start <= their_end + patience:
                    first, second = sorted((find(run), find(theirs)))
                    leader[second] = first
                    joined.add(theirs)
        kept = [each for each in recent[kind, node] if start - each[1] <= patience or not halt]
        if halt:  # one stands for a node's channels that halted together, however many they are
            recent[kind, node] = [
                *(each for each in kept if each[0] not in joined),
                (run, start, end),
            ]
        elif not kept or end > kept[0][2]:
            recent[kind, node] = [(run, start, end)]
    return np.array([find(run) for run in range(runs.height)], np.int64)
