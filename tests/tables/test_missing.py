"""Numbers that mean "no value" in one column, and are values in another."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from motewatch.tables import limits
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read

COUNT = 600
TIMES = [datetime(2024, 5, 14) + timedelta(minutes=i) for i in range(COUNT)]


def spread(low, high, mark=None, every=7):
    values = np.random.default_rng(0).uniform(low, high, COUNT).round(2)
    if mark is not None:
        values[3::every] = mark
    return values


def nulls(options=None, **columns):
    readings = read(pl.DataFrame({"time": TIMES, **columns}), options or ReadOptions())
    return {name: readings.table[name].null_count() for name in readings.channels}


@pytest.mark.parametrize(
    ("low", "high", "mark"),
    [
        (0, 4, 99),
        (-20, 35, 99.9),
        (0, 360, 999),
        (990, 1030, 9999),
        (990, 1030, np.float32(9999.9)),
        (-60, 5, -99),
        (-5, 1200, -200),
    ],
)
def test_marks(low, high, mark):
    values = spread(low, high, mark)
    assert nulls(v=values) == {"v": 86}
    assert nulls(ReadOptions(missing="none"), v=values) == {"v": 0}


@pytest.mark.parametrize(
    ("low", "high", "value"),
    [
        (0, 360, 99),
        (250, 300, 99),
        (40, 80, 99),
        (1005, 1030, 999),
        (-3000, 3000, -200),
        (-120, 3000, -200),
        (-3000, -1000, -200),
    ],
)
def test_values(low, high, value):
    assert nulls(v=spread(low, high, value, every=2)) == {"v": 0}


def test_a_positive_mark_must_repeat():
    assert nulls(v=spread(20, 22, 99, every=COUNT)) == {"v": 0}


def test_a_few_wild_values_do_not_make_a_mark_a_value():
    values = spread(0, 900, -99, every=3)
    values[[1, 2]] = -4000, -90
    assert nulls(v=values) == {"v": 199}


def test_a_column_of_99_is_empty_only_beside_other_marks():
    charge, level = np.full(COUNT, 99.0), spread(0, 4)
    assert nulls(charge=charge, level=level) == {"charge": 0, "level": 0}
    assert nulls(gust=charge, level=spread(0, 4, 99)) == {"gust": COUNT, "level": 86}
    assert nulls(gust=charge, dew=charge + 900, v=level) == {"gust": COUNT, "dew": COUNT, "v": 0}


@pytest.mark.parametrize("timed", [True, False])
def test_the_whole_column_decides_however_it_is_cut(tmp_path, monkeypatch, timed):
    wind, power, wave = spread(0, 40, 99), spread(0, 50, -200), spread(0, 4)
    wind[-50:], power[:50], wave[[5, 590]] = 110, -190, 99
    frame = pl.DataFrame({"time": TIMES, "wind": wind, "power": power, "wave": wave})
    frame[:, 1 - timed :].write_csv(path := tmp_path / "log.csv")
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(limits, "BLOCK_CELLS", 800)
    readings = read(path)
    assert readings.table[:, 2:].null_count().row(0) == (0, 0, 2)
    assert [f.understood for f in readings.findings if f.topic == "missing"] == ["99 in wave"]
