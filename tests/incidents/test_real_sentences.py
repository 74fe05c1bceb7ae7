"""Every sentence about the real logs, against the readings."""

import re
import traceback

import numpy as np
import polars as pl
import pytest
from incidents.claims import Log

from motewatch import scan
from motewatch.detect.codes import KINDS, STUCK
from motewatch.incidents.grouping import members_of
from motewatch.incidents.runs import MOVING

FIELD = ("river", "estuary", "weather", "city", "streams", "soil", "dust")
LOGS = ("ibrl", "sensorscope-stbernard", "uci-air-quality")


def flagged(result):
    """A row for each flagged value: readings.csv has the kind and expectation of only one a row."""
    (node, time, values, _), cells = result.verdicts
    rows, columns = np.nonzero(cells["kind"])
    flags = pl.DataFrame(
        {"node": node[rows], "channel": columns.astype(np.int32), "time": time[rows]}
        | {"value": values[rows, columns], "kind": np.array(KINDS)[cells["kind"][rows, columns]]}
        | {name: cells[name][rows, columns] for name in ("flag", "expected")},
        nan_to_null=True,
    )
    runs = members_of(result.model, result.runs).select("node", "channel", "incident", "runs")
    runs = (
        runs.explode("runs").unnest("runs").select("node", "channel", "incident", "code", "first")
    )
    runs = runs.with_columns(pl.col("code").replace(MOVING, STUCK)).sort("first")
    flags = flags.with_columns(code=cells["kind"][rows, columns]).sort("time")
    keys = ["node", "channel", "code"]
    flags = flags.join_asof(runs, left_on="time", right_on="first", by=keys, check_sortedness=False)
    return flags.with_columns(
        pl.Series("node", result.model.nodes).gather(flags["node"]),
        pl.Series("channel", result.model.channels).gather(flags["channel"]),
        pl.col("time").cast(result.readings["time"].dtype),
    )


def log_of(result, folder):
    result.readings.write_csv(folder / "readings.csv")
    readings = pl.read_csv(folder / "readings.csv", schema=result.readings.schema)
    return Log(readings, flagged(result), result.source.units)


def untrue(check, rows, key):
    found = []
    for row in rows:
        try:
            check(row)
        except Exception as error:
            found.append(f"{row[key]} [{traceback.extract_tb(error.__traceback__)[-1].line}]")
    return found


@pytest.mark.parametrize("name", [*LOGS, *(f"field/{name}/log.parquet" for name in FIELD)])
def test_every_sentence_is_true(data, tmp_path, name):
    result = scan(data / name)
    log, incidents = log_of(result, tmp_path), result.incidents.rows(named=True)
    found = untrue(log.check, incidents, "explanation")
    found += untrue(log.check_standing, result.findings.visits.rows(named=True), "reason")
    assert incidents
    if found:
        pytest.fail(f"{len(found)} of {len(incidents)}:\n" + "\n".join(found[:8]), pytrace=False)


@pytest.fixture(scope="module")
def st_bernard(data, tmp_path_factory):
    result = scan(data / "sensorscope-stbernard")
    return result, log_of(result, tmp_path_factory.mktemp("scan"))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (" above", " below"),
        (r"(stuck at -?)", r"\g<1>7"),
        (r"(for|over) (\d+ (h|days))", r"\1 1\2"),
        (r"(jumped to -?)", r"\g<1>7"),
        (r"in (\d+) readings", r"in 1\1 readings"),
        ("drifted", "was offset"),
    ],
)
def test_a_false_sentence_would_be_caught(st_bernard, true, false):
    result, log = st_bernard
    rows = result.incidents.rows(named=True)
    altered = [row | {"explanation": re.sub(true, false, row["explanation"])} for row in rows]
    altered = [row for row in altered if row not in rows]
    assert len(untrue(log.check, altered, "id")) == len(altered) > 0


@pytest.mark.parametrize("log", ["logger-formats/toa5", "field/river/log.parquet"])
def test_no_incident_starts_between_readings(data, log):
    result = scan(data / log)
    assert (result.runs["start"] % 1000 != 0).any()
    assert set(result.incidents["start"]) <= set(result.readings["time"])
