"""Lightweight Anomaly Detection for Wireless Sensor Networks: the sweep of ν on St-Bernard."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import minmax_scale

from benchmarks.harness import seconds
from benchmarks.papers.baselines import quarter_sphere_by_lp
from benchmarks.papers.datasets import STATIONS, st_bernard
from benchmarks.papers.show import milliseconds, panels, table
from motewatch import QuarterSphere

GAMMA = 1 / 0.25**2
NUS = np.arange(1, 26, 3) / 100


def labelled_day(station):
    """The paper's twelve hours. Outliers, one to ten normal rows, are the most remote."""
    readings = st_bernard(station).loc["2007-09-20 06:00":"2007-09-20 17:59"]
    X = minmax_scale(readings[["ambient", "humidity"]].dropna().to_numpy())
    remoteness = cdist(X, X).mean(axis=1)
    return X, remoteness > np.quantile(remoteness, 10 / 11)


def measure(X, faulty, nu):
    """Detection rate, false alarm rate, agreement with the linear programme, and three times."""
    jobs = [partial(quarter_sphere_by_lp, X, nu, GAMMA)]
    for method in ("sort", "select"):
        jobs.append(partial(QuarterSphere(nu, gamma=GAMMA, method=method).fit_predict, X))
    by_lp, by_sort, by_selection = jobs[0](), jobs[1]() == -1, jobs[2]() == -1
    same = np.mean((by_lp == by_sort) & (by_lp == by_selection))
    times = [seconds(job, budget=0.01) for job in jobs]
    return by_sort[faulty].mean(), by_sort[~faulty].mean(), same, *times


def results(quick):
    days = [labelled_day(station) for station in STATIONS[: 1 if quick else None]]
    means = np.array([np.mean([measure(*day, nu) for day in days], axis=0) for nu in NUS])
    header = [
        "ν",
        "detected %",
        "false alarms %",
        "same as QSSVM %",
        "QSSVM ms",
        "LADS ms",
        "LADQS ms",
    ]
    rows = [
        [nu, *(f"{100 * share:.1f}" for share in mean[:3]), *map(milliseconds, mean[3:])]
        for nu, mean in zip(NUS, means, strict=True)
    ]
    yield "lads", table(header, rows)

    figure, (rates, times) = panels(2)
    rates.plot(NUS, 100 * means[:, :2], marker=".", label=["detected", "false alarms"])
    times.semilogy(NUS, 1000 * means[:, 3:], marker=".", label=["QSSVM", "LADS", "LADQS"])
    for axis, unit in ((rates, "%"), (times, "ms")):
        axis.set(xlabel="ν", ylabel=unit)
        axis.legend()
    yield "lads", figure
