"""`watch` and `Monitor` beside River's HalfSpaceTrees and a bare paho subscriber.

`python -m benchmarks.suites.live` prints the memory figures, which need Linux.
"""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, seconds
from benchmarks.live_accuracy import river_scores
from motewatch import Monitor, scan
from motewatch.live.sources.broker import Broker, Publisher
from motewatch.live.stream.judged import iso_times
from motewatch.simulate import Deployment, simulate

WATCH = sys.executable, "-m", "motewatch", "watch"
RIVER = "River HalfSpaceTrees"
COPY = """
import sqlite3, sys, pandas
pandas.read_sql("SELECT * FROM log", sqlite3.connect(sys.argv[1])).to_csv(sys.argv[2])
"""
BARE = """
import sys, paho.mqtt.client as mqtt
left = int(sys.argv[2])
def count(client, *_):
    global left
    left -= 1
    if not left:
        client.disconnect()
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
client.on_connect = lambda client, *_: client.subscribe("bare", qos=1)
client.on_subscribe = lambda *_: print("subscribed", file=sys.stderr, flush=True)
client.on_message = count
properties = mqtt.Properties(mqtt.PacketTypes.CONNECT)
properties.ReceiveMaximum = 4000
client.connect("127.0.0.1", int(sys.argv[1]), properties=properties)
client.loop_forever()
"""


def rows(days=14):
    with TemporaryDirectory() as folder:
        yield from piped(Path(folder), days)
        yield from brokered(Path(folder), days)
    yield from single(days)


def lines_of(log):
    return iso_times(log).write_ndjson().encode()


def piped(folder, days):
    """The whole command, start-up and storage included. River's loop is timed on a part."""
    log = simulate(days=days, interval=60).readings
    text, part = lines_of(log), lines_of(log[: log.height // 16]).splitlines()
    scan(log).write(folder)
    peer = river_pace(map(json.loads, part)) * log.height
    for name, options in ("learning", ()), ("--model", ("--model", folder / "model.mw")):
        command = *WATCH, "-", "--state", folder / f"{name}.db", *options
        start = time.perf_counter()
        subprocess.run(command, input=text, capture_output=True, check=True)
        ours, input = time.perf_counter() - start, f"{log.height:,} readings, 24 nodes"
        yield Row(f"watch -, {name}", input, ours, RIVER, peer, "target 3×; peer scaled from 1/16")
    yield reported(folder, folder / "--model.db", log)


def reported(folder, state, log):
    """The peer only copies the same readings from SQLite to CSV."""
    with closing(sqlite3.connect(plain := folder / "plain.db")) as database:
        log.to_pandas().to_sql("log", database, index=False)
    commands = [
        [sys.executable, "-m", "motewatch", "report", state, "--out", folder / "report"],
        [sys.executable, "-c", COPY, plain, folder / "plain.csv"],
    ]
    ours, peer = (
        seconds(partial(subprocess.run, command, capture_output=True, check=True), budget=5)
        for command in commands
    )
    return Row("report", f"{log.height:,} readings", ours, "pandas, SQLite to CSV", peer)


def brokered(folder, days):
    """Each subscriber is stopped while the broker queues the messages, and timed as it drains."""
    lines = lines_of(simulate(days=days, interval=60).readings).splitlines()
    with mosquitto(folder) as port:
        url, state = f"mqtt://127.0.0.1:{port}", folder / "mqtt.db"

        def drain(topic, command, done):
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            try:
                assert b"subscribed" in process.stderr.readline()
                os.kill(process.pid, signal.SIGSTOP)
                publisher = Publisher(Broker.at(f"{url}/{topic}"))
                for first in range(0, len(lines), 1000):
                    publisher.publish([(topic, line) for line in lines[first : first + 1000]])
                start = time.perf_counter()
                os.kill(process.pid, signal.SIGCONT)
                while process.poll() is None and not done():
                    time.sleep(0.02)
                assert not process.poll()
                return time.perf_counter() - start
            finally:
                process.kill()

        def stored():
            with closing(sqlite3.connect(state)) as database:
                return dict(database.execute("SELECT * FROM counts")).get("readings") == len(lines)

        peer = drain("bare", [sys.executable, "-c", BARE, str(port), str(len(lines))], bool)
        ours = drain("ours", [*WATCH, f"{url}/ours", "--state", state], stored)
    input = f"{len(lines):,} messages, QoS 1"
    yield Row("watch mqtt://, learning", input, ours, "bare paho subscriber", peer, "target 0.7×")


@contextmanager
def mosquitto(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config = folder / "mosquitto.conf"
    config.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 1000000\n"
        "max_inflight_messages 4000\nset_tcp_nodelay true\n"
    )
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
    broker = subprocess.Popen([program, "-c", config], stderr=subprocess.PIPE)
    try:
        next(line for line in broker.stderr if b"running" in line)
        yield port
    finally:
        broker.terminate()


def single(days):
    for nodes in 1, 24:
        log = simulate(nodes=nodes, days=days).readings
        model, readings = scan(log).model, log[:10_000].to_dicts()

        def ours(model=model, readings=readings):
            monitor = Monitor(model)
            return [monitor.update(reading) for reading in readings]

        each, input = seconds(ours) / len(readings), f"a reading; nodes: {nodes}"
        yield Row("Monitor.update", input, each, RIVER, peer := river_pace(readings))
        at_once = seconds(lambda model=model, all_=readings: Monitor(model).update_many(all_))
        yield Row("Monitor.update_many", input, at_once / len(readings), RIVER, peer)


def river_pace(readings):
    """Seconds for a reading, once the forests have been built."""
    scores = river_scores(readings)
    deque(islice(scores, 100), 0)
    start = time.perf_counter()
    count = sum(1 for _ in scores)
    return (time.perf_counter() - start) / count


def memory(nodes, readings, marks):
    """The peak resident bytes of `watch -`, learning, after each of `marks` shares of the input."""
    network = Deployment(nodes, days=readings / nodes / 1440, interval=60, loss=0)
    peaks, sent = [], 0
    with TemporaryDirectory() as folder:
        command = *WATCH, "-", "--state", Path(folder, "state.db"), "--retention", "7"
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        for piece in network.pieces(readings // marks // 4, by="time"):
            process.stdin.write(lines_of(piece.readings))
            sent += 1
            if sent % 4 == 0 and len(peaks) < marks - 1:
                peaks.append(peak_of(process))
        process.stdin.close()
        last = 0
        while process.poll() is None:
            last = max(last, peak_of(process))
            time.sleep(0.02)
        assert process.returncode == 0
    return [*peaks, last]


def peak_of(process):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


if __name__ == "__main__":
    (few,), (many,) = (memory(nodes, 400 * nodes, 1) for nodes in (10, 5000))
    print(f"5,000 nodes, 400 readings each: {(many - few) / 4990 / 1e3:.0f} KB a node at the peak")
    print("MB at each of 10 million readings:", [peak >> 20 for peak in memory(100, 10**7, 10)])
