"""Arrays as plain data, for model and state files.

A record array is stored field by field under its names, so a later layout can read an earlier one.
"""

from typing import Any

import numpy as np

from motewatch.detect.series import Series

_SERIES_TYPES = (np.int32, np.int64, np.float64, np.int64)


def pack(array: np.ndarray) -> Any:
    if array.dtype.names:
        return {name: pack(array[name]) for name in array.dtype.names}
    return [array.dtype.str, array.shape, array.tobytes()]


def unpack(data: Any, dtype: Any) -> np.ndarray:
    if isinstance(data, dict):
        columns = {name: unpack(data[name], dtype[name]) for name in dtype.names}
        records = np.zeros(columns[dtype.names[0]].shape, dtype)
        for name, column in columns.items():
            records[name] = column
        return records
    kind, shape, raw = data
    return np.frombuffer(raw, kind).reshape(shape).astype(dtype)


def pack_series(series: Series) -> list[Any]:
    return [pack(column) for column in series]


def unpack_series(data: list[Any]) -> Series:
    return Series(*map(unpack, data, _SERIES_TYPES))
