import polars as pl
import pytest

from motewatch import InputError
from motewatch.evaluation.labels import read_labels


@pytest.mark.parametrize(
    ("cells", "faults"),
    [
        ([0, 1, 8], [None, "1", "8"]),
        ([0.0, -0.0, 1.0], [None, None, "1"]),
        (["0.0", " 00", "1.0", "1", "-1"], [None, None, "1", "1", "-1"]),
        ([False, True], [None, "true"]),
        (["FALSE", "True", "true"], [None, "true", "true"]),
        (["Normal", "ok", "no", "Spike"], [None, None, None, "spike"]),
        ([None, "", "stuck"], [None, None, "stuck"]),
        ([float("nan"), 1.0], [None, "1"]),
        ([0, 0], [None, None]),
    ],
)
def test_spellings(cells, faults):
    labels = read_labels(pl.Series("label", cells))
    assert labels["fault"].to_list() == faults
    assert labels["labelled"].all()


def test_an_empty_cell_is_unlabelled_where_healthy_rows_are_marked():
    labels = read_labels(pl.Series("label", ["0", None, "NaN", "1"]))
    assert labels["labelled"].to_list() == [True, False, False, True]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, -1], "no reading as healthy"),
        ([None, ""], "no label"),
        ([None, None], "no label"),
        (range(500), "at most 100"),
    ],
)
def test_columns_that_cannot_be_labels(cells, message):
    with pytest.raises(InputError, match=message):
        read_labels(pl.Series("label", cells))
