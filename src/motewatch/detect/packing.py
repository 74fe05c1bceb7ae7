"""Arrays as plain data, for model and state files.

A record array is stored field by field under its names, so a later layout can read an earlier one:
a field that was not stored is off.
"""

from typing import Any

import numpy as np

from motewatch.detect.readings.series import Series
from motewatch.detect.records import OFF

_SERIES_TYPES = (np.int32, np.int64, np.float64, np.int64)
_RENAMED = {  # since format 1
    "knee": "ratios_above",
    "own": "baseline",
    "doubt": "normal_for",
    "crest": "peak_residual",
    "loudness": "roughness",
}


def pack(array: np.ndarray) -> Any:
    if array.dtype.names:
        return {name: pack(array[name]) for name in array.dtype.names}
    return [array.dtype.str, array.shape, array.tobytes()]


def unpack(data: Any, dtype: Any) -> np.ndarray:
    if isinstance(data, dict):
        stored = {_RENAMED.get(name, name): column for name, column in data.items()}
        records = np.zeros(next(iter(data.values()))[1], dtype)
        for name in dtype.names:
            known = name in stored
            records[name] = unpack(stored[name], dtype[name].base) if known else OFF.get(name, 0)
        return records
    kind, shape, raw = data
    return np.frombuffer(raw, kind).reshape(shape).astype(dtype)


def pack_series(series: Series) -> list[Any]:
    return [pack(column) for column in series]


def unpack_series(data: list[Any]) -> Series:
    return Series(*map(unpack, data, _SERIES_TYPES))
