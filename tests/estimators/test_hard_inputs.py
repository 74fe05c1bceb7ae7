"""Inputs that every detector in `motewatch.__all__` must get right."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import OutlierMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import motewatch
from motewatch import SVDD, QuarterSphere
from motewatch.boundary import Boundary


def seeded(kind):
    model = kind()
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


PUBLIC = [getattr(motewatch, name) for name in motewatch.__all__]
DEFAULTS = [
    seeded(kind) for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, OutlierMixin)
]
VARIANTS = [SVDD(n_centers=1), SVDD(n_centers=32), QuarterSphere(n_centers=32)]


@pytest.fixture(params=DEFAULTS + VARIANTS, ids=repr)
def model(request):
    return clone(request.param)


def cloud(rows=400, columns=3, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def outliers(model, X):
    return int((model.fit(X).predict(X) == -1).sum())


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("nu", [0.01, 0.05, 0.29, 0.5])
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_tied_rows_never_push_the_outliers_past_nu(model, nu, columns):
    X = np.round(cloud(300, columns) * 0.7)
    assert outliers(model.set_params(nu=nu), X) <= round(nu * 300)


def test_a_tiny_nu_flags_no_training_row(model):
    assert outliers(model.set_params(nu=1e-5), np.arange(200.0)[:, None]) == 0


def test_nu_of_one_gives_a_valid_model(model):
    model.set_params(nu=1).fit(cloud())
    assert np.isfinite(model.decision_function(cloud(seed=1))).all()
    assert model.predict([[50.0, 50, 50]]) == -1


def test_the_floor_of_nu_n_is_guarded(model):
    # An SVDD leaves some of the 29 on its boundary, which is inside.
    least = 20 if "SVDD" in type(model).__name__ else 29
    assert least <= outliers(model.set_params(nu=0.29), cloud(100)) <= 29


@pytest.mark.parametrize("rows", [50, 1])
def test_one_value(model, rows):
    assert model.fit(np.full((rows, 1), 21.5)).predict([[21.5], [99]]).tolist() == [1, -1]


def test_a_constant_column_still_counts(model):
    model.fit(np.c_[cloud(columns=2), np.full(400, 3.3)])
    assert model.predict([[0, 0, 3.3], [0, 0, 100]]).tolist() == [1, -1]


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), ([300, 2, 1e-4], [101325, 21, 0])])
def test_units_do_not_matter(model, scale, shift):
    X, probes = cloud(), np.r_[cloud(), 1.5 * cloud(seed=1)]
    plain = clone(model).fit(X).predict(probes)
    assert (model.fit(X * scale + shift).predict(probes * scale + shift) == plain).all()


def test_a_sentinel_among_the_training_rows_blinds_nothing(model):
    X = cloud()
    X[7, 0] = -9999
    assert model.fit(X).predict([[20, 0, 0], [-20, 0, 0], [0, 0, 0]]).tolist() == [-1, -1, 1]


def test_the_middle_of_a_cloud_is_inside(model):
    for seed in range(20):
        assert model.fit(cloud(700, seed=seed)).predict([[0, 0, 0]]) == 1


@pytest.mark.parametrize("columns", [1, 3])
def test_both_sides_are_outside(model, columns):
    assert (
        model.fit(cloud(columns=columns)).predict(np.r_[np.eye(columns), -np.eye(columns)] * 10)
        == -1
    ).all()


def test_rows_far_outside_still_rank(model):
    far = np.array([30, 100, 1e3, 1e6])[:, None] * [1, 0.5, -1]
    assert (np.diff(model.fit(cloud()).score_samples(far)) < 0).all()


def test_a_score_depends_on_its_row_alone(model):
    X = 2 * cloud(101, seed=1)
    model.fit(cloud())
    stored, together = model.boundary_.to_data(), model.score_samples(X)
    assert [model.score_samples(row[None])[0] for row in X] == together.tolist()
    assert (model.score_samples(np.repeat(X[:1], 100, axis=0)) == together[0]).all()
    assert model.boundary_.to_data() == stored


def test_a_weight_of_zero_drops_the_row(model):
    X, probes = cloud(), 2 * cloud(seed=1)
    X[::5] += 30
    kept = np.arange(400) % 5 > 0
    without = clone(model).fit(X[kept])
    model.fit(X, sample_weight=kept)
    np.testing.assert_allclose(
        model.decision_function(probes), without.decision_function(probes), atol=1e-9
    )
    if hasattr(model, "support_"):
        assert model.support_.tolist() == np.flatnonzero(kept)[without.support_].tolist()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(model, bad):
    X = cloud()
    X[3, 1] = bad
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        clone(model).fit(X)
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        model.fit(cloud()).predict(X)


@pytest.mark.parametrize("nu", [0, -0.1, 1.1, np.nan, "much"])
def test_a_bad_nu_is_named(model, nu):
    with pytest.raises(motewatch.InputError, match="nu"):
        model.set_params(nu=nu).fit(cloud())


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames(model, frame):
    X = cloud()
    table = frame(dict(zip("abc", X.T, strict=True)))
    assert (model.fit(table).score_samples(table) == clone(model).fit(X).score_samples(X)).all()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(table[["b", "a", "c"]])


def test_copies_score_alike(model):
    X = cloud()
    scores = model.fit(X).decision_function(X)
    assert (pickle.loads(pickle.dumps(model)).decision_function(X) == scores).all()
    assert (Boundary.from_data(model.boundary_.to_data()).decision(X) == scores).all()


def test_grid_search_over_a_pipeline(model):
    X, y = cloud(300), np.where(np.arange(300) % 30, 1, -1)
    X[y == -1] = 8 * np.sign(X[y == -1])
    pipeline = make_pipeline(StandardScaler(), model)
    name = f"{pipeline.steps[-1][0]}__nu"
    search = GridSearchCV(
        pipeline, {name: [0.6, 0.1]}, scoring="accuracy", cv=2, error_score="raise"
    )
    assert search.fit(X, y).best_params_ == {name: 0.1}


def test_scikit_learn_can_draw_the_boundary(model):
    from matplotlib.figure import Figure
    from sklearn.inspection import DecisionBoundaryDisplay

    X = cloud(columns=2)
    display = DecisionBoundaryDisplay.from_estimator(
        model.fit(X), X, grid_resolution=20, ax=Figure().subplots()
    )
    assert display.response.min() < 0 < display.response.max()
