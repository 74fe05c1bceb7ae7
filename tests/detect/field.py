"""Made-up field logs, read every ten minutes, and their verdicts at the default settings."""

import numpy as np
import polars as pl
import pytest
from detect.logs import log

import motewatch
from motewatch.simulate.signals import wander

A_DAY = 144
both_ways = pytest.mark.parametrize("hindsight", [True, False], ids=["hindsight", "live"])


def span(days, start=0):
    return start + np.arange(days * A_DAY) / A_DAY


def between(days, start, end):
    return (days >= start) & (days < end)


def hiss(days, size, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(days))


def air(days, seed=0):
    """A temperature, whose weather all seeds share."""
    return 20 + 3 * np.sin(2 * np.pi * days) + 0.4 * wander(days, 3) + hiss(days, 0.05, seed)


def frame(days, decimals=2, **channel):
    """The channel is one node's values, or has a column for each node."""
    ((name, values),) = channel.items()
    seconds = (days * 86_400).round().astype(int)
    columns = np.reshape(values, (len(days), -1)).round(decimals).T
    return pl.concat(log(x, seconds, f"n{i}") for i, x in enumerate(columns)).rename({"x": name})


def verdicts(log, **options):
    """Flags and kinds, shaped as the values that `frame` was given."""
    readings = motewatch.scan(log, **options).readings
    columns = readings["qc_flag"], readings["qc_kind"].cast(pl.String).fill_null("")
    return [c.to_numpy().reshape(log["node"].n_unique(), -1).T.squeeze() for c in columns]


def is_flagged(flags):
    return np.isin(flags, (3, 4))
