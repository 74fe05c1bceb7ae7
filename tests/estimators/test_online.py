import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.papers.datasets import intel, st_bernard
from motewatch import InputError, OnlineQuarterSphere
from motewatch.boundary import Boundary, Centre


def cloud(count, columns=3, seed=0):
    return np.random.default_rng(seed).normal(size=(count, columns))


def flagged(model, X):
    return np.mean(model.predict(X) == -1)


def test_the_papers_model_is_the_mean_and_a_sorted_radius():
    X = cloud(100) * [1, 5, 0.1] + 7
    model = OnlineQuarterSphere(0.29, robust=False).fit(X)
    distances = ((X - X.mean(axis=0)) ** 2).sum(axis=1)
    assert -model.score_samples(X) == pytest.approx(distances)
    assert np.array_equal(model.predict(X) == -1, distances > np.sort(distances)[-30])
    assert not hasattr(model, "partial_fit")


@pytest.mark.parametrize("shape", [(1, 1), (63, 3), (200, 70)])
def test_the_fused_scorer_gives_the_bits_of_the_general_one(shape):
    shift, scale, centre = cloud(3, shape[1], seed=1)
    boundary, X = Boundary(shift, scale, (), Centre(centre), 1.0), cloud(*shape)
    assert np.array_equal(boundary.distance(X), boundary.head.distance(boundary.features(X)))


def test_a_large_fit_is_not_fooled_by_a_cycle():
    X = np.tile(np.arange(50.0), 2048)[:, None]
    model = OnlineQuarterSphere().fit(X)
    assert [*model.center_, *model.scale_] == pytest.approx([X.mean(), X.std()], rel=0.02)


def test_the_recurrence_is_the_running_mean_and_variance_of_tame_rows():
    X = np.random.default_rng(0).uniform(-1, 1, (5000, 2)) * [1, 300] + [21, 1e5]
    model = OnlineQuarterSphere().partial_fit(X)
    assert model.center_ == pytest.approx(X.mean(axis=0), rel=1e-12)
    assert model.scale_ == pytest.approx(X.std(axis=0), rel=2e-3)


@given(st.sets(st.integers(1, 599), max_size=6), st.sampled_from([0, 0.01]))
def test_any_split_of_a_stream_gives_the_same_model(cuts, forgetting):
    X = cloud(600)
    X[400:450] += 9
    whole = OnlineQuarterSphere(forgetting=forgetting).partial_fit(X)
    parts = OnlineQuarterSphere(forgetting=forgetting)
    for part in np.split(X, sorted(cuts)):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(part)))
    assert np.array_equal(parts.decision_function(X), whole.decision_function(X))


def test_memory_is_constant():
    model = OnlineQuarterSphere().partial_fit(cloud(300))
    size = len(pickle.dumps(model))
    assert len(pickle.dumps(model.partial_fit(cloud(100_000)))) == size


@pytest.mark.parametrize("forgetting", [0, 0.001])
@pytest.mark.parametrize("nu", [0.01, 0.05, 0.5])
@pytest.mark.parametrize("columns", [1, 3, 30])
def test_it_does_not_shrink_onto_its_inliers(columns, nu, forgetting):
    model, shares = OnlineQuarterSphere(nu, forgetting=forgetting), []
    for seed in range(40):
        model.partial_fit(cloud(1000, columns, seed))
        shares.append(flagged(model, cloud(1000, columns, seed + 1)))
    assert 0.7 * nu < np.mean(shares[10:]) < 1.4 * nu


@pytest.mark.parametrize("forgetting", [0, 0.001])
def test_real_readings_keep_about_their_share(data, forgetting):
    for readings in (intel(1).iloc[:25_000], st_bernard(12).dropna()):
        model, shares = OnlineQuarterSphere(forgetting=forgetting), []
        first, *rest = np.array_split(readings.to_numpy(), 2000)
        model.partial_fit(first)
        for part in rest:
            shares.append(flagged(model, part))
            model.partial_fit(part)
        assert 0.01 < np.mean(shares[200:]) < 0.2


@pytest.mark.parametrize("forgetting", [0, 0.001])
@pytest.mark.parametrize("size", [6, 50, 1e300])
def test_a_burst_does_not_drag_it(size, forgetting):
    model = OnlineQuarterSphere(forgetting=forgetting).partial_fit(cloud(2000))
    before, burst = model.offset_, cloud(500, seed=1) + np.array([size, 0, 0])
    model.partial_fit(burst)
    assert np.abs(model.center_).max() < 0.1
    assert model.offset_ == pytest.approx(before, rel=0.1)
    assert flagged(model, burst) > 0.98


def test_forgetting_follows_a_drift_and_a_lasting_change():
    X = cloud(20_000) + np.linspace(0, 20, 20_000)[:, None]
    model = OnlineQuarterSphere(forgetting=0.005).partial_fit(X)
    assert model.center_ == pytest.approx([20] * 3, abs=0.5)
    model.partial_fit(100 + 3 * cloud(6000))
    assert 0.01 < flagged(model, 100 + 3 * cloud(2000, seed=1)) < 0.12
    assert flagged(model, X) == 1


def test_a_column_that_wakes_up_is_learnt_and_one_at_rest_stays_finite():
    X = cloud(40_000)
    X[:300, 0], X[:, 1] = 3.3, 0
    for forgetting in (0, 0.01):
        model = OnlineQuarterSphere(forgetting=forgetting).partial_fit(X)
        assert 0.01 < flagged(model, X[300:]) < 0.12
        assert list(model.predict([[0, 0, 0], [0, 0, 10], [0, 1, 0]])) == [1, -1, -1]


def test_a_refused_batch_changes_nothing():
    model = OnlineQuarterSphere().partial_fit(cloud(300))
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[0, 0, 0], [0, np.nan, 0]])
    assert pickle.dumps(model) == before
    with pytest.raises(InputError, match="forgetting"):
        model.set_params(forgetting=1).partial_fit(cloud(1))
