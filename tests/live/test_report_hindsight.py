"""`report` revises stored verdicts by what came later, as `scan` does."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

import motewatch
from motewatch.live import report as stored
from motewatch.live.stream.judged import iso_times
from motewatch.simulate import simulate

COLUMNS = "time", "node", "temperature_qc", "humidity_qc", "pressure_qc"


class Sticking:
    """A log in which one thermometer sticks for a day and a half, and a model of it without."""

    def __init__(self, folder):
        log = simulate(nodes=4, days=8, interval=600, seed=5, faults=False).readings
        motewatch.scan(log).write(folder)
        self.model, self.node = folder / "model.mw", log["node"][0]
        begun = pl.col("time") > log["time"].min() + timedelta(days=5)
        self.onset, _, value = (
            log.filter(begun, node=self.node).select("time", "node", "temperature").row(0)
        )
        self.during = pl.col("time").is_between(self.onset, self.onset + timedelta(hours=36))
        self.during &= pl.col("node") == self.node
        stuck = pl.when(self.during).then(value).otherwise("temperature")
        self.log = log.with_columns(temperature=stuck).sort("time", maintain_order=True)

    def watch(self, cli, state, log, model=None):
        text = iso_times(log).write_ndjson()
        done = cli("watch", "-", "--state", state, "--model", model or self.model, input=text)
        assert done.returncode == 0, done.stderr
        return state

    def flagged(self, folder):
        flags = pl.read_csv(folder / "flags.csv", try_parse_dates=True)
        return flags.filter(self.during, channel="temperature")["time"]


@pytest.fixture(scope="module")
def sticking(tmp_path_factory):
    return Sticking(tmp_path_factory.mktemp("sticking"))


def flags_of(state, out, **options):
    stored.report(state, out, "parquet", **options)
    return pl.read_parquet(out / "readings.parquet").select(COLUMNS)


def test_flags_reach_back_to_the_onset_and_the_state_stays(sticking, cli, tmp_path):
    state = sticking.watch(cli, tmp_path / "state.db", sticking.log)
    before = state.read_bytes()
    assert cli("report", state, "--out", tmp_path / "later").returncode == 0
    assert cli("report", state, "--out", tmp_path / "then", "--no-hindsight").returncode == 0
    second = sticking.log.filter(sticking.during)["time"][1]
    assert sticking.flagged(tmp_path / "later").min() <= second
    assert sticking.flagged(tmp_path / "then").min() > second
    assert state.read_bytes() == before

    served = stored.recent_findings(state).incidents
    as_given = stored.report(state, tmp_path / "then", "csv", hindsight=False)[1]
    assert served.equals(as_given)


@pytest.mark.parametrize("values", [10**6, 900])
def test_it_gives_the_flags_of_scan_however_it_is_cut(sticking, cli, tmp_path, monkeypatch, values):
    monkeypatch.setattr(stored, "_VALUES", values)
    state = sticking.watch(cli, tmp_path / "state.db", sticking.log)
    scanned = motewatch.scan(sticking.log, model=sticking.model).readings.select(COLUMNS)
    assert flags_of(state, tmp_path / "out").rows() == scanned.rows()


@pytest.mark.parametrize("ahead", [timedelta(days=6), timedelta(days=9000)])
def test_a_reading_that_is_stamped_ahead_hides_nothing(sticking, cli, tmp_path, ahead):
    early, rest = sticking.log[:700], sticking.log[700:]
    stray = early.filter(node=sticking.node)[-1].with_columns(pl.col("time") + ahead)
    state = sticking.watch(cli, tmp_path / "state.db", pl.concat([early, stray, rest]))
    stored.report(state, tmp_path / "out", "csv")
    second = sticking.log.filter(sticking.during)["time"][1]
    assert sticking.flagged(tmp_path / "out").min() <= second


def test_a_note_outranks_hindsight(sticking, cli, tmp_path):
    state, notes = sticking.watch(cli, tmp_path / "state.db", sticking.log), tmp_path / "notes.csv"
    notes.write_text(f"node,channel,start,end,action,by,reason\n{sticking.node},,,,accept,,\n")
    flags = flags_of(state, tmp_path / "out", notes=notes)
    assert set(flags.filter(sticking.during)["temperature_qc"]) == {1}


def test_a_published_method_gets_no_hindsight(sticking, cli, tmp_path):
    scan = motewatch.scan(sticking.log, detector="quarter-sphere", as_published=True)
    scan.write(tmp_path / "scan")
    state = sticking.watch(cli, tmp_path / "state.db", sticking.log, tmp_path / "scan/model.mw")
    assert flags_of(state, tmp_path / "out").rows() == scan.readings.select(COLUMNS).rows()


def test_it_fails_no_more_values_where_watch_was_learning(sticking, cli, tmp_path):
    state = tmp_path / "state.db"
    cli("watch", "-", "--state", state, input=iso_times(sticking.log).write_ndjson())
    then, later = (
        flags_of(state, tmp_path / "out", hindsight=hindsight).filter(sticking.during)
        for hindsight in (False, True)
    )
    passed = then["temperature_qc"] == 1
    assert 3 in set(later.filter(passed)["temperature_qc"])
    assert (later["temperature_qc"] == 4).equals(then["temperature_qc"] == 4)


def test_a_state_of_format_1_gets_hindsight_as_it_is(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s")) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    stored.report(tmp_path / "s", tmp_path / "out", "parquet")
    readings = pl.read_parquet(tmp_path / "out/readings.parquet")
    assert readings.height == 150
    assert set(readings.filter(pl.col("x") >= 90)["qc_flag"]) in ({3}, {4}, {3, 4})
