"""The figures of docs/publishing.md. `python -m benchmarks.publishing` prints them."""

import pytest

from benchmarks import publishing


def test_corrections_come_near_the_technicians(data):
    gains = publishing.drift_gains()
    assert all(gains[name] >= target for name, target in publishing.DRIFT_TARGETS.items()), gains


@pytest.mark.parametrize("name", ["city", "dust"])
def test_six_hour_gaps(data, name):
    ratio, filled = publishing.gap_ratio(name)
    assert ratio <= publishing.GAP_TARGET and filled >= 0.95


@pytest.fixture(scope="module")
def quarters(data):
    return publishing.quarters()


def test_four_quarters_fail_few_kept_values(quarters):
    (_, failed), _ = quarters
    assert failed <= 0.003


@pytest.mark.xfail(reason="not yet met: a first quarter has seen too little of the year")
def test_four_quarters_are_judged_nearly_as_one_year(quarters):
    (f1, _), (whole, _) = quarters
    assert f1 >= whole - 0.05


def test_a_field_log_as_netcdf(data):
    errors, _, wrong = publishing.netcdf("city", positions=data / "field/city/positions.csv")
    assert (errors, wrong) == ([], 0)
