"""Every public log, read with no options, against a reading by the standard library."""

import csv
import json
import math
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from motewatch.tables.read import read, read_positions


def rows_of(path, separator=",", quote='"'):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.reader(file, delimiter=separator, quotechar=quote) if any(row)]


def number(cell):
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) and value != -200 else None


def iso(*places):
    return lambda row: datetime.fromisoformat(" ".join(row[place] for place in places))


def spelt(format, *places):
    return lambda row: datetime.strptime(" ".join(row[place] for place in places), format)


def epoch(place, unit):
    return lambda row: datetime.fromtimestamp(0, UTC) + timedelta(**{unit: int(row[place])})


def hobo(row):
    return datetime.strptime(f"{row[1]} +0100", "%m/%d/%y %I:%M:%S %p %z")


L = "logger-formats/"
# Files; separator; fields in a reading; its time; node's place; a channel and its place; channels.
LOGS = [
    ("ibrl/Node*.txt", " ", 8, iso(0, 1), 3, "column_5", 4, 4),
    ("ibrl/Node19.txt", " ", 8, iso(0, 1), 3, "column_8", 7, 4),
    ("sensorscope-stbernard/*[0-9].txt", " ", 17, epoch(7, "seconds"), 0, "column_16", 15, 9),
    ("debruijn-2016/intel/clean/*", ",", 5, iso(0), 1, "temperature", 3, 2),
    ("debruijn-2016/intel/injected_mixed/*", ",", 6, iso(1), 2, "temperature", 5, 2),
    ("debruijn-2016/sensorscope/motes_clean/*", ",", 4, iso(0), 1, "temperature", 3, 1),
    ("debruijn-2016/sensorscope/injected_mixed/*", ",", 5, iso(1), 2, "temperature", 4, 1),
    ("suthaharan-2010/singlehop*", "\t", 5, lambda row: int(row[0]), 1, "Humidity", 2, 2),
    ("suthaharan-2010/multihop*", "\t", 5, lambda row: int(row[0]), 1, "Humidity", 2, 2),
    ("skab/valve1/*", ";", 11, iso(0), None, "Current", 3, 8),
    ("nab/realKnownCause/*", ",", 2, iso(0), None, "value", 1, 1),
    ("uci-air-quality/*", ";", 17, spelt("%d/%m/%Y %H.%M.%S", 0, 1), None, "CO(GT)", 2, 13),
    ("uci-occupancy/*", ",", 8, iso(1), None, "CO2", 5, 5),
    (L + "arduino/*", ",", 8, spelt("%y-%m-%dT%H:%M:%S", 0), None, "tempC", 4, 5),
    (L + "hobo/*.csv", ",", 5, hobo, None, "Temp, °C", 2, 1),
    (L + "hobo/*.txt", ";", 7, spelt("%d.%m.%Y %H:%M:%S", 0), None, "RH (%)", 2, 2),
    (L + "home-assistant/*", ",", 3, iso(2), 0, "state", 1, 1),
    (L + "purpleair/*", ",", 8, iso(0), 1, "pressure", 4, 6),
    (L + "sensor-community/*bme*", ";", 11, iso(5), 0, "temperature", 9, 3),
    (L + "sensor-community/*dht*", ";", 8, iso(5), 0, "humidity", 7, 2),
    (L + "thingspeak/edge-anomaly/*", ",", 9, iso(0), None, "field3", 4, 3),
    (L + "thingspeak/hydroponics/*", ",", 9, iso(0), None, "field3", 4, 3),
    (L + "tmote-ulb/R1.txt", " ", 9, epoch(0, "milliseconds"), 1, "column_7", 6, 6),
    (L + "toa5/*", ",", 43, iso(0), None, "Temperature_Avg", 4, 32),
    (L + "tomst/*", ";", 9, spelt("%Y.%m.%d %H:%M", 1), None, "column_4", 3, 1),
]


@pytest.mark.parametrize("log", LOGS, ids=[log[0] for log in LOGS])
def test_every_row_agrees_with_a_plain_reading(data, log):
    pattern, separator, width, time_of, node, channel, place, channels = log
    paths = sorted(data.glob(pattern))
    expected = []
    for path in paths:
        for row in rows_of(path, separator, "'" if "debruijn" in pattern else '"'):
            try:
                time = time_of(row)
            except (ValueError, IndexError):
                continue
            if len(row) == width:
                name = path.stem if node is None else row[node]
                expected.append((time, name, number(row[place])))
    readings = read(paths)
    column = next(name for name in readings.channels if name.startswith(channel))
    assert len(expected) > 40
    assert readings.table.select("time", "node", column).rows() == expected
    assert len(readings.channels) == channels


@pytest.mark.parametrize(
    ("folder", "nodes", "left_out"),
    [
        ("ibrl", 9, 1),
        ("sensorscope-stbernard", 7, 1),
        ("suthaharan-2010", 8, 0),
        ("skab", 35, 0),
        ("nab", 2, 2),
        (L + "tmote-ulb", 19, 1),
        (L + "hobo", 2, 0),
        (L + "thingspeak", 2, 0),
        (L + "sensor-community", 2, 0),
    ],
)
def test_whole_folders(data, folder, nodes, left_out):
    readings = read(data / folder)
    assert readings.table["node"].n_unique() == nodes
    assert sum(finding.topic == "left out" for finding in readings.findings) == left_out


def test_two_experiments_with_the_same_ids_stay_apart(data):
    readings = read(data / "suthaharan-2010")
    assert readings.table.height == readings.table.n_unique(["node", "time"]) == 37_674
    assert len(readings.channels) == 2
    assert readings.table["Label"].cast(int).sum() == 307


def test_the_workbook_agrees_with_the_text_export(data):
    workbook, text = (read(data / path).table for path in (L + "excel", "uci-air-quality"))
    pd.testing.assert_frame_equal(workbook.to_pandas(), text.to_pandas(), atol=0.51)


def test_a_nested_payload(data):
    path = data / L / "tasmota/wemos-sensor-multi.json"
    payload, (row,) = json.loads(path.read_text()), read(path).table.to_dicts()
    assert row["time"] == datetime.fromisoformat(payload["Time"])
    assert row["DS18x20.DS2.Temperature"] == payload["DS18x20"]["DS2"]["Temperature"]


def test_damage_is_listed_by_line(data):
    assert [s.line for s in read(data / L / "purpleair").skipped] == [17292, 17293, 17294]
    assert [s.line for s in read(data / L / "thingspeak/hydroponics").skipped] == [124_657]


def test_units_and_positions(data):
    assert read(data / L / "toa5").units["AirPressure_Avg"] == "hPa"
    assert read_positions(data / "ibrl/mote_locs.txt").row(1) == ("2", 24.5, 20.0)
    x, y = read(data / L / "sensor-community").positions.select("x", "y").to_numpy().T
    assert math.hypot(x[0] - x[1], y[0] - y[1]) == pytest.approx(21_080, rel=0.01)


@pytest.mark.parametrize("pattern", ["ibrl/Node0*.txt", "sensorscope-stbernard/*-[234].txt"])
def test_files_joined_end_to_end_give_the_same_table(data, load, pattern):
    paths = sorted(data.glob(pattern))
    assert load(b"".join(path.read_bytes() for path in paths)).table.equals(read(paths).table)
