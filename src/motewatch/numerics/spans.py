"""Spans of rows, `start[i]` to `end[i]`. A node's readings are one, and so move as a block."""

import math

import numpy as np

from motewatch.numerics.jit import compiled, embedded, unsigned


@embedded
def first_from(times: np.ndarray, low: int, high: int, time: int) -> int:
    """The first of rows `low` to `high` at or after a time, or else `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if times[middle] < time else (low, middle)
    return low


@compiled
def firsts_from(
    times: np.ndarray, start: np.ndarray, end: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """`first_from` for each span."""
    rows = np.empty(len(start), np.int64)
    for i in range(len(rows)):
        rows[i] = first_from(times, start[i], end[i], at[i])
    return rows


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where spans of these lengths start when laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def ranges(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The rows of the spans, one after another."""
    to = offsets(end - start)
    return (start - to[:-1]).repeat(end - start) + np.arange(to[-1])


def take_spans(start: np.ndarray, end: np.ndarray, *arrays: np.ndarray) -> list[np.ndarray]:
    """`array[ranges(start, end)]` of each array."""
    to = offsets(end - start)
    taken = [np.empty((to[-1], *array.shape[1:]), array.dtype) for array in arrays]
    for array, target in zip(arrays, taken, strict=True):
        copy_spans(array, start, end, target, to)
    return taken


def copy_spans(
    source: np.ndarray, start: np.ndarray, end: np.ndarray, target: np.ndarray, to: np.ndarray
) -> None:
    """Copy each span to row `to[i]` of a C-ordered array of the same type."""
    size = source.itemsize * math.prod(source.shape[1:])
    _copy_bytes(source.ravel().view(np.uint8), start, end, target.ravel().view(np.uint8), to, size)


@compiled
def _copy_bytes(
    source: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    target: np.ndarray,
    to: np.ndarray,
    size: int,
) -> None:
    for i in range(len(start)):
        here, there = unsigned(size * start[i]), unsigned(size * to[i])
        for byte in range(unsigned(size * (end[i] - start[i]))):
            target[there + byte] = source[here + byte]


def inverse(order: np.ndarray) -> np.ndarray:
    """The order that undoes one."""
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places
