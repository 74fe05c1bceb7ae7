"""Time as fleets keep it: wrong clocks, backlogs, bursts, the repeated hour, reports on change."""

import math
import random
from datetime import datetime, timedelta

import polars as pl
import pytest

from motewatch import Monitor, scan
from motewatch.live.stream.timing.clock import NetworkClock

START, STEP, HOUR = datetime(2024, 10, 18), timedelta(minutes=10), timedelta(hours=1)
A_DAY, GLITCH = 144, 45.5


def network(days=8, nodes="abcd", glitch=None):
    """Node b reads `GLITCH` at that step."""
    dice = random.Random(0)
    return [
        {"time": START + step * STEP, "node": node, "step": step}
        | {"x": GLITCH if (node, step) == ("b", glitch) else round(warmth + dice.gauss(0, 0.05), 2)}
        for step in range(days * A_DAY)
        for warmth in [20 + 4 * math.sin(2 * math.pi * step / A_DAY)]
        for node in nodes
    ]


def moved(rows, by, nodes="b", steps=range(10**6)):
    return [
        row | {"time": row["time"] + by} if row["node"] in nodes and row["step"] in steps else row
        for row in rows
    ]


def watched(rows, size=50, model=None):
    monitor, judged, alerts = Monitor(model), [], []
    for start in range(0, len(rows), size):
        judged += monitor.update_many(rows[start : start + size])
        alerts += monitor.incidents()
    judged = pl.DataFrame(judged + monitor.flush(), infer_schema_length=None)
    assert sorted(judged["time"]) == sorted(row["time"].isoformat() for row in rows)
    return judged, alerts + monitor.incidents()


@pytest.fixture(scope="module")
def model():
    return scan(pl.DataFrame(network(14)).drop("step")).model


def only_the_glitch_is_flagged(judged):
    return judged.filter(pl.col("qc_flag") != 1)["x"].to_list() == [GLITCH]


@pytest.mark.parametrize("size", [7, 10**6])
@pytest.mark.parametrize(
    ("hours", "words"), [(8, "8 h ahead"), (-8, "8 h behind"), (9000, "ahead")]
)
@pytest.mark.parametrize("first", [0, 300])
def test_a_node_with_a_wrong_clock_is_judged_and_named(model, hours, words, first, size):
    rows = moved(network(glitch=600), hours * HOUR, steps=range(first, 900))
    judged, alerts = watched(rows, size, model)
    assert only_the_glitch_is_flagged(judged)
    opened, closed = (alert for alert in alerts if alert["kind"] == "clock")
    assert (opened["node"], closed["status"]) == ("b", "closed") and words in opened["explanation"]
    assert {alert["kind"] for alert in alerts} == {"clock", "spike"}


@pytest.mark.parametrize("node", "ab")
@pytest.mark.parametrize("hours", [1, 2, -1, -2])
def test_a_clock_in_another_zone_is_named_while_all_is_learnt(node, hours):
    judged, alerts = watched(moved(network(glitch=900), hours * HOUR, node))
    assert [alert["node"] for alert in alerts if alert["kind"] == "clock"] == [node]
    assert judged.filter(x=GLITCH)["qc_flag"].item() > 2
    assert (judged.filter(pl.col("step") > A_DAY)["qc_flag"] == 1).mean() > 0.99


@pytest.mark.parametrize("nodes", ["b", "abcd"])
@pytest.mark.parametrize(("length", "order"), [(72, 1), (72, -1), (300, 1)])
def test_a_backlog_after_a_live_reading_is_judged(nodes, length, order):
    rows = network(nodes=nodes, glitch=730)
    model = scan(pl.DataFrame(network(14, nodes)).drop("step")).model
    backlog = [row for row in rows if row["node"] == "b" and 700 <= row["step"] < 700 + length]
    live = [row for row in rows if row not in backlog]
    cut = next(k for k, row in enumerate(live) if row["step"] > 700 + length)
    judged, alerts = watched(live[:cut] + backlog[::order] + live[cut:], 500, model)
    assert only_the_glitch_is_flagged(judged)
    assert "clock" not in {alert["kind"] for alert in alerts}


def test_logs_sent_one_after_another_show_no_wrong_clock():
    _, alerts = watched(sorted(network(3), key=lambda row: row["node"]))
    assert "clock" not in {alert["kind"] for alert in alerts}


@pytest.mark.parametrize("size", [1, 500])
def test_the_hour_that_autumn_repeats_raises_nothing(model, size):
    turn = 9 * A_DAY + 18  # 03:00 on the last Sunday of October
    rows = moved(network(10), -HOUR, "abcd", range(turn, 10**6))[-2 * 4 * A_DAY :]
    judged, alerts = watched(rows, size, model)
    assert set(judged["qc_flag"]) == {1} and not alerts


@pytest.mark.parametrize("size", [1, 2, 500])
@pytest.mark.parametrize("apart", [0, 20])
def test_copies_get_their_original_s_verdict_as_in_a_scan(model, apart, size):
    once = network(1, glitch=100)
    rows = [
        row | {"time": row["time"] + timedelta(milliseconds=k * apart)}
        for row in once
        for k in range(3)
    ]
    rows.sort(key=lambda row: row["time"])
    found = watched(rows, size, model)[0].sort("time", "node", maintain_order=True)
    scanned = scan(pl.DataFrame(rows), model=model, channels="x", hindsight=False).readings.sort(
        "time", "node"
    )
    assert found["qc_flag"].to_list() == scanned["qc_flag"].to_list()
    assert found.filter(x=GLITCH)["qc_kind"].to_list() == ["spike"] * 3


def test_a_node_that_reports_on_change_is_not_silent_for_its_first_night():
    dice, rows = random.Random(1), network(4, "acd")
    for day in range(4):
        for k in range(120):
            time = START + day * 24 * HOUR + (8 + 8 * dice.random()) * HOUR
            rows.append({"time": time, "node": "b", "step": k, "x": dice.gauss(20, 1)})
    _, alerts = watched(sorted(rows, key=lambda row: row["time"]))
    assert "silent" not in {alert["kind"] for alert in alerts}


def test_the_quick_way_through_the_clock_is_the_plain_one(model, monkeypatch):
    rows = moved(network(4, glitch=300), 8 * HOUR, steps=range(200, 400))
    quick = watched(rows, 9, model)
    monkeypatch.setattr(NetworkClock, "_hear_all", lambda *_: False)
    plain = watched(rows, 9, model)
    assert quick[0].equals(plain[0]) and quick[1] == plain[1]


def test_an_incident_that_flaps_is_one(model):
    rows = network(6)
    for row in rows:
        row["x"] += 25 * (row["node"] == "b" and 100 <= row["step"] < 600 and row["step"] % 50 == 0)
    _, alerts = watched(rows, 8, model)
    assert len({alert["id"] for alert in alerts}) == 1
    assert [alert["status"] for alert in alerts] == ["open", "closed", "worse", "closed"]
    assert alerts[-1]["explanation"].endswith("it has come back 9 times")


@pytest.mark.parametrize(("name", "full", "empty"), [("battery", 60, 2), ("BatV", 3.1, 2.2)])
def test_a_battery_gives_one_incident_until_it_is_changed(name, full, empty):
    rows, dice = network(8), random.Random(2)
    for row in rows:
        spent = row["step"] / (7 * A_DAY) % 1 * (row["node"] == "b")
        level = (full - spent * (full - empty)) * dice.gauss(1, 0.01)
        row[name] = round(level, 2 if full < 5 else None)
    judged, alerts = watched(rows)
    assert set(judged[f"{name}_qc"]) == {2}
    told = [(a["status"], a["kind"], a["node"]) for a in alerts if a["channel"] == name]
    assert told == [("open", "battery", "b"), ("closed", "battery", "b")]
