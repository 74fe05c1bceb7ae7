import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from motewatch import SVDD, InputError, QuarterSphere
from motewatch.training.radius import squared_radius


def cloud(rows, columns=3, seed=0):
    return np.random.default_rng(seed).standard_t(4, (rows, columns))


def kernel_means(X, gamma):
    parts = np.array_split(X, 20)
    return np.concatenate([np.exp(-gamma * cdist(p, X, "sqeuclidean")).mean(1) for p in parts])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("method", ["select", "sort"])
def test_it_solves_the_linear_programme(kernel, method):
    X, n, nu = cloud(150), 150, 0.11
    both = np.r_[X, cloud(40, seed=1)]
    K = pairwise_kernels(both, metric=kernel, filter_params=True, gamma=0.4)
    distances = np.diag(K) - 2 * K[:, :n].mean(1) + K[:n, :n].mean()
    programme = linprog(-distances[:n], A_eq=np.ones((1, n)), b_eq=[1], bounds=(0, 1 / (nu * n)))
    model = QuarterSphere(nu, kernel=kernel, gamma=0.4, method=method).fit(X)
    np.testing.assert_allclose(-model.score_samples(both), distances, atol=1e-8)
    assert model.offset_ == pytest.approx(programme.eqlin.marginals[0])
    assert ((model.predict(X) == -1) == np.isclose(programme.x, 1 / (nu * n))).all()


@pytest.mark.parametrize(
    ("columns", "gamma", "nu"),
    [
        (1, 1.0, 0.05),
        (2, 1e-4, 0.5),
        (3, 0.3, 0.05),
        (3, 3.0, 0.1),
        (3, "robust", 0.05),
        (9, 0.1, 0.01),
        (64, "robust", 0.05),
    ],
)
def test_many_rows_get_the_brute_force_labels(columns, gamma, nu):
    X = cloud(5000, columns)
    X[:3, 0] = -9999, 1e7, 400
    model = QuarterSphere(nu, gamma=gamma).fit(X)
    means = kernel_means(model.boundary_.features(X), model.boundary_.head.gamma)
    expected = np.where(means < np.sort(means)[round(nu * 5000)], -1, 1)
    assert (model.predict(X) == expected).all()
    assert (np.where(model.decision_function(X) < 0, -1, 1) == expected).all()


def river(data, count, columns):
    log = pl.read_parquet(data / "field/river/log.parquet").drop("time", "node")
    return np.random.default_rng(0).permutation(log.to_numpy()[:, :columns])[:count]


@pytest.mark.parametrize(("kind", "nu"), [(QuarterSphere, 0.05), (SVDD, 0.2)])
@pytest.mark.parametrize("columns", [2, 4, 6])
def test_scores_of_real_rows_are_those_of_the_plain_sum(data, kind, nu, columns):
    train, fresh = np.split(river(data, 20_300, columns), [20_000])
    X = np.r_[train[:300], fresh, 1.5 * fresh[:50], [[1e300] * columns]]
    model = kind(nu).fit(train)
    head, rows = model.boundary_.head, model.boundary_.features(X)
    squares = cdist(rows, head.centres, "sqeuclidean")
    sums = np.exp(-head.gamma * squares) @ head.weights - head.own * (squares == 0).any(axis=1)
    scores = model.score_samples(X)
    assert head._transform
    np.testing.assert_allclose(scores, 2 * sums - 1 - head.offset, rtol=0, atol=6e-6)
    assert spearmanr(scores, -head.distance(rows)).statistic > 0.99999

    assert [model.score_samples(X[[i]])[0] for i in range(0, len(X), 10)] == scores[::10].tolist()
    assert np.array_equal(pickle.loads(pickle.dumps(model)).score_samples(X), scores)


@pytest.mark.parametrize("columns", [1, 3, 7])
def test_rows_a_hair_from_the_boundary_get_the_exact_label(columns):
    model = QuarterSphere().fit(cloud(6000, columns))
    boundary = model.boundary_

    def exact(X):
        return boundary.head.distance(boundary.features(X)) > boundary.squared_radius

    inner, outer = np.zeros((20, columns)), cloud(20, columns, seed=1)
    outer *= 100 / np.linalg.norm(outer, axis=1, keepdims=True)
    for _ in range(45):
        middle = (inner + outer) / 2
        out = exact(middle)[:, None]
        inner, outer = np.where(out, inner, middle), np.where(out, middle, outer)
    X, expected = np.r_[inner, outer], [1] * 20 + [-1] * 20
    assert model.predict(X).tolist() == expected
    assert np.where(model.decision_function(X) < 0, -1, 1).tolist() == expected


def test_the_offset_of_many_rows_is_the_mean_kernel_value():
    X = cloud(3000)
    X[:300, 0] = -9999  # too far out for single precision
    boundary = QuarterSphere(gamma=0.5).fit(X).boundary_
    assert boundary.head.offset == pytest.approx(kernel_means(X, 0.5).mean(), abs=3e-6)


def test_a_small_model_does_without_the_transform():
    code = (
        "import sys, numpy\n"
        "from motewatch.training.quarter_sphere import fit_quarter_sphere\n"
        "X = numpy.random.default_rng(0).normal(size=(300_000, 3))\n"
        "boundary = fit_quarter_sphere(X[:256], 0.05, gamma=0.3, n_centers=16).boundary\n"
        "boundary.distance(X), boundary.outside(X)\n"
        "assert 'motewatch.numerics.gauss' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("count", [1, 100, 9000])
@pytest.mark.parametrize("nu", [1e-9, 0.29, 0.5, 1])
def test_sorting_selecting_and_weighing_give_one_radius(count, nu):
    random = np.random.default_rng(0)
    distances, weights = random.random(count).round(3), random.integers(1, 4, count)
    repeated = np.repeat(distances, weights)
    expected = sorted(repeated)[max(len(repeated) - 1 - round(nu * 100) * len(repeated) // 100, 0)]
    for method in ("sort", "select"):
        assert squared_radius(repeated, nu, method=method) == expected
        assert squared_radius(distances, nu, weights / 7, method) == expected


@pytest.mark.parametrize("columns", [2, 20, 128])
def test_the_default_flags_about_nu_of_fresh_rows(columns):
    X, fresh = np.random.default_rng(0).normal(size=(2, 1500, columns))
    model = QuarterSphere(0.05).fit(X)
    assert (model.predict(X) == -1).sum() == 75
    assert 0.025 < (model.predict(fresh) == -1).mean() < 0.09


def test_a_wild_row_that_must_be_inside_stretches_nothing():
    X = cloud(200)
    X[0, 0] = -9999
    assert QuarterSphere(1e-5).fit(X).predict([X[0], [30, 0, 0]]).tolist() == [1, -1]


def test_a_radius_that_overflows_is_refused():
    X = cloud(200)
    X[0, 0] = 1e200
    with pytest.raises(InputError, match="too large"):
        QuarterSphere(kernel="linear").fit(X)


def test_the_error_bound_holds_everywhere():
    X, probes = cloud(4000), cloud(2000, seed=1)
    exact, few = QuarterSphere().fit(X), QuarterSphere(n_centers=40).fit(X)
    moved = np.sqrt(-few.score_samples(probes)) - np.sqrt(-exact.score_samples(probes))
    assert few.error_bound_ / 100 < np.abs(moved).max() <= few.error_bound_


def test_the_default_ranks_as_well_as_nearest_neighbours(data):
    areas = []
    for path in sorted((data / "adbench").glob("*.npz")):
        table = np.load(path)
        order = np.random.default_rng(1).permutation(len(table["y"]))[:6000]
        X, y = table["X"][order].astype(float), table["y"][order]
        learn = (y == 0) & (np.arange(len(y)) % 2 == 0)
        Z = StandardScaler().fit(X[learn]).transform(X)
        scores = [
            -QuarterSphere().fit(X[learn]).score_samples(X[~learn]),
            NearestNeighbors().fit(Z[learn]).kneighbors(Z[~learn])[0][:, -1],
            -IsolationForest(random_state=0).fit(Z[learn]).score_samples(Z[~learn]),
            -OneClassSVM(nu=0.05).fit(Z[learn]).score_samples(Z[~learn]),
        ]
        areas.append([roc_auc_score(y[~learn], score) for score in scores])
    ours, neighbours, forest, libsvm = np.mean(areas, axis=0)
    print(f"ours {ours:.4f}, k-NN {neighbours:.4f}, forest {forest:.4f}, libsvm {libsvm:.4f}")
    assert ours > max(forest, libsvm, neighbours - 0.01)


def test_training_loads_neither_scipy_linalg_nor_scikit_learn():
    code = (
        "import sys, motewatch.training.svdd, motewatch.training.quarter_sphere\n"
        "assert not {'sklearn', 'scipy.linalg', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
