"""The filled table, against the values that were spoilt or taken away."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from site_log import site

from motewatch import InputError, scan
from motewatch.filling.length import gap_length
from motewatch.filling.schedule import with_missed

TEMP, HOUR = pl.col("temp"), 3_600_000_000


def errors(filled, where):
    both = filled.join(site.log, on=["node", "time"]).filter(where)
    return (both["temp"] - both["temp_right"]).abs().fill_null(np.inf)


def test_only_failed_and_missing_values_change_and_each_is_marked():
    gap, long, spike = site.during("n1", 4, 4.25), site.during("n2", 6, 7), site.during("n3", 2, 2)
    log = site.changed(site.changed(site.log, gap | long, temp=None), spike, temp=90.0)
    result = scan(log)
    filled = result.filled
    assert errors(filled, gap | spike).max() < 0.25
    assert filled.filter(long)["temp"].null_count() == 145
    assert filled.filter(pl.col("temp_fill").is_not_null()).equals(filled.filter(gap | spike))
    assert set(filled.filter(gap)["temp_fill"]) == {"neighbours+channels+daily cycle"}
    assert filled.filter(~gap & ~spike).select(log.columns).equals(log.filter(~gap & ~spike))
    assert result.readings.select(log.columns).equals(log)
    assert errors(scan(log, max_gap="25h").filled, long).max() < 0.3
    assert scan(log, max_gap="1h").filled.filter(gap)["temp"].is_null().all()


def test_a_lone_channel_is_filled_from_its_daily_cycle():
    gap = site.during("n0", 4.1, 4.4) | site.during("n0", 7.6, 7.9) | site.during("n0", 9.1, 9.4)
    log = site.changed(site.log, gap, temp=None).filter(node="n0").drop("hum")
    filled = scan(log).filled
    assert set(filled.filter(gap)["temp_fill"]) == {"daily cycle"}
    line = log.with_columns(TEMP.interpolate())
    assert errors(filled, gap).mean() < 0.85 * errors(line, gap).mean()


def test_times_that_a_node_missed_get_rows_of_their_own():
    gap = site.during("n1", 4, 4.1)
    filled = scan(site.log.with_columns(remark=pl.lit("ok")).filter(~gap)).filled
    assert filled.select("time", "node").equals(site.log.select("time", "node"))
    assert errors(filled, gap).max() < 0.25
    assert filled.filter(gap).select("remark", "temp_qc").unique().rows() == [(None, 9)]


def test_a_node_with_no_schedule_gets_no_rows():
    time = np.random.default_rng(0).exponential(60e6, 5_000).cumsum().astype(np.int64)
    assert len(with_missed(time, np.median(np.diff(time)), HOUR)[0]) == len(time)
    assert with_missed(np.array([0, 5, 10, 25, 30]), 5, 10)[0].tolist() == [*range(0, 31, 5)]


@pytest.mark.parametrize("size", [0.8, 12])
def test_drift_is_taken_out_back_to_the_calibration_before(size):
    drifting = site.during("n1", 6, 9) & (pl.col("time") < site.at(9))
    log = site.changed(site.log, drifting, temp=(TEMP + size * (site.days() - 6) / 3).round(2))
    notes = [site.note("replaced", "n1", "temp", 6), site.note("calibrated", "n1", "temp", 9)]
    filled = scan(log, notes=notes).filled
    assert errors(filled, drifting).max() < 0.2
    assert set(filled.filter(site.during("n1", 6.1, 8.9))["temp_fill"]) == {"drift"}
    assert filled.filter(~drifting).select(log.columns).equals(log.filter(~drifting))


def test_a_calibration_of_a_whole_node_moves_neither_noise_nor_a_dry_gauge():
    noise = pl.Series(np.random.default_rng(2).normal(50, 3, site.log.height).round(1))
    rain = (TEMP - 18).clip(0).round(1) * pl.when(site.days() < 9.25).then(2).otherwise(1)
    log = site.log.with_columns(noise=noise, rain=rain).filter(node="n1")
    filled = scan(log, notes=[site.note("calibrated", "n1", None, 9.25)]).filled
    assert "drift" not in filled["noise_fill"].cast(pl.String)
    assert "drift" in filled["rain_fill"].cast(pl.String)
    assert set(filled.filter(log["rain"] == 0)["rain"]) == {0}


def test_a_calibration_with_no_sound_values_before_it_corrects_nothing(tmp_path):
    log = site.changed(site.log, site.during("n1", 8, 8.999), temp=-40.0)
    log = site.changed(log, site.during("n1", 9, 9), temp=None)
    notes = [site.note("reject", "n1", "temp", 8, 9), site.note("calibrated", "n1", "temp", 9)]
    outputs = scan(log, notes=notes, fill=True, out=tmp_path)
    assert "drift" not in pl.read_csv(tmp_path / "filled.csv")["temp_fill"]
    assert any("line 2: no drift" in finding.understood for finding in outputs.source.findings)


def test_angles_counters_and_rain_stay_what_they_are():
    count, rng = pl.int_range(pl.len()), np.random.default_rng(1)
    log = site.log.filter(node="n0").with_columns(
        wind=(350 + count * 0.5).mod(360),
        meter=pl.Series(rng.integers(1, 9, 1728)).cum_sum() % 5_000 * 1.0,
        rain=(TEMP - 18).clip(0).round(1),
    )
    reset = log["meter"].diff().arg_min()
    gaps = count.is_between(735, 745) | count.is_between(reset - 2, reset + 2)
    spoilt = site.changed(log, gaps, wind=None, meter=None, rain=None)
    filled = scan(spoilt, config={"wind": {"angle": True}}).filled
    assert filled["wind"][730:750].equals(log["wind"][730:750])
    assert filled["meter"][730:750].is_sorted() and not filled["meter"][730:750].has_nulls()
    assert filled["meter"][reset] is None
    assert filled["rain"].min() == 0


def test_the_longest_gap_as_it_may_be_stated():
    for stated in ("90min", " 1.5 Hours", "5400s", timedelta(minutes=90)):
        assert gap_length(stated, True) == 1.5 * HOUR
    assert gap_length(None, True) == 12 * HOUR and gap_length("40", False) == 40
    for stated, clock in ("6", True), ("-1h", True), ("6h", False):
        with pytest.raises(InputError, match="--max-gap"):
            gap_length(stated, clock)
