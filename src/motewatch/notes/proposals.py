"""Likely visits: where several channels of one node step at once, and other nodes do not."""

import polars as pl

from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.incidents.runs import SILENCE
from motewatch.notes.table import COLUMNS, DECIDING, VISIT, Notes

_AT_ONCE = 2.5  # intervals between the steps of one visit
_LONGEST = DAY // 4  # of a visit; or, with no clock or slow readings:
_LONGEST_INTERVALS = 12
_OF_CHANNELS = 1 / 3  # the share of a node's channels that must step, and at least two


def proposed_visits(notes: Notes, model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Rows for a table of notes, from merged runs of flags. Times are the engine's."""
    interval = pl.lit(pl.Series(model.intervals)).gather("node")
    longest = pl.max_horizontal(_LONGEST * model.clock, _LONGEST_INTERVALS * interval)
    faults = runs.filter(pl.col("channel") != SILENCE, pl.col("event") == 0)
    brief, start, end = pl.col("end") - pl.col("start") <= longest, pl.col("start"), pl.col("end")
    # A jump begins with a step. A lasting fault ends with one, when someone mends it.
    began = faults.filter(pl.col("spike") + pl.col("offset") > 0).select(
        "node", "channel", "start", end=pl.when(brief).then(end).otherwise(start)
    )
    ended = faults.filter(~brief, pl.col("offset") + pl.col("drift") > 0).select(
        "node", "channel", start=end, end=end
    )
    apart = (start.diff() > _AT_ONCE * interval) | (pl.col("node").diff() != 0)
    judged = pl.lit(pl.Series((model.profiles["interval"] > 0).sum(axis=1))).gather("node")
    visits = (
        pl.concat([began, ended])
        .sort("node", "start", "channel")
        .group_by(apart.fill_null(True).cum_sum().alias("visit"), maintain_order=True)
        .agg(pl.first("node"), start.min(), end.max(), pl.col("channel").unique().sort())
        .filter(pl.col("channel").list.len() >= pl.max_horizontal(2, _OF_CHANNELS * judged), brief)
    )
    # Work on one sensor after another is one visit.
    later = (start > end.cum_max().shift().over("node") + _AT_ONCE * interval).fill_null(True)
    visits = (
        visits.sort("node", "start")
        .with_columns(visit=later.cum_sum())
        .group_by("visit", maintain_order=True)
        .agg(pl.first("node"), start.min(), end.max(), pl.col("channel").explode().unique().sort())
        .sort("start", "node")
    )
    # Nobody is at two nodes at once.
    nearest = pl.min_horizontal(start.diff(), -start.diff(-1))
    visits = visits.filter((nearest > interval / 2).fill_null(True))
    rows = [
        (name, None, first, last, VISIT, "motewatch", f"{', '.join(channels)} stepped at once")
        for node, first, last, numbers in visits.drop("visit").rows()
        for name, channels in [(model.nodes[node], [model.channels[n] for n in numbers])]
        if not _is_noted(notes, name, channels, first, last, _AT_ONCE * model.intervals[node])
    ]
    schema = {name: pl.Int64 if name in ("start", "end") else pl.String for name in COLUMNS}
    return pl.DataFrame(rows, schema, orient="row")


def _is_noted(
    notes: Notes, node: str, channels: list[str], start: int, end: int, reach: float
) -> bool:
    known = [span[:2] for name in channels for span in notes.spans(node, name, DECIDING)]
    known += [(n.start, n.renewed) for name in channels for n in notes.renewals(node, name)]
    return any(first <= end + reach and last >= start - reach for first, last in known)
