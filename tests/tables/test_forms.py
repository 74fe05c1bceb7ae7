"""One log, saved as Windows, spreadsheets and people save it, gives one result."""

import bz2
import gzip
import io
import json
import zipfile
from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.read import read

NAMES = ["time", "node", "temperature", "pressure"]
ROWS = [
    (
        datetime(2024, 3, 10) + timedelta(hours=3 * i),
        ["Küche", "007"][i % 2],
        (i * 7 % 23 - 9) / 4,
        1000.5 + i * 3 % 11,
    )
    for i in range(40)
]


def text(separator=",", cell=str, time=str, names=NAMES):
    lines = [names, *([time(t), node, cell(a), cell(b)] for t, node, a, b in ROWS)]
    return "".join(separator.join(line) + "\n" for line in lines)


def each_line(change, content=None):
    return "".join(change(line) + "\n" for line in (content or text()).splitlines())


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/log.csv", content)
        archive.writestr("__MACOSX/logs/._log.csv", b"\0\5\26\7")
    return buffer.getvalue()


def workbook():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        book.add_worksheet("About").write(0, 0, "Readings from the kitchen")
        sheet, style = book.add_worksheet("Data"), book.add_format({"num_format": "d/m/yy h:mm"})
        sheet.write(0, 1, "Spring")
        sheet.write_row(2, 1, NAMES)
        for number, (time, *rest) in enumerate(ROWS, 3):
            sheet.write_datetime(number, 1, time, style)
            sheet.write_row(number, 2, rest)
    return buffer.getvalue()


def parquet():
    FRAME.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def swapped(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


FRAME = pl.DataFrame(ROWS, NAMES, orient="row")
RECORDS = [dict(zip(NAMES, (str(time), *rest), strict=True)) for time, *rest in ROWS]
FORMS = {
    "plain": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "padded": text(", "),
    "padded and quoted": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "spaces": text(" ", time=datetime.isoformat),
    "spaces within the time": text(" "),
    "aligned": text("  ", cell=lambda value: f"{value:8.2f}", time=datetime.isoformat),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "single quotes": text(time=lambda time: f"'{time}'"),
    "decimal commas": text(";", cell=lambda value: str(value).replace(".", ",")),
    "quoted decimal commas": text(cell=lambda value: f'"{swapped(value)}"'),
    "thousands points": text(";", cell=swapped),
    "thousands commas": text(cell=lambda value: f'"{value:,}"'),
    "thousands spaces": text(";", cell=lambda value: swapped(value).replace(".", "\xa0")),
    "typographic minus": text(cell=lambda value: str(value).replace("-", "−")),
    "brackets": text(cell=lambda value: f"({-value})" if value < 0 else str(value)),
    "exponents": text(cell=lambda value: f"{value:E}"),
    "units in cells": text(cell=lambda value: f"{value} hPa" if value > 99 else f"{value}°C"),
    "windows": text().replace("\n", "\r\n").encode("cp1252"),
    "old mac": text().replace("\n", "\r"),
    "byte order mark": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "utf-16 with no mark": text().encode("utf-16-le"),
    "separate accents": text().replace("ü", "u\u0308", 3),
    "no last line end": text().rstrip(),
    "power cut": text() + "\0" * 4096,
    "blank lines": "\n" + text().replace("\n", "\n\n", 5) + " \n,,,\n,,,\n",
    "last separators": each_line(lambda line: line + ","),
    "last separators but in the header": each_line(lambda line: line + ",").replace(",\n", "\n", 1),
    "titles": "sep=,\nKitchen log\nExported,2024-04-01\nSerial,1234,,\n\n" + text(),
    "comments": "# logger 7, every 3 h\n# " + text(),
    "groups above names": ",,Air,Air\n" + text(),
    "units row": text().replace("\n", "\n,,°C,hPa\n", 1),
    "totals": text() + "Total,,12.5,40000\n",
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "zip": zipped(text()),
    "workbook": workbook(),
    "parquet": parquet(),
    "zipped parquet": zipped(parquet()),
    "json lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "json lines with commas": "".join(json.dumps(record) + ",\n" for record in RECORDS),
    "json list": json.dumps(RECORDS),
    "json list, a record a line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "json in a fence": "```json\n" + json.dumps({"feeds": RECORDS}, indent=1) + "\n```\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_readings(load, form):
    readings = load(FORMS[form])
    assert readings.table.equals(FRAME)
    assert readings.channels == ("temperature", "pressure")


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.cast({"node": pl.Categorical, "temperature": pl.Float32, "time": pl.Datetime("ns")}),
        FRAME.cast(pl.String),
        FRAME.to_pandas(),
        FRAME.to_pandas().set_index(["node", "time"]),
        FRAME.to_pandas().astype(object),
    ],
    ids=lambda frame: type(frame).__name__,
)
def test_frames(frame):
    assert read(frame).table.equals(FRAME)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Время", "node", "Температура", "Давление"]),
        ("gbk", ["时间", "node", "温度", "气压"]),
        ("shift_jis", ["日時", "node", "気温(℃)", "気圧"]),
        ("cp1252", ["Date", "node", "Température °C", "µg/m³"]),
    ],
)
def test_names_in_other_scripts(load, encoding, names):
    readings = load(text(names=names).replace("Küche", "k").encode(encoding))
    assert readings.channels == tuple(names[2:])
    assert [f.option for f in readings.findings if f.notable] == ["--encoding"]


def test_garbage_far_below_does_not_garble_the_names(load):
    rows = text().partition("\n")[2].encode()
    readings = load(text().encode() + rows * 60 + b"\xff\x9c\xfe\n" + rows)
    assert set(readings.table["node"]) == {"Küche", "007"}


def test_an_encoding_may_be_given_or_may_show_only_late(load, monkeypatch):
    czech = text(names=["time", "node", "Teplota půdy", "Tlak"])
    assert load(czech.encode("cp1250"), encoding="cp1250").channels[0] == "Teplota půdy"
    monkeypatch.setattr(limits, "BLOCK_BYTES", 500)
    late = text().replace("Küche", "k", 19).replace("Küche", "Кухня").replace("\n", "\r\n")
    assert load(late.encode("cp1251")).table["node"][-2] == "Кухня"


def test_standard_input(cli):
    shown = json.loads(cli("inspect", "-", "--json", input=text(), encoding="utf-8").stdout)
    assert (shown["rows"], shown["nodes"], shown["files"]) == (40, ["Küche", "007"], ["stdin"])


def test_units(load):
    assert load(FORMS["units row"]).units == {"temperature": "°C", "pressure": "hPa"}
    named = load(text(";", names=["time", "node", "T (°C)", "p [hPa]"]))
    assert named.units == {"T (°C)": "°C", "p [hPa]": "hPa"}


def test_numbers_in_remarks_do_not_make_spaces_the_separator(load):
    remarked = each_line(lambda line: line + "\t16 C, 91 um, 67 m, no 55", text("\t"))
    assert load(remarked).table[:, :4].equals(FRAME)


def test_a_workbook_keeps_small_numbers(load):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["current", 1.5e-12, "ERR", 2.25e-12])
    assert load(buffer.getvalue()).table["current"].to_list() == [1.5e-12, None, 2.25e-12]


def test_sheets(load):
    assert load(workbook(), sheet="data").table.equals(FRAME)
    with pytest.raises(InputError, match="it has About, Data"):
        load(workbook(), sheet="Sheet1")


def test_decimal_commas_between_commas_are_refused(load):
    with pytest.raises(InputError, match="decimal commas"):
        load(text(cell=lambda value: str(value).replace(".", ",")))


def test_a_comma_with_two_readings_needs_the_option(load):
    lines = ["time;pressure", "2024-03-10 10:00;1,013", "2024-03-10 11:00;1,014"]
    with pytest.raises(InputError, match=r"1,013.*--decimal"):
        load(lines)
    assert load(lines, decimal=",").table["pressure"].to_list() == [1.013, 1.014]
    assert load(lines, decimal=".").table["pressure"].to_list() == [1013, 1014]
