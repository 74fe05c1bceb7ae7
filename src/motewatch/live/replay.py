"""`replay`: a table of readings as JSON, in time order, to standard output or a broker."""

import sys
import time

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.live.sources.broker import Broker, Publisher, check_publishable
from motewatch.live.stream.judged import iso_times
from motewatch.tables.names import is_unnamed
from motewatch.tables.readings import Readings

_ROWS = 1_000


def messages_of(readings: Readings) -> pl.DataFrame:
    """Less the carried columns that have no name, which `watch` would take for channels."""
    carried = set(readings.table.columns) - set(readings.channels)
    return readings.table.drop(name for name in carried if is_unnamed(name))


def replay(table: pl.DataFrame, broker: Broker | None, speed: float | None) -> None:
    """At `speed` times the pace of the readings, or else as fast as they are taken."""
    if speed is not None and not speed > 0:
        raise InputError("--speed is a number above 0")
    if broker:
        check_publishable(broker.topic)
    publisher = Publisher(broker) if broker else None
    table = table.sort("time", maintain_order=True)
    times = table["time"].to_physical().to_numpy()
    second = 1e6 if table["time"].dtype == pl.Datetime else 1  # a reading number is a second
    due = (times - times[0]) / second / (speed or np.inf)
    row, start = 0, time.monotonic()
    while row < table.height:
        time.sleep(max(due[row] - (time.monotonic() - start), 0))
        ready = int(due.searchsorted(time.monotonic() - start, side="right"))
        end = min(max(ready, row + 1), row + _ROWS)
        text, row = iso_times(table[row:end]).write_ndjson().encode(), end
        if broker and publisher:
            publisher.publish([(broker.topic, line) for line in text.splitlines()])
        else:
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
    if publisher:
        publisher.close()
