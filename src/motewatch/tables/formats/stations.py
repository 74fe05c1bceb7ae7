"""An xarray dataset as a table with a row for each node and time.

The CF conventions (chapter 9) store time series as one station's, as an array of stations by times,
or ragged: all readings along one dimension, with a count for each station or a station for each.
"""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from motewatch.tables import limits, names
from motewatch.tables.cells.block import NotALog

_NODE = r"(stations?|stn|sites?|nodes?|locations?|sensors?|devices?|time ?series|ids?)( id| name)?"
_AXES = ("latitude", "longitude")


class Table(NamedTuple):
    """The dimensions that make the rows; a variable for each column, of which time is the first;
    and the columns that are flags, or that say something of a node and not of a reading.
    """

    sizes: dict[str, int]
    columns: dict[str, Any]
    describing: tuple[str, ...]


def as_table(dataset: Any) -> Table:
    time = _time(dataset)
    dataset = dataset.squeeze(
        [dim for dim, size in dataset.sizes.items() if size == 1 and dim not in dataset[time].dims]
    )
    variables = dict(dataset.variables)
    ids = next((n for n, v in variables.items() if v.attrs.get("cf_role") == "timeseries_id"), None)
    station, owners = _ragged(variables) or (_station(variables, time, ids), None)
    if station and not ids:
        worded = (n for n, v in variables.items() if v.dims == (station,) and v.dtype.kind in "OSU")
        ids = station if station in variables else next(worded, station)
    node = {"node": dataset[ids].variable} if ids else {}
    variables = {time: variables[time]} | node | {n: v for n, v in variables.items() if n != ids}

    ancillary = " ".join(v.attrs.get("ancillary_variables", "") for v in variables.values()).split()
    outer = [station] if station and owners is None else []
    dims: list[str] = [*dict.fromkeys([*outer, *dataset[time].dims])]
    columns, describing = [], []
    for name, variable in variables.items():
        measured = {*dims} <= {*variable.dims} and name not in (*ancillary, *node)
        measured &= not any(key.startswith(("flag_", "instance_dim")) for key in variable.attrs)
        if owners is not None:
            variable = variable.isel({station: owners}, missing_dims="ignore")
        if variable.ndim or name in node or _axis(name, variable):
            for column in _levels(dataset, _axis(name, variable) or str(name), variable, dims):
                columns.append(column)
                describing.append(not measured)
    tidy = names.tidy("the dataset", (name for name, _ in columns))
    return Table(
        {dim: dataset.sizes[dim] for dim in dims},
        {name: variable for name, (_, variable) in zip(tidy, columns, strict=True)},
        tuple(name for name, so in zip(tidy[1:], describing[1:], strict=True) if so),
    )


def _time(dataset: Any) -> str:
    """The variable that times the readings. Others hold bounds, or dates of deployment."""
    variables = dataset.variables
    bounds = {v.attrs.get("bounds") or v.encoding.get("bounds") for v in variables.values()}
    times = [
        name
        for name, variable in variables.items()
        if variable.ndim and name not in bounds
        if variable.dtype.kind == "M" or " since " in variable.encoding.get("units", "")
    ] or [dim for dim in dataset.dims if dim in variables and names.speaks_of_time(str(dim))]
    if not times:
        raise NotALog("has no variable of times, with units such as 'hours since 2024-01-01'")

    def merit(name: str) -> tuple[bool, int]:
        stated = variables[name].attrs.get("standard_name") == "time"
        return stated or str(name).lower() == "time", variables[name].size

    return max(times, key=merit)


def _ragged(variables: dict[str, Any]) -> tuple[str, Any] | None:
    """The stations' dimension, and a variable with the station of each reading."""
    from xarray import Variable

    for name, variable in variables.items():
        if (along := variable.attrs.get("sample_dimension")) and variable.ndim:
            counts = variables.pop(name).fillna(0).values.astype(np.int64)
            return variable.dims[0], Variable(along, np.arange(len(counts)).repeat(counts))
        station = variable.attrs.get("instance_dimension")
        if any(station in other.dims for other in variables.values()):
            return station, variables.pop(name).to_base_variable().fillna(0).astype(np.int64)
    return None


def _station(variables: dict[str, Any], time: str, ids: str | None) -> str | None:
    """The dimension of the stations, if there are several."""
    along = {*variables[time].dims[-1:]}
    if ids:
        return next(iter(variables[ids].dims), None)
    placed = {d for n, v in variables.items() if _axis(n, v) for d in v.dims} - along
    if len(placed) > 1:
        raise NotALog("is a grid, and not time series: select the points of your nodes first")
    beside = sorted({d for v in variables.values() if along & {*v.dims} for d in v.dims} - along)
    found = (dim for dim in beside if dim in placed or names.says(str(dim), _NODE))
    return next(iter([*variables[time].dims[:-1], *found]), None)


def _axis(name: str, variable: Any) -> str | None:
    said = variable.attrs.get("standard_name"), str(name).lower()
    return next((axis for axis in _AXES if axis in said or axis[:3] in said), None)


def _levels(dataset: Any, name: str, variable: Any, dims: list[str]) -> Iterator[tuple[str, Any]]:
    """A variable's columns. One with a further dimension gives `temp (depth 5)` and so on."""
    further = [dim for dim in variable.dims if dim not in dims]
    if not further and variable.dtype.kind != "V":
        yield name, variable
    elif dims[-1] in variable.dims and variable.dtype.kind in "fiu":
        if prod(variable.sizes[dim] for dim in further) > limits.COLUMNS:
            raise NotALog(f"has more than the limit of {limits.COLUMNS:,} columns in {name}")
        for levels in product(*(enumerate(dataset[dim].values) for dim in further)):
            at = dict(zip(further, levels, strict=True))
            said = ", ".join(f"{dim} {_spelt(level)}" for dim, (_, level) in at.items())
            yield f"{name} ({said})", variable.isel({dim: place for dim, (place, _) in at.items()})


def _spelt(level: Any) -> str:
    return f"{level:g}" if isinstance(level, np.floating) else str(np.asarray(level).astype(str))
