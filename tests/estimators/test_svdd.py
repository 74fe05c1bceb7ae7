import cvxopt
import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.svm import OneClassSVM

from motewatch import SVDD, InputError


def blobs(rows, columns=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)) + 3 * random.integers(2, size=(rows, 1))


def dense_alpha(model, rows):
    alpha = np.zeros(rows)
    alpha[model.support_] = model.dual_coef_[0]
    return alpha


@pytest.mark.parametrize(
    ("rows", "columns", "nu", "gamma"),
    [
        (300, 2, 0.1, "scale"),
        (300, 40, 0.5, "auto"),
        (2000, 3, 0.001, 0.3),
        (5000, 3, 0.05, 3.0),
        (5000, 20, 0.05, 0.05),
        (1500, 80, 0.3, 0.01),
        (9000, 2, 0.3, 0.1),
    ],
)
def test_decisions_match_libsvm(rows, columns, nu, gamma):
    X, probes = blobs(rows, columns), blobs(500, columns, seed=1)
    weights = np.random.default_rng(2).uniform(0.5, 2, rows) if gamma != "scale" else np.ones(rows)
    ours = SVDD(nu, gamma=gamma, tol=1e-5).fit(X, sample_weight=weights)
    theirs = OneClassSVM(nu=nu, gamma=gamma, tol=1e-5).fit(X, sample_weight=weights)
    scaled = ours.decision_function(probes) * nu * weights.sum() / 2
    np.testing.assert_allclose(scaled, theirs.decision_function(probes), atol=2e-3)


@pytest.mark.parametrize(("rows", "columns"), [(300, 2), (500, 2), (1000, 3)])
def test_a_narrow_kernel_is_solved_as_closely_as_by_libsvm(rows, columns):
    wrong = {SVDD: 0, OneClassSVM: 0}
    for seed in range(6):
        random = np.random.default_rng(seed)
        X, fresh = np.split(random.normal(size=(rows + 2000, columns)), [rows])
        converged = OneClassSVM(nu=0.05, gamma=10, tol=1e-7).fit(X).predict(fresh)
        for kind in wrong:
            wrong[kind] += np.sum(kind(nu=0.05, gamma=10).fit(X).predict(fresh) != converged)
    assert wrong[SVDD] <= wrong[OneClassSVM]


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("nu", [0.033, 0.41])
def test_distances_match_a_quadratic_programme(kernel, nu):
    X, n = blobs(120), 120
    K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.2, degree=2, coef0=1)
    limits = np.r_[-np.eye(n), np.eye(n)], np.r_[np.zeros(n), np.full(n, 1 / (nu * n))]
    problem = map(cvxopt.matrix, (2 * K, -np.diag(K), *limits, np.ones((1, n)), 1.0))
    options = {"show_progress": False, "abstol": 1e-11, "reltol": 1e-11}
    alpha = np.ravel(cvxopt.solvers.qp(*problem, options=options)["x"])
    distances = np.diag(K) - 2 * K @ alpha + alpha @ K @ alpha
    free = (alpha > 1e-5) & (alpha < 1 / (nu * n) - 1e-5)
    model = SVDD(nu, kernel=kernel, gamma=0.2, degree=2, tol=1e-8).fit(X)
    np.testing.assert_allclose(-model.score_samples(X), distances, 1e-4)
    np.testing.assert_allclose(-model.offset_, distances[free], 1e-4)


@pytest.mark.parametrize(
    ("kernel", "gamma", "decimals"),
    [("rbf", 0.3, 9), ("rbf", 0.3, 1), ("rbf", 1e-3, 9), ("poly", 0.1, 9), ("linear", 1, 9)],
)
def test_every_row_meets_the_conditions_of_optimality(kernel, gamma, decimals):
    X, total = blobs(30000).round(decimals), 1500
    model = SVDD(0.05, kernel=kernel, gamma=gamma).fit(X)
    alpha, gradient = dense_alpha(model, 30000) * total, model.score_samples(X) * total / 2
    assert alpha.sum() == pytest.approx(total)
    assert alpha.max() <= 1 + 1e-9
    assert gradient[alpha > 0].max() - gradient[alpha < 1 - 1e-9].min() <= 1.001e-3
    assert (model.predict(X) == np.where(model.decision_function(X) < 0, -1, 1)).all()
    assert (model.predict(X)[alpha < 1 - 1e-9] == 1).all()
    assert 1300 < (model.predict(X) == -1).sum() <= total


@pytest.mark.parametrize("unit", [1e-60, 1e-8, 1e9])
def test_the_linear_sphere_is_the_same_in_any_unit(unit):
    X = blobs(300)
    plain, other = (SVDD(kernel="linear", gamma=1, tol=1e-7).fit(X * u) for u in (1, unit))
    np.testing.assert_allclose(
        other.score_samples(X * unit) / unit**2, plain.score_samples(X), 1e-3
    )


@pytest.mark.parametrize("columns", [1, 2, 3, 6])
@pytest.mark.parametrize("nu", [0.005, 0.05, 0.3])
def test_the_default_width_leaves_no_hole(columns, nu):
    for seed in range(20):
        X = np.random.default_rng(seed).normal(size=(700, columns))
        assert SVDD(nu).fit(X).predict(np.zeros((1, columns))) == 1


@pytest.mark.parametrize("n_centers", [2, 8, 32])
def test_the_error_bound_holds_everywhere(n_centers):
    X, probes = blobs(1000), 2 * blobs(3000, seed=1)
    exact, few = SVDD(0.2).fit(X), SVDD(0.2, n_centers=n_centers).fit(X)
    moved = np.sqrt(-few.score_samples(probes)) - np.sqrt(-exact.score_samples(probes))
    assert few.error_bound_ / 100 < np.abs(moved).max() <= few.error_bound_
    assert len(few.boundary_.head.centres) == n_centers


@pytest.mark.parametrize("gamma", [1, 3, 30])
@pytest.mark.parametrize("n_centers", [2, 8, 32])
def test_too_few_centres_never_take_in_empty_space(gamma, n_centers):
    model = SVDD(0.01, gamma=gamma, n_centers=n_centers).fit(blobs(1000, 2))
    assert (model.predict([[40, 0], [0, -1e6]]) == -1).all()


def test_one_centre_is_the_pre_image_with_a_new_radius():
    X = blobs(200, 2)
    exact, ball = (SVDD(0.1, gamma=0.1, tol=1e-8, n_centers=m).fit(X) for m in (None, 1))
    alpha = dense_alpha(exact, 200)
    margin = X[(alpha > 0) & (alpha < 0.05 - 1e-12)]
    m = len(margin)
    pull = rbf_kernel(margin, X, gamma=0.1) @ alpha
    problem = rbf_kernel(margin, gamma=0.1), -pull, -np.eye(m), np.zeros(m), np.ones((1, m)), 1.0
    beta = cvxopt.solvers.qp(*map(cvxopt.matrix, problem), options={"show_progress": False})["x"]
    np.testing.assert_allclose(ball.boundary_.head.centre, np.ravel(beta) @ margin, atol=1e-2)
    assert (ball.predict(X) == -1).sum() == (exact.predict(X) == -1).sum()


@pytest.mark.parametrize("gamma", ["robust", "scale"])
def test_32_centres_agree_with_the_exact_model_on_real_rows(data, gamma):
    for path in sorted((data / "ibrl").glob("Node*.txt"))[:3]:
        X = np.loadtxt(path, usecols=(4, 5), max_rows=5000)
        uniform = np.random.default_rng(0).uniform(X.min(0), X.max(0), X.shape)
        exact, few = (SVDD(gamma=gamma, n_centers=m).fit(X) for m in (None, 32))
        probes = np.r_[X, uniform]
        assert (exact.predict(probes) == few.predict(probes)).mean() >= 0.98


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "sigmoid"),
        ("gamma", 0),
        ("gamma", "wide"),
        ("degree", 0),
        ("coef0", -1),
        ("tol", 0),
        ("n_centers", 0),
        ("n_centers", 2.5),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        SVDD(**{name: value}).fit(blobs(20))


def test_a_kernel_that_overflows_is_refused():
    with pytest.raises(InputError, match="too large"):
        SVDD(kernel="poly", gamma=1, degree=9).fit(1e12 * blobs(20))
