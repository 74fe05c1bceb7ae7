"""A fleet of 5,000 nodes, day to day: intake with the page open, and `status`. Needs Linux.

`python -m benchmarks.suites.operating NODES ROUNDS` tries another size.
"""

import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from selenium import webdriver

from benchmarks.harness import Row, seconds
from benchmarks.suites.live import WATCH, lines_of, mosquitto
from motewatch import scan
from motewatch.live.sources.broker import Broker, Publisher
from motewatch.simulate import simulate

INTERVAL, LEARNT = 600, 288  # seconds, and the readings of each node that the model is learnt from
BEFORE = 20  # rounds that the state holds when the page is opened
PAIRS = 3


def rows(nodes=5_000, rounds=100):
    """`rounds` readings of each node are timed, with the page closed and open by turns."""
    days = (LEARNT + BEFORE + rounds) * INTERVAL / 86_400
    log = simulate(nodes=nodes, days=days, interval=INTERVAL).readings.sort("time")
    with TemporaryDirectory() as name, mosquitto(folder := Path(name)) as port:
        scan(log[: LEARNT * nodes]).write(folder)
        lines = lines_of(log[LEARNT * nodes :]).splitlines()
        before, timed = lines[: BEFORE * nodes], lines[BEFORE * nodes :]
        times = [intake(folder, port, n, before, timed, n % 2) for n in range(2 * PAIRS)]
        closed, opened = (statistics.median(times[first::2]) for first in (0, 1))
        input = f"{len(timed):,} messages, {nodes:,} nodes"
        yield Row("watch --serve, page open", input, opened, "page closed", closed, "target 0.9×")

        # The last run was killed, so its state is as a running watch leaves it.
        state = folder / f"{2 * PAIRS - 1}.db"
        command = sys.executable, "-m", "motewatch", "status", state
        for options in (), ("--json",):
            run = partial(subprocess.run, [*command, *options], capture_output=True, check=True)
            door = " ".join(("status", *options))
            yield Row(door, f"{nodes:,} nodes", seconds(run, budget=3), "the target", 1.0)


def intake(folder, port, number, before, timed, is_open):
    """The seconds in which `watch` drains what the broker queued while it was stopped."""
    url, state = f"mqtt://127.0.0.1:{port}/{number}", folder / f"{number}.db"
    command = *WATCH, url, "--state", state, "--model", folder / "model.mw", "--serve", "0"
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )

    def queue(lines):
        publisher = Publisher(Broker.at(url))
        for first in range(0, len(lines), 1000):
            publisher.publish([(str(number), line) for line in lines[first : first + 1000]])

    def wait_for(count):
        while True:
            with closing(sqlite3.connect(state)) as database:
                if dict(database.execute("SELECT * FROM counts")).get("messages", 0) >= count:
                    return
            assert process.poll() is None
            time.sleep(0.05)

    try:
        page = next(line for line in process.stderr if "the page is at" in line).split()[-1]
        next(line for line in process.stderr if "subscribed" in line)
        queue(before)
        wait_for(len(before))
        with opened(page) if is_open else nullcontext():
            process.send_signal(signal.SIGSTOP)
            queue(timed)
            start = time.perf_counter()
            process.send_signal(signal.SIGCONT)
            wait_for(len(before) + len(timed))
            return time.perf_counter() - start
    finally:
        process.kill()


@contextmanager
def opened(url):
    """In Chromium, on the same machine, and with its charts drawn."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "--headless --disable-gpu --disable-background-networking --disable-component-update"
    for flag in flags.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as browser:
        browser.get(url)
        while not browser.find_elements("css selector", "body.ready"):
            time.sleep(0.2)
        yield


if __name__ == "__main__":
    for row in rows(*map(int, sys.argv[1:])):
        print(row)
