"""Names come from a line that fits the columns, from metadata that lists them, or from nowhere."""

from datetime import datetime, timedelta

import pytest

from motewatch.tables.read import read

TIMES = [datetime(2024, 5, 14) + timedelta(minutes=10 * i) for i in range(60)]


def rows(pattern):
    return [pattern.format(t=t, a=9.25 + i % 7, b=60 + i % 11) for i, t in enumerate(TIMES)]


SPACED, COMMAS = rows("{t:%F %T} {a:8.2f} {b:5}"), rows("{t:%FT%T},{a},{b}")
NAMED = {
    "a list of fields": [
        *("FORMAT 1.1 ASCII", "[HEADER]", "tz = +01", "fields = timestamp level damp"),
        *("units_offset = 0 273.15 0", "plot_description = time height moisture", "[DATA]"),
        *rows("{t:%FT%T} {a:6.2f} {b:4}"),
    ],
    "a list in comments": [
        *("# [FIELDS]", "# fields = time,level,damp", "# long_name = time,Height,Moisture"),
        *("# [DATA]", *COMMAS),
    ],
    "a list of the values alone": ["Site: Well A", "Columns: level, damp", *SPACED],
    "a section for each": [
        *("Data file for logger.", "[Instrument]", "  Instrument state  =STARTED  =2"),
        *("  Channel =2", "[Channel 1]", "  Identification =level", "[Channel 2]"),
        *("  Identification =damp", "[CHANNEL 1 from data header]", "  Identification =level"),
        *("  Unit =m", "[Data]", " 60", *SPACED),
    ],
    "a line for each": ["# Column 1: time", "# Column 2: level", "# Column 3: damp", *COMMAS],
    "a header below metadata": ["Channel 1: LEVEL", "Channel 2: RH", "time,level,damp", *COMMAS],
    "a title that fits too": ["Site,North,Well", "time,level,damp", *COMMAS],
    "units that are not known": ["time,level,damp", "UTC,m s-1,1e-3", *COMMAS],
    "a header above remarks": ["time,level,damp", "# started by hand", *COMMAS],
    "another language": ["Mittaukset", "Aika,level,damp", *COMMAS],
    "a remark with as many words": ["Aika,level,damp", "restarted by hand", *COMMAS],
    "a shorter title": ["TOA5,roof", "TIMESTAMP,level,damp", "TS,m,%", ",Avg,Smp", *COMMAS],
    "a table of metadata": ["Source,Time,Height", "Lab,-7,1600", "Aika,level,damp", *COMMAS],
    "annotations": ["#datatype,dateTime,double,long", ",_time,level,damp", *rows(",{t},{a},{b}")],
    "commas above spaces": ["date, time, level, damp", *SPACED],
    "tabs above spaces": ["Date Time\tlevel\tdamp", *SPACED],
    "milliseconds that are 0": ["Date,Time,ms,level,damp", *rows("{t:%F,%T},0,{a},{b}")],
    "one name for date and time": ["Timestamp level damp", *SPACED],
}


@pytest.mark.parametrize("form", NAMED)
def test_names_are_found(load, form):
    readings = load(NAMED[form])
    assert readings.channels == ("level", "damp")
    assert readings.table.select("time", "level", "damp").row(1) == (TIMES[1], 10.25, 61)
    assert readings.skipped == ()


def test_a_table_of_metadata_above_dates_in_parts(load):
    above = ["Source,City,Country,Latitude,Time Zone,Units", "LAB,-,-,40.1,-7,w/m2"]
    readings = load([*above, "Year,Month,Day,Hour,Minute,level", *rows("{t:%Y,%m,%d,%H,%M},{a}")])
    assert readings.table.row(1, named=True) == {"time": TIMES[1], "node": "log", "level": 10.25}


def test_units_of_a_listing(load):
    assert load(NAMED["a section for each"]).units == {"level": "m"}
    assert load(["# fields: t,a,b", "# units: -,m,%", *COMMAS]).units == {"a": "m", "b": "%"}


UNNAMED = {
    "a station's line": ["NET NET Plot-4 12.345 -45.678 210.00 Probe", *SPACED],
    "a station's line that is as wide": ["NET Plot-4 12.345 -45.678 210", *rows("{t} {a} G {b}")],
    "a short title": ["Roof station", *SPACED],
    "a key and value": ["Instrument state =STARTED =2", *SPACED],
    "names with spaces": ["Date Time Air Temp Rel Hum", *rows("{t} {a} {b}")],
    "too few names": ["time,level", *COMMAS],
    "a list that is too long": ["fields = time a b c d", *COMMAS],
    "too few entries": ["[Channel 2]", "Name = damp", *SPACED],
    "pairs above two columns": ["Site,Roof", "Owner,Lab", *rows("{t},{a}")],
    "a serial number": ["Serial,1234", *rows("{t},{a}")],
}


@pytest.mark.parametrize("form", UNNAMED)
def test_a_line_that_does_not_fit_is_no_header(load, form):
    readings = load(UNNAMED[form])
    assert all(name.startswith("column_") for name in readings.table.columns[2:])
    assert readings.table.row(1)[:3] == (TIMES[1], "log", 10.25)
    assert any(f.notable and "no header names column_" in f.understood for f in readings.findings)


def test_aligned_rows_join_by_position(load):
    readings = load(
        [
            "                 Temp     Hi   Heat         Solar Hi Solar  In Air",
            "  Date    Time    Out   Temp  Index   Bar  Energy     Rad. Density",
            "                   °C     °C          hPa",
            "-" * 66,
            *rows("{t:%d/%m/%y %_H:%M}  {a:6.1f} {a:6.1f} {a:6.1f}  1012.{b} 0.{b} {b:8}   .07{b}"),
        ]
    )
    expected = "Temp Out,Hi Temp,Heat Index,Bar,Solar Energy,Hi Solar Rad.,In Air Density"
    assert readings.channels == tuple(expected.split(","))
    assert readings.units == {"Temp Out": "°C", "Hi Temp": "°C", "Bar": "hPa"}


def test_aligned_names_with_spaces(load):
    header = "Date       Time     Air Temp Hum"
    assert load([header, *SPACED]).channels == ("Air Temp", "Hum")


@pytest.mark.parametrize(
    ("header", "channels"),
    [
        (["z6-01,Port 1,Port 2", "# Records: 60,T12,T12", "Timestamps,VWC,VWC"], "Port {} VWC"),
        (["z6-01,Port1,Port2", "60 records,5TM,ES-2", "Time,VWC 1,VWC 2"], "Port{0} VWC {0}"),
        (["Logger,Pit 1,Pit 2", "Time,VWC,VWC"], "Pit {} VWC"),
        (["Time,VWC,VWC", ",pit 1,pit 2"], "VWC pit {}"),
        (["Date,Pit 1,Pit 2", "Time,VWC 1,VWC 2"], "Pit {0} VWC {0}"),
    ],
)
def test_a_port_stays_in_the_name(load, header, channels):
    assert load([*header, *COMMAS]).channels == (channels.format(1), channels.format(2))


def test_ports_are_matched_across_loggers_by_their_labels(save):
    def logger(serial, *labels):
        names = (f'"Temp, °C (LGR S/N: {serial}, SEN S/N: {serial}, LBL: {n})"' for n in labels)
        return save([",".join(["time", *names]), *COMMAS], f"{serial}.csv")

    readings = read([logger(111, "air", "soil"), logger(222, "soil", "air")])
    assert readings.channels == ("Temp, °C (LBL: air)", "Temp, °C (LBL: soil)")
    assert readings.table[[0, 60], 2:].rows() == [(9.25, 60), (60, 9.25)]


def test_titles_are_no_damage_and_their_text_is_kept_nowhere(load):
    readings = load(['"Plot Title: key under the mat"', "time,level,damp", *COMMAS])
    assert (readings.skipped, readings.skipped_lines) == ((), 0)
    assert "1 line above the readings" in [finding.understood for finding in readings.findings]
    assert "the mat" not in repr(readings.findings)


def test_a_first_reading_that_is_cut_short_is_no_title(load):
    readings = load(["Well", "time,level,damp", "0:00,1.5", *COMMAS])
    assert [skipped.line for skipped in readings.skipped] == [3]
