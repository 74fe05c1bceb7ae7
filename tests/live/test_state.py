"""Standard input, and the state file."""

import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from benchmarks.live_writes import bytes_a_message
from motewatch import InputError
from motewatch.detect.days import DAY
from motewatch.detect.settings import Settings
from motewatch.live.alerts.dispatch import Sinks
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.storage.database import Database
from motewatch.live.storage.journal import recovered
from motewatch.live.storage.ledger import Ledger
from motewatch.live.stream.stream import Stream
from motewatch.tables.options import ReadOptions

FORMAT_1 = Path(__file__).with_name("format_1.sql")


def session(path, batches, days=90, flush=False):
    """Commit each batch, and end as a kill would unless `flush`."""
    with closing(Database(path, writer=True)) as database:
        stream = recovered(database) or Stream(Settings())
        stream.wait, options = True, ReadOptions()
        parser = MessageParser(
            options, TimeParser(options, True, stream.aware), stream.model, False
        )
        ledger = Ledger(database, stream, parser, Sinks(), days * DAY)
        ledger.settle(flush=False)
        database.commit()
        for messages in batches:
            ledger.take(messages, real_time=False)
            database.commit()
        if flush:
            ledger.settle(flush=True)
        database.commit()
        return ledger.counts


def cut(site, size):
    messages = [Message(payload) for _, payload in site.messages]
    return [messages[start : start + size] for start in range(0, len(messages), size)]


def test_watch_gives_the_flags_of_scan_and_drops_a_second_feeding(site, cli, tmp_path):
    command = "watch", "-", "--state", tmp_path / "s", "--model", site.model, "--emit", "readings"
    first = cli(*command, input="junk\n" + "x" * 3_000_000 + "\n" + site.text)
    lines = [json.loads(line) for line in first.stdout.splitlines()]
    assert list(lines[0]) == site.scan.readings.columns
    assert len(lines) == site.log.height and "2 set aside" in first.stderr
    again = cli(*command, input=site.text)
    assert (again.returncode, again.stdout) == (0, "")

    reported = cli("report", tmp_path / "s", "--out", tmp_path / "live", "--no-hindsight")
    assert reported.returncode == 0
    site.scan.write(tmp_path / "scan")
    for name in "readings.csv", "incidents.csv", "flags.csv":
        assert (tmp_path / "live" / name).read_text() == (tmp_path / "scan" / name).read_text()
    assert (tmp_path / "live/report.html").exists()


def test_learning_is_the_same_however_it_is_cut_and_killed(site, tmp_path, reported):
    assert session(tmp_path / "whole", cut(site, 10**6), flush=True)["refits"] > 3
    batches = cut(site, 131)
    for start in range(0, len(batches), 7):
        session(tmp_path / "cut", batches[start : start + 7])
    assert reported(tmp_path / "cut").equals(reported(tmp_path / "whole"))


def test_a_redelivered_message_with_no_time_is_kept_once(tmp_path):
    first, second = (Message(b"21.5", "hall/temperature", packet) for packet in (1, 2))
    session(tmp_path / "s", [[first]])
    again = [one._replace(redelivered=True) for one in (first, second)]
    counts = session(tmp_path / "s", [[*again, first._replace(packet=3, retained=True)]])
    assert (counts["readings"], counts["repeats"]) == (2, 1)


def test_wild_values_and_times_never_stop_it(tmp_path, reported):
    dice = random.Random(0)

    def reading(k):
        wild = dice.random() < 0.05
        time = dice.choice([0, -5e9, 4e9, 2e11]) if dice.random() < 0.02 else 1.7e9 + 20 * k
        x = dice.choice([1e308, -1e308, 5e-324, None, "ERR"]) if wild else dice.gauss()
        return {"time": time, "node": "=ab"[k % 3], "x": x, "y": k % 2 * 1e300, "qc_flag": k}

    messages = [Message(json.dumps(reading(k)).encode()) for k in range(3000)]
    session(tmp_path / "s", [messages[k : k + 100] for k in range(0, 3000, 100)], days=1e5)
    assert reported(tmp_path / "s")["input_qc_flag"].to_list() == list(map(str, range(3000)))


def test_old_readings_expire(site, tmp_path, reported):
    session(tmp_path / "s", cut(site, 100), days=1, flush=True)
    times = reported(tmp_path / "s")["time"]
    assert times.max() == site.log["time"].max()
    assert 24 <= (times.max() - times.min()).total_seconds() / 3600 <= 30
    with closing(sqlite3.connect(tmp_path / "s")) as database:
        assert database.execute("SELECT count(*) FROM seen").fetchone()[0] == len(times)


def test_a_jump_of_the_clock_expires_nothing(site, tmp_path, reported):
    batches = cut(site, 500)
    later = [one._replace(payload=one.payload.replace(b'"2025-', b'"2026-')) for one in batches[-1]]
    for run in batches, [later[:24]], [later[24:]], batches[-1:]:
        session(tmp_path / "s", run, days=30, flush=True)
    assert reported(tmp_path / "s").height == len(site.messages) + len(later)


def test_a_slow_feed_survives_kills_between_checkpoints(tmp_path, reported):
    messages = small(range(150))
    session(tmp_path / "whole", [messages], flush=True)
    for start in range(0, len(messages), 60):  # each run is first sent the last one's end again
        counts = session(
            tmp_path / "cut", [[one] for one in messages[max(start - 5, 0) : start + 60]]
        )
        assert reported(tmp_path / "cut").height == counts["readings"] == start + 60
    assert reported(tmp_path / "cut").equals(reported(tmp_path / "whole"))


def test_a_slow_feed_writes_little(tmp_path):
    bytes_a_message(4, 3, 1, disk=tmp_path)  # whatever is compiled is written now
    assert bytes_a_message(4, 0, 250, disk=tmp_path) <= 8_000


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("a log, given by mistake\n" * 50)
    with closing(sqlite3.connect(tmp_path / "theirs")) as database:
        database.execute("CREATE TABLE theirs (x)")
    session(tmp_path / "later", [])
    with closing(sqlite3.connect(tmp_path / "later")) as database:
        database.execute("PRAGMA user_version = 3")
    for name, words in ("text", "not a database"), ("theirs", "not a motewatch"), ("later", "upgr"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=words):
            Database(tmp_path / name, writer=True)
        assert (tmp_path / name).read_bytes() == before


def small(steps):
    """Two nodes, one of which reads 90 from step 70."""
    values = {
        "a": lambda k: 20 + k % 7 / 10,
        "b": lambda k: 90 + k % 3 if k >= 70 else 21 + k % 5 / 10,
    }
    return [
        Message(
            json.dumps({"time": 1_700_000_000 + 60 * k, "node": n, "x": x(k), "seq": k}).encode()
        )
        for k in steps
        for n, x in values.items()
    ]


def test_input_with_no_reading_at_all_is_bad_input(cli, tmp_path):
    run = cli("watch", "-", "--state", tmp_path / "s", "--channels", "y", input='{"x": 1}\n')
    assert run.returncode == 2 and "no channel of y" in run.stderr


def test_a_topic_before_a_payload_may_hold_spaces(cli, tmp_path):
    lines = 'home/living room/x 21.5\nhome/living room {"x": 21.6}\n'
    run = cli("watch", "-", "--state", tmp_path / "s", "--emit", "readings", input=lines)
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(row["node"], row["x"]) for row in rows] == [
        ("home/living room", x) for x in (21.5, 21.6)
    ]


def test_a_state_of_format_1_opens_and_goes_on(tmp_path, reported):
    """It was left by a kill, with a model, an open incident and a journal."""
    with closing(sqlite3.connect(tmp_path / "s")) as database:
        database.executescript(FORMAT_1.read_text())
    counts = session(tmp_path / "s", [small(range(80))], flush=True)
    assert (counts["readings"], counts["repeats"], counts["incidents"]) == (160, 150, 1)
    with closing(sqlite3.connect(tmp_path / "s")) as database:
        assert database.execute("PRAGMA page_size").fetchone() == (512,)
    readings = reported(tmp_path / "s")
    assert readings["seq"].to_list() == [str(k // 2) for k in range(160)]
    assert readings.filter(pl.col("x") >= 90)["qc_flag"].is_in([3, 4]).sum() == 10
