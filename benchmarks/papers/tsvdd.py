"""Outlier Detection in WSNs Using Model Selection-Based SVDD: rates, ROC and agreement."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree
from sklearn.metrics import roc_curve

from benchmarks.harness import seconds
from benchmarks.papers.protocols import TWO_CHANNELS, agreement, around, two_channels
from benchmarks.papers.show import boundaries, milliseconds, panels, table
from motewatch import SVDD, ToeplitzSVDD

GAMMA = 1 / (2 * 0.8**2)
RANDOM = {
    "Fastfood": {"features": "fastfood", "max_draws": 1},
    "RFF-30": {"features": "gaussian", "max_draws": 1},
    "RFF-300": {"features": "gaussian", "max_draws": 1, "n_components": 300},
    "TSVDD": {},
}
PAPER = {  # its Table 3: TPR / FPR of kernel SVDD, and then in the order above
    "SS_12-1": ("99.8 / 10.8", "99.8 / 28.2", "99.8 / 27.3", "99.7 / 14.3", "99.8 / 16.8"),
    "SS_12-2": ("99.2 / 0.0", "97.8 / 1.6", "98.3 / 1.2", "98.7 / 0.1", "98.6 / 0.7"),
    "SS_12-3": ("96.8 / 0.8", "96.9 / 8.8", "96.9 / 7.3", "97.3 / 1.3", "96.6 / 1.5"),
    "IBRL-1": ("99.8 / 0.6", "97.6 / 3.6", "97.4 / 2.6", "99.1 / 1.9", "99.3 / 1.9"),
    "IBRL-2": ("99.4 / 0.1", "98.2 / 2.7", "97.9 / 2.3", "98.2 / 0.7", "98.0 / 0.4"),
    "IBRL-3": ("99.7 / 0.3", "99.3 / 4.8", "99.5 / 5.9", "99.5 / 1.3", "99.4 / 1.1"),
}


def labelled(name):
    """A tenth of the test rows are uniform points at least half a deviation from any reading."""
    train, test = two_channels(name)
    points = around(train, len(test), np.random.default_rng(0))
    points = points[KDTree(np.vstack([train, test])).query(points)[0] > 0.5][: len(test) // 10]
    test[: len(points)] = points
    return train, test, np.arange(len(test)) < len(points)


def detectors(train, seed):
    """At the paper's δ = 0.8 and C = 1."""
    nu = 1 / len(train)
    random = {
        name: ToeplitzSVDD(nu, gamma=GAMMA, random_state=seed, **options)
        for name, options in RANDOM.items()
    }
    return {"kernel SVDD": SVDD(nu, gamma=GAMMA), **random}


def rates_row(name, seeds):
    train, test, faulty = labelled(name)
    flags = np.array(
        [
            [each.fit(train).predict(test) < 0 for each in detectors(train, seed).values()]
            for seed in seeds
        ]
    )
    caught, false = (100 * flags[..., rows].mean(axis=2).T for rows in (faulty, ~faulty))
    cells = (
        f"{a.mean():.1f} ± {a.std():.1f} / {b.mean():.1f} ± {b.std():.1f}"
        for a, b in zip(caught, false, strict=True)
    )
    return [f"{name}, ours", *cells]


def agreement_row(name, seeds):
    cells = []
    for options in (RANDOM["RFF-30"], {"max_draws": 1}, {}):
        shares = 100 * agreement(
            name, [ToeplitzSVDD(random_state=seed, **options) for seed in seeds]
        )
        cells.append(f"{shares.min():.1f} ({shares.std():.2f})")
    return [name, *cells, f"{100 * agreement(name, [SVDD(n_centers=32)])[0]:.1f}"]


def curves(name):
    train, test, faulty = labelled(name)
    figure, (roc, times) = panels(2)
    for label, model in with_linear(train).items():
        false, caught, _ = roc_curve(faulty, -model.fit(train).score_samples(test))
        roc.plot(100 * false, 100 * caught, label=label)
        took = seconds(partial(model.predict, test), 0.05)
        times.bar_label(times.barh(label, 1000 * took), [milliseconds(took)])
    roc.set(xscale="symlog", xlim=(0, 100), xlabel="FPR %", ylabel="TPR %")
    roc.legend(fontsize=8)
    times.set(xlabel=f"ms to test {len(test):,} rows", xmargin=0.2)
    return figure


def with_linear(train):
    return {**detectors(train, 0), "linear SVDD": SVDD(1 / len(train), kernel="linear", gamma=1.0)}


def results(quick):
    names, seeds = (["SS_12-1"], range(2)) if quick else (TWO_CHANNELS, range(20))
    rows = [
        row for name in names for row in ([f"{name}, paper", *PAPER[name]], rates_row(name, seeds))
    ]
    yield "tsvdd-rates", table(["data", "kernel SVDD", *RANDOM], rows)
    header = ["data", "RFF-30", "TRFF", "TSVDD", "32 centres"]
    yield "tsvdd-agreement", table(header, [agreement_row(name, seeds) for name in names])
    yield "tsvdd-roc", curves("IBRL-3")
    train, _ = two_channels("SS_12-3")
    yield "tsvdd-boundaries", boundaries(with_linear(train), train, columns=3)
