"""Time series in each layout of the CF conventions, written by the NetCDF library itself."""

import gzip
import sys
from datetime import UTC, datetime, timedelta

import netCDF4
import numpy as np
import pytest
import xarray

from motewatch.errors import InputError
from motewatch.scanning.scan import scan
from motewatch.tables import limits
from motewatch.tables.read import read

START = datetime(2024, 5, 14)
HOURS = {"units": "hours since 2024-05-14 00:00:00"}
ROWS = [("north", 0, 1.5), ("north", 1, 2.5), ("north", 2, 3.5), ("Süd", 0, 7.5), ("Süd", 2, 8.5)]
NAMES = np.array([b"north", "Süd".encode()], "S5").view("S1").reshape(2, 5)
STATIONS = {
    "name": (("station", "letters"), NAMES, {"cf_role": "timeseries_id"}),
    "lat": (("station",), [46.0, 46.1], {}),
    "x": (("station",), [7.0, 7.0], {"standard_name": "longitude"}),
    "mast": (("station",), [2.5, 10.5], {}),
}
GAP = {"_FillValue": -1.0}
LAYOUTS = {
    "orthogonal": {
        "time": (("time",), [0.0, 1, 2], HOURS),
        "level": (("station", "time"), [[1.5, 2.5, 3.5], [7.5, -1, 8.5]], GAP),
    },
    "time first": {
        "time": (("time",), [0.0, 1, 2], HOURS),
        "level": (("time", "station"), [[1.5, 7.5], [2.5, -1], [3.5, 8.5]], GAP),
    },
    "incomplete": {
        "time": (("station", "obs"), [[0.0, 1, 2], [0, 2, -1]], HOURS | GAP),
        "level": (("station", "obs"), [[1.5, 2.5, 3.5], [7.5, 8.5, -1]], GAP),
    },
    "contiguous": {
        "row_size": (("station",), np.int32([3, 2]), {"sample_dimension": "obs"}),
        "time": (("obs",), [0.0, 1, 2, 0, 2], HOURS),
        "level": (("obs",), [1.5, 2.5, 3.5, 7.5, 8.5], {}),
    },
    "indexed": {
        "which": (("obs",), np.int32([0, 1, 0, 0, 1]), {"instance_dimension": "station"}),
        "time": (("obs",), [0.0, 0, 1, 2, 2], HOURS),
        "level": (("obs",), [1.5, 7.5, 2.5, 3.5, 8.5], {}),
    },
}


@pytest.fixture
def write(tmp_path):
    def write(variables, format="NETCDF4"):
        with netCDF4.Dataset(path := tmp_path / "buoy.nc", "w", format=format) as file:
            for name, (dims, values, attributes) in variables.items():
                values, attributes = np.asarray(values), dict(attributes)
                for dim, size in zip(dims, values.shape, strict=True):
                    if dim not in file.dimensions:
                        file.createDimension(dim, size)
                fill = attributes.pop("_FillValue", None)
                variable = file.createVariable(name, values.dtype, dims, fill_value=fill)
                variable[...] = values
                variable.setncatts(attributes)
        return path

    return write


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(write, monkeypatch, layout, format):
    path = write(STATIONS | LAYOUTS[layout], format)
    expected = sorted((node, START + timedelta(hours=hour), value) for node, hour, value in ROWS)
    with xarray.open_dataset(path) as dataset:
        whole = [read(path), read(dataset)]
    monkeypatch.setattr(limits, "BLOCK_CELLS", 12)
    for readings in (*whole, read(path)):
        assert sorted(readings.table.select("node", "time", "level").rows()) == expected
        assert (readings.channels, readings.skipped_lines) == (("level",), 0)
        assert readings.positions.sort("y")["y"].diff()[1] == pytest.approx(11_120, rel=0.01)


@pytest.mark.parametrize("layout", ["contiguous", "indexed"])
def test_a_ragged_array_of_one_station(write, layout):
    counts = {
        "contiguous": (("station",), np.int32([5]), {"sample_dimension": "obs"}),
        "indexed": (("obs",), np.zeros(5, np.int32), {"instance_dimension": "station"}),
    }
    _, *readings = LAYOUTS[layout].items()
    name = (("station", "letters"), NAMES[:1], {"cf_role": "timeseries_id"})
    found = read(write({"name": name, "which": counts[layout], **dict(readings)}))
    assert (found.channels, found.table["node"].to_list()) == (("level",), ["north"] * 5)


def test_a_mooring_with_scaling_fill_values_flags_and_depths(write):
    days = 27_162 + np.arange(4) / 144
    packed = {"scale_factor": 0.25, "add_offset": 10.0, "_FillValue": -32767, "units": "degC"}
    path = write(
        {
            "TIME": (("TIME",), days, {"units": "days since 1950-01-01T00:00:00Z"}),
            "DEPTH": (("DEPTH",), [5.0, 12.5], {}),
            "LATITUDE": (("LATITUDE",), [40.0], {}),
            "TEMP": (("TIME", "DEPTH"), np.int16([[1, 2], [3, -32767], [5, 6], [7, 8]]), packed),
            "WIND": (("TIME", "LATITUDE"), np.float32([[4], [9.96921e36], [5], [6]]), {}),
            "SALT": (("TIME",), [35.5, 0, 35.5, 36], {"missing_value": 0.0, "units": "1"}),
            "checks": (("TIME",), np.int8([1, 4, 3, 1]), {"flag_meanings": "good bad"}),
            "crs": ((), np.int32(0), {}),
        }
    )
    readings = read(path)
    assert readings.channels == ("TEMP (DEPTH 5)", "TEMP (DEPTH 12.5)", "WIND", "SALT")
    assert readings.table[:2, :6].rows() == [
        (datetime(2024, 5, 14, tzinfo=UTC), "buoy", 10.25, 10.5, 4, 35.5),
        (datetime(2024, 5, 14, 0, 10, tzinfo=UTC), "buoy", 10.75, None, None, None),
    ]
    assert readings.units == {"TEMP (DEPTH 5)": "degC", "TEMP (DEPTH 12.5)": "degC"}
    assert readings.table["checks"].to_list() == [1, 4, 3, 1]


def test_a_plain_array_is_scanned(tmp_path):
    values = np.random.default_rng(0).normal(20, 0.1, (300, 3))
    values[200, 1] = 4000
    times = np.datetime64("2024-05-14") + np.arange(300) * np.timedelta64(10, "m")
    array = xarray.DataArray(values, {"time": times, "node": ["a", "b", "c"]}, name="level")
    failed = scan(array).readings.filter(qc_flag=4)
    assert failed.select("node", "level").rows() == [("b", 4000)]
    assert scan(array, out=tmp_path).flags[4] == 1


def test_packed(write, save):
    path = write(STATIONS | LAYOUTS["indexed"])
    assert read(save(gzip.compress(path.read_bytes()))).table.equals(read(path).table)


def test_refusals(write, save, monkeypatch):
    grid = {axis: ((axis,), [1.0, 2.0], {}) for axis in ("lat", "lon")}
    grid |= {"time": (("time",), [0.0, 1], HOURS)}
    with pytest.raises(InputError, match=r"buoy.nc is a grid"):
        read(write(grid | {"t": (("time", "lat", "lon"), np.ones((2, 2, 2)), {})}))
    with pytest.raises(InputError, match=r"buoy.nc has no variable of times"):
        read(path := write({"level": (("obs",), [1.5, 2.5], {})}))
    with pytest.raises(InputError, match=r"cannot read .*log.csv as NetCDF"):
        read(save(path.read_bytes()[:200]))
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(InputError, match=r"is NetCDF: pip install 'motewatch\[netcdf\]'"):
        read(path)
