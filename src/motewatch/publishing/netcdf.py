"""Tables as NetCDF files of CF time series.

A table that can be held whole becomes arrays of nodes by readings, in order of time. A larger or
very uneven one is an indexed ragged array, in input order, which is written a part at a time.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from motewatch.atomic import atomic
from motewatch.detect.codes import FAIL, MISSING, NOT_EVALUATED, PASS, SUSPECT
from motewatch.errors import require
from motewatch.filling.gaps import WAYS
from motewatch.filling.table import HOW
from motewatch.publishing.cf import cf_names, cf_unit
from motewatch.publishing.layout import Layout, layout_of
from motewatch.tables import limits
from motewatch.tables.marks import KIND_NAMES
from motewatch.tables.write import flat_column

if TYPE_CHECKING:
    from xarray import Dataset

_CHUNK = 1 << 16  # rows that are compressed together
_CACHE = 1 << 20  # bytes for each variable, where the library would take 16 MB
_NAME = "node_name"  # not `node`, since CF wants numbers in a variable named as its dimension
_PADDING = {"i1": -127, "i2": -32_767, "i8": -(2**63) + 2, "f8": np.nan}
_OWN = (_NAME, "obs", "node", "node_index", "time", "reading", "lat", "lon", "x", "y")
_QARTOD = {
    "standard_name": "aggregate_quality_flag",
    "flag_values": np.array([PASS, NOT_EVALUATED, SUSPECT, FAIL, MISSING], np.int8),
    "flag_meanings": "PASS NOT_EVALUATED SUSPECT FAIL MISSING",
    "references": "https://ioos.noaa.gov/project/qartod/",
}
_PLACES = {
    "lat": ("latitude", {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}),
    "lon": ("longitude", {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}),
}
_LOCAL = {name: (name, {"long_name": f"{name} of the node, as it was given"}) for name in "xy"}
_ONE_WRITER = threading.Lock()  # the HDF5 library is not safe among threads


@dataclass(frozen=True)
class Description:
    """What a table does not say of itself.

    Attributes
    ----------
    nodes, positions
        Every node, and the places of those that have one.
    channels
        For each, any of `long_name`, `standard_name` and `units`.
    rows, exact
        How many readings the log has, and whether any time has parts of a second.
    attributes
        Of the whole file: its provenance, and whatever the user says of it.
    """

    nodes: Sequence[str]
    channels: Mapping[str, Mapping[str, str]]
    rows: int
    exact: bool
    positions: pl.DataFrame | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)


class _Variable(NamedTuple):
    name: str
    cells: pl.Expr
    type: Any
    attributes: dict[str, Any]
    fill: Any = False

    def of(self, table: pl.DataFrame) -> np.ndarray:
        cells = table.select(self.cells).to_series().to_numpy()
        return cells.astype(object if self.type is str else self.type, copy=False)


def write_netcdf(parts: Iterable[pl.DataFrame], path: Path, about: Description) -> None:
    """Write a table that comes in parts, of which there is at least one."""
    netcdf, parts = require("netCDF4", "netcdf"), iter(parts)
    first, layout = next(parts), None
    index = pl.col("node").cast(pl.Enum(about.nodes)).to_physical()
    if about.rows * (len(about.channels) + 2) <= limits.HELD_VALUES:
        first = pl.concat([first, *parts])
        layout = layout_of(first.select(index).to_series(), first["time"], len(about.nodes))
    with _ONE_WRITER, atomic(path) as draft, netcdf.Dataset(draft, "w") as file:
        file.setncatts(_global_attributes(about, first.schema["time"] == pl.Datetime))
        axis = "time" if first.schema["time"] == pl.Datetime else "reading"
        coordinates = " ".join([axis, *_write_nodes(file, about), _NAME])
        variables = list(_variables(first.schema, about, axis, coordinates))
        if layout:
            _write_arrays(file, variables, _plain(first), layout)
        else:
            meaning = {"long_name": "the node of each reading", "instance_dimension": "node"}
            variables.append(_Variable("node_index", index, "i4", meaning))
            _write_ragged(file, variables, map(_plain, chain([first], parts)))


def _write_arrays(
    file: Any, variables: list[_Variable], table: pl.DataFrame, layout: Layout
) -> None:
    time = variables[0].name
    dimensions = "node", "obs" if layout.times is None else time
    file.createDimension(dimensions[1], width := layout.shape[1])
    chunk = min(max(_CHUNK // width, 1), layout.shape[0]), min(width, _CHUNK)
    for variable in variables:
        if variable.name == time and layout.times is not None:
            made = _created(file, variable, (time,), chunk[1:])
            made[:] = variable.of(layout.times.to_frame())
            continue
        if layout.is_padded and variable.fill is False:
            variable = variable._replace(fill=_PADDING[variable.type])
        if variable.name == time:  # only a time that all nodes share is an axis
            variable.attributes.pop("axis", None)
        made = _created(file, variable, dimensions, chunk)
        made[:] = layout.spread(variable.of(table), "" if variable.type is str else variable.fill)


def _write_ragged(file: Any, variables: list[_Variable], parts: Iterable[pl.DataFrame]) -> None:
    rows = file.createDimension("obs", None)
    made = [_created(file, variable, ("obs",), (_CHUNK,)) for variable in variables]
    for part in parts:
        start = len(rows)
        for variable, array in zip(variables, made, strict=True):
            array[start : start + part.height] = variable.of(part)


def _created(
    file: Any, variable: _Variable, dimensions: Sequence[str], chunk: Sequence[int]
) -> Any:
    name, _, type, attributes, fill = variable
    packing = {} if type is str else {"compression": "zlib", "complevel": 1}
    made = file.createVariable(name, type, dimensions, fill_value=fill, chunksizes=chunk, **packing)
    made.set_var_chunk_cache(_CACHE)
    made.setncatts(attributes)
    return made


def as_dataset(table: pl.DataFrame, about: Description) -> "Dataset":
    """What xarray makes of the file, with the nodes' names as an index."""
    xarray = require("xarray", "netcdf")
    with TemporaryDirectory(prefix="motewatch-") as folder:
        write_netcdf([table], path := Path(folder, "table.nc"), about)
        return xarray.load_dataset(path).assign_coords(node=list(about.nodes))


def _global_attributes(about: Description, clock: bool) -> dict[str, str]:
    given = about.attributes
    made = f"motewatch {given.get('motewatch_version', '')}".strip()
    history = [given.get("history"), f"{made}: {given.get('motewatch_command', 'scan')}"]
    own = {"Conventions": "CF-1.11", "history": "\n".join(filter(None, history))}
    own |= {"featureType": "timeSeries"} if clock else {}
    defaults = {"title": "Quality-controlled sensor readings", "source": f"sensors, and {made}"}
    return defaults | {name: text for name, text in given.items() if text} | own


def _write_nodes(file: Any, about: Description) -> list[str]:
    """Write what is known of each node, and give the names of its coordinates."""
    file.createDimension("node", len(about.nodes))
    names = file.createVariable(_NAME, str, "node")
    names.setncatts({"long_name": "node"} | _if_series(file, cf_role="timeseries_id"))
    names[:] = np.array(about.nodes, object)
    places = pl.DataFrame({"node": about.nodes}, {"node": pl.String})
    if about.positions is not None:
        places = places.join(about.positions, on="node", how="left", maintain_order="left")
    axes = _PLACES | (_LOCAL if "x" in places.columns and "latitude" not in places.columns else {})
    for name, (column, attributes) in axes.items():
        variable = file.createVariable(name, "f8", "node", fill_value=np.nan)
        variable.setncatts({"long_name": column} | attributes)
        if column in places.columns:
            variable[:] = places[column].to_numpy()
        else:  # a time series must have a place, even if it is missing
            variable.comment = "Not known: give latitudes and longitudes with --positions."
    return list(axes)


def _if_series(file: Any, **attributes: str) -> dict[str, str]:
    return attributes if "featureType" in file.ncattrs() else {}


def _variables(
    schema: pl.Schema, about: Description, axis: str, coordinates: str
) -> Iterator[_Variable]:
    yield _time(axis, "time", schema["time"], about.exact)
    columns = [column for column in schema if column not in ("time", "node")]
    names = cf_names(columns, _OWN)
    for column in columns:
        variable = _of_column(column, schema[column], names, about)
        variable.attributes.update({"original_name": column} if column != variable.name else {})
        variable.attributes["coordinates"] = coordinates
        yield variable


def _time(name: str, column: str, dtype: Any, exact: bool) -> _Variable:
    if dtype != pl.Datetime:
        return _Variable(name, pl.col(column), "i8", {"long_name": "number of the reading"})
    attributes = {
        "long_name": column,
        "calendar": "standard",
        "units_metadata": "leap_seconds: none",
    }
    attributes["units"] = f"{'micro' * exact}seconds since 1970-01-01 00:00:00"
    if dtype.time_zone:
        attributes["units"] += " UTC"
    else:
        attributes["comment"] = "On the log's own clock, whose time zone was not stated."
    cells = pl.col(column).dt.epoch("us" if exact else "s")
    if name != "time":
        return _Variable(name, cells.cast(pl.Float64), "f8", attributes, np.nan)
    attributes |= {"standard_name": "time", "axis": "T"}
    return _Variable(name, cells, "i8" if exact else "f8", attributes)


def _of_column(column: str, dtype: Any, names: Mapping[str, str], about: Description) -> _Variable:
    name, cells = names[column], pl.col(column)
    channel, _, ending = column.rpartition("_")
    if column in about.channels:
        companions = (names.get(f"{column}_{ending}") for ending in ("qc", "fill"))
        attributes = {"ancillary_variables": " ".join(filter(None, companions))}
        attributes = {"long_name": column} | _with_cf_units(about.channels[column]) | attributes
        return _Variable(name, cells, "f8", {k: v for k, v in attributes.items() if v}, np.nan)
    if channel in about.channels and ending == "qc" and dtype == pl.Int8:
        return _Variable(name, cells, "i1", {"long_name": f"quality of {channel}"} | _QARTOD)
    if channel in about.channels and ending == "fill" and dtype == HOW:
        masks = np.array([1 << bit for bit in range(len(WAYS))], np.int8)
        attributes = {"long_name": f"how {channel} was changed; 0 if it is as measured"}
        meanings = {"flag_masks": masks, "flag_meanings": _words(WAYS)}
        return _Variable(name, (cells.to_physical() + 1).fill_null(0), "i1", attributes | meanings)
    if column == "qc_flag":
        told = (names.get(f"qc_{what}") for what in ("score", "kind", "channel", "expected"))
        attributes = {"ancillary_variables": " ".join(filter(None, told))}
        attributes["long_name"] = "quality of the worst channel"
        return _Variable(name, cells, "i1", attributes | _QARTOD)
    if column == "qc_kind":
        return _coded(name, column, KIND_NAMES, "kind of fault or event")
    if column == "qc_channel":
        return _coded(name, column, {c: names[c] for c in about.channels}, "channel most to blame")
    if dtype == pl.Datetime:
        return _time(name, column, dtype, exact=True)
    if dtype in (pl.Int64, pl.UInt64):  # which a float might round
        type, fill = ("i8", _PADDING["i8"]) if dtype == pl.Int64 else ("u8", 2**64 - 2)
        return _Variable(name, cells.fill_null(fill), type, {"long_name": column}, fill)
    if dtype.is_numeric():
        return _Variable(name, cells.cast(pl.Float64), "f8", {"long_name": column}, np.nan)
    return _Variable(name, cells.cast(pl.String).fill_null(""), str, {"long_name": column}, None)


def _coded(
    name: str, column: str, meanings: Sequence[str] | Mapping[str, str], what: str
) -> _Variable:
    """Text from a short list, as numbers from 1."""
    codes = {text: code for code, text in enumerate(meanings, 1)}
    cells = pl.col(column).replace_strict(codes, default=0, return_dtype=pl.Int16)
    words = meanings.values() if isinstance(meanings, Mapping) else meanings
    attributes = {"long_name": what, "flag_values": np.arange(len(codes) + 1, dtype=np.int16)}
    return _Variable(name, cells, "i2", attributes | {"flag_meanings": _words(["none", *words])})


def _words(meanings: Iterable[str]) -> str:
    return " ".join(meaning.replace(" ", "_") for meaning in meanings)


def _with_cf_units(given: Mapping[str, str]) -> dict[str, str]:
    attributes = dict(given)
    if unit := attributes.pop("units", None):
        attributes["units"] = spelt = cf_unit(unit) or ""
        attributes["original_units"] = unit if unit != spelt else ""
        if spelt in ("degree_Celsius", "degree_Fahrenheit", "K"):
            attributes["units_metadata"] = "temperature: on_scale"
    return attributes


def _plain(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        flat_column(column) for column in table if column.dtype != pl.Datetime
    )
