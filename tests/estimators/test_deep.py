import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.papers.protocols import corrupted_channels, held_out_class, uniform_noise
from motewatch import DeepBeliefNetwork, DeepQuarterSphere, InputError
from motewatch.boundary import Boundary, Residual, Sigmoid
from motewatch.numerics.rbm import contrast_epoch


def related(count=1500, columns=24, seed=0):
    """Many columns driven by three causes."""
    mixing = np.random.default_rng(99).normal(size=(3, columns))
    random = np.random.default_rng(seed)
    return random.normal(size=(count, 3)) @ mixing + random.normal(0, 0.1, (count, columns))


@pytest.mark.parametrize("binary", [False, True])
def test_an_epoch_is_plain_contrastive_divergence(binary):
    random = np.random.default_rng(0)
    rows, chance = random.random((42, 7), np.float32), random.random((42, 5), np.float32)
    order, weights = random.permutation(42), random.standard_normal((7, 5), np.float32)
    ours = [weights, np.zeros(5, np.float32), np.zeros(7, np.float32), np.zeros_like(weights)]
    W, b, a, velocity = (part.astype(float) for part in ours)
    for start in range(0, 40, 8):
        v0 = rows[order[start : start + 8]]
        h0 = expit(v0 @ W + b)
        v1 = (chance[start : start + 8] < h0) @ W.T + a
        v1 = expit(v1) if binary else v1
        h1 = expit(v1 @ W + b)
        velocity = 0.8 * velocity + 0.1 * (v0.T @ h0 - v1.T @ h1) / 8
        W, b, a = W + velocity, b + 0.1 * (h0 - h1).mean(0), a + 0.1 * (v0 - v1).mean(0)
    contrast_epoch(rows, order, chance, *ours, 8, 0.1, binary)
    for mine, plain in zip(ours, (W, b, a, velocity), strict=True):
        assert mine == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize(("count", "inputs", "outputs"), [(1, 1, 1), (7, 3, 16), (9, 40, 35)])
def test_layers_equal_their_formulas(count, inputs, outputs):
    random = np.random.default_rng(0)
    matrix, bias = 5 * random.normal(size=(inputs, outputs)), random.normal(size=outputs)
    rows, scaled = random.normal(size=(count, inputs)), random.normal(size=(count, outputs))
    sums = rows @ matrix + bias
    assert Sigmoid(matrix, bias).apply(rows, scaled) == pytest.approx(expit(sums), abs=1e-12)
    assert Residual(matrix, bias).apply(rows, scaled) == pytest.approx(sums - scaled, abs=1e-12)


def test_the_network_is_a_scikit_learn_transformer():
    check_estimator(DeepBeliefNetwork(), on_skip=None)
    network = DeepBeliefNetwork((9, 5, 2)).fit(related())
    assert list(network.get_feature_names_out()) == ["deepbeliefnetwork0", "deepbeliefnetwork1"]


@pytest.mark.parametrize("visible", ["gaussian", "binary"])
def test_training_puts_the_causes_into_the_code(visible):
    X = np.hstack([related(), np.random.default_rng(1).normal(size=(1500, 72))])

    def lost(rate):
        codes = DeepBeliefNetwork(
            (3,), visible=visible, learning_rate=rate, n_epochs=40
        ).fit_transform(X)
        return np.linalg.lstsq(np.c_[codes, np.ones(len(X))], X[:, :24])[1].sum()

    assert lost(0.1) < 0.75 * lost(1e-9)


def test_the_network_scales_its_own_input():
    X = related()
    codes = DeepBeliefNetwork().fit_transform(X)
    converted = DeepBeliefNetwork().fit_transform(X * np.logspace(-3, 4, 24) + 1e5)
    assert converted == pytest.approx(codes, abs=0.02)


def test_the_papers_score_is_the_distance_from_the_mean_code():
    X = related()
    model = DeepQuarterSphere(0.1, distance="code").fit(X)
    codes = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    for layer in model.boundary_.layers:
        codes = expit(codes @ layer.matrix + layer.bias)
    distances = ((codes - codes.mean(axis=0)) ** 2).sum(axis=1)
    assert -model.score_samples(X) == pytest.approx(distances)
    assert -model.offset_ == pytest.approx(np.sort(distances)[-151])


def test_a_channel_that_leaves_the_others_is_caught_and_blamed():
    model = DeepQuarterSphere().fit(related())
    fresh = related(seed=1)
    assert np.mean(model.predict(fresh) == -1) < 0.08
    fresh[:, 5] += 3 * fresh[:, 5].std() * -np.sign(fresh[:, 5])  # mostly still within its range
    assert np.mean(model.predict(fresh) == -1) > 0.95
    assert np.mean(np.abs(model.boundary_.features(fresh)).argmax(axis=1) == 5) > 0.95
    stored = Boundary.from_data(model.boundary_.to_data())
    assert np.array_equal(stored.decision(fresh), model.decision_function(fresh))


def test_a_column_with_many_missing_value_codes_is_still_watched():
    X = related()
    X[::30, 0] = -9999
    reading = np.zeros((1, 24))
    reading[0, 0] = 20 * X[1:30, 0].std()
    assert DeepQuarterSphere().fit(X).predict(reading) == -1


@pytest.mark.parametrize(("name", "paper"), [("GAS", 0.9912), ("DSA", 0.9943), ("FCT", 0.9989)])
def test_the_papers_auc_is_reached(data, name, paper):
    aucs = []
    for seed in range(5):
        train, test, faulty = uniform_noise(name, seed)
        aucs.append(roc_auc_score(faulty, -DeepQuarterSphere().fit(train).predict(test)))
    assert np.mean(aucs) >= paper


@pytest.mark.parametrize("sizes", [(6,), (30, 6), (38, 20, 6)])
def test_the_papers_own_score_reaches_its_auc_if_trained_briefly(data, sizes):
    train, test, faulty = uniform_noise("DSA", 0)
    model = DeepQuarterSphere(
        distance="code", hidden_sizes=sizes, batch_size=100, learning_rate=0.001
    )
    assert roc_auc_score(faulty, -model.fit(train).predict(test)) > 0.99


@pytest.mark.parametrize("name", ["GAS", "DSA", "FCT"])
@pytest.mark.parametrize(("task", "runs"), [(corrupted_channels, 1), (held_out_class, 6)])
def test_realistic_outliers_are_seen_no_worse_than_by_isolation_forest(data, name, task, runs):
    lead = 0
    for run in range(runs):
        train, test, faulty = task(name, run)
        lead += roc_auc_score(faulty, -DeepQuarterSphere().fit(train).score_samples(test))
        lead -= roc_auc_score(
            faulty, -IsolationForest(random_state=0).fit(train).score_samples(test)
        )
    assert lead >= 0


@pytest.mark.parametrize(
    "bad",
    [
        {"hidden_sizes": 8},
        {"hidden_sizes": ()},
        {"hidden_sizes": (4, 0)},
        {"n_epochs": 0},
        {"batch_size": 0},
        {"learning_rate": 0},
        {"learning_rate": 1e6},
        {"distance": "far"},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        DeepQuarterSphere(**bad).fit(related())
