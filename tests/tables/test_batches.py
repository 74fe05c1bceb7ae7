from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from motewatch.tables import limits
from motewatch.tables.formats.logs import Logs
from motewatch.tables.options import ReadOptions
from motewatch.tables.read import read

START = datetime(2024, 10, 26, 23, tzinfo=UTC)
INSTANTS = [START + timedelta(minutes=i // 2) for i in range(600)]
FRAME = pl.DataFrame(
    {
        "time": [f"{time.astimezone(ZoneInfo('Europe/Zurich')):%d/%m/%Y %R}" for time in INSTANTS],
        "node": ["a", "b"] * 300,
        "level": [-9999 if i == 400 else i % 17 / 4 for i in range(600)],
        "late": [i / 8 if i > 500 else None for i in range(600)],
        "note": ["two\nlines" if i % 7 else None for i in range(600)],
    }
)
WRITERS = ["write_csv", "write_ndjson", "write_parquet"]


@pytest.mark.parametrize("columns", [FRAME.columns, FRAME.columns[1:]], ids=["timed", "untimed"])
@pytest.mark.parametrize("writer", WRITERS)
def test_blocks_change_nothing(tmp_path, monkeypatch, writer, columns):
    paths, options = [tmp_path / "one", tmp_path / "two"], ReadOptions(timezone="Europe/Zurich")
    for path in paths:
        getattr(FRAME.select(columns), writer)(path)
    whole = read(paths, options)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(limits, "BLOCK_CELLS", 800)
    cut = read(paths, options)

    assert cut.table.equals(whole.table)
    assert whole.table["time"].to_list()[:600] == (
        INSTANTS if "time" in columns else [1 + i // 2 for i in range(600)]
    )
    assert cut.channels == ("level", "late")


@pytest.mark.parametrize("odd", ["", "NaN", "inf", "ERR", " 1.5", "1.5x", "1e3", '"1,5"', "-9999"])
@pytest.mark.parametrize("name", ["other", "node", "label"])
def test_a_typed_parse_changes_nothing(save, monkeypatch, name, odd):
    rows = (f"{t},{odd if i == 400 else i / 8},1.1{'0' * (i % 2)}" for i, t in enumerate(INSTANTS))
    path = save([f"time,level,{name}", *rows])
    whole = read(path)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 3000)
    assert any(block.typed for block in Logs(path, ReadOptions()).blocks(typed=True))
    cut = read(path)
    assert cut.table.equals(whole.table)
    assert (cut.table.schema, cut.skipped) == (whole.table.schema, whole.skipped)


def test_each_skipped_line_is_reported_once(save, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 200)
    path = save(
        ["seq,v", *(f"{i},{i % 7}.5" if i % 50 < 49 else "oops" for i in range(200)), *["end"] * 99]
    )
    assert [s.line for s in read(path).skipped] == [51, 101, 151, *range(201, 301)]
