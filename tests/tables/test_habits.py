"""The ways in which loggers, platforms and people write units, clocks, headers and blanks."""

import json
import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from motewatch.errors import InputError
from motewatch.scanning.scan import scan
from motewatch.tables import limits
from motewatch.tables.account import print_account
from motewatch.tables.read import read

TIMES = [datetime(2024, 5, 14) + timedelta(minutes=15 * i) for i in range(200)]
HOURS = [datetime(2024, 5, 14) + timedelta(hours=i) for i in range(200)]
LEVELS = [20 + i * 7 % 23 / 4 for i in range(200)]


def cells(load, values, **options):
    return load(["time;v", *(f"{t};{v}" for t, v in zip(TIMES, values, strict=False))], **options)


def hour(time):
    return time.hour + time.minute / 60


def epoch(time):
    return int(time.replace(tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("written", "values", "unit"),
    [
        (["950 W", "1.07 kW", "980 W", "5 mW"], [950, 1070, 980, 0.005], "W"),
        (["1,5 s", "250 ms", "2,5 s", "40 µs"], [1.5, 0.25, 2.5, 4e-5], "s"),
        (["4.5 °C", "5.5℃", "6.5 °C", "-1.5C"], [4.5, 5.5, 6.5, -1.5], "°C"),
    ],
)
def test_prefixes_of_one_unit_are_converted(load, written, values, unit):
    readings = cells(load, written)
    assert (readings.table["v"].to_list(), readings.units) == (values, {"v": unit})


def test_a_change_of_unit_is_refused_at_its_line(load):
    with pytest.raises(InputError, match=r"log.csv:4: '41.5 °F' is not in °C"):
        cells(load, ["4.5 °C", "5.5 °C", "41.5 °F"])
    rows = [f"{time},{unit},4.5" for time, unit in zip(TIMES, "CCCF", strict=False)]
    with pytest.raises(InputError, match=r"log.csv:5: the unit changes to F"):
        load(["time,unit,value", *rows])


def test_thousands_among_bare_numbers_are_not_taken_for_ones(load):
    readings = cells(load, ["950", "980", "1.07 K"])
    assert (readings.table["v"].to_list(), readings.unread_cells) == ([950, 980, None], 1)


def test_each_quantity_has_its_own_unit(load):
    said = ["load,900 W", "damp,40 %", "load,1.5 kW", "damp,41 %", "load,800 W"]
    readings = load(["time,metric,value", *map("{},{}".format, TIMES, said)])
    assert readings.table["load"].drop_nulls().to_list() == [900, 1500, 800]
    assert readings.units == {"load": "W", "damp": "%"}


def test_padded_numbers_keep_their_last_digit(load):
    rain = ["+0000,0"] * 20 + ["+0000,6", "-0017,3"]
    assert cells(load, rain).table["v"].to_list() == [0] * 20 + [0.6, -17.3]


CLOCKS = {
    "points": ("Date;Time", lambda t: f"{t:%d.%m.%Y;%H.%M}", TIMES),
    "points as numbers": ("Date;Time", lambda t: f"{t:%F};{t.hour + t.minute / 100:g}", TIMES),
    "French": ("Date;Heure", lambda t: f"{t:%F;%Hh%M}", TIMES),
    "hours with PM": ("Date;Time", lambda t: f"{t:%F;%I %p}", HOURS),
    "intervals": ("Datum;Zeit", lambda t: f"{t:%F;%R} - {t + timedelta(minutes=15):%R}", TIMES),
    "decimal hours": ("Year;DOY;Hour", lambda t: f"{t:%Y;%j};{hour(t)}", TIMES),
    "decimal days": ("Year;DOY", lambda t: f"{t:%Y};{int(f'{t:%j}') + hour(t) / 24:.6f}", TIMES),
    "seconds": ("date;seconds", lambda t: f"{t:%F};{hour(t) * 3600:.0f}", TIMES),
    "any language": ("Pvm;Aika", lambda t: f"{t:%F;%H.%M}", TIMES),
    "minutes": ("date;minute", lambda t: f"{t:%F};{hour(t) * 60:.0f}", TIMES),
    "satellite": ("date;time", lambda t: f"{t:%F;%H%M%S}.00", TIMES),
    "any name": ("date;HM", lambda t: f"{t:%F;%H%M}", TIMES),
    "no names": (None, lambda t: f"{t:%Y%m%d;%H%M}", TIMES),
    "twice": (None, lambda t: f"{t:%Y%m%d;%H%M};{t - timedelta(hours=7):%Y%m%d;%H%M}", TIMES),
    "hour ending": (
        "Date;Hour Ending",
        lambda t: f"{t - timedelta(hours=1):%F};{t.hour or 24}",
        HOURS,
    ),
    "unnamed hours": (None, lambda t: f"{t:%F};{t.hour}", HOURS),
    "unnamed day and hour": (None, lambda t: f"{t:%Y;%j};{t.hour}", HOURS),
    "both kinds of day": (None, lambda t: f"{t:%Y;%j;%m;%d;%H;%M}", TIMES),
    "milliseconds": (
        "time;ms",
        lambda t: f"{t:%F %T};{t.microsecond // 1000}",
        [TIMES[1] + timedelta(milliseconds=250 * i) for i in range(200)],
    ),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_the_time_of_day_is_kept(load, clock):
    header, spell, times = CLOCKS[clock]
    rows = [f"{spell(time)};{level}" for time, level in zip(times, LEVELS, strict=True)]
    readings = load([f"{header};level", *rows] if header else rows)
    assert readings.table["time"].to_list() == times
    assert readings.table["node"].n_unique() == 1
    assert [readings.table[name].to_list() for name in readings.channels] == [LEVELS]


def test_ids_beside_a_date_are_no_clock(load):
    rows = [f"2024-05-{d},{id},{id + d / 8}" for d in range(10, 30) for id in (101, 102, 201, 202)]
    assert load(rows).table["node"].n_unique() == 4


def test_twenty_four_plots_are_no_hours(load):
    rows = [f"2024-05-{d},{id},{id + d / 8}" for d in range(10, 20) for id in range(1, 25)]
    assert load(["date,plot,v", *rows]).table["node"].n_unique() == 24


def test_seconds_and_nanoseconds(load):
    rows = [f"{1_700_000_000 + i // 4},{i % 4 * 250_000_000},1.5" for i in range(40)]
    found = load(["sec,nanosec,v", *rows]).table["time"].dt.epoch("ms")
    assert found.to_list() == [1_700_000_000_000 + 250 * i for i in range(40)]


def test_two_names_above_one_time(load):
    readings = load(["Date Time T RH", *(f"{time.isoformat()} 4.5 60.5" for time in TIMES)])
    assert readings.table.select("T", "RH").row(0) == (4.5, 60.5)


def test_measurements_named_like_times_are_no_clock(load):
    rows = [f"2024-05-{d},{d % 7},{d % 5}.5,{60 + d % 4},{n}" for d in range(10, 30) for n in "abc"]
    assert load(["date,min,H,HR,station", *rows]).channels == ("min", "H", "HR")


def test_a_column_named_as_time_is_used_or_refused(load):
    lines = ["day,v,when,shift", *(f"{t:%F},1.5,{hour(t)},s{t.hour // 8}" for t in TIMES)]
    assert load(lines, time="day,when").table["time"].to_list() == TIMES
    with pytest.raises(InputError, match="--time: cannot read 's0' in column 'shift'"):
        load(lines, time="day,shift")
    with pytest.raises(InputError, match="'s0' in column 'time' as a time of day"):
        load(["day,v,other,time", *lines[1:]])


def test_a_constant_name_does_not_hide_the_nodes(load):
    rows = [f"air,room={room},{time},4.5" for time in TIMES for room in "xy"]
    assert load(["name,tags,time,v", *rows]).table["node"][:2].to_list() == ["room=x", "room=y"]


def test_blanks_are_carried_down_across_blocks(save, monkeypatch):
    rows = [
        f"{room * (i == 0)},{f'{time:%F}' * (hour(time) == 0)},{time:%R},{LEVELS[i]}"
        for room in "AB"
        for i, time in enumerate(TIMES)
    ]
    path = save(["Room,Date,Time,level", *rows, ",,,"])
    readings = read(path)
    assert readings.table.select("node", "time").rows() == [(r, t) for r in "AB" for t in TIMES]
    assert not readings.skipped
    monkeypatch.setattr(limits, "BLOCK_BYTES", 900)
    assert read(path).table.equals(readings.table)


def records():
    return [{"time": epoch(t), "v": v} for t, v in zip(TIMES, LEVELS, strict=True)]


def table():
    return {"columns": ["time", "v"], "values": [[*record.values()] for record in records()]}


PLATFORMS = {
    "line protocol": "".join(
        f"air,host={n} v={r['v']},n=3i {r['time']}000000000\n" for n in "xy" for r in records()
    ),
    "series": {"results": [{"series": [{"tags": {"host": n}} | table() for n in "xy"]}]},
    "devices": {"devices": [{"device": n, "readings": records()} for n in "xy"]},
    "a list for each": {n: [{"node": n} | r for r in records()] for n in "xy"},
}


@pytest.mark.parametrize("form", PLATFORMS)
def test_exports_of_several_series(load, form):
    content = PLATFORMS[form]
    found = load(content if isinstance(content, str) else json.dumps(content)).table
    assert found.select("node", pl.col("time").dt.epoch("s"), "v").rows() == [
        (node, *record.values()) for node in "xy" for record in records()
    ]


def gauge(site, code, name, values):
    place = {"zone": {"zoneOffset": "-05:00"}, "latitude": 40 + site / 9, "longitude": -80.5}
    notes = [{"value": str(n), "name": "note"} for n in range(9)]
    readings = [{"value": str(v), "dateTime": str(t)} for t, v in zip(TIMES, values, strict=False)]
    return {
        "source": {"siteName": f"Creek {site}", "siteProperty": notes} | place,
        "variable": {"variableCode": [{"value": code}], "oid": 4500 + site} | name,
        "values": [{"value": readings, "method": [{"methodID": 7}]}],
    }


@pytest.mark.parametrize("named", [False, True])
def test_series_deep_within_their_descriptions(load, named):
    def series(site, code, name, values):
        return gauge(site, code, {"variableName": name} if named else {}, values)

    empty = [series(site, "00010", "heat", []) for site in range(12)]
    flows = [series(site, "00060", "flow", [300 + site, 310]) for site in range(3)]
    readings = load(json.dumps({"value": {"timeSeries": empty + flows}}))
    assert readings.channels == ("value",)
    assert readings.table[2:4, :3].rows() == [
        (TIMES[0], "Creek 1", 301),
        (TIMES[1], "Creek 1", 310),
    ]
    flows += [series(site, "00010", "heat", [8.5, 9.5]) for site in range(3)]
    readings = load(json.dumps({"value": {"timeSeries": flows}}))
    assert readings.channels == (("flow", "heat") if named else ("00060", "00010"))
    assert readings.positions.height == 3


def test_two_series_of_one_quantity_stay_apart(load):
    kinds = [("10", "max"), ("10", "min"), *((code, "mean") for code in ("60", "65", "95"))]
    series = [gauge(1, code, {"statistic": kind}, [8.5, 9.5]) for code, kind in kinds]
    found = load(json.dumps(series)).table
    assert found["node"][:6:2].to_list() == ["Creek 1/max", "Creek 1/min", "Creek 1/mean"]


def test_lists_within_timed_records_stay_there(load):
    heard = [{"time": 1_700_000_000, "rssi": -90}] * 2
    assert load(json.dumps([r | {"heard": heard} for r in records()])).table.height == 200


@pytest.mark.parametrize(
    ("header", "channels"),
    [
        (["\tSoil\tHi\t", "Time\tTemp\tSpeed\tBar"], ("Soil Temp", "Hi Speed", "Bar")),
        (["\tShed\t\tLoft", "Time\tT\tRH\tT"], ("Shed T", "RH", "Loft T")),
    ],
)
def test_names_in_two_rows(load, header, channels):
    readings = load([*header, *(f"{time}\t1.5\t2.5\t3.5" for time in TIMES)])
    assert (readings.channels, readings.skipped) == (channels, ())


def test_constant_switches_are_carried(load):
    readings = load(["time,qos,battery_ok,rain,v", *(f"{time},0,1,0,4.5" for time in TIMES)])
    assert readings.channels == ("rain", "v")


@pytest.mark.parametrize("mark", ", ")
def test_a_row_that_ends_early_is_a_reading(load, mark):
    rows = [[time.isoformat(), "19.5", "41.5", "300.5", "2.6"] for time in TIMES]
    rows[50], rows[60], rows[-1] = rows[50][:4], rows[60][:2], rows[-1][:4]
    del rows[70][2]
    readings = load("\n".join(map(mark.join, rows)))
    assert readings.table.row(50)[2:] == (19.5, 41.5, 300.5, None)
    assert readings.table.row(60)[2:] == (19.5, None, None, None)
    assert [skipped.line for skipped in readings.skipped] == [71, 200]


@pytest.mark.parametrize("zone", ["Europe/Zurich", "America/Denver"])
@pytest.mark.parametrize("minutes", [1, 10, 30])
def test_the_repeated_hour_keeps_its_order_with_no_zone(save, monkeypatch, zone, minutes):
    start = datetime(2024, *((10, 26, 22) if "Europe" in zone else (11, 3, 5)), tzinfo=UTC)
    instants = (start + timedelta(minutes=m) for m in range(0, 360, minutes))
    local = [time.astimezone(ZoneInfo(zone)) for time in instants]
    rows = (f"{time:%F %T},{n},{i / 16}" for i, time in enumerate(local) for n in "ab")
    path = save(["time,node,v", *rows])
    readings = read(path)
    assert readings.table["time"].to_list()[::2] == [time.replace(tzinfo=None) for time in local]
    assert readings.second_pass[::2] == tuple(2 * i for i, time in enumerate(local) if time.fold)
    assert any("--timezone" in finding.understood for finding in readings.findings)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 200 if minutes > 1 else 3000)
    monkeypatch.setattr(limits, "BLOCK_CELLS", 800)
    assert read(path).second_pass == readings.second_pass


def autumn_week():
    start, noise = datetime(2024, 10, 22, tzinfo=UTC), np.random.default_rng(0).normal(size=2000)
    return [
        f"{(start + timedelta(minutes=5 * i)).astimezone(ZoneInfo('Europe/Zurich')):%F %T},"
        f"{10 + 8 * math.sin(i * math.tau / 288) + 0.02 * noise[i]:.3f}"
        for i in range(2000)
    ]


def test_the_repeated_hour_raises_no_flags(save):
    assert scan(save(["time,v", *autumn_week()])).readings["qc_flag"][1420:1490].max() == 1


def test_an_incident_in_the_repeated_hour_has_a_time_of_the_log(save, tmp_path):
    lines = autumn_week()
    lines[1456] = "2024-10-27 02:20:00,4000"
    outputs = scan(save(["time,v", *lines]), out=tmp_path / "out")
    written = pl.read_csv(tmp_path / "out/incidents.csv", try_parse_dates=True)
    for incidents in (outputs.incidents, written):
        assert incidents.select("start", "end").rows() == [(datetime(2024, 10, 27, 2, 20),) * 2]


def test_an_hour_that_is_sent_again_is_copies(load):
    lines = [f"2024-10-27 {i // 6:02}:{i % 6}0,{LEVELS[i]}" for i in range(40)]
    readings = load(["time,v", *lines[:12], *lines[6:]])
    assert (readings.second_pass, readings.table.n_unique()) == ((), 40)
    assert not any("autumn" in finding.understood for finding in readings.findings)


def test_the_repeated_hour_is_pointed_out_in_a_log_that_runs_newest_first(load):
    readings = load(["time,v", *reversed(autumn_week())])
    assert any("autumn" in finding.understood for finding in readings.findings)


def test_the_short_account_counts_repeated_times(load, capsys):
    print_account(load(["time,v", *(f"{TIMES[i]},1.5" for i in (0, 0, 0, 1))]))
    assert "Repeated times: 2 rows" in capsys.readouterr().out
    print_account(load(["time,metric,value", *(f"{t},{m},1.5" for t in TIMES for m in "ab")]))
    assert "Repeated" not in capsys.readouterr().out
