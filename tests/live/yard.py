"""A small network with no fault but those that a test puts in, and `watch` run in this process."""

import json
import math
import random
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import polars as pl

import motewatch
from motewatch.detect.days import DAY
from motewatch.detect.settings import Settings
from motewatch.live.alerts.dispatch import Sinks
from motewatch.live.notes_file import NotesFile
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.storage.database import Database
from motewatch.live.storage.journal import recovered
from motewatch.live.storage.ledger import Ledger
from motewatch.live.stream.stream import Stream
from motewatch.tables.options import ReadOptions

NODES = ("north", "south", "east", "west", "roof")
A_DAY = 144  # steps
START = datetime(2025, 3, 1, tzinfo=UTC)


def at(step):
    return f"{START + step * timedelta(minutes=10):%Y-%m-%dT%H:%M:%SZ}"


def readings(first, stop, nodes=NODES, **shifts):
    """Each node's at each step. The temperature of those named in `shifts` is off by that much."""
    for step in range(first, stop):
        sun = math.sin(2 * math.pi * step / A_DAY)
        for node in nodes:
            dice = random.Random(f"{node} {step}")
            temperature = 15 + 3 * sun + dice.gauss(0, 0.1) + shifts.get(node, 0)
            humidity = 60 - 8 * sun + dice.gauss(0, 0.4)
            values = {"temperature": round(temperature, 2), "humidity": round(humidity, 1)}
            yield {"time": at(step), "node": node} | values


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def messages(rows):
    return [("motes/all", json.dumps(row).encode()) for row in rows]


def learnt(folder, **options):
    """The path of a model of the week before step 0."""
    log = pl.DataFrame(list(readings(-7 * A_DAY, 0)))
    motewatch.scan(log, **options).write(folder)
    return folder / "model.mw"


class Running:
    """A ledger whose every batch is committed, and whose alerts stay in the outbox."""

    def __init__(self, ledger):
        self.ledger, self.database = ledger, ledger.database

    def feed(self, rows, size=10**6):
        batch = [Message(json.dumps(row).encode()) for row in rows]
        for start in range(0, len(batch) or 1, size):
            self.ledger.take(batch[start : start + size], real_time=False)
            self.database.commit()

    def sent(self, sink="all"):
        query = "SELECT body FROM outbox WHERE sink = ? ORDER BY id"
        return [json.loads(body) for (body,) in self.database.rows(query, sink)]

    def flags(self, node, first=-(10**6), stop=10**6, channel="temperature"):
        """From the SQL view, for these steps."""
        query = "SELECT flag FROM readings_v1 WHERE node = ? AND channel = ? AND time >= ? AND "
        times = (START.timestamp() + 600 * step for step in (first, stop))
        rows = self.database.rows(query + "time < ? ORDER BY time", node, channel, *times)
        return [flag for (flag,) in rows]


@contextmanager
def running(state, model=None, days=90, notes=None):
    """It ends as a kill would."""
    with closing(Database(state, writer=True)) as database:
        given = model and motewatch.load_model(model)
        if stream := recovered(database):
            stream.change(stream.model.settings, given)
        else:
            stream = Stream(given.settings if given else Settings(), given)
        stream.wait, options = True, ReadOptions()
        times = TimeParser(options, given and given.clock, stream.aware)
        parser = MessageParser(options, times, stream.model, bool(given))
        sinks = Sinks({"all": 0, "high": 2})
        ledger = Ledger(database, stream, parser, sinks, days * DAY, NotesFile(notes))
        ledger.settle(flush=False)
        database.commit()
        yield Running(ledger)
