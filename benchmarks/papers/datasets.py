"""The papers' data sets, read in place."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.preprocessing import minmax_scale

from benchmarks.harness import DATA

STATIONS = (2, 3, 4, 8, 12, 14, 20)


def _table(path, header=None, **options):
    """A table's columns, and its last one apart."""
    frame = pd.read_csv(DATA / path, header=header, **options)
    return frame.iloc[:, :-1].to_numpy(float), frame.iloc[:, -1].to_numpy()


@cache
def wide(name):
    """GAS, DSA or FCT scaled to [0, 1], and the class of each row."""
    if name == "GAS":
        parts = datasets.load_svmlight_files(sorted((DATA / "uci-gas-drift").glob("*.dat")))
        X, y = np.vstack([part.toarray() for part in parts[::2]]), np.concatenate(parts[1::2])
    elif name == "DSA":
        files = sorted((DATA / "uci-dsa").glob("a*/p*/s*.txt"))
        # Seven consecutive readings of 45 channels make the paper's 315 columns.
        X = np.vstack([np.loadtxt(file, delimiter=",")[:119].reshape(17, 315) for file in files])
        y = np.repeat([int(file.parts[-3][1:]) for file in files], 17)
    else:
        X, y = _table("uci-covertype/train.csv", header=0, index_col=0)
    return minmax_scale(X), y


def uci(name):
    """One of the fast-SVDD paper's ten sets scaled to [0, 1], and which rows are its target.

    The paper's class 1 is known by its size, in its Table 1.
    """
    bundled = {"BC": datasets.load_breast_cancer, "W": datasets.load_wine, "I": datasets.load_iris}
    files = {
        "BS": ("balance-scale.txt", 0),
        "L": ("bupa.data", 0),
        "CB": ("sonar.csv", None),
        "SB": ("spambase.data", None),
        "WF": ("waveform.data", 0),
        "BSC": ("transfusion.data", 0),
    }
    if name in bundled:
        X, y = bundled[name](return_X_y=True)
    elif name in files:
        X, y = _table(f"uci-small/{files[name][0]}", files[name][1])
    else:
        both = np.vstack([np.loadtxt(DATA / f"uci-small/sat.{p}.txt") for p in ("trn", "tst")])
        both = both[np.isin(both[:, -1], (1, 7))]
        X, y = both[:, :-1], both[:, -1]
    classes, sizes = np.unique(y, return_counts=True)
    return minmax_scale(X), y == classes[sizes.argmax()]


@cache
def st_bernard(station):
    names = {1: "year", 2: "month", 3: "day", 4: "hour", 5: "minute"}
    names |= {8: "ambient", 9: "surface", 11: "humidity"}
    path = DATA / f"sensorscope-stbernard/stbernard-meteo-{station}.txt"
    frame = pd.read_csv(path, sep=r"\s+", header=None, usecols=list(names)).rename(columns=names)
    return frame.set_index(pd.to_datetime(frame.iloc[:, :5])).iloc[:, 5:].sort_index()


@cache
def intel(mote):
    names = ["date", "time", "epoch", "mote", "temperature", "humidity", "light", "voltage"]
    frame = pd.read_csv(DATA / f"ibrl/Node{mote:02}.txt", sep=" ", names=names, usecols=range(8))
    times = pd.to_datetime(frame["date"] + " " + frame["time"], format="ISO8601")
    return frame.set_index(times)[["temperature", "humidity", "light"]].dropna().sort_index()


def labelled_mote(name):
    """Humidity and temperature of a labelled mote, and which rows are normal."""
    lines = (DATA / f"suthaharan-2010/{name}-data.txt").read_text("latin-1").splitlines()
    rows = np.loadtxt([line for line in lines if line[:1].isdigit()])
    return minmax_scale(rows[:, 2:4]), rows[:, 4] == 0
