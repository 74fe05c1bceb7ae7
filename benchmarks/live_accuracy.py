"""`python -m benchmarks.live_accuracy`: learning from nothing, beside `scan` and River.

"After warm-up" is every reading whose flag is not 2. All three are measured on those readings.
"""

from collections import defaultdict
from functools import cache

import numpy as np
import polars as pl

from benchmarks import accuracy, field, labelled
from motewatch import Monitor
from motewatch.evaluation.metrics import Counts

SETS = ("Intel mixed", "St-Bernard mixed")


@cache
def live(name):
    """The log in time order, and its flags."""
    log, monitor = labelled.de_bruijn(name).sort("time", maintain_order=True), Monitor()
    rows = monitor.update_many(log.drop("label").with_row_index("seq").iter_rows(named=True))
    rows = sorted(rows + monitor.flush(), key=lambda row: row["seq"])
    return log, np.array([row["qc_flag"] for row in rows])


def ours(name):
    """The counts of `Monitor`, and of `scan`."""
    log, flags = live(name)
    faulty, warm = (log["label"] != 0).to_numpy(), flags != 2
    return [Counts.of(faulty[warm], f[warm]) for f in (np.isin(flags, (3, 4)), accuracy.found(log))]


def replayed(name):
    """A field set's figures, when `Monitor` learns it from nothing in order of time."""
    log, monitor, pieces = field.log_of(name), Monitor(), []
    flags = {"seq": pl.Int64} | {f"{channel}_qc": pl.Int8 for channel in log.columns[2:]}
    for piece in log.with_row_index("seq").sort("time", maintain_order=True).iter_slices(20_000):
        pieces.append(pl.DataFrame(monitor.update_many(piece.iter_rows(named=True)), flags))
    pieces.append(pl.DataFrame(monitor.flush(), flags))
    return field.figures_of(name, pl.concat(pieces).sort("seq"))


def river_scores(readings):
    """River's documented loop, with a scaler and a forest for each node."""
    from river import anomaly, preprocessing

    models = defaultdict(lambda: preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0))
    for reading in readings:
        model = models[reading["node"]]
        values = {key: value for key, value in reading.items() if key not in ("time", "node")}
        yield model.score_one(values)
        model.learn_one(values)


def river_f1(name):
    """At the threshold that the labels show to be its best."""
    log, flags = live(name)
    scores = list(river_scores(log.drop("label").iter_rows(named=True)))
    ranked = log.with_columns(
        score=pl.Series(scores, dtype=pl.Float64), faulty=pl.col("label") != 0
    )
    levels = ranked.filter(flags != 2).group_by("score").agg(pl.sum("faulty"), pl.len())
    levels = levels.sort("score", descending=True)
    return (
        2 * levels["faulty"].cum_sum() / (levels["len"].cum_sum() + levels["faulty"].sum())
    ).max()


if __name__ == "__main__":
    print("| field set | F1 | kept failed | kept flagged |\n|---|---|---|---|")
    for name in field.SETS:
        print(f"| `{name}` | {field.as_cells(replayed(name))} |", flush=True)
    print()
    print(
        "| data | warm-up | F1 live | F1 of scan | F1 of HalfSpaceTrees, tuned |\n"
        + "|---" * 5
        + "|"
    )
    for name in SETS:
        figures = [counts.f1 for counts in ours(name)] + [river_f1(name)]
        warm_up = f"{np.mean(live(name)[1] == 2):.1%}"
        print(f"| {name} | {warm_up} | " + " | ".join(f"{f1:.3f}" for f1 in figures) + " |")
