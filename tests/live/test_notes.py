"""Notes that are written while `watch` runs."""

import json
import os
from collections import Counter

import polars as pl
import pytest
from live import yard
from live.test_status import BUT_WEST, query, status
from live.yard import A_DAY, at

from motewatch.live import notes_file
from motewatch.live.report import report


class Table:
    def __init__(self, path):
        self.path = path
        self.write()

    def write(self, *rows):
        """As if it was saved a while ago."""
        self.path.write_text("\n".join(["node,channel,start,end,action,by,reason", *rows, ""]))
        os.utime(self.path, ns=(0, self.path.stat().st_mtime_ns - 10**10))


@pytest.fixture
def notes(tmp_path):
    return Table(tmp_path / "notes.csv")


@pytest.fixture
def start(tmp_path, notes, yard_model):
    return lambda model=yard_model: yard.running(tmp_path / "s", model, notes=notes.path)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "s"


def told(watch, node):
    return [alert["status"] for alert in watch.sent() if node in alert["nodes"]]


def test_a_mute_holds_alerts_back_until_it_ends_and_flags_stand(start, notes, state):
    with start() as watch:
        watch.feed(yard.readings(0, 20))
        notes.write(f"North,temperature,{at(20)},{at(100)},mute,ann,known")
        watch.feed(yard.readings(20, 90, north=40, roof=-40), 10)
        assert told(watch, "north") == [] and told(watch, "roof")
        assert set(watch.flags("north", 20)) <= {3, 4}
        assert [status(state)[node]["condition"] for node in ("north", "roof")] == ["muted", "high"]
        assert query(state, "SELECT node FROM incidents_v1 WHERE muted") == [("north",)]
    with start() as watch:
        watch.feed(yard.readings(90, 110, north=40, roof=-40), 10)
        assert told(watch, "north") == ["open"] and status(state)["north"]["condition"] == "high"


def test_a_mute_from_now_holds_at_once_and_its_removal_too(start, notes, state):
    with start() as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 70, BUT_WEST)])
        notes.write(f"west,,{at(10**4)},,mute,,")  # after the last reading, and before today
        watch.feed([])
        assert status(state)["west"]["condition"] == "muted"
        notes.write()
        watch.feed([])
        assert status(state)["west"]["condition"] == "high" and told(watch, "west") == ["open"]


def test_a_retired_node_closes_its_silence_and_opens_no_other(start, notes, state):
    with start() as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 70, BUT_WEST)])
        notes.write(f"west,,{at(60)},,retired,,", f"east,,{at(75)},,retired,,")
        watch.feed([])
        assert told(watch, "west") == ["open", "closed"]
        watch.feed(yard.readings(70, 76, BUT_WEST))
        watch.feed(yard.readings(76, 200, ["north", "south", "roof"]), 30)
        watch.feed(yard.readings(200, 210))
        assert (told(watch, "west"), told(watch, "east")) == (["open", "closed"], [])
    assert [status(state)[node]["condition"] for node in ("east", "west")] == ["retired"] * 2
    _, incidents, _ = report(state, state.parent / "out", "csv")
    assert incidents.filter(pl.col("end") > yard.START.replace(day=2, tzinfo=None)).is_empty()


@pytest.mark.parametrize(("action", "flag"), [("visit", 3), ("accept", 1), ("reject", 4)])
def test_a_note_decides_the_flags_that_it_covers_and_no_others(start, notes, action, flag):
    shift = 0 if action == "reject" else 40
    with start() as watch:
        watch.feed(yard.readings(0, 20))
        notes.write(f"north,temperature,{at(20)},{at(59)},{action},,")
        watch.feed([*yard.readings(20, 60, north=shift), *yard.readings(60, 120)], 7)
        assert watch.flags("north", 20, 60) == [flag] * 40
        assert set(watch.flags("north", 60) + watch.flags("north", channel="humidity")) == {1}
        assert watch.sent() == []


@pytest.mark.parametrize(("action", "flag"), [("visit", 3), ("accept", 1)])
def test_a_note_on_the_past_closes_its_incident_and_reaches_the_report(
    start, notes, state, reported, action, flag
):
    with start() as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 60, north=40)])
        watch.feed(yard.readings(60, 63))
        assert status(state)["north"]["condition"] != "ok"
        notes.write(f"north,,{at(20)},{at(62)},{action},,")
        watch.feed([])
        assert told(watch, "north")[-1] == "closed" and not status(state)["north"]["incidents"]
    flags = reported(state).filter(node="north")["temperature_qc"]
    assert flags[20:63].to_list() == [flag] * 43


@pytest.mark.parametrize("action", ["replaced", "calibrated"])
@pytest.mark.parametrize("neighbours", [True, False])
def test_after_a_renewal_that_is_noted_late_the_level_is_right_and_still_judged(
    start, notes, state, tmp_path, action, neighbours
):
    model = yard.learnt(tmp_path / "model", neighbours=neighbours)
    with start(model) as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 100, north=25)], 50)
        assert status(state)["north"]["condition"] in ("high", "medium")
        notes.write(f"north,,{at(20)},,{action},,new battery")
        watch.feed([])
        assert status(state)["north"]["incidents"] == []
        count = len(watch.sent())
        watch.feed([*yard.readings(100, 101, north=70), *yard.readings(101, 104, north=25)], 3)
    with start(model) as watch:
        watch.feed(yard.readings(104, 120, north=25), 3)
    with start(model) as watch:
        watch.feed(yard.readings(120, 4 * A_DAY, north=25), 200)
        assert {flag for node in yard.NODES for flag in watch.flags(node, 104)} == {1}
        assert len(watch.sent()) <= count + 2  # the wild reading, perhaps
        watch.feed(yard.readings(4 * A_DAY, 4 * A_DAY + 20, north=50))
        assert set(watch.flags("north", 4 * A_DAY)) <= {3, 4}


@pytest.mark.parametrize("size", [11, 10**6])
def test_a_renewal_that_is_noted_beforehand_raises_nothing_however_it_is_cut(start, notes, size):
    notes.write(f",temperature,{at(30)},{at(33)},calibrated,,")
    with start() as watch:
        watch.feed([*yard.readings(0, 31), *yard.readings(31, 300, north=25, roof=-9)], size)
        flags = Counter(flag for node in yard.NODES for flag in watch.flags(node))
        assert watch.sent() == [] and flags[3] == 2 * 5 and set(flags) == {1, 3}


def test_while_learning_a_new_level_is_learnt_and_a_visit_is_not(start, notes):
    def highest(watch, node):
        model = watch.ledger.stream.model
        return model.profiles["high"][model.index[node], model.channels.index("temperature")]

    day = [A_DAY * days for days in range(20)]
    notes.write(f"roof,,{at(0)},{at(day[1])},visit,,")
    with start(None) as watch:
        watch.feed([*yard.readings(0, day[1], roof=30), *yard.readings(day[1], day[6])], 500)
        assert highest(watch, "roof") == pytest.approx(18, abs=1)
        watch.feed(yard.readings(day[6], day[7], north=25), 500)
        notes.write(f"roof,,{at(0)},{at(day[1])},visit,,", f"north,,{at(day[6])},,replaced,,")
        watch.feed(yard.readings(day[7], day[15], north=25), 500)
        assert highest(watch, "north") == pytest.approx(43, abs=1)
        assert set(watch.flags("north", day[7])) == {1}
        watch.feed(yard.readings(day[15], day[15] + 20))  # the old level is now wrong
        assert set(watch.flags("north", day[15])) <= {3, 4}


def test_a_bad_row_is_named_and_a_bad_or_half_saved_file_changes_nothing(
    start, notes, state, caplog, monkeypatch
):
    monkeypatch.setattr(notes_file, "_SAVING", 3600)
    with start() as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 30, north=40)])
        notes.write("north,,,,mute,,", "north,,,,mutte,,", "nort,,,,mute,,")
        watch.feed([])
        assert (
            "notes.csv:3: 'mutte'" in caplog.text and "notes.csv:4: no node 'nort'" in caplog.text
        )
        for content in "what,is\nthis,then\n", "":
            notes.path.write_text(content)
            watch.feed([])
            assert status(state)["north"]["condition"] == "muted"
        notes.path.unlink()
        watch.feed([])
    with start() as watch:
        watch.feed([])
        assert status(state)["north"]["condition"] == "muted"


def test_notes_hold_from_the_first_reading_of_a_replay(cli, notes, state, yard_model):
    notes.write("north,,2025-03-01 03:20,,mute,,")
    rows = yard.lines([*yard.readings(0, 20), *yard.readings(20, 60, north=40, roof=-40)])
    options = "--state", state, "--model", yard_model
    run = cli("watch", "-", *options, "--notes", notes.path, input=rows)
    assert {json.loads(line)["node"] for line in run.stdout.splitlines()} == {"roof"}
    run = cli("watch", "-", *options, input="")
    assert [json.loads(line)["node"] for line in run.stdout.splitlines()] == ["north"]
