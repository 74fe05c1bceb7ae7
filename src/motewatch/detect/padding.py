"""Arrays and readings made to fit a network that has grown."""

from typing import Any

import numpy as np

from motewatch.detect.readings.series import Series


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
