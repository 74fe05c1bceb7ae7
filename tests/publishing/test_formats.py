"""flags.csv, NetCDF and the provenance of a scan."""

import hashlib
from importlib.metadata import version

import numpy as np
import polars as pl
import pytest
import xarray
from site_log import site

from benchmarks.publishing import cf_messages, misread
from motewatch import scan
from motewatch.publishing.cf import cf_names, cf_unit

LOG = site.changed(site.log, site.during("n1", 3, 3), temp=90.0, hum=-50.0)
LOG = site.changed(LOG, site.during("n2", 4, 4.1), temp=None)
PLACES = pl.DataFrame({"node": ["n0", "n1", "n2", "n3"], "lat": [46.1, 46.2, 46.3, 46.4]})
PLACES = PLACES.with_columns(lon=7.5)
CONFIG = {
    "channels": {"temp": {"unit": "°C", "name": "Air", "standard_name": "air_temperature"}},
    "dataset": {"title": "A valley", "license": "CC0"},
}
ODD = LOG.rename({"hum": "2 m Feuchte (%RH)", "temp": "Temp/ü [NTU]"}).with_columns(
    (pl.col("time") + pl.duration(microseconds=1_001)).dt.replace_time_zone("UTC"),
    pl.col("node").replace("n0", "Zürich 1"),
    remark=pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit("größer")),
    record=pl.int_range(pl.len()),
)
ODD = ODD[7:].vstack(ODD[-1:])
UNEVEN = pl.concat([LOG.filter(node="n1"), LOG[:40].with_columns(node=pl.format("x{}", "hum"))])


def test_every_flagged_value_has_its_row_kind_and_incident():
    result = scan(LOG)
    flags, incidents = result.flagged_values, result.incidents
    assert flags.select(
        "time", "node", "channel", "value", "flag", "kind", "decided_by"
    ).rows() == [
        (site.at(3), "n1", "temp", 90.0, 4, "spike", "detector"),
        (site.at(3), "n1", "hum", -50.0, 4, "spike", "detector"),
    ]
    truth = site.log.filter(site.during("n1", 3, 3)).row(0)[2:]
    assert flags["expected"].to_list() == pytest.approx(truth, abs=2)
    assert set(flags["incident"]) == set(incidents["id"])


@pytest.mark.parametrize(
    ("log", "options", "dimensions"),
    [
        (LOG, {"positions": PLACES, "config": CONFIG}, ("node", "time")),
        (LOG.filter(~site.during("n3", 5)), {}, ("node", "time")),
        (ODD, {"positions": PLACES.rename({"lat": "x", "lon": "y"})}, ("node", "obs")),
        (UNEVEN, {}, ("obs",)),
    ],
)
def test_netcdf_meets_cf_and_holds_every_value_and_flag(log, options, dimensions, tmp_path):
    result = scan(log, **options)
    result.write(tmp_path, "netcdf", clean=True, fill=True)
    for table in ("readings", "clean", "filled"):
        path = tmp_path / f"{table}.nc"
        assert cf_messages(path, ragged=len(dimensions) == 1) == ([], [])
        expected, dataset = getattr(result, table), xarray.load_dataset(path)
        if table == "clean":  # a row with no value left cannot be told from padding
            expected = expected.filter(pl.any_horizontal(pl.selectors.numeric().is_not_null()))
        assert misread(expected, dataset) == 0
    [how] = [v for name, v in dataset.items() if name.lower().startswith("temp") and "fill" in name]
    assert (
        how.dims == dimensions
        and (how > 0).sum() == result.filled[f"{log.columns[2]}_fill"].count()
    )
    assert misread(expected.with_columns(pl.nth(2) + 1), dataset) == expected[:, 2].count()


def test_netcdf_says_what_it_holds_and_scans_again(tmp_path):
    scan(LOG, positions=PLACES, config=CONFIG, out=tmp_path, format="netcdf")
    dataset = xarray.load_dataset(tmp_path / "readings.nc")
    said = {"units": "degree_Celsius", "long_name": "Air", "ancillary_variables": "temp_qc"}
    assert said.items() <= dataset.temp.attrs.items()
    assert dataset.temp_qc.flag_values.tolist() == [1, 2, 3, 4, 9]
    np.testing.assert_array_equal(dataset.lat, [46.1, 46.2, 46.3, 46.4, np.nan])
    assert (dataset.title, dataset.license) == (
        "A valley",
        "CC0",
    ) and "motewatch" in dataset.history
    result = scan(LOG)
    for source in (tmp_path / "readings.nc", result.to_xarray()):
        again = scan(source)
        assert again.source.channels == ("temp", "hum")
        assert again.readings.sort("node", "time").select(LOG.columns).equals(LOG)


def test_a_dataset_is_indexed_by_node_and_time():
    dataset = scan(LOG).to_xarray()
    assert dataset.temp_qc.sel(node="n1", time=site.at(3)) == 4
    assert dataset.temp.sel(node="n1", time=site.at(3)) == 90


def test_parquet_and_netcdf_carry_the_same_provenance(tmp_path):
    LOG.write_csv(log := tmp_path / "log.csv")
    (notes := tmp_path / "notes.csv").write_text("node,channel,start,end,action\nn1,,,,mute\n")
    sums = "".join(f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p}\n" for p in (log, notes))
    for format, read in ("parquet", pl.read_parquet_metadata), ("netcdf", xarray.load_dataset):
        found = read(scan(log, notes=notes, out=tmp_path / format, format=format).paths[0])
        found = getattr(found, "attrs", found)
        assert found["motewatch_version"] == version("motewatch")
        assert found["motewatch_command"].startswith(f"motewatch scan {log} --notes {notes}")
        assert found["motewatch_inputs"] == sums


def test_units_and_names_are_translated_or_left_out():
    units = {"C": "degree_Celsius", "µS/cm": "uS/cm", "W/m²": "W/m2", "mb": "mbar", "NTU": None}
    units |= {"ppt": None, "widgets": None, "m s-1": "m s-1"}
    assert {unit: cf_unit(unit) for unit in units} == units
    names = cf_names(["Temp (°C)", "temp c", "2m", "温度", "Lat"], ["lat"])
    assert [*names.values()] == ["Temp_C", "temp_c_2", "column_2m", "column", "Lat_2"]


def test_a_file_that_changed_since_it_was_read_gets_no_checksum(tmp_path):
    LOG.write_csv(log := tmp_path / "log.csv")
    result = scan(log)
    LOG.head(5).write_csv(log)
    assert result.to_xarray().motewatch_inputs == f"# {log} changed after it was read\n"


def test_a_log_with_no_times_is_by_reading(tmp_path):
    [path, *_] = scan(LOG.drop("time"), node="node", out=tmp_path, format="netcdf").paths
    assert cf_messages(path) == ([], [])
    assert xarray.load_dataset(path).temp.dims == ("node", "reading")
