"""`python -m benchmarks.field [SET...]`: accuracy on real deployments, at default settings."""

import sys
from typing import NamedTuple

import numpy as np
import polars as pl

import motewatch
from benchmarks.harness import DATA

SETS = ("river", "estuary", "weather", "city", "streams", "soil", "dust")
F1_TARGETS = {"river": 0.76, "estuary": 0.60, "weather": 0.70, "city": 0.91}


class Figures(NamedTuple):
    """Over the scored values of all channels. Flags 3 and 4 count as found."""

    f1: float | None  # if the operators rejected any value
    kept_failed: float  # of the values that they kept, the share with flag 4
    kept_flagged: float  # and with flag 3 or 4


def log_of(name):
    return pl.read_parquet(DATA / "field" / name / "log.parquet")


def figures_of(name, readings):
    """Of a set's `readings.csv`, in the order of its log."""
    labels = pl.read_parquet(DATA / "field" / name / "labels.parquet")
    channels = [column for column in labels.columns if f"{column}_qc" in readings.columns]
    truth = labels.select(channels).fill_null(-1).to_numpy()
    flags = readings.select(f"{channel}_qc" for channel in channels).to_numpy()
    found, rejected, kept = np.isin(flags, (3, 4)), truth == 1, truth == 0
    both, either = (found & rejected).sum(), (found & (rejected | kept)).sum() + rejected.sum()
    f1 = 2 * both / either if rejected.any() else None
    return Figures(f1, (flags[kept] == 4).mean(), found[kept].mean())


def figures(name, **options):
    return figures_of(name, motewatch.scan(log_of(name), **options).readings)


def as_cells(figures):
    f1 = "" if figures.f1 is None else f"{figures.f1:.2f}"
    return f"{f1} | {figures.kept_failed:.2%} | {figures.kept_flagged:.2%}"


if __name__ == "__main__":
    measures = "F1 | kept failed | kept flagged"
    print(f"| set | {measures} | without hindsight: {measures} |\n" + "|---" * 7 + "|")
    for name in sys.argv[1:] or SETS:
        both = (as_cells(figures(name, hindsight=hindsight)) for hindsight in (True, False))
        print(f"| `{name}` | " + " | ".join(both) + " |", flush=True)
