import csv
import os
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from motewatch.atomic import atomic
from motewatch.errors import InputError
from motewatch.tables.write import protect_inputs, write_table


def written(frame, tmp_path):
    write_table(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(save, tmp_path):
    path = save("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_permissions_are_those_of_any_new_file(save, tmp_path):
    write_table(pl.DataFrame({"a": [1]}), path := tmp_path / "new" / "out.parquet")
    assert path.stat().st_mode == save("").stat().st_mode
    assert pl.read_parquet(path).rows() == [(1,)]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_protected_under_any_name(save, tmp_path, link):
    link(log := save("readings"), tmp_path / "readings.csv")
    protect_inputs([tmp_path / "report.html", save("", "other")], [log, "-"])
    with pytest.raises(InputError, match="would be overwritten"):
        protect_inputs([tmp_path / "readings.csv"], [log])


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path, dtype):
    risky, safe = (
        ["=1+1", "+A1", "-2+3", "@x", " =1", "\tx"],
        ["-3.5", "-1,5", "+7", "-1e-3", "a=b"],
    )
    rows = written(pl.DataFrame({"=h": pl.Series(risky + safe, dtype=dtype)}), tmp_path)
    assert [cell for (cell,) in rows] == ["'=h", *(f"'{text}" for text in risky), *safe]


def test_times_are_iso_8601_and_any_type_can_be_written(tmp_path):
    noon = datetime(2024, 3, 10, 12)
    columns = {
        "plain": [noon, noon],
        "fine": [noon.replace(tzinfo=UTC), noon.replace(tzinfo=UTC, microsecond=5000)],
        "span": [timedelta(hours=1), None],
        "list": [[1, 2], None],
    }
    first = ["2024-03-10T12:00:00", "2024-03-10T12:00:00.000000Z", "PT1H", "[1,2]"]
    assert written(pl.DataFrame(columns), tmp_path)[1] == first
