"""Inputs and comparisons that the kernel suites share."""

from functools import cache

import numpy as np
import polars as pl
from sklearn.svm import OneClassSVM

from benchmarks.harness import DATA, Row, seconds
from motewatch import SVDD, QuarterSphere

BUDGET = 0.3


@cache
def _intel_lab():
    options = {"separator": " ", "has_header": False, "columns": [4, 5, 6], "infer_schema": False}
    tables = [pl.read_csv(path, **options) for path in sorted((DATA / "ibrl").glob("Node*.txt"))]
    X = pl.concat(tables).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return np.random.default_rng(0).permutation(X)


def standardised(X):
    return np.ascontiguousarray((X - X.mean(0)) / X.std(0))


def intel_lab(rows):
    """Temperature, humidity and light, drawn at random from all the motes."""
    return standardised(_intel_lab()[:rows])


def synthetic(rows, columns):
    """Distinct rows from up to eight hidden causes, with noise."""
    random = np.random.default_rng(rows + columns)
    causes = min(columns, 8)
    signal = random.normal(size=(rows, causes)) @ random.normal(size=(causes, columns))
    return standardised(signal + random.normal(size=(rows, columns)))


def agreement(ours, theirs):
    return f"{np.mean(ours == theirs):.2%} of verdicts agree"


def svdd_beside_libsvm(name, X, nu=0.05, narrowing=1, scoring=False):
    """Rows for `fit`, and if asked for `predict`, at the same nu, gamma and tol."""
    gamma = narrowing / X.shape[1]
    ours, peer = SVDD(nu, gamma=gamma), OneClassSVM(nu=nu, gamma=gamma, cache_size=2000)
    label = f"{name}, {len(X):,} × {X.shape[1]}, ν = {nu}, γ = {narrowing}/d"

    def compare(door, job, remark):
        times = [seconds(lambda model=model: job(model), BUDGET) for model in (ours, peer)]
        return Row(door, label, times[0], "OneClassSVM", times[1], remark())

    def verdicts():
        # libsvm puts a row on the boundary to either side of it, as its tolerance falls.
        decision = peer.decision_function(X[:2000])
        clear = np.abs(decision) > peer.tol
        if not clear.any():
            return "every row is on the boundary"
        same = agreement(ours.predict(X[:2000])[clear], np.sign(decision[clear]))
        return f"{same}, of {clear.sum():,} clear of tol"

    ours.fit(X).predict(X)  # loads the compiled code
    yield compare("SVDD.fit", lambda model: model.fit(X), verdicts)
    if scoring:
        vectors = f"{len(peer.support_):,} support vectors"
        yield compare("SVDD.predict", lambda model: model.predict(X), lambda: vectors)
        yield compare("SVDD.predict, one row", lambda model: model.predict(X[:1]), lambda: vectors)


def kernel_means(X, gamma):
    """The kernel mean as NumPy does it best: by matrix products, in blocks that fit the cache."""
    left = np.c_[2 * gamma * X, -gamma * (X**2).sum(1), np.ones(len(X))]
    right = np.c_[X, np.ones(len(X)), -gamma * (X**2).sum(1)].T.copy()
    means = np.empty(len(X))
    step = max(2**20 // len(X), 8)
    for first in range(0, len(X), step):
        block = left[first : first + step] @ right
        means[first : first + step] = np.exp(block, out=block).mean(1)
    return means


def quarter_sphere_beside_numpy(name, X, nu=0.05, narrowing=1):
    gamma = narrowing / X.shape[1]
    model, found = QuarterSphere(nu, gamma=gamma), {}

    def brute_force():
        means = kernel_means(X, gamma)
        found["labels"] = np.where(means < np.sort(means)[int(nu * len(X))], -1, 1)

    labels = model.fit_predict(X)
    ours, peer = seconds(lambda: model.fit(X), BUDGET), seconds(brute_force, BUDGET)
    label = f"{name}, {len(X):,} × {X.shape[1]}, ν = {nu}, γ = {narrowing}/d"
    remark = agreement(labels, found["labels"])
    yield Row("QuarterSphere.fit", label, ours, "blocked NumPy", peer, remark)
