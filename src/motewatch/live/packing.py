"""Arrays as plain data for the state file, in the model file's own encoding."""

from typing import Any

import numpy as np

from motewatch.network.model_file import _SERIES_TYPES
from motewatch.network.model_file import _pack as pack
from motewatch.network.model_file import _unpack as unpack
from motewatch.network.series import Series

__all__ = ["joined", "pack", "pack_series", "padded", "unpack", "unpack_series", "widened"]


def pack_series(series: Series) -> list[Any]:
    return [pack(column) for column in series]


def unpack_series(data: list[Any]) -> Series:
    return Series(*map(unpack, data, _SERIES_TYPES))


def padded(array: np.ndarray, shape: tuple[int, ...], fill: Any = 0) -> np.ndarray:
    """The array, in the first corner of a larger one."""
    if array.shape == shape:
        return array
    larger = np.full(shape, fill, array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def widened(series: Series, channels: int) -> Series:
    """The readings, with no value in the channels that came after them."""
    return series._replace(values=padded(series.values, (len(series.time), channels), np.nan))


def joined(pieces: list[Series], channels: int) -> Series:
    pieces = [widened(piece, channels) for piece in pieces or [Series.empty(channels)]]
    return Series(*map(np.concatenate, zip(*pieces, strict=True)))
