"""Damaged and oversized input ends in a right result or a clear message."""

import gzip
import json
from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read

quickly = settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])


def at(minute):
    return (datetime(2024, 3, 10) + timedelta(minutes=minute)).isoformat()


def column(load, cells, **options):
    return load(["time,v", *(f"{at(i)},{c}" for i, c in enumerate(cells))], **options)


def listed(readings):
    return [(skipped.line, skipped.reason) for skipped in readings.skipped]


def test_a_late_fraction_and_a_late_word(load):
    readings = column(load, [20 + i % 3 for i in range(50_000)] + [20.7, "ERR", 21])
    assert readings.table["v"].tail(3).to_list() == [20.7, None, 21]
    assert (listed(readings), readings.unread_cells) == ([(50_003, "no number for v")], 1)


def test_marks_for_no_value(load):
    cells = [20.5, -9999, -200, "NULL", "unavailable", "inf", "", 21.5]
    assert column(load, cells).table["v"].to_list() == [20.5, *[None] * 6, 21.5]
    assert column(load, cells, missing="none").table["v"][1] == -9999
    assert column(load, cells, missing="20.5,-200").table["v"][:3].to_list() == [None, -9999, None]
    assert column(load, [-198.5, -200, -201, -9999]).table["v"].to_list() == [
        -198.5,
        -200,
        -201,
        None,
    ]


@pytest.mark.parametrize("lost", [1, 20, 599])
def test_two_spaces_are_a_lost_field(load, lost):
    lines = [f"{at(i)} 19.{i} 37.{i} 2.{i}" for i in range(600)]
    lines[lost] = f"{at(lost)} 19.5  2.5"
    assert load(lines).table.row(lost)[2:] == (19.5, None, 2.5)


@pytest.mark.parametrize("quote", ["", '"'])
def test_bad_lines_are_listed_and_good_ones_kept(load, quote):
    lines = ["time,a,b,c", *(f"{quote}{at(i)}{quote},1.5,2.5,3.5" for i in range(30))]
    lines[9], lines[12], lines[14] = lines[0], f"{at(0)},2.5,3.5", lines[14] + lines[15]
    lines[20] = f"{quote}2024-03"
    readings = load("\n".join(lines)[:-6])
    assert readings.table.select("a", "b", "c").rows() == [(1.5, 2.5, 3.5)] * 25
    assert [line for line, _ in listed(readings)] == [10, 13, 15, 21, 31]
    assert listed(readings)[:2] == [
        (10, "the header again"),
        (13, "3 fields, where readings have 4"),
    ]


def test_a_repeated_header_in_a_log_with_no_clock(load):
    readings = load(["a,b", "1.5,2.5", "a,b", "3.5,4.5", "2.5,1.5"])
    assert (readings.table["time"].to_list(), listed(readings)) == (
        [1, 2, 3],
        [(3, "the header again")],
    )


@pytest.mark.parametrize("after", [3, 50])
@pytest.mark.parametrize("header", ["time,b,a", "time,a,c", "time,a,b,c"])
def test_a_second_header_with_other_columns_is_refused(load, header, after):
    def rows(count, width):
        return [at(i) + ",1.5" * width for i in range(count)]

    with pytest.raises(InputError, match=r"log.csv:11: the columns change"):
        load(["time,a,b", *rows(9, 2), header, *rows(after, header.count(","))])


def test_a_second_header_that_is_misspelt_or_cut_short_is_only_listed(load):
    rows = [f"{at(i)},1.5,2.5" for i in range(9)]
    lines = ["time,temperature,b", *rows, "Time,Temprature,B", *rows, "time,tem", *rows]
    assert [line for line, _ in listed(load(lines))] == [11, 21]


def test_stray_quotes_swallow_nothing(load):
    notes = ['5" pipe', "ok", '"two\nlines"', '3" pipe', '"open', "ok"]
    readings = load(["time,v,note", *(f"{at(i)},{i}.5,{note}" for i, note in enumerate(notes))])
    assert readings.table["note"].to_list() == [*notes[:2], "two\nlines", *notes[3:]]


def test_lines_are_counted_in_each_of_many_files(save):
    lines = ["time,v", *(f"{at(i)},{i}.5" for i in range(5))]
    paths = [
        save([f"Logger {n}", *lines[: n + 2], "oops", *lines[n + 2 :]], f"{n}.csv")
        for n in range(3)
    ]
    found = [(s.file[-5:], s.line, s.text) for s in read(paths).skipped]
    assert found == [(f"{n}.csv", n + 4, "oops") for n in range(3)]


def test_damaged_json_lines(load):
    lines = [json.dumps({"time": at(i), "v": v}) for i, v in enumerate([1, float("nan"), "2.5"])]
    readings = load([*lines, "", "[1]", '{"time": "20'])
    assert readings.table["v"].to_list() == [1, None, 2.5]
    assert [line for line, _ in listed(readings)] == [5, 6]


REFUSED = {
    "is empty": "",
    "has no readings": "time,v\n",
    "is not text": bytes(range(256)) * 9,
    "is XML": '<?xml version="1.0"?>\n<Body>\n' + "<Log><ch1>2.4</ch1></Log>\n" * 9,
    "is XML, which": "<a>\n<b>1.5</b>\n<b>2.5</b>\n</a>".encode("utf-16"),
    "is HTML": "<!DOCTYPE html>\n<html><td>1.5</td></html>",
    "is an SQLite database": b"SQLite format 3\0" + bytes(99),
    "is Campbell's binary TOB": '"TOB1","CR1000"\n1,2\n',
    "is a tar archive": gzip.compress(b"log.csv".ljust(257, b"\0") + b"ustar\0" + b"1,2\n" * 99),
    "cannot read": gzip.compress(b"time,v\n1,2\n" * 99)[:-20],
    "cannot read .*log": b"PAR1 and no more",
    "cannot read .*csv": b"PK\3\4 and no more",
    "log.csv:2: the line is longer": "v\n" + "1" * (limits.LINE_BYTES + 1) + "\n2\n",
    "limit of 2,000 columns": ("1.5," * 2001 + "\n") * 3,
    "name of column 2 is longer": "time," + "a" * 500_000 + "\n2024-03-10,1.5\n",
    "nested past the limit": '{"v":1}\n{"v":2}\n' + '{"a":' * 9999 + "1" + "}" * 9999,
    "unpacks to more than": gzip.compress(b"1,2\n" * 1_000_000),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(load, monkeypatch, message):
    monkeypatch.setattr(limits, "UNPACKED_FREE", 1 << 20)
    with pytest.raises(InputError, match=message):
        load(REFUSED[message])


def test_bad_paths_and_options(tmp_path):
    for source, message in (
        (tmp_path / "none", "No such file"),
        (tmp_path, "no logs"),
        (3, "a path"),
    ):
        with pytest.raises(InputError, match=message):
            read(source)
    with pytest.raises(InputError, match="--separator"):
        ReadOptions(separator="ab")
    for encoding in ("latin-99", "zip"):
        with pytest.raises(InputError, match="--encoding"):
            ReadOptions(encoding=encoding)


TOKENS = [*",;\t \"'{}[]:#-.\r\0é", *["\n"] * 4, "1", "20.5", "1,5", "-200", "1e999", "NaN", "x"]
TOKENS += [
    "time",
    "node",
    "value",
    "lat",
    "2024-03-10",
    "10/03/24",
    "12:30",
    "1710000000",
    "+01:00",
]


@quickly
@given(
    st.lists(st.lists(st.sampled_from(TOKENS), max_size=7).map("".join), max_size=5),
    st.integers(1, 3),
)
def test_any_text_gives_a_sound_table_or_a_message(load, lines, copies):
    try:
        readings = load(lines[:1] + lines[1:] * copies)
    except InputError as error:
        assert "log.csv" in str(error)
        return
    table = readings.table
    assert table.height and readings.channels
    assert not table["time"].has_nulls() and not table["node"].has_nulls()
    assert all(table[name].is_finite().all() for name in readings.channels)


@quickly
@given(
    st.lists(
        st.tuples(*[st.integers(-9000, 90_000).map(lambda n: n / 100)] * 2),
        min_size=12,
        max_size=30,
    ),
    st.sampled_from([",.", ";.", ";,", "\t,", " .", " ,", "|."]),
    st.dictionaries(
        st.integers(0, 11), st.sampled_from(["", "reboot", "2024-0", '"', "\0\0"]), max_size=3
    ),
    st.booleans(),
)
def test_every_good_row_survives_junk_between_them(load, values, marks, junk, header):
    separator, decimal = marks
    lines = [separator.join(["time", "a", "b"])] * header
    for i, pair in enumerate(values):
        lines.append(separator.join([at(i), *(str(v).replace(".", decimal) for v in pair)]))
        lines += [junk[i]] if i in junk else []
    readings = load(lines)
    assert readings.table.select(readings.channels).rows() == values
    assert readings.skipped_lines == sum(bool(line.strip("\0")) for line in junk.values())
