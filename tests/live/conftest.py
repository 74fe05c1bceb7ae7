import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import polars as pl
import pytest
from live import yard
from live.receivers import Mailbox, Receiver

import motewatch
from motewatch.live.stream.judged import iso_times
from motewatch.simulate import simulate


def until(condition, seconds=120):
    """Wait for something that must come. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mosquitto:
    """A real broker on loopback, configured as docs/live.md advises."""

    def __init__(self, program, folder, extra):
        self.port, self._program, self._config = free_port(), program, folder / "mosquitto.conf"
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config.write_text(
            f"{'user root' if os.getuid() == 0 else ''}\nlistener {self.port} 127.0.0.1\n"
            f"persistence true\npersistence_location {folder}/\nmax_queued_messages 1000000\n"
            f"max_inflight_messages 4000\nset_tcp_nodelay true\n{extra}\n"
        )
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [self._program, "-c", self._config], stderr=subprocess.DEVNULL
        )
        until(self._listens, 20)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Watcher:
    """`motewatch watch` in a process of its own. Its outputs add up over restarts."""

    def __init__(self, folder, arguments):
        self.state, self._out, self._err = (folder / name for name in ("state.db", "out", "err"))
        self._command = [sys.executable, "-m", "motewatch", "watch", "--state", self.state]
        self._command += map(str, arguments)

    def start(self, **options):
        subscribed = self.log.count("subscribed")
        with self._out.open("ab") as out, self._err.open("ab") as err:
            self.process = subprocess.Popen(self._command, stdout=out, stderr=err, **options)
        until(lambda: self.log.count("subscribed") > subscribed or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._err.read_text() if self._err.exists() else ""

    @property
    def lines(self):
        return [json.loads(line) for line in self._out.read_text().splitlines()]

    def count(self, name):
        with closing(sqlite3.connect(f"{self.state.as_uri()}?mode=ro", uri=True)) as database:
            return dict(database.execute("SELECT * FROM counts")).get(name, 0)

    def reach(self, count, name="readings"):
        until(lambda: self.count(name) >= count or self.process.poll() is not None)
        assert self.process.poll() is None, self.log


@pytest.fixture(name="until")
def until_fixture():
    return until


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def mosquitto(program, tmp_path):
    brokers = []

    def start(extra="allow_anonymous true"):
        brokers.append(Mosquitto(program("mosquitto"), tmp_path, extra))
        return brokers[-1]

    yield start
    for broker in brokers:
        broker.stop()


@pytest.fixture
def watcher(tmp_path):
    watchers = []

    def start(*arguments, **options):
        watchers.append(Watcher(tmp_path, arguments))
        return watchers[-1].start(**options)

    yield start
    for one in watchers:
        one.kill()


class Site:
    """A simulated log, a model of it, and what a scan with that model says.

    The log has a node that the model lacks, repeated times with other values, a marker for no
    value, and a day with no reading.
    """

    def __init__(self, folder):
        log = simulate(nodes=8, days=8, interval=600, seed=3).readings
        self.model = folder / "model.mw"
        motewatch.scan(log.filter(pl.col("node") != "n8")).write(folder)
        again = log[::97].with_columns(pl.col("temperature") + 0.01)
        log = pl.concat([log, again]).sort("time", maintain_order=True)
        log[500, "humidity"] = -9999.0
        self.log = log.filter(pl.col("time").dt.day() != 19)
        self.scan = motewatch.scan(self.log, model=self.model, hindsight=False)
        self.text = iso_times(self.log).write_ndjson()
        self.messages = [("motes/all", line.encode()) for line in self.text.splitlines()]

    def check(self, judged):
        """That these readings, in order of arrival, have the scan's verdicts."""
        columns = ["node", "qc_flag", "qc_kind", "temperature_qc", "humidity_qc", "pressure_qc"]
        assert judged.select(columns).rows() == self.scan.readings.select(columns).rows()
        assert {1, 4} <= set(judged["qc_flag"])


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def reported(tmp_path):
    """The readings that `report` finds in a state."""
    from motewatch.live.report import report

    def read(state):
        report(state, tmp_path / "report", "parquet", hindsight=False)
        return pl.read_parquet(tmp_path / "report/readings.parquet")

    return read


@pytest.fixture(scope="session")
def yard_model(tmp_path_factory):
    return yard.learnt(tmp_path_factory.mktemp("yard"))


@pytest.fixture
def receiver():
    with closing(Receiver()) as server:
        yield server


@pytest.fixture
def mailbox():
    with closing(Mailbox(free_port())) as server:
        yield server
