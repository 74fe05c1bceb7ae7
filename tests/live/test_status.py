"""`status`, the SQL views, and `export` of a state."""

import json
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
from live import yard
from live.test_state import FORMAT_1, small

from motewatch.live.fleet import text
from motewatch.live.fleet.status import Fleet

BUT_WEST = [node for node in yard.NODES if node != "west"]


def status(state):
    return {node["node"]: node for node in Fleet.read(state).to_data()["nodes"]}


def query(state, sql):
    with closing(sqlite3.connect(f"{state.as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture(scope="module")
def troubled(yard_model, tmp_path_factory):
    """North has been 40° off for a day, west silent for as long, and roof has just spiked."""
    state = tmp_path_factory.mktemp("troubled") / "s"
    with yard.running(state, yard_model) as watch:
        watch.feed(yard.readings(0, 20))
        watch.feed(yard.readings(20, 160, BUT_WEST, north=40), 12)
        watch.feed(yard.readings(160, 161, BUT_WEST, north=40, roof=30))
        watch.feed(yard.readings(161, 165, BUT_WEST, north=40), 1)
    return state


def test_status_has_each_node_worst_first(troubled, cli):
    data = json.loads(cli("status", troubled, "--json").stdout)
    nodes = {node["node"]: node for node in data["nodes"]}
    assert [(name, node["condition"]) for name, node in nodes.items()] == [
        ("west", "high"), ("north", "high"), ("roof", "low"), ("east", "ok"), ("south", "ok"),
    ]  # fmt: skip
    assert data["last_reading"] == nodes["north"]["last_heard"] == yard.at(164)
    assert nodes["west"]["last_heard"] == yard.at(19)
    (last,) = yard.readings(19, 20, ["west"])
    assert nodes["west"]["values"]["humidity"] == {
        "time": yard.at(19), "value": last["humidity"], "flag": 1,
    }  # fmt: skip
    assert nodes["north"]["values"]["temperature"]["flag"] in (3, 4)
    (silence,), (offset,) = nodes["west"]["incidents"], nodes["north"]["incidents"]
    assert (silence["kind"], offset["start"]) == ("silent", yard.at(20))
    assert min(silence["end"], offset["end"]) > yard.at(145)  # not as they were when last told

    printed = cli("status", troubled).stdout.splitlines()
    assert printed[0].startswith("3 of 5 nodes need attention. 2 high, 1 low, 2 ok.")
    assert printed[3].split()[:5] == ["west", "high", "2025-03-01", "03:10", "UTC"]
    assert printed[4].startswith("    silent, high: node west")


def test_status_loads_neither_the_engine_nor_polars(troubled):
    script = (
        "import sys; from motewatch.cli.main import app; app(sys.argv[1:], standalone_mode=False);"
        "assert not {'numba', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "status", troubled], check=True)


def test_status_of_an_empty_state_and_of_no_state(tmp_path, cli):
    with yard.running(tmp_path / "s"):
        assert list(text.lines(Fleet.read(tmp_path / "s"))) == ["No node has been heard yet."]
    run = cli("status", tmp_path / "none")
    assert run.returncode == 2 and "no state file" in run.stderr


def test_the_views_and_status_agree_with_the_report_however_it_is_cut_and_killed(
    tmp_path, reported
):
    dice, rows = random.Random(1), [*yard.readings(0, 400), *yard.readings(400, 420, north=40)]
    for row in rows:
        row["time"] = row["time"].replace("Z", f".{dice.randrange(10**6):06}Z")
        if dice.random() < 0.1:
            del row["humidity"]
    state, start = tmp_path / "s", 0
    while start < len(rows):
        with yard.running(state) as watch:
            for size in dice.choices([1, 3, 40, 300], k=8):
                watch.feed(rows[start : start + size])
                start += size
    stored = reported(state)
    viewed = query(state, "SELECT node, channel, time, value, flag FROM readings_v1")
    viewed = sorted((n, c, round(t * 1e6), v, f) for n, c, t, v, f in viewed)
    with yard.running(state) as watch:
        watch.ledger.settle(flush=True)
        watch.database.commit()
    whole = query(state, "SELECT node, channel, time, value, flag FROM readings_v1")
    whole = sorted((n, c, round(t * 1e6), v, f) for n, c, t, v, f in whole)
    expected = sorted(
        row
        for name in ("temperature", "humidity")
        for row in stored.drop_nulls(name)
        .select("node", pl.lit(name).alias("c"), pl.col("time").dt.epoch("us"), name, f"{name}_qc")
        .rows()
    )
    assert whole == expected and {1, 2} < {row[4] for row in whole}
    assert set(viewed) <= set(whole) and len(viewed) >= len(whole) - 30  # some were waiting
    last = {(node, channel): [value, flag] for node, channel, _, value, flag in expected}
    assert last == {
        (name, channel): [one["value"], one["flag"]]
        for name, node in status(state).items()
        for channel, one in node["values"].items()
    }


def test_the_views_have_their_documented_columns(troubled):
    start = yard.START.timestamp()
    spike = "SELECT * FROM readings_v1 WHERE node = 'roof' AND flag > 2"
    ((time, hour, *named, value, _, kind, expected),) = query(troubled, spike)
    assert (time - start, hour - start, named) == (96_000, 93_600, ["roof", "temperature"])
    assert kind == "spike" and value - expected == pytest.approx(30, abs=1)
    columns = "status, start_time, kind, severity, node, nodes, channel, muted"
    assert query(troubled, f"SELECT {columns} FROM incidents_v1 WHERE node = 'roof'") == [
        ("open", time, "spike", "low", "roof", '["roof"]', "temperature", 0)
    ]
    plan = query(
        troubled, "EXPLAIN QUERY PLAN SELECT * FROM readings_v1 WHERE hour BETWEEN 1 AND 2"
    )
    assert any("USING INDEX hours" in row[-1] for row in plan)


def test_the_view_keeps_to_the_retention(yard_model, tmp_path):
    with yard.running(tmp_path / "s", yard_model, days=1) as watch:
        watch.feed(yard.readings(0, 3 * yard.A_DAY), 60)
        assert yard.A_DAY - 3 <= len(watch.flags("north")) <= 1.5 * yard.A_DAY


def test_a_late_reading_is_not_the_last_and_a_name_stays_text(tmp_path):
    name = "a\x1b[2J'\""
    with yard.running(tmp_path / "s") as watch:
        for time, x in (5, 1.5), (6, 2.5), (2, 9.5):
            watch.feed([{"time": time, "node": name, "x": x}])
    (node,) = status(tmp_path / "s").values()
    assert (node["node"], node["condition"], node["last_heard"]) == (name, "learning", 6)
    assert node["values"] == {"x": {"time": 6, "value": 2.5, "flag": 2}}
    assert "\x1b" not in "".join(text.lines(Fleet.read(tmp_path / "s")))
    assert query(tmp_path / "s", "SELECT min(time), node FROM readings_v1") == [(2, name)]


def test_a_state_of_format_1_has_a_status_and_gains_the_views(tmp_path, reported):
    with closing(sqlite3.connect(state := tmp_path / "s")) as database:
        database.executescript(FORMAT_1.read_text())
    before, content = status(state), state.read_bytes()
    assert list(before) == ["b", "a"] and before["b"]["values"]["x"]["value"] >= 90
    assert datetime.fromisoformat(before["a"]["last_heard"]).timestamp() == 1_700_000_000 + 60 * 74
    assert len(before["b"]["incidents"]) == 1 and state.read_bytes() == content
    with yard.running(state) as watch:
        assert status(state) == before
        watch.feed(json.loads(message.payload) for message in small(range(76)))
        assert not [alert for alert in watch.sent() if alert["status"] == "open"]
    assert query(state, "SELECT count(*) FROM readings_v1") == [(reported(state).height,)]
    assert query(state, "SELECT node, status FROM incidents_v1") == [("b", "open")]


def test_export_takes_a_state(troubled, yard_model, cli, tmp_path):
    for name, source in ("state", troubled), ("model", yard_model):
        assert cli("export", source, "--node", "east", "--out", tmp_path / name).returncode == 0
    files = sorted(path.name for path in (tmp_path / "model").glob("*.[ch]"))
    assert files
    for name in files:
        assert (tmp_path / "state" / name).read_text() == (tmp_path / "model" / name).read_text()
    with yard.running(tmp_path / "young") as watch:
        watch.feed(yard.readings(0, 2))
    run = cli("export", tmp_path / "young", "--node", "east", "--out", tmp_path / "c")
    assert run.returncode == 2 and "learnt nothing yet" in run.stderr


def test_the_documented_queries_run(troubled):
    page = (Path(__file__).parents[2] / "docs/operating.md").read_text("utf-8")
    start = int(yard.START.timestamp()) * 1000
    panel, annotations = (
        query(
            troubled, sql.replace("$__from", str(start)).replace("$__to", str(start + 12_000_000))
        )
        for sql in re.findall(r"```sql\n(.*?)```", page, re.S)
    )
    first = next(yard.readings(0, 1, ["east"]))
    assert (start / 1000, "east", first["temperature"]) in panel
    assert sorted(time - start / 1000 for time, *_ in annotations) == [11_400, 12_000]


def test_a_state_of_format_2_opens_and_goes_on(tmp_path, reported):
    """It was left by a kill, with a model, notes, a muted incident and a journal."""
    with closing(sqlite3.connect(state := tmp_path / "s")) as database:
        database.executescript(FORMAT_1.with_name("format_2.sql").read_text())
    muted = status(state)["b"]
    assert (muted["condition"], muted["last_heard"]) == ("muted", "2023-11-14T23:27:20Z")
    with yard.running(state) as watch:  # without the notes
        watch.feed(json.loads(message.payload) for message in small(range(80)))
        watch.ledger.settle(flush=True)
        watch.database.commit()
        assert [(alert["node"], alert["status"]) for alert in watch.sent()][:1] == [("b", "open")]
    assert reported(state)["seq"].to_list() == [str(k // 2) for k in range(160)]
    flagged = "SELECT count(*), sum(flag IN (3, 4) AND value >= 90) FROM readings_v1"
    assert query(state, flagged) == [(160, 10)]
