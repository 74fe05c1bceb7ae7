import numpy as np
import pytest
from scipy.linalg import toeplitz
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

from benchmarks.papers.protocols import agreement
from motewatch import SVDD, InputError, ToeplitzSVDD
from motewatch.boundary import Boundary, Waves
from motewatch.training.frequencies import KINDS, draw_frequencies, frequency_matrix


def cloud(count=400, columns=2, seed=0):
    return np.random.default_rng(seed).normal(size=(count, columns))


def plain_features(boundary, X):
    head = boundary.head
    angles = (
        (X - boundary.shift)
        / boundary.scale
        @ frequency_matrix(head.draws, head.stride, X.shape[1])
    )
    return np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(angles.shape[1])


@pytest.mark.parametrize(("columns", "count"), [(1, 1), (2, 30), (5, 16), (40, 17)])
def test_waves_equal_their_formula(columns, count):
    random = np.random.default_rng(0)
    draws = random.normal(size=count + columns - 1)
    phases, amplitudes = random.normal(size=(2, count))
    matrix = toeplitz(draws[columns - 1 :: -1], draws[columns - 1 :])
    box = np.full(columns, 500.0)
    X = 100 * cloud(50, columns)
    distances = Waves(draws, 1, phases, amplitudes, 1.5, -box, box).distance(X)
    assert distances == pytest.approx(1.5 - 2 * np.cos(X @ matrix + phases) @ amplitudes, abs=1e-9)
    assert np.array_equal(frequency_matrix(draws, 1, columns), matrix)


@pytest.mark.parametrize("kind", KINDS)
def test_features_approach_the_kernel(kind):
    X = cloud(20, 3) / 2
    matrix = frequency_matrix(*draw_frequencies(kind, 3, 8000, np.random.default_rng(0)), 3)
    waves = np.exp(1j * X @ matrix)
    assert np.abs((waves @ waves.conj().T).real / 8000 - rbf_kernel(X, gamma=0.5)).max() < 0.04


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_libsvm_in_the_drawn_features(kind):
    X, probes = cloud(), cloud(seed=1).clip(-2.5, 2.5)
    ours = ToeplitzSVDD(0.1, gamma=0.5, features=kind, max_draws=1).fit(X)
    theirs = OneClassSVM(kernel="linear", nu=0.1, tol=1e-7).fit(plain_features(ours.boundary_, X))
    expected = 2 * theirs.decision_function(plain_features(ours.boundary_, probes)) / (0.1 * len(X))
    assert ours.decision_function(probes) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("count", [300, 20_000])
def test_the_model_is_as_small_whatever_the_training_size(count):
    X = cloud(count, 3)
    model = ToeplitzSVDD().fit(X)
    stored = model.boundary_.to_data()
    assert (len(stored["head"]["draws"]), len(stored["head"]["amplitudes"])) == (32, 30)
    assert np.array_equal(Boundary.from_data(stored).decision(X), model.decision_function(X))
    assert np.mean(model.predict(X) == SVDD().fit(X).predict(X)) > 0.95


def test_no_far_row_is_inside_though_waves_repeat():
    model = ToeplitzSVDD(n_components=3).fit(cloud(columns=1))
    far = np.linspace(10, 1000, 5000)[:, None]
    assert (model.predict(far) == -1).all()
    assert (np.diff(model.score_samples(far)) < 0).all()


def test_selection_is_bounded_seeded_and_stops_when_satisfied():
    X = cloud()
    strict = ToeplitzSVDD(max_draws=4, max_error=0).fit(X)
    assert strict.n_draws_ == 4
    assert ToeplitzSVDD(max_error=0.5).fit(X).n_draws_ == 1
    again = ToeplitzSVDD(max_draws=4, max_error=0).fit(X)
    other = ToeplitzSVDD(max_draws=4, max_error=0, random_state=1).fit(X)
    assert np.array_equal(strict.score_samples(X), again.score_samples(X))
    assert not np.array_equal(strict.score_samples(X), other.score_samples(X))


def test_underfitting_shows_too_few_components():
    X = cloud(columns=4)
    few, many = (ToeplitzSVDD(gamma=0.3, n_components=count).fit(X) for count in (3, 300))
    assert few.underfit_error_ > 0.1 > many.underfit_error_


def test_overfitting_counts_support_vectors_deep_inside_the_exact_boundary():
    X = cloud()
    exact = SVDD(gamma=0.1).fit(X).decision_function(X)
    deep = exact > exact.max() / 2
    counts = []
    for seed in range(20):
        model = ToeplitzSVDD(gamma=0.1, n_components=2, max_draws=1, random_state=seed).fit(X)
        decisions = model.decision_function(X)[deep]
        assert np.sum(decisions < -1e-3) <= model.overfit_error_ <= np.sum(decisions < 1e-3)
        counts.append(model.overfit_error_)
    assert max(counts) > 0


@pytest.mark.parametrize("name", ["SS_12-2", "IBRL-1"])
@pytest.mark.parametrize("gamma", ["robust", 0.78])
def test_thirty_components_agree_with_exact_svdd_in_every_seed(data, name, gamma):
    def agreements(**options):
        models = [ToeplitzSVDD(gamma=gamma, random_state=seed, **options) for seed in range(20)]
        return agreement(name, models, gamma)

    selected, plain = agreements(), agreements(features="gaussian", max_draws=1)
    assert selected.min() >= 0.97
    assert selected.std() < plain.std()


@pytest.mark.parametrize(
    "bad", [{"n_components": 0}, {"features": "haar"}, {"max_draws": 1.5}, {"max_error": -1}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        ToeplitzSVDD(**bad).fit(cloud())
