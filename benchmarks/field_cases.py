"""The field sets at their own size and at ten times it, and the comparisons that suites share."""

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import DATA, Row, seconds
from benchmarks.kernel_cases import standardised
from motewatch import QuarterSphere

FIELD = ("river", "estuary", "weather", "city", "streams", "soil", "dust")
JITTER = 0.02  # of a column's interquartile range
MOST_QUERIES = 50_000  # rows that a peer is timed on


def log_path(name):
    return DATA / "field" / name / "log.parquet"


def readings(name, columns=None):
    """A set's complete rows, shuffled, of all its channels or of the first so many."""
    channels = pl.read_parquet(log_path(name)).drop("time", "node")[:, :columns]
    X = channels.cast(pl.Float64).fill_nan(None).drop_nulls().to_numpy()
    return np.random.default_rng(0).permutation(X)


def jittered(X, copies, seed=0):
    """Copies with a little noise. Exact copies would merge into weights, and cost us nothing."""
    spread = np.subtract(*np.quantile(X, [0.75, 0.25], axis=0))
    many = np.tile(X, (copies, 1))
    return many + np.random.default_rng(seed).normal(size=many.shape) * JITTER * spread


def timed_ranking(X):
    """The seconds that `QuarterSphere` takes to fit and score the rows."""
    few = jittered(X[:5000, :2], 4)
    QuarterSphere().fit(few).score_samples(2 * few)  # loads the compiled code
    return seconds(lambda: QuarterSphere().fit(X).score_samples(X), 0.5)


def ranking_beside_peers(name, X, fresh=False):
    """Fit and score at default settings; with `fresh`, also score rows that the fit did not see.

    The peers score each row apart, so they are timed on some rows, and scaled up.
    """
    label, Z = f"{name}, {len(X):,} × {X.shape[1]}", standardised(X)
    ours, model = timed_ranking(X), QuarterSphere().fit(X) if fresh else None
    some = slice(MOST_QUERIES)
    forest, neighbours = IsolationForest(random_state=0), NearestNeighbors()
    for peer_name, peer, score in [
        ("IsolationForest", forest, forest.score_samples),
        ("k-NN", neighbours, neighbours.kneighbors),
    ]:
        fitting = seconds(lambda peer=peer: peer.fit(Z), 0.1)
        scoring = seconds(lambda score=score: score(Z[some]), 0.1) * len(Z) / len(Z[some])
        yield Row("QuarterSphere.fit and score_samples", label, ours, peer_name, fitting + scoring)
        if fresh:
            rows, remark = jittered(X, 1, seed=1), score_error(model, X)
            mine = seconds(lambda rows=rows: model.score_samples(rows), 0.3)
            door = "QuarterSphere.score_samples, fresh rows"
            yield Row(door, label, mine, peer_name, scoring, remark)


def score_error(model, X):
    """How far scores are from sums taken term by term, on some of the rows."""
    boundary, rows = model.boundary_, X[:2000]
    error = np.abs(model.score_samples(rows) + boundary.head.distance(boundary.features(rows)))
    return f"scores within {error.max():.0e} of the plain sum"
