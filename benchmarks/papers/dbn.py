"""Fast outlier detection for high-dimensional data of WSNs: AUC, structure, ν and size."""

from functools import partial

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from benchmarks.harness import seconds
from benchmarks.papers.baselines import quarter_sphere_by_lp
from benchmarks.papers.datasets import wide
from benchmarks.papers.protocols import corrupted_channels, held_out_class, uniform_noise
from benchmarks.papers.show import panels, table
from motewatch import SVDD, DeepBeliefNetwork, DeepQuarterSphere, OnlineQuarterSphere
from motewatch.training.belief import Schedule, train_layers

NAMES = ("GAS", "DSA", "FCT")
# The paper tuned these for the best AUC, and does not give them. See `training_row`.
TRAINING = {"batch_size": 100, "learning_rate": 0.001}
UPPER_TRAINING = (10, 0.001), (10, 0.01), (100, 0.1)  # epochs and rate
DEPTHS = {"DBN1": (6,), "DBN2": (30, 6), "DBN3": (38, 20, 6)}
BEST_NU = {"OQSSVM": 0.05, "QSSVM": 0.08, "OCSVM": 0.15}
PAPER = {  # its Table 1
    "DBN1-OQSSVM": (0.9891, 0.9933, 0.9998),
    "DBN1-QSSVM": (0.9564, 0.9578, 0.9573),
    "DBN1-OCSVM": (0.9369, 0.9483, 0.9387),
    "DBN2-OQSSVM": (0.9907, 0.9950, 0.9998),
    "DBN2-QSSVM": (0.9574, 0.9578, 0.9573),
    "DBN2-OCSVM": (0.9440, 0.9499, 0.9483),
    "DBN3-OQSSVM": (0.9912, 0.9953, 0.9999),
    "DBN3-QSSVM": (0.9573, 0.9578, 0.9571),
    "DBN3-OCSVM": (0.9442, 0.9501, 0.9483),
    "iForest": (0.9349, 0.9553, 0.9519),
    "DeepQuarterSphere()": (0.9912, 0.9953, 0.9999),
}


def compressed(train, test, sizes, seed=0):
    network = DeepBeliefNetwork(sizes, visible="binary", random_state=seed, **TRAINING).fit(train)
    return network.transform(train), network.transform(test)


def flags(method, nu, name, train, test):
    """A method's verdicts on codes, with the paper's kernel for the data set."""
    if method == "OQSSVM":
        return OnlineQuarterSphere(nu, robust=False).fit(train).predict(test) < 0
    gamma = 1 / train.var(axis=0).sum() if name == "DSA" else None
    if method == "QSSVM":  # it has no rule for new rows, so it takes all at once
        return quarter_sphere_by_lp(np.vstack([train, test]), nu, gamma)[len(train) :]
    model = SVDD(nu, gamma=gamma) if gamma else SVDD(nu, kernel="linear", gamma=1.0)
    return model.fit(train).predict(test) < 0


def label_aucs(name, seed):
    """The paper's measure, in the order of `PAPER`: the AUC of verdicts, not of scores."""
    train, test, faulty = uniform_noise(name, seed)
    verdicts = []
    for sizes in DEPTHS.values():
        codes = compressed(train, test, sizes, seed)
        verdicts += [flags(method, nu, name, *codes) for method, nu in BEST_NU.items()]
    for model in (IsolationForest(contamination=0.05), DeepQuarterSphere()):
        verdicts.append(model.set_params(random_state=seed).fit(train).predict(test) < 0)
    return [roc_auc_score(faulty, each) for each in verdicts]


def training_row(rate, runs):
    """DBN2 on DSA with the first layer trained at this rate, and the second less or more."""
    aucs = []
    for seed in range(runs):
        train, test, faulty = uniform_noise("DSA", seed)
        random, (lower, upper) = np.random.default_rng(seed), DEPTHS["DBN2"]
        (first,), hidden = train_layers(train, Schedule([lower], 10, 100, rate), True, random)
        for epochs, upper_rate in UPPER_TRAINING:
            schedule = Schedule([upper], epochs, 100, upper_rate)
            (second,), codes = train_layers(hidden, schedule, True, random)
            fresh = second.apply(first.apply(test, test), test)
            aucs.append(roc_auc_score(faulty, flags("OQSSVM", 0.05, "DSA", codes, fresh)))
    return [rate, *(f"{auc:.3f}" for auc in np.reshape(aucs, (runs, -1)).mean(axis=0))]


def realistic_row(name, task, runs):
    models = (
        DeepQuarterSphere(),
        DeepQuarterSphere(distance="code", hidden_sizes=DEPTHS["DBN1"], **TRAINING),
        IsolationForest(random_state=0),
    )
    aucs = [
        [roc_auc_score(faulty, -model.fit(train).score_samples(test)) for model in models]
        for train, test, faulty in (task(name, run) for run in range(runs))
    ]
    return [name, task.__name__.replace("_", " "), *(f"{auc:.3f}" for auc in np.mean(aucs, axis=0))]


def sweeps(names):
    """AUC against ν above, and against the network's shape below."""
    figure, axes = panels(2 * len(names), len(names))
    nus, hidden, outputs = (0.01, 0.03, 0.05, 0.08, 0.11, 0.15, 0.2), (20, 29, 38), (2, 6, 10)
    for name, by_nu, by_shape in zip(names, axes, axes[len(names) :], strict=False):
        train, test, faulty = uniform_noise(name, 0)
        codes, auc = compressed(train, test, DEPTHS["DBN2"]), partial(roc_auc_score, faulty)
        for method in BEST_NU:
            by_nu.plot(
                nus,
                [auc(flags(method, nu, name, *codes)) for nu in nus],
                ".-",
                label=f"DBN-{method}",
            )
        ours = [auc(-DeepQuarterSphere(nu).fit(train).predict(test)) for nu in nus]
        by_nu.plot(nus, ours, ".--", label="DeepQuarterSphere")
        for units in hidden:
            for color, options in (("C0", {"distance": "code", **TRAINING}), ("C3", {})):
                models = [
                    DeepQuarterSphere(hidden_sizes=(units, size), **options) for size in outputs
                ]
                by_shape.plot(
                    outputs, [auc(-m.fit(train).predict(test)) for m in models], ".-", c=color
                )
        by_nu.set(title=name, xlabel="ν", ylabel="AUC", ylim=(0.4, 1.02))
        by_shape.set(
            xlabel="output units (a line for 20, 29, 38 hidden)", ylabel="AUC", ylim=(0.4, 1.02)
        )
    axes[0].legend(fontsize=8)
    return figure


def scaling(counts):
    """The time to train and test on FCT. As in the paper, the network's own is left out."""
    times = {method: [] for method in (*BEST_NU, "iForest")}
    for count in counts:
        train, test, _ = uniform_noise("FCT", 0, count)
        codes = compressed(train, test, DEPTHS["DBN2"])
        for method, nu in BEST_NU.items():
            times[method].append(seconds(partial(flags, method, nu, "FCT", *codes), 0.05))
        times["iForest"].append(
            seconds(lambda a=train, b=test: IsolationForest().fit(a).predict(b), 0.05)
        )
    figure, (axis,) = panels(1)
    for method, each in times.items():
        axis.semilogy(counts, 1000 * np.array(each), ".-", label=method)
    axis.set(xlabel="rows", ylabel="ms")
    axis.legend(fontsize=7, loc="lower right", ncols=2)
    return figure


def results(quick):
    names, runs = (NAMES[:1], 1) if quick else (NAMES, 5)
    ours = np.array(
        [np.mean([label_aucs(name, seed) for seed in range(runs)], axis=0) for name in names]
    )
    rows = [
        [method, *(f"{a:.4f} / {b:.4f}" for a, b in zip(paper, mine, strict=False))]
        for (method, paper), mine in zip(PAPER.items(), ours.T, strict=True)
    ]
    yield "dbn-auc", table(["method", *names], rows)

    header = ["first layer's rate", *(f"second: {n} epochs at {r}" for n, r in UPPER_TRAINING)]
    yield "dbn-training", table(header, [training_row(rate, runs) for rate in (0.001, 0.01, 0.1)])

    rows = [realistic_row(name, corrupted_channels, runs) for name in names]
    for name in names:
        rows.append(realistic_row(name, held_out_class, 1 if quick else len(set(wide(name)[1]))))
    header = ["data", "outliers", "reconstruction (default)", "code (paper)", "IsolationForest"]
    yield "dbn-realistic", table(header, rows)
    yield "dbn-sweeps", sweeps(names)
    yield "dbn-scaling", scaling((1000, 2000) if quick else (5000, 10_000, 20_000, 50_000))
