"""Run every detector on one labelled log."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import polars as pl

from motewatch.detect.settings import DETECTORS, PAPERS, Settings
from motewatch.errors import InputError
from motewatch.evaluation.baselines import BASELINES, run_baseline
from motewatch.evaluation.labels import read_labels
from motewatch.evaluation.metrics import Curve, Metrics, faulty_runs, measure
from motewatch.scanning.job import Job
from motewatch.scanning.result import Result
from motewatch.tables.readings import Readings

OURS = {f"motewatch {name}": Settings(detector=name) for name in DETECTORS} | {
    f"{name} as published": Settings(detector=name, as_published=True) for name in PAPERS
}


class Evaluation(msgspec.Struct, frozen=True):
    """What the labels hold, and how each detector did. This is the JSON that `evaluate` writes."""

    label: str
    channels: tuple[str, ...]
    readings: int
    unlabelled: int
    faulty: int
    incidents: int
    delay_unit: str
    detectors: list[Metrics]
    version: int = 1


def evaluate(
    readings: Readings,
    label: str,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> tuple[Evaluation, dict[str, Curve]]:
    """Compare our detectors and the baselines with the labels in a column, which none of them sees.

    Parameters
    ----------
    readings
        The log.
    label
        The column that says which readings are faulty.
    progress
        Wraps the detectors' names as they are worked through.
    """
    table = readings.table
    if label not in table.columns:
        raise InputError(f"there is no column {label!r}; the log has {', '.join(table.columns)}")
    if label in ("time", "node", *readings.channels):
        raise InputError(f"column {label!r} cannot be the label and also be given to the detectors")
    labels = read_labels(table[label])
    labelled = labels["labelled"].to_numpy()
    runs = faulty_runs(table.select("time", "node", labels["fault"]).filter(labelled))

    blind = replace(readings, table=table.select("time", "node", *readings.channels))
    jobs = {name: partial(_scan, blind, settings) for name, settings in OURS.items()} | {
        name: partial(run_baseline, baseline, blind.table, blind.channels)
        for name, baseline in BASELINES.items()
    }
    rows, curves = [], {}
    for name in progress(list(jobs)):
        flagged, scores = jobs[name]()
        metrics, curve = measure(name, runs, flagged[labelled], scores[labelled])
        rows.append(metrics)
        if curve:
            curves[name] = curve
    evaluation = Evaluation(
        label=label,
        channels=readings.channels,
        readings=table.height,
        unlabelled=int((~labelled).sum()),
        faulty=runs.height,
        incidents=runs["incident"].n_unique(),
        delay_unit="seconds" if table["time"].dtype.is_temporal() else "readings",
        detectors=rows,
    )
    return evaluation, curves


def _scan(readings: Readings, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    judged = Result(readings, Job(settings)).readings
    return judged["qc_flag"].is_in([3, 4]).to_numpy(), judged["qc_score"].cast(
        pl.Float64
    ).to_numpy()
