"""A new approach of anomaly detection in WSNs using SVDD: g-means and times."""

import time
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import minmax_scale

from benchmarks.harness import seconds
from benchmarks.papers.baselines import SVDDByQP
from benchmarks.papers.datasets import intel, labelled_mote, uci
from benchmarks.papers.protocols import around
from benchmarks.papers.show import milliseconds, panels, table
from motewatch import SVDD, grid_search
from motewatch.estimators.search import g_mean

# From the paper's Tables 2 to 5: g-means of SMO2-SVDD and of the pre-image, where it prints them;
# seconds to train by QP and by SMO; seconds to test exactly and by the pre-image.
PAPER = {
    "BS": (79.67, 78.31, 1.6527, 0.7682, 1.5482, 0.0043),
    "BC": (80.82, 78.87, 12.8554, 4.6894, 2.4700, 0.0079),
    "W": (88.53, 87.64, 2.5423, 1.0875, 0.1800, 0.0012),
    "I": (92.75, 91.78, 1.0767, 0.4251, 0.1500, 0.0010),
    "L": (57.13, 58.13, 4.2959, 1.9542, 1.3200, 0.0034),
    "CB": (50.54, 50.02, 13.2151, 5.0547, 0.8125, 0.0025),
    "SB": (73.35, 73.12, 987.5320, 402.6985, 63.5684, 0.0364),
    "WF": (89.87, 88.24, 659.1806, 286.8542, 45.6528, 0.0265),
    "LS": (90.58, 90.18, 440.5286, 187.6428, 25.5268, 0.0182),
    "BSC": (77.84, 77.25, 7.2718, 2.9248, 3.2856, 0.0084),
    "Intel 6 h": (None, None, 1.7425, 0.8154, 0.8526, 0.0016),
    "Intel 12 h": (None, None, 3.2861, 1.8253, 1.5261, 0.0029),
    "Intel 18 h": (None, None, 4.8432, 2.6538, 2.1962, 0.0042),
    "Intel 24 h": (None, None, 6.5243, 3.4862, 3.0258, 0.0063),
    "Intel 30 h": (None, None, 8.1685, 4.3258, 3.8247, 0.0086),
    "SH4": (None, None, 2.8658, 1.5648, 0.6384, 0.0012),
    "MH1": (None, None, 3.7856, 2.0672, 0.8758, 0.0023),
    "MH3": (None, None, 6.8475, 3.6374, 1.4583, 0.0068),
    "SH1": (None, None, 7.9649, 4.0165, 1.6026, 0.0075),
}
INTEL_MOTES = {6: 1, 12: 4, 18: 33, 24: 34, 30: 45}  # by hours of readings
LABELLED = {  # the file, and how many normal rows the paper takes
    "SH4": ("singlehop-outdoor-moteid4", 1200),
    "MH1": ("multihop-outdoor-moteid1", 1800),
    "MH3": ("multihop-indoor-moteid3", 3000),
    "SH1": ("singlehop-indoor-moteid1", 3200),
}


def normal_and_outliers(name):
    if name.startswith("Intel"):
        hours, start = int(name.split()[1]), np.datetime64("2004-03-06T00")
        readings = intel(INTEL_MOTES[hours]).loc[start : start + np.timedelta64(hours, "h")]
        normal = readings.to_numpy()
        outliers = around(normal, int(0.3 * len(normal)), np.random.default_rng(0))
        return np.split(minmax_scale(np.vstack([normal, outliers])), [len(normal)])
    file, count = LABELLED.get(name, (None, None))
    X, is_normal = labelled_mote(file) if file else uci(name)
    return X[is_normal][:count], X[~is_normal]


def splits(normal, runs):
    """80% and 20%, dealt otherwise than in the search."""
    for seed in range(1, runs + 1):
        yield np.split(np.random.default_rng(seed).permutation(normal), [int(0.8 * len(normal))])


def measure(name, runs):
    """The cells of the two tables, and the search for exact SVDD."""
    normal, outliers = normal_and_outliers(name)
    X, y = np.vstack([normal, outliers]), np.repeat([1, -1], [len(normal), len(outliers)])
    tries = 3 if len(normal) < 1000 else 1  # a small test set chooses erratically
    searches = [grid_search(X, y, SVDD(n_centers=count), n_splits=tries) for count in (None, 1)]
    exact, ball = (clone(search.model[-1]) for search in searches)

    accuracy = []
    for model, paper in zip((exact, ball), PAPER[name], strict=False):
        scores = [
            100 * g_mean(model.fit(train).predict(test), model.predict(outliers))
            for train, test in splits(normal, runs)
        ]
        accuracy += [
            f"{paper:.1f}" if paper else "",
            f"{np.mean(scores):.1f} ± {np.std(scores):.1f}",
        ]

    train, test = next(splits(normal, 1))
    test, start = np.vstack([test, outliers]), time.perf_counter()
    by_qp = SVDDByQP(exact.nu, exact.gamma).fit(train)
    ours = [time.perf_counter() - start, seconds(partial(exact.fit, train), 0.05)]
    ours += [seconds(partial(model.predict, test), 0.01) for model in (exact, ball.fit(train))]
    accuracy.append(f"{100 * np.mean(by_qp.predict(test) == exact.predict(test)):.1f}")
    times = [
        f"{milliseconds(a)} / {milliseconds(b)}" for a, b in zip(PAPER[name][2:], ours, strict=True)
    ]
    return [name, *accuracy], [name, *times], searches[0]


def results(quick):
    names = ("I", "Intel 6 h") if quick else PAPER
    measured = {name: measure(name, 2 if quick else 10) for name in names}
    header = ["data", "SMO2-SVDD, paper", "ours", "pre-image, paper", "ours", "QP agrees %"]
    yield "svdd-accuracy", table(header, [cells[0] for cells in measured.values()])
    header = ["data", "train by QP", "train by SMO", "test exactly", "test by pre-image"]
    yield "svdd-times", table(header, [cells[1] for cells in measured.values()])

    figure, axes = panels(2)
    for axis, name in zip(axes, names if quick else ("Intel 18 h", "SH1"), strict=True):
        search = measured[name][2]
        cells = axis.pcolormesh(
            np.log10(search.nus), np.log2(search.gammas), 100 * search.g_means, vmin=50, vmax=100
        )
        axis.set(title=name, xlabel="log₁₀ ν", ylabel="log₂ gamma")
    figure.colorbar(cells, label="g-mean %", extend="min")
    yield "svdd-grid", figure
