"""Runs: stretches of like flags on one channel of one node, or of its silence.

A flagged reading is a run of one. Merging is associative, so runs can be gathered batch by batch.
"""

import numpy as np
import polars as pl

from motewatch.detect.channels.housekeeping import is_battery, low_batteries
from motewatch.detect.codes import ABSENT, KINDS, STUCK
from motewatch.detect.days import DAY
from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.incidents.streaks import BATTERY, streaks_of
from motewatch.numerics.jit import compiled

PATIENCE = 30  # intervals without a flag that end a run
SILENCE = -1  # in place of a channel
MOVING = -2  # in place of the code of a kind: flagged along with stuck values, but did not stay
_FEW = 8  # readings of one value that may be chance, and such values in a row that are movement
_RECOVERED = 7 * DAY  # a low battery rallies in the warmth and in the sun, but not for this long

COUNTS = ("readings", "failed", *KINDS[1:])
RUN = pl.Schema(
    # From its onset, which may come before anything could be flagged, to its last flag.
    {"node": pl.Int32, "channel": pl.Int32, "start": pl.Int64, "end": pl.Int64}
    | dict.fromkeys(COUNTS, pl.Int64)
    # Its first flag, and its latest onset: one after that flag shows that the run was broken.
    | dict.fromkeys(["first", "resumed"], pl.Int64)
    # What makes flags alike: the code of their kind; and the value at which they are stuck, ±∞
    # beyond a physical limit, or else 0.
    | {"code": pl.Int8, "level": pl.Float64}
    # The highest score, and the value furthest from what was expected.
    | dict.fromkeys(["score", "value", "expected"], pl.Float64)
    # The range of the values, and of value − expected.
    | dict.fromkeys(["low", "high", "under", "over"], pl.Float64)
)
IS_EVENT = 3 * pl.col("event") >= pl.col("readings")  # it takes a while to show, so a third will do
_NONE = RUN.to_frame()


def flagged_runs(model: Model, verdicts: Verdicts, batteries: bool = True) -> pl.DataFrame:
    """The merged runs of a batch of verdicts, and of its low `batteries`."""
    flagged = verdicts.cells["kind"] != 0
    if batteries and any(map(is_battery, model.channels)):
        flagged |= (
            low_batteries(model, verdicts.series)
            & (model.profiles["interval"] == 0)[verdicts.series.node]
        )
    places = np.flatnonzero(flagged)
    if not len(places):
        return _NONE
    reach = np.minimum(PATIENCE * model.intervals, _RECOVERED)
    columns = streaks_of(verdicts, places, model.profiles, reach)
    for code, kind in enumerate(KINDS[1:], 1):
        columns[kind] = columns["readings"] * (columns["code"] == code)
    return merge_runs(model, pl.DataFrame(columns))


def restored(stored: pl.DataFrame) -> pl.DataFrame:
    """Runs from a live state. Those of format 1 mix kinds, and know only their furthest value."""
    start, value, gap = pl.col("start"), pl.col("value"), pl.col("value") - pl.col("expected")
    counts = [pl.col(kind) if kind in stored.columns else pl.lit(0) for kind in KINDS[1:]]
    code = (pl.concat_list(counts).list.arg_max() + 1) * (pl.col("channel") != SILENCE)
    known = {"first": start, "resumed": start, "code": code, "level": value * (code == STUCK)}
    known |= {"low": value, "high": value, "under": gap, "over": gap}
    fields = (name if name in stored else known.get(name, pl.lit(0)).alias(name) for name in RUN)
    return stored.select(fields).cast(RUN)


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
    known = {"node": nodes, "channel": np.full(len(nodes), SILENCE), "end": ends}
    known |= dict.fromkeys(["start", "first", "resumed"], starts)
    return pl.DataFrame({name: known.get(name, np.zeros(len(nodes))) for name in RUN}).cast(RUN)


def merge_runs(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Join a channel's like flags that are at most `PATIENCE` intervals apart."""
    runs = runs.select(RUN.names())
    patience = PATIENCE * model.intervals[runs["node"].to_numpy()]
    if model.clock:
        patience[runs["code"].to_numpy() == BATTERY] = _RECOVERED
    numbers = _numbered(runs, [pl.col("code"), pl.col("level")], "first", patience)
    return _joined(runs, numbers).select(RUN.names()).cast(RUN)


def condensed(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Merged runs, with one in place of each chain of stuck values that hardly repeat.

    Those within the sensor's step limit of each other are a flicker, and the others `MOVING`.
    """
    rare = pl.col("readings").sum().over("node", "channel", "level") < _FEW
    brief = runs.select((pl.col("code") == STUCK) & rare & pl.col("level").is_finite()).to_series()
    runs = runs.select(RUN.names())
    if (few := runs.filter(brief)).height < _FEW:
        return runs
    numbers = _numbered(few, [], "first", PATIENCE * model.intervals[few["node"].to_numpy()])
    long = pl.Series(np.bincount(numbers)[numbers] >= _FEW)
    chains = _joined(few.filter(long), numbers.filter(long))
    step = model.profiles["step"][chains["node"].to_numpy(), chains["channel"].to_numpy()]
    code = pl.when(pl.col("high") - pl.col("low") > pl.Series(step)).then(MOVING).otherwise("code")
    chains = chains.with_columns(code=code).select(RUN.names()).cast(RUN)
    return pl.concat([runs.filter(~brief), few.filter(~long), chains])


def settled(model: Model, runs: pl.DataFrame) -> pl.DataFrame:
    """Merged runs, joined whatever their kind. `parts` lists the rows that each was made from.

    Faults join as like flags do, and from their onsets, so that a gap does not cut one in two.
    An event and a fault join where they are a fifth as far apart, unless that would call failed
    values real. A silence, and a time without values, join nothing else. No more can be merged in
    after this.
    """
    runs = runs.select(RUN.names()).with_row_index("parts")
    absent = pl.col("code") == ABSENT
    apart = [absent, pl.when(pl.col("channel") == SILENCE).then("parts").otherwise(0)]
    patience = PATIENCE * model.intervals[runs["node"].to_numpy()]
    patience[runs["code"].to_numpy() == ABSENT] = 0
    numbers = _numbered(runs, [*apart, pl.col("event") > 0], "start", patience)
    ends = pl.col("start").min().over(numbers), pl.col("end").max().over(numbers)
    wider = _numbered(runs.with_columns(ends), apart, "start", patience / 5)
    sums = runs.select(pl.col("event", "readings", "failed").sum().over(wider))
    numbers = -numbers.zip_with(sums.select(IS_EVENT & (pl.col("failed") > 0)).to_series(), -wider)
    return _joined(runs, numbers, "parts").select(*RUN, "parts").cast(RUN)


def _numbered(
    runs: pl.DataFrame, keys: list[pl.Expr], start: str, patience: np.ndarray
) -> pl.Series:
    """For each run a number, which it shares with those of its sensor and keys that are near it."""
    keys = [pl.col("node"), pl.col("channel"), *keys]
    columns = runs.select(*(key.alias(str(k)) for k, key in enumerate(keys)), start, "end")
    order = columns.select(pl.arg_sort_by(columns.columns, maintain_order=True)).to_series()
    columns, rows = columns[order], order.to_numpy()
    numbers = np.empty(runs.height, np.int64)
    numbers[rows] = _begins(
        columns.drop(start, "end").cast(pl.Float64).to_numpy(order="c", writable=True),
        columns[start].to_numpy(writable=True),
        columns["end"].to_numpy(writable=True),
        patience[rows],
    ).cumsum()
    return pl.Series("run", numbers)


def _joined(runs: pl.DataFrame, numbers: pl.Series, *lists: str) -> pl.DataFrame:
    badness = (pl.col("value") - pl.col("expected")).abs()
    named = pl.first("node", "channel", "code", "level")
    return runs.group_by(numbers).agg(named, *combined(badness), *lists).sort("run")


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
        pl.min("start", "first", "low", "under"),
        pl.max("end", "resumed", "score", "high", "over"),
        pl.sum(*COUNTS),
        pl.col("value", "expected").get(worst),
    ]
