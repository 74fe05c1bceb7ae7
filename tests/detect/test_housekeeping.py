"""What a device sends about itself is not judged, and a repeated report is one reading."""

import numpy as np
import polars as pl
import pytest

from motewatch import scan
from motewatch.detect.channels.batteries import is_battery, low_level

STEP = np.arange(144 * 8)
DAY = STEP / 144
TIME = np.datetime64("2025-01-01", "us") + STEP * np.timedelta64(10, "m")
WARMTH = 20 + 3 * np.sin(2 * np.pi * DAY) + np.random.default_rng(0).normal(0, 0.1, len(DAY))


@pytest.mark.parametrize(
    ("name", "values", "judged"),
    [
        ("wanted", np.where(DAY % 1 < 0.3, 17.0, 21.0), False),
        ("alive", 600.0 * (STEP % 500) + 17, False),
        ("BatV", 3.1 - DAY / 100, False),
        ("coarse", WARMTH.round(), True),
        ("load", np.where(DAY % 1 < 0.3, 0.0, 2000.0), True),
        ("coded", np.where(DAY % 1 < 0.05, -127.0, 21.0), True),
    ],
)
def test_settings_clocks_and_batteries_are_not_evaluated(name, values, judged):
    readings = scan(pl.DataFrame({"time": TIME, "x": WARMTH, name: values})).readings
    assert ((readings[f"{name}_qc"] == 2).mean() < 0.5) == judged
    assert (readings["x_qc"] == 1).mean() > 0.99


def test_a_battery_with_facts_given_is_judged(tmp_path):
    (tmp_path / "facts.toml").write_text("[channels.battery]\nmin = 0\n")
    log = pl.DataFrame({"time": TIME, "battery": WARMTH})
    assert (scan(log, config=tmp_path / "facts.toml").readings["qc_flag"] == 1).mean() > 0.99


def test_the_names_and_low_levels_of_batteries():
    assert all(map(is_battery, ["battery", "BatV", "BattV_Min", "vbat", "power:0.battery.percent"]))
    assert is_battery("VoltageBatteries_Avg")
    assert not any(map(is_battery, ["battery_temperature", "bath", "combat", "Bat_status"]))
    assert low_level("battery", 100, True) == low_level("battery_percent", 40.5, False) == 15
    assert 2.4 < low_level("battery", 3.05, False) < 2.6
    assert 2400 < low_level("battery", 3050, True) < 2600


def test_a_report_that_comes_in_a_burst_is_judged_as_one():
    log = pl.DataFrame({"time": TIME, "x": WARMTH + 25 * (STEP == 900)})
    later = (pl.col("time") + pl.duration(milliseconds=delay) for delay in (0, 20, 40))
    thrice = pl.concat(log.with_columns(time) for time in later).sort("time")
    flags = scan(log).readings["qc_flag"].to_numpy()
    assert flags[900] > 2
    assert scan(thrice).readings["qc_flag"].to_list() == flags.repeat(3).tolist()


def test_a_channel_that_is_sent_only_while_it_changes_is_not_missing_at_night():
    log = pl.DataFrame({"time": TIME, "x": WARMTH, "load": np.where(DAY % 1 < 0.3, WARMTH, np.nan)})
    assert "missing" not in scan(log).incidents["kind"]
    dead = log.with_columns(load=pl.when(pl.Series(DAY < 3)).then("load"))
    assert scan(dead).incidents.filter(kind="missing").height == 1
