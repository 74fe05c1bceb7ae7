"""Runs: stretches of flags on one channel of one node, or of its silence.

A flagged reading is a run of one. Merging is associative, so runs can be gathered batch by batch.
"""

import numpy as np
import polars as pl

from motewatch.detect.codes import FAIL, KINDS
from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.series import Series
from motewatch.numerics.jit import compiled

PATIENCE = 30  # intervals without a flag that end a run
SILENCE = -1  # in place of a channel

COUNTS = ("readings", "failed", *KINDS[1:])
RUN = pl.Schema(
    {"node": pl.Int32, "channel": pl.Int32, "start": pl.Int64, "end": pl.Int64}
    | dict.fromkeys(COUNTS, pl.Int64)
    # The highest score, the value furthest from expected, and the range of what was expected.
    | dict.fromkeys(["score", "value", "expected", "expected_low", "expected_high"], pl.Float64)
)
_NONE = RUN.to_frame()


def flagged_runs(model: Model, verdicts: Verdicts) -> pl.DataFrame:
    """The merged runs of a batch of verdicts."""
    places = np.flatnonzero(verdicts.cells["kind"].ravel() != 0)
    if not len(places):
        return _NONE
    (rows, channels), series = np.divmod(places, len(model.channels)), verdicts.series
    cells = verdicts.cells.take(places)
    flag, kinds, since = (np.ascontiguousarray(cells[name]) for name in ("flag", "kind", "since"))
    score, value, expected = (
        np.where(np.isnan(numbers), 0, numbers)
        for numbers in (cells["score"], series.values.take(places), cells["expected"])
    )
    # Counts stay booleans until they are added up, since a dead sensor flags every reading.
    columns = {"node": series.node[rows], "channel": channels, "end": series.time[rows]}
    columns |= {"start": since}  # so a gap in a fault does not cut it in two
    columns |= {"readings": np.ones(len(rows), bool), "failed": flag == FAIL}
    columns |= {kind: kinds == code for code, kind in enumerate(KINDS) if kind}
    columns |= {"score": score, "value": value}
    columns |= dict.fromkeys(["expected", "expected_low", "expected_high"], expected)
    return merge_runs(model, pl.DataFrame(columns))


def silent_runs(model: Model, series: Series, latest: np.ndarray) -> pl.DataFrame:
    """The long gaps in sorted readings, given each node's `latest` time before them."""
    rows, before = np.empty((2, len(series.time)), np.int64)
    count = _long_gaps(series.node, series.time, latest, model.silences, rows, before)
    rows, before = rows[:count], before[:count].copy()  # a view would keep all the room alive
    return _silences(series.node[rows], before, series.time[rows])


@compiled
def _long_gaps(
    node: np.ndarray,
    time: np.ndarray,
    latest: np.ndarray,
    silences: np.ndarray,
    rows: np.ndarray,
    since: np.ndarray,
) -> int:
    """A reading from before `latest` neither begins nor ends one."""
    count, before = 0, NEVER
    for row in range(len(node)):
        if row == 0 or node[row] != node[row - 1]:
            before = latest[node[row]]
        if before != NEVER and time[row] - before > silences[node[row]]:
            rows[count], since[count] = row, before
            count += 1
        before = max(before, time[row])
    return count


def all_silences(
    model: Model, gaps: pl.DataFrame, latest: np.ndarray, span: tuple[int, int], earliest: int
) -> pl.DataFrame:
    """A log's silences, from its `silent_runs` and each node's `latest` time at its end.

    A reading from outside the span neither begins nor ends one. A gap that begins before even the
    log's `earliest` reading was carried over from the last scan.
    """
    start, last = pl.col("start"), latest.copy()
    unended = gaps.filter(start <= span[1], pl.col("end") > span[1])
    last[unended["node"].to_numpy()] = unended["start"].to_numpy()
    ended = gaps.filter(~start.is_between(earliest, span[0], "left"), pl.col("end") <= span[1])
    return pl.concat([ended, still_silent(model, last, span[1])])


def are_silent(model: Model, latest: np.ndarray, now: int | np.ndarray) -> np.ndarray:
    return (latest != NEVER) & (now - latest > model.silences)


def still_silent(model: Model, latest: np.ndarray, now: int) -> pl.DataFrame:
    """The silences that have not ended by `now`."""
    nodes = np.flatnonzero(are_silent(model, latest, now))
    return _silences(nodes, latest[nodes], np.full(len(nodes), now)).with_columns(
        failed=pl.lit(1, pl.Int64)
    )


def _silences(nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pl.DataFrame:
    if not len(nodes):
        return _NONE
    known = {"node": nodes, "channel": np.full(len(nodes), SILENCE), "start": starts, "end": ends}
    return pl.DataFrame({name: known.get(name, np.zeros(len(nodes))) for name in RUN}).cast(RUN)


def merge_runs(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Join a channel's faults that are at most `PATIENCE` intervals apart, and so its events."""
    keys = pl.col("node"), pl.col("channel"), pl.col("event").cast(pl.Boolean)
    return _joined(model, runs, keys, PATIENCE).drop("parts")


def settled(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Merged runs, with an event and a fault joined where they are a fifth as far apart.

    No more can be merged in after this. `parts` lists the rows that each was made from.
    """
    alone = pl.when(pl.col("channel") == SILENCE).then("parts").otherwise(0)
    return _joined(model, runs, (pl.col("node"), pl.col("channel"), alone), PATIENCE / 5)


def _joined(
    model: Model, runs: pl.DataFrame, keys: tuple[pl.Expr, ...], patience: float
) -> pl.DataFrame:
    runs = runs.select(RUN.names()).with_row_index("parts")
    runs = runs.sort(*keys, "start", "end", maintain_order=True)
    key = runs.select(key.cast(pl.Int64).alias(str(k)) for k, key in enumerate(keys))
    begins = _begins(
        key.to_numpy(order="c", writable=True),
        runs["start"].to_numpy(writable=True),
        runs["end"].to_numpy(writable=True),
        patience * model.intervals[runs["node"].to_numpy()],
    )
    badness = (pl.col("value") - pl.col("expected")).abs()
    return (
        runs.group_by(pl.Series("run", begins.cumsum()), maintain_order=True)
        .agg(pl.first("node", "channel"), *combined(badness), "parts")
        .select(*RUN, "parts")
        .cast(RUN)
    )


@compiled
def _begins(keys: np.ndarray, start: np.ndarray, end: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Whether each sorted run has other keys than the last, or is out of reach of all before it."""
    begins, last = np.empty(len(start), np.int64), NEVER
    for i in range(len(start)):
        begins[i] = i == 0 or start[i] - last > reach[i]
        for k in range(keys.shape[1]):
            begins[i] |= keys[i, k] != keys[i - 1, k]
        last = end[i] if begins[i] else max(last, end[i])
    return begins


def combined(badness: pl.Expr) -> list[pl.Expr]:
    """How several runs make one. The value and expectation are those of the worst."""
    worst = badness.arg_max()
    return [
        pl.min("start", "expected_low"),
        pl.max("end", "score", "expected_high"),
        pl.sum(*COUNTS),
        pl.col("value", "expected").get(worst),
    ]
