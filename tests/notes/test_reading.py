"""Notes as people type and save them."""

from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter

from motewatch.errors import InputError
from motewatch.notes.adding import add_note
from motewatch.notes.reading import read_notes
from motewatch.notes.table import FIRST, LAST, Note
from motewatch.tables.options import ReadOptions

HEADER = "node,channel,start,end,action,by,reason\n"
LOCAL = pl.Datetime("us")
PLAIN = HEADER + "007,temp,2024-05-17 14:30,2024-05-17 15:00,reject,Zoë,wet; cold\n"


def micros(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp()) * 10**6


ROW = ("007", "temp", micros(2024, 5, 17, 14, 30), micros(2024, 5, 17, 15), "reject", "Zoë")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "notes.csv").write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PLAIN, 2),
        (PLAIN.replace("\n", "\r\n"), 2),
        ("Field notes, 2024\n\n" + PLAIN + ",,,,,,\n# checked\n" + HEADER, 4),
        (PLAIN.replace(",", "\t"), 2),
        (PLAIN.replace(",", " , "), 2),
        (
            "Action;Station;Channel;From;To;By;Reason;Cost\n"
            'Rejected;007;temp;17.05.2024 14:30;17.05.24 15:00:00;Zoë;"wet; cold";3',
            2,
        ),
        (HEADER + "007,temp,5/17/2024 2:30 PM,17 May 2024 15:00,REJECT,Zoë,wet; cold", 2),
        (HEADER + "007,temp,45429.6041666667,45429.625,reject,Zoë,wet; cold", 2),
        (HEADER + "007,temp,1715956200,1715958000000,reject,Zoë,wet; cold", 2),
    ],
)
def test_every_form_gives_the_same_note(saved, text, line):
    notes = read_notes(saved(text), LOCAL).checked()
    assert notes.rows == (Note(line, *ROW, "wet; cold"),)


def test_a_workbook_a_frame_and_dicts(tmp_path):
    cells = ["007", "temp", datetime(2024, 5, 17, 14, 30), datetime(2024, 5, 17, 15), *ROW[4:]]
    row = dict(zip(HEADER.split(","), cells, strict=False))
    with xlsxwriter.Workbook(tmp_path / "notes.xlsx") as book:
        pl.DataFrame([row]).write_excel(book)
    for source in (tmp_path / "notes.xlsx", [row], pl.DataFrame([row]).to_pandas()):
        assert read_notes(source, LOCAL).checked().rows[0][1:7] == ROW


def test_empty_cells_and_a_whole_day(saved):
    text = HEADER + ",,,,mute\na,,2024-05-17,2024-05-17,visit,,rain, then hail\n"
    day = micros(2024, 5, 17), micros(2024, 5, 18) - 1
    assert read_notes(saved(text)).rows == (
        Note(2, None, None, FIRST, LAST, "mute"),
        Note(3, "a", None, *day, "visit", "", "rain, then hail"),
    )


def test_each_bad_row_is_named_with_its_line_and_the_rest_are_kept(saved):
    rows = [
        'a,,2024-05-17,,visit,,"two\nlines"',
        "a,,2024-05-17,,regect",
        "a,,2024-02-30,,reject",
        "a,,2024-05-17,2024-05-16,reject",
        "a,,01/02/2024,,reject",
        "a,,,,calibrated",
    ]
    notes = read_notes(saved(HEADER + "\n".join(rows)))
    assert [note.line for note in notes.rows] == [2]
    causes = ["'reject' meant", "is no time", "before the start", "--date-order", "needs a start"]
    for line, (problem, cause) in enumerate(zip(notes.problems, causes, strict=True), 4):
        assert f"notes.csv:{line}: " in problem and cause in problem
    with pytest.raises(InputError, match=r"notes.csv:8"):
        notes.checked()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("channel", "chanel"), "no column is the channel"),
        (PLAIN.partition("\n")[2], "no header"),
        (HEADER + 'a,,,,reject,,"wet\nb,,,,reject,,\n', ":2: a quotation mark"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_notes(saved(text))


def test_the_order_of_dates_comes_from_other_rows_or_the_option(saved):
    path = saved(HEADER + "a,,01/02/2024,13/02/2024,reject")
    assert read_notes(path).rows[0].start == micros(2024, 2, 1)
    path = saved(HEADER + "a,,01/02/2024,,reject")
    assert read_notes(path, LOCAL, ReadOptions(date_order="mdy")).rows[0].start == micros(
        2024, 1, 2
    )


def test_zones_and_reading_numbers(saved):
    path = saved(HEADER + "a,,2024-05-17 14:00,2024-05-17T16:00+01:00,reject")
    zurich = read_notes(path, options=ReadOptions(timezone="Europe/Zurich"))
    assert zurich.rows[0][3:5] == (micros(2024, 5, 17, 12), micros(2024, 5, 17, 15))
    assert not zurich.remarks and "UTC" in read_notes(path).remarks[0]
    local = read_notes(path, LOCAL)
    assert local.rows[0].end == micros(2024, 5, 17, 16) and "ignored" in local.remarks[0]
    assert "no reading's number" in read_notes(path, pl.Int64).problems[0]
    assert read_notes(saved(HEADER + "a,,5,90,reject"), pl.Int64).rows[0][3:5] == (5, 90)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_row_is_added_in_the_files_own_form(saved, encoding):
    text = "Visits\r\naction;node;channel;start;end;by;reason\r\nvisit;Zürich;;;;;Gerät geprüft"
    before = (path := saved(text, encoding)).read_bytes()
    row = {"node": "=1+1", "start": "17/05/2024 14:30", "action": "Mute", "reason": "Böe; a\nb"}
    add_note(path, row)
    assert path.read_bytes().startswith(before)
    added = '\r\nmute;\'=1+1;;2024-05-17T14:30:00;;;"Böe; a b"\r\n'
    assert path.read_bytes().decode(encoding) == text + added
    assert read_notes(path).rows[1] == Note(4, "=1+1", None, ROW[2], LAST, "mute", "", "Böe; a b")


def test_the_command_makes_the_table_and_refuses_a_bad_row(cli, tmp_path):
    path = tmp_path / "notes.csv"
    assert cli("note", path, "retired", "--node", "n1").returncode == 0
    (note,) = read_notes(path).checked().rows
    assert abs(note.start / 1e6 - datetime.now(UTC).timestamp()) < 600
    refused = cli("note", path, "reject", "--start", "01/02/2024")
    assert refused.returncode == 2 and "year first" in refused.stderr
    assert len(path.read_text().splitlines()) == 2
