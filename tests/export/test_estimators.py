"""Every estimator's export gives the estimator's verdicts."""

import numpy as np
import pytest
from sklearn.base import clone

from benchmarks import boards
from motewatch import (
    SVDD,
    DeepBeliefNetwork,
    DeepQuarterSphere,
    InputError,
    OnlineQuarterSphere,
    QuarterSphere,
    ToeplitzSVDD,
    export_c,
)


def cloud(count, seed, spread=1.0, columns=3):
    random = np.random.default_rng(seed)
    return spread * (random.normal(size=(count, columns)) + random.normal(size=(count, 1)))


def flags_of(estimator, X):
    return np.where(estimator.predict(X) == 1, 1, 3)


def decisions(export, X):
    replay = boards.build_replay(export, *boards.SANITIZERS)
    lines = boards.call(replay, "-v", input=boards.log_text(np.zeros(len(X)), X))
    return np.loadtxt(lines.splitlines(), delimiter=",").T


@pytest.mark.parametrize(
    "estimator",
    [
        QuarterSphere(),
        QuarterSphere(kernel="linear"),
        SVDD(),
        SVDD(n_centers=12),
        SVDD(n_centers=1),
        SVDD(kernel="poly"),
        ToeplitzSVDD(n_components=32),
        OnlineQuarterSphere(),
        DeepQuarterSphere(),
        DeepQuarterSphere(distance="code"),
    ],
    ids=repr,
)
def test_each_estimator_on_each_board(estimator, tmp_path):
    train = cloud(300, 0) + np.array([20, 1000, 0])
    X = np.vstack([cloud(3000, 1, 1.5) + np.array([20, 1000, 0]), train])
    expected = flags_of(estimator.fit(train), X)
    export = export_c(estimator, tmp_path)
    flags, decision = decisions(export, X)
    assert {1, 3} == set(expected) and np.mean(flags == expected) >= 0.999
    exact = estimator.decision_function(X)
    assert np.allclose(decision, exact, rtol=1e-3, atol=1e-3 * np.median(np.abs(exact)))

    times = np.zeros(len(X))
    run = boards.on_avr(export, times[:30], X[:30])
    assert (run.flags == expected[:30]).all()
    assert run.flash <= export.flash and run.ram <= export.ram
    export = export_c(estimator, tmp_path, target="cortex-m")
    run = boards.on_cortex(export, times[:300], X[:300], "m0")
    assert (run.flags == expected[:300]).all()
    assert run.flash <= export.flash and run.ram <= export.ram


@pytest.mark.parametrize(
    "estimator",
    [SVDD(), SVDD(gamma=0.1), SVDD(gamma=0.1, n_centers=1), ToeplitzSVDD(gamma=0.1)],
    ids=repr,
)
def test_values_near_a_billion(estimator, tmp_path):
    X = cloud(3000, 1, 1.5) + 1e9
    export = export_c(estimator.fit(cloud(300, 0) + 1e9), tmp_path)
    assert export.needs_doubles
    assert np.mean(boards.on_host(export, np.zeros(3000), X) == flags_of(estimator, X)) >= 0.999


@pytest.mark.parametrize("estimator", [QuarterSphere(), SVDD(), OnlineQuarterSphere()], ids=repr)
def test_ties_on_the_boundary_stay_inside(estimator, tmp_path):
    for X in np.round(cloud(2000, 0, 0.6, 2)) / 10 + 21.5, cloud(200, 0, columns=40):
        fitted = clone(estimator).fit(X)
        flags = boards.on_host(export_c(fitted, tmp_path), np.zeros(len(X)), X)
        assert (flags[fitted.predict(X) == 1] == 1).all()
        assert np.mean(flags == flags_of(fitted, X)) >= 0.99


def test_far_rows_rank_and_missing_ones_say_so(tmp_path):
    export = export_c(QuarterSphere().fit(cloud(300, 0)), tmp_path)
    X = np.array([[size, 0, 0] for size in (30, 1e4, 1e300, np.nan, np.inf)])
    flags, decision = decisions(export, X)
    assert flags.tolist() == [3, 3, 3, 9, 9]
    assert decision[0] > decision[1] > decision[2]


def test_toeplitz_features_are_stored_as_their_draws(tmp_path):
    export = export_c(ToeplitzSVDD(n_components=64).fit(cloud(300, 0, columns=30)), tmp_path)
    assert boards.on_avr(export, np.zeros(1), np.zeros((1, 30))).flash < 4 * 32 * 30


def test_learning_on_the_device_follows_partial_fit(tmp_path):
    stream = cloud(6000, 1) + np.linspace(0, 10, 6000)[:, None]
    stream[2000:2030] += 50
    estimator = OnlineQuarterSphere(forgetting=0.002).fit(cloud(300, 0))
    export = export_c(estimator, tmp_path, learn=True)
    assert np.mean(flags_of(estimator, stream[-1000:]) == 3) > 0.9
    expected = []
    for row in stream[:, None]:
        expected.append(flags_of(estimator, row)[0])
        estimator.partial_fit(row)
    flags, _ = decisions(export, stream)
    assert np.mean(flags == expected) >= 0.999 and np.mean(flags[-1000:] == 3) < 0.1
    run = boards.on_avr(export, np.zeros(2500), stream[:2500])
    assert np.mean(run.flags == expected[:2500]) >= 0.999
    assert run.flash <= export.flash and run.ram <= export.ram


@pytest.mark.parametrize("estimator", [QuarterSphere(gamma=0.3), SVDD(nu=0.2)], ids=repr)
def test_a_budget_picks_the_largest_set_that_fits(estimator, tmp_path):
    X = cloud(3000, 1, 1.5)
    estimator.fit(cloud(2000, 0))
    agreements = []
    for flash in 3000, 4096:
        export = export_c(estimator, tmp_path, flash=flash)
        assert flash - 16 < export.flash <= flash and export.centres < export.full_centres
        assert boards.on_avr(export, np.zeros(1), X[:1]).flash <= flash
        alike = np.mean(boards.on_host(export, np.zeros(3000), X) == flags_of(estimator, X))
        assert alike >= export.agreement - 0.03
        agreements.append(export.agreement)
    assert agreements[0] < agreements[1] and agreements[1] > 0.97


def test_what_cannot_be_exported_is_refused(tmp_path):
    X = cloud(300, 0)
    for detector, options, message in [
        (SVDD(), {}, "fitted"),
        (DeepBeliefNetwork().fit(X), {}, "fitted detector"),
        (SVDD().fit(X), {"learn": True}, "OnlineQuarterSphere"),
        (SVDD().fit(X), {"node": "1"}, "only a model"),
        (SVDD().fit(X), {"target": "z80"}, "no target"),
        (SVDD().fit(X * 1e60), {}, "other units"),
        (SVDD().fit(X * 1e-60), {}, "other units"),
        (ToeplitzSVDD().fit(X), {"flash": 2000}, "cannot fit"),
    ]:
        with pytest.raises(InputError, match=message):
            export_c(detector, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
