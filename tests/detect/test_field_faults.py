"""Faults as deployments have them are found, and the good readings around them are kept."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from detect.field import (
    A_DAY,
    air,
    between,
    both_ways,
    frame,
    hiss,
    is_flagged,
    span,
    verdicts,
)

import motewatch
from motewatch.simulate import signals, simulate
from motewatch.simulate.signals import wander

DAYS = span(30)
ROWS = np.arange(len(DAYS))
FEW = 0.005  # the share of good readings that may be suspect


def assert_kept(flags):
    assert set(flags.flat) <= {1, 3}
    assert is_flagged(flags).mean() <= FEW


@pytest.mark.parametrize(("size", "from_share"), [(10, 0.25), (6, 0.5), (-6, 0.5)])
def test_fouling_is_flagged_before_the_cleaning_and_not_after(size, from_share):
    error = signals.fouling(DAYS, 12, cleaned=20.4)
    flags, kinds = verdicts(frame(DAYS, temperature=air(DAYS) + size * error))
    assert (flags[error > from_share] == 3).all()
    assert set(kinds[error > from_share]) == {"drift"}
    assert (flags[DAYS >= 20.4] == 1).all()
    assert_kept(flags[DAYS < 11])


@pytest.mark.parametrize("size", [8, -8])
@pytest.mark.parametrize("length", [0.1, 2, 9])
def test_a_step_and_a_like_step_back_are_an_offset_throughout(length, size):
    wrong = between(DAYS, 12.3, 12.3 + length)
    flags, kinds = verdicts(frame(DAYS, temperature=air(DAYS) + size * wrong))
    assert set(kinds[wrong]) == {"offset"}
    assert np.array_equal(is_flagged(flags), wrong)


@pytest.mark.parametrize("frozen", [["n2"], ["n1", "n2", "n3", "n4"]], ids=["logger", "network"])
def test_a_frozen_logger_is_one_incident(frozen):
    healthy = simulate(nodes=4, days=8, interval=600, faults=False, events=False).readings
    day = (pl.col("time") - pl.col("time").min()).dt.total_seconds() / 86_400
    wrong = pl.col("node").is_in(frozen) & day.is_between(5, 6)
    held = pl.when(~wrong).then(pl.exclude("time", "node")).forward_fill().over("node")
    result = motewatch.scan(healthy.with_columns(held))
    assert set(result.readings.filter(wrong)["qc_kind"]) == {"stuck"}
    assert set(result.readings.filter(wrong)["qc_flag"]) == {4}
    assert result.incidents["kind"].to_list().count("stuck") == 1
    apart = ~day.is_between(4.99, 6.01)  # the readings next to it may hold the frozen value too
    before = motewatch.scan(healthy).readings.filter(apart)["qc_flag"]
    assert (result.readings.filter(apart)["qc_flag"] <= before).all()


@both_ways
def test_an_error_code_fails_though_it_comes_every_night(hindsight):
    true = np.column_stack([air(DAYS, node) + 0.3 * node for node in range(4)])
    values = true.copy()
    values[np.isin(ROWS % A_DAY, range(12, 18)), 1] = -127
    values[1500, 1] = 85
    flags, _ = verdicts(frame(DAYS, temperature=values), hindsight=hindsight)
    assert (flags[values != true] == 4).all()
    assert_kept(flags[values == true])


def test_an_anemometer_at_0_for_far_longer_than_any_calm_is_stuck():
    gusts = 1.5 * wander(DAYS, 0.5) + wander(DAYS, 0.02) + hiss(DAYS, 0.5)
    wind, wrong = np.maximum(3.5 + gusts, 0).round(1), between(DAYS, 20, 21.5)
    assert (wind[~wrong] == 0).sum() > 20  # real calms
    flags, kinds = verdicts(frame(DAYS, wind_speed=wind * ~wrong))
    assert set(kinds[wrong]) == {"stuck"}
    assert_kept(flags[~wrong])


def test_an_inverter_at_its_limit_through_the_night_is_stuck():
    cloud = np.clip(wander(DAYS, 1), 0, 0.6) * np.abs(wander(DAYS, 0.01))
    power = np.clip(-5800 * np.cos(2 * np.pi * DAYS) * np.exp(-cloud), 0, 5000)
    wrong = between(DAYS, 20.5, 23)
    assert (power[~wrong] == 5000).mean() > 0.05  # clear noons reach the limit too
    flags, kinds = verdicts(frame(DAYS, 0, power=np.where(wrong, 5000, power)))
    assert set(kinds[wrong]) == {"stuck"}
    assert_kept(flags[~between(DAYS, 20.4, 23)])


@both_ways
def test_a_flickering_last_digit_does_not_hide_a_frozen_sensor(hindsight):
    wrong, flicker = DAYS > 26, 0.01 * np.random.default_rng(0).integers(2, size=len(DAYS))
    values = np.where(wrong, air(DAYS)[26 * A_DAY].round(2) + flicker, air(DAYS))
    flags, kinds = verdicts(frame(DAYS, temperature=values), hindsight=hindsight)
    assert set(kinds[wrong if hindsight else DAYS >= 26.5]) == {"stuck"}
    assert_kept(flags[~wrong])


def test_a_gauge_that_stays_dry_while_four_others_see_rain_is_flagged():
    rain = signals.rain(DAYS, nodes=5)
    missed = (DAYS >= 16) & (rain > 0).all(axis=1)
    rain[DAYS >= 16, 0] = 0
    flags, _ = verdicts(frame(DAYS, rain=rain))
    assert is_flagged(flags[missed, 0]).mean() > 0.8
    assert_kept(flags[DAYS < 16, 0])
    assert_kept(flags[:, 1:])


def test_a_false_dip_in_soil_fails_and_wetting_does_not():
    moisture = signals.soil_moisture(DAYS, signals.rain(DAYS)[:, 0] * (DAYS >= 4))
    wrong = ROWS == 300
    flags, _ = verdicts(frame(DAYS, 3, moisture=moisture + hiss(DAYS, 4e-4) - 0.08 * wrong))
    assert np.array_equal(flags == 4, wrong)


@both_ways
def test_glitches_fail_and_an_appliance_that_is_off_does_not(hindsight):
    power, wrong = 120 + hiss(DAYS, 1), np.isin(ROWS, [800, 2100, 3500])
    for start, hours in [(3.2, 5), (8.7, 8), (13.1, 4), (19.5, 6), (26.9, 5)]:
        power[between(DAYS, start, start + hours / 24)] = 0
    flags, _ = verdicts(frame(DAYS, 1, power=np.where(wrong, 6553.5, power)), hindsight=hindsight)
    assert np.array_equal(flags == 4, wrong)


@both_ways
def test_a_glitch_on_a_flat_line_is_flagged(hindsight):
    wrong = ROWS == 2000
    flags, _ = verdicts(frame(DAYS, temperature=np.where(wrong, 99, 21.5)), hindsight=hindsight)
    assert np.array_equal(is_flagged(flags), wrong)


def test_a_counter_that_often_starts_again_still_shows_a_dip():
    total = np.cumsum(signals.rain(DAYS)[:, 0])
    most = total[-1] / 8
    count = total % most
    wrong = np.flatnonzero((count > 0.8 * most) & (np.roll(count, -2) == count))[40] == ROWS
    flags, _ = verdicts(frame(DAYS, rain=count - 0.3 * most * wrong))
    assert is_flagged(flags[wrong]).all()
    assert_kept(flags[~wrong])


def test_an_offset_that_fills_most_of_a_log_is_still_the_fault():
    wrong = between(DAYS, 6.3, 23.3)
    flags, _ = verdicts(frame(DAYS, temperature=air(DAYS) + 8 * wrong))
    assert is_flagged(flags[wrong]).all()
    assert_kept(flags[~wrong])


@both_ways
def test_a_repair_is_believed_in_a_season_far_from_the_years_mean(hindsight):
    world = simulate(nodes=1, days=365, seed=77, events=False)
    readings = motewatch.scan(world.readings, hindsight=hindsight).readings
    after = readings.filter(pl.col("time").is_between(datetime(2025, 7, 25), datetime(2025, 8, 1)))
    assert_kept(after["temperature_qc"].to_numpy())
