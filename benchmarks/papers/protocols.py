"""Training and test rows as the papers make them. A test set comes with its faulty rows marked."""

import numpy as np

from benchmarks.papers.datasets import intel, st_bernard, wide
from motewatch import SVDD

TWO_CHANNELS = {  # the TSVDD paper's names, and its training and test sizes
    "SS_12-1": (717, 1473),
    "SS_12-2": (1440, 2877),
    "SS_12-3": (2157, 4303),
    "IBRL-1": (1822, 3562),
    "IBRL-2": (3562, 5816),
    "IBRL-3": (5068, 9694),
}


def around(rows, count, random, margin=0.25):
    """Uniform points in the rows' box, widened on each side by a share of its size."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    reach = margin * (high - low)
    return random.uniform(low - reach, high + reach, (count, rows.shape[1]))


def two_channels(name):
    """Standardised training and test rows, dealt at random from consecutive readings."""
    if name.startswith("SS"):
        readings = st_bernard(12)[["ambient", "surface"]].dropna()
    else:
        readings = intel(1)[["temperature", "humidity"]]
    rows = readings.to_numpy()[: sum(TWO_CHANNELS[name])]
    rows = np.random.default_rng(0).permutation((rows - rows.mean(axis=0)) / rows.std(axis=0))
    return np.split(rows, TWO_CHANNELS[name][:1])


def agreement(name, models, gamma="robust"):
    """How often each model judges test rows and as many uniform probes as exact SVDD does."""
    train, test = two_channels(name)
    probes = np.vstack([test, around(train, len(test), np.random.default_rng(0))])
    exact = SVDD(gamma=gamma).fit(train).predict(probes)
    return np.array([np.mean(model.fit(train).predict(probes) == exact) for model in models])


def _split(name, seed, count):
    X, classes = wide(name)
    random = np.random.default_rng(seed)
    chosen = (
        random.choice(len(X), count, replace=True)
        if count > len(X)
        else random.permutation(len(X))[:count]
    )
    train, test = np.split(chosen, [len(chosen) * 4 // 5])
    return X[train], X[test], classes[train], classes[test], random


def uniform_noise(name, seed, count=4800):
    """The DBN paper's: 5% of training rows and 10% of test rows are replaced by U(0, 1)."""
    train, test, _, _, random = _split(name, seed, count)
    faulty = np.arange(len(test)) < len(test) // 10
    train[: len(train) // 20] = random.random((len(train) // 20, train.shape[1]))
    test[faulty] = random.random(test[faulty].shape)
    return train, test, faulty


def corrupted_channels(name, seed, count=4800):
    """In a fifth of the test rows, three columns are replaced by U(0, 1)."""
    train, test, _, _, random = _split(name, seed, count)
    faulty = np.arange(len(test)) < len(test) // 5
    for row in np.flatnonzero(faulty):
        test[row, random.choice(test.shape[1], 3, replace=False)] = random.random(3)
    return train, test, faulty


def held_out_class(name, index, count=4800):
    """The class at this index never appears in training."""
    train, test, train_classes, test_classes, _ = _split(name, index, count)
    held = np.unique(train_classes)[index]
    return train[train_classes != held], test, test_classes == held
