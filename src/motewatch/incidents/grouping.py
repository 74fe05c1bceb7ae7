"""Incidents: what a person is told. One for a fault, and one for an event or an outage."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.incidents.runs import PATIENCE, SILENCE, combined, settled
from motewatch.incidents.sentences import explain

SEVERITIES = ("low", "medium", "high")
_LONG = 30  # failed readings that make an incident severe
# The first wins a tie.
_FAULTS = (
    "spike",
    "offset",
    "drift",
    "noise",
    "stuck",
    "unusual",
    "missing",
)


def incidents_of(model: Model, runs: pl.DataFrame, units: Mapping[str, str]) -> pl.DataFrame:
    """The incidents of merged runs, in order of onset.

    `node` and `channel` are those that saw the most of it, and `nodes` lists all that saw it.
    """
    runs = settled(model, runs).with_columns(kind=run_kind()).sort("start", "node", "channel")
    worst = pl.col("score").arg_max()
    found = (
        runs.group_by(pl.Series("incident", incident_groups(model, runs)), maintain_order=True)
        .agg(
            *combined(pl.col("score")),
            pl.col("kind", "node", "channel").get(worst),
            nodes=pl.col("node").unique(maintain_order=True),
        )
        .with_columns(severity=_severity())
    )
    rows = found.rows(named=True)
    return found.select(
        pl.int_range(1, pl.len() + 1).alias("id"),
        *(
            pl.col(end).cast(pl.Datetime("us") if model.clock else pl.Int64)
            for end in ("start", "end")
        ),
        "kind",
        "severity",
        pl.Series("node", [model.nodes[row["node"]] for row in rows], pl.String),
        pl.Series(
            "nodes", [[model.nodes[n] for n in row["nodes"]] for row in rows], pl.List(pl.String)
        ),
        pl.Series("channel", [(*model.channels, None)[row["channel"]] for row in rows], pl.String),
        "readings",
        pl.when(~pl.col("kind").is_in(["silent", "missing"])).then(
            pl.col("score", "value", "expected")
        ),
        pl.Series("explanation", [explain(model, row, units) for row in rows], pl.String),
    )


def run_kind() -> pl.Expr:
    """The commonest kind. Events and stuck sensors take a while to show, so a third will do."""
    commonest = pl.concat_list(_FAULTS).list.arg_max()
    third = pl.col("readings") / 3
    return (
        pl.when(pl.col("channel") == SILENCE)
        .then(pl.lit("silent"))
        .when(pl.col("event") >= third)
        .then(pl.lit("event"))
        .when(pl.col("stuck") >= third)
        .then(pl.lit("stuck"))
        .otherwise(pl.lit(pl.Series(_FAULTS)).gather(commonest))
    )


def _severity() -> pl.Expr:
    silent, failed = pl.col("kind") == "silent", pl.col("failed")
    return (
        pl.when(pl.col("kind") == "event")
        .then(pl.lit("low"))
        .when((failed >= _LONG) | (pl.col("kind") == "missing") | (silent & (failed > 0)))
        .then(pl.lit("high"))
        .when(silent | (failed >= 3) | (pl.col("readings") >= _LONG))
        .then(pl.lit("medium"))
        .otherwise(pl.lit("low"))
    )


def incident_groups(model: Model, runs: pl.DataFrame) -> np.ndarray:
    """For each run, in order of start, the first run of its incident.

    Events join where they overlap on a node or on neighbours; silences, where neighbours fall
    silent together and come back together; unusual runs of a node, whichever channel they blame.
    """
    leader = list(range(runs.height))

    def find(run: int) -> int:
        while leader[run] != run:
            leader[run] = leader[leader[run]]
            run = leader[run]
        return run

    near: dict[int, set[int]] = defaultdict(set)
    for node, others in enumerate(model.neighbours.tolist()):
        for other in others:
            near[node].add(other)
            near[other].add(node)
    last: dict[tuple[str, int], tuple[int, int, int]] = {}
    shared = runs.with_row_index().filter(pl.col("kind").is_in(["event", "silent", "unusual"]))
    for run, kind, node, start, end in shared.select(
        "index", "kind", "node", "start", "end"
    ).rows():
        patience = PATIENCE * model.intervals[node]
        for other in {node} if kind == "unusual" else near[node] | {node}:
            if (kind, other) in last:
                theirs, their_start, their_end = last[kind, other]
                alike = max(start - their_start, abs(end - their_end)) <= patience
                if alike if kind == "silent" else start <= their_end + patience:
                    first, second = sorted((find(run), find(theirs)))
                    leader[second] = first
        if (kind, node) not in last or end > last[kind, node][2]:
            last[kind, node] = run, start, end
    return np.array([find(run) for run in range(runs.height)], np.int64)
