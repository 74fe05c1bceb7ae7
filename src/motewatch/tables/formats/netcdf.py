"""NetCDF files and xarray datasets. Fill values, scaling and times are decoded by xarray."""

import re
import warnings
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.cells.block import Block, counting, placed
from motewatch.tables.formats.stations import as_table

_ZONED = re.compile(r"(?i)(z|utc|gmt|:\d\d(\.\d+)? ?[-+]\d\d?(:?\d\d)?)\s*$")
_UNWRITTEN = 9.9e36  # the library's own fill value for floats lies just above


def is_dataset(source: object) -> bool:
    return any(kind.__module__.startswith("xarray") for kind in type(source).__mro__)


def from_file(file: int, name: str, stored: Path | bytes) -> Iterator[Block]:
    try:
        import netCDF4
        import xarray
    except ImportError:
        raise InputError(f"{name} is NetCDF: pip install 'motewatch[netcdf]' to read it") from None
    path, memory = (stored, None) if isinstance(stored, Path) else (Path("packed"), stored)
    try:
        with netCDF4.Dataset(path, memory=memory) as opened:
            store = xarray.backends.NetCDF4DataStore(opened)
            yield from from_dataset(file, xarray.open_dataset(store, decode_cf=False))
    except InputError:
        raise
    except (OSError, RuntimeError, ValueError, IndexError, OverflowError) as error:
        reason = getattr(error, "strerror", "") or re.split(r"\. |\n", str(error))[0]
        raise InputError(f"cannot read {name} as NetCDF: {reason}") from None


def from_dataset(file: int, dataset: Any) -> Iterator[Block]:
    """The dataset in blocks of bounded size. A row's number stands for its line."""
    import xarray

    if isinstance(dataset, xarray.DataArray):
        dataset = dataset.to_dataset(name=dataset.name or "value")
    with warnings.catch_warnings(action="ignore"):  # of old habits, which it reads all the same
        sizes, columns, describing = as_table(xarray.decode_cf(dataset, decode_timedelta=False))
    units = {name: str(each.attrs.get("units", "1")) for name, each in columns.items()}
    units = {name: unit for name, unit in units.items() if unit != "1"}
    measured = [name for name in list(columns)[1:] if name not in describing]
    longest, line = max(sizes, key=sizes.__getitem__), 1
    step = max(1, limits.BLOCK_CELLS * sizes[longest] // (prod(sizes.values()) * len(columns) or 1))
    for start in range(0, sizes[longest], step):
        part = {longest: slice(start, start + step)}
        shape = sizes | {longest: min(step, sizes[longest] - start)}
        cells = pl.DataFrame(
            _cells(variable.isel(part, missing_dims="ignore"), shape).alias(name)
            for name, variable in columns.items()
        )
        if len(sizes) > 1 and measured:  # an array of nodes by times is padded where they differ
            cells = cells.filter(pl.any_horizontal(pl.col(measured).is_not_null()))
        cells = placed(cells, file, counting(line, cells.height))
        yield Block(cells, "NetCDF", units, describing=describing)
        line += cells.height


def _cells(variable: Any, shape: dict[str, int]) -> pl.Series:
    values = variable.set_dims(shape).values.ravel()
    if values.dtype.kind == "M":
        units = variable.encoding.get("units", "")
        # Days or hours as floats are only near the times that they mean.
        step = "1ms" if re.match("(?i)[dh]|min", units) else "1us"
        times = pl.Series(values if values.dtype == "M8[ns]" else values.astype("M8[us]"))
        times = times.dt.round(step).cast(pl.Datetime("us"))
        return times.dt.replace_time_zone("UTC") if _ZONED.search(units) else times
    if values.dtype.kind == "f":
        return pl.Series(np.where(np.abs(values) < _UNWRITTEN, values, np.nan), nan_to_null=True)
    if values.dtype.kind in "OSUT":
        return pl.Series([_text(value) or None for value in values.tolist()], dtype=pl.String)
    return pl.Series(values)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None or value != value else str(value)
