"""The rules of the stream, through `Monitor`."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchmarks import live_accuracy
from motewatch import InputError, Monitor, scan
from motewatch.live.stream import history
from motewatch.live.stream.preview import Preview
from motewatch.simulate import simulate


def judged(log, monitor=None, size=500):
    monitor, rows = monitor or Monitor(), []
    for piece in log.with_row_index("seq").iter_slices(size):
        rows += monitor.update_many(piece.iter_rows(named=True))
    return pl.DataFrame(rows + monitor.flush(), infer_schema_length=None).sort("seq")


def weather(days, nodes="abcd", season=0.0):
    """Every 10 minutes: a daily cycle, and a rise of `season` each day."""
    dice, day = np.random.default_rng(0), np.arange(144 * days) / 144
    time = np.datetime64("2025-01-01", "us") + np.arange(len(day)) * np.timedelta64(10, "m")
    level = 10 + 3 * np.sin(2 * np.pi * day) + season * day
    logs = [
        pl.DataFrame({"time": time, "node": node, "x": level + dice.normal(0, 0.1, len(day))})
        for node in nodes
    ]
    return pl.concat(logs).sort("time", maintain_order=True)


def since(days):
    return pl.col("time").cast(pl.Datetime) >= datetime(2025, 1, 1) + timedelta(days=days)


def flagged(readings, *where):
    return readings.filter(*where)["qc_flag"].is_in([3, 4]).mean()


@pytest.mark.parametrize("size", [3, 41, 5000])
def test_any_batches_give_the_flags_of_scan(site, size):
    site.check(judged(site.log, Monitor(site.model), size))


def test_single_readings_give_the_rows_of_scan(site):
    monitor, log = Monitor(site.model), site.log.with_row_index("seq")
    rows = [row for reading in log.iter_rows(named=True) for row in monitor.update(reading)]
    rows = sorted(rows + monitor.flush(), key=lambda row: row.pop("seq"))
    expected = site.scan.readings.with_columns(pl.col("time").dt.to_string("%FT%T"))
    assert rows == expected.to_dicts()


@pytest.mark.parametrize("detector", [None, "svdd", "learning"])
@pytest.mark.parametrize("nodes", [1, 3])
def test_verdicts_given_ahead_of_the_stream_are_its_own(nodes, detector, monkeypatch):
    log = simulate(nodes=nodes, days=6, interval=600, seed=2).readings
    model = None if detector == "learning" else scan(log, detector=detector, neighbours=False).model
    rows = log.with_row_index("seq").to_dicts()
    rows[300]["humidity"], rows[400]["pressure"], rows[500]["temperature"] = None, -9999.0, 99.0
    rows[600:600] = [rows[599], rows[200], rows[599] | {"time": datetime(2031, 1, 1)}]

    def results():
        monitor, found = Monitor(model, neighbours=False), []
        for k, row in enumerate(rows):
            found += [monitor.update(row), monitor.incidents() if k % 250 == 0 else []]
        return [*found, monitor.flush(), monitor.incidents()]

    ahead = results()
    monkeypatch.setattr(Preview, "suits", lambda stream: False)
    assert ahead == results()


@pytest.mark.parametrize("years", [70, -50])
@pytest.mark.parametrize("first", [0, 1000])
def test_a_wrong_clock_does_not_disturb_the_others(site, years, first):
    lost = (pl.col("node") == "n8") & (pl.int_range(pl.len()) >= first)
    log = site.log.with_columns(pl.col("time") + pl.duration(days=365 * years * lost))
    monitor, others = Monitor(site.model), pl.col("node") != "n8"
    found = judged(log, monitor, 20)
    assert found.filter(others)["qc_flag"].equals(
        site.scan.readings.filter(others)["qc_flag"], check_dtypes=False
    )
    assert 2 not in found.filter(lost)["qc_flag"]


def test_new_nodes_and_channels_are_not_evaluated_until_enough_is_known():
    log = weather(10).filter((pl.col("node") != "d") | since(5))
    found = judged(log.with_columns(y=pl.when(since(7)).then(pl.col("x") * 2)))
    new = found.filter(node="d")["x_qc"]
    assert set(new[:40]) == {2} and set(new[200:]) == {1}
    assert found.filter(node="a")["y_qc"].fill_null(9).unique(maintain_order=True).to_list()[
        :3
    ] == [9, 2, 1]


@pytest.mark.parametrize("nodes", ["a", "abcd"])
def test_a_long_fault_is_not_learnt(nodes):
    fault = (pl.col("node") == "a") & since(6) & ~since(46)
    log = weather(50, nodes).with_columns(pl.col("x") + 15 * fault)
    found = judged(log).with_columns(time=log["time"])
    assert flagged(found, fault) > 0.99
    assert flagged(found, ~fault) < 0.01


@pytest.mark.parametrize("nodes", ["a", "abcd"])
def test_a_season_is_learnt_from_a_bounded_history(nodes, monkeypatch):
    monkeypatch.setattr(history, "_MOST", 2000)
    monitor = Monitor()
    assert flagged(judged(weather(90, nodes, season=0.25), monitor), pl.lit(True)) < 0.01
    assert monitor.model.profiles["high"].min() > 30
    assert monitor.model.silences.max() == 30 * 600e6  # the thinning leaves no pauses
    assert len(monitor._stream.learner.past.doubted) <= 2500 * len(nodes)


def test_a_season_that_a_young_model_objects_to_is_learnt_in_the_end():
    rise = ((pl.int_range(pl.len()) / 144 - 9) * 20).clip(0, 40)
    log = weather(60, "a").with_columns(pl.col("x") + rise)
    found = judged(log).with_columns(time=log["time"])
    assert flagged(found, since(10), ~since(13)) > 0.5 and 4 not in found["qc_flag"]
    assert flagged(found, since(25)) < 0.01


@pytest.mark.parametrize("name", ["soil", "city"])
def test_a_replay_of_a_field_set_fails_few_kept_values(data, name):
    assert live_accuracy.replayed(name).kept_failed <= 0.01


def test_a_lasting_event_is_learnt():
    log = weather(30).with_columns(pl.col("x") + 15 * since(6))
    found = judged(log).with_columns(time=log["time"])
    assert found.filter(since(6))["qc_kind"][8] == "event"
    assert flagged(found, since(20)) < 0.01


def test_a_healthy_network_gets_few_flags_from_the_start():
    log = simulate(nodes=8, days=10, faults=False, events=False, seed=5).readings
    assert flagged(judged(log), pl.lit(True)) < 0.02


def test_a_silent_node_opens_and_closes_one_incident():
    log = weather(8).filter((pl.col("node") != "b") | ~since(5) | since(6))
    monitor, alerts = Monitor(), []
    for piece in log.iter_slices(20):
        monitor.update_many(piece.iter_rows(named=True))
        alerts += [alert for alert in monitor.incidents() if alert["kind"] == "silent"]
    assert [(a["status"], a["node"]) for a in alerts] == [("open", "b"), ("closed", "b")]
    assert alerts[0]["id"] == alerts[1]["id"] and alerts[1]["end"] == "2025-01-07T00:00:00"


@pytest.mark.parametrize("name", live_accuracy.SETS)
def test_from_nothing_it_comes_near_a_scan(data, name):
    live, scan = live_accuracy.ours(name)
    assert live.f1 >= scan.f1 - 0.07


@pytest.mark.parametrize("size", [7, 5000])
@pytest.mark.parametrize(("at", "count"), [(0, 1), (800, 10)])
def test_a_wrong_clock_costs_its_node_no_reading(at, count, size):
    log = weather(6)
    wrong = log.filter(node="a").head(count).with_columns(pl.col("time").dt.offset_by("11y"))
    rows = judged(pl.concat([log[:at], wrong, log[at:]]), Monitor(scan(log).model), size)
    assert rows.filter(pl.col("time") < "2030", qc_flag=2).is_empty()


def test_times_as_numpy_and_pandas_give_them():
    monitor = Monitor()
    (row,) = monitor.update({"time": np.datetime64("2025-01-01T12:00"), "x": 1.0})
    assert row["time"].startswith("2025-01-01T12:00")
    with pytest.raises(InputError, match="its time"):
        monitor.update({"time": pd.NaT, "x": 1.0})


def test_a_channel_that_dies_is_an_incident_and_its_rows_are_missing():
    log = weather(6).with_columns(y=pl.col("x"))
    dead = log.with_columns(y=pl.when(~since(3) | (pl.col("node") != "a")).then("y"))
    monitor = Monitor(scan(log).model)
    rows = judged(dead, monitor).filter(pl.col("time") >= "2025-01-04", node="a")
    assert rows.select("qc_flag", "qc_kind", "y_qc").unique().rows() == [(1, None, 9)]
    for (found,) in monitor.incidents(), scan(dead).incidents.to_dicts():
        assert (found["kind"], found["node"], found["channel"]) == ("missing", "a", "y")
    assert scan(dead).findings.ranking[0].need == "visit"


def test_the_first_rain_on_a_gauge_that_has_been_dry_does_not_fail():
    total = (0.2 + 0.2 * (np.arange(1500) - 900).clip(0, 50)).round(1)
    readings = [{"time": 1_700_000_000 + 300 * i, "rain": x} for i, x in enumerate(total.tolist())]
    monitor = Monitor()
    rows = monitor.update_many(readings) + monitor.flush()
    assert len(rows) == len(total) and 4 not in {row["qc_flag"] for row in rows}
