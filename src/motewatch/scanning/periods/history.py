"""The bounded history of readings from which a scan with a state goes on learning."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from motewatch.detect.days import DAY
from motewatch.detect.learning.sample import phase_of
from motewatch.detect.packing import pack_series, unpack_series
from motewatch.detect.readings.series import Series
from motewatch.errors import InputError
from motewatch.notes.table import node_slices
from motewatch.scanning.inventory import Inventory

_VALUES = 3_000_000  # in all, unless the nodes are too many for `_LEAST` readings each
_LEAST, _MOST = 500, 40_000
_BLOCKS, _LEAST_BLOCK = 8, 60  # blocks that a node has room for, and readings in one


class Thinning(NamedTuple):
    """Keeps at `most` so many readings of each node, in blocks that lie closer towards `now`.

    A block's rank is its age times a number that is spread evenly between 0 and 1. So the share
    that is kept falls as 1 / age, a past season leaves some days, and nodes keep the same blocks.
    """

    most: int
    block: int  # a day, if enough days fit
    now: int

    @classmethod
    def at(cls, log: Inventory, sensors: int) -> "Thinning":
        most = int(np.clip(_VALUES // sensors, _LEAST, _MOST))
        interval = np.median((log.last.clip(*log.span) - log.first.clip(*log.span)) / log.counts)
        block = max(_LEAST_BLOCK * interval, min(DAY, most // _BLOCKS * interval), 1)
        return cls(most, int(block), log.span[1])

    def of(self, series: Series) -> Series:
        kept = [np.empty(0, np.int64)]
        for _, own in node_slices(series.node):
            blocks = series.time[own] // self.block
            ranks = (np.abs(self.now // self.block - blocks) + 1) * phase_of(blocks)
            kept.append(own.start + np.sort(ranks.argsort(kind="stable")[: self.most]))
        return series.take(np.concatenate(kept))


def joined(*parts: Series) -> Series:
    return Series(*map(np.concatenate, zip(*parts, strict=True))).sorted()


def history_to_bytes(series: Series, channels: Sequence[str]) -> bytes:
    """Compressed, which also gives it a checksum."""
    series = series._replace(ticket=np.zeros_like(series.ticket))
    return zlib.compress(msgspec.msgpack.encode([channels, pack_series(series)]), 1)


def history_from_bytes(stored: bytes, nodes: int, channels: Sequence[str], name: str) -> Series:
    """The history of the first so many nodes, with a column for each of `channels`."""
    if not stored:
        return Series.empty(len(channels))
    try:
        theirs, packed = msgspec.msgpack.decode(zlib.decompress(stored))
        series = with_channels(unpack_series(packed), theirs, channels)
    except (zlib.error, msgspec.DecodeError, ValueError, TypeError, IndexError) as error:
        raise InputError(f"{name} is damaged: {error}") from error
    return series.take(np.flatnonzero((series.node >= 0) & (series.node < nodes))).sorted()


def with_channels(series: Series, theirs: Sequence[str], wanted: Sequence[str]) -> Series:
    """With other columns, of which those that it lacks are empty."""
    if tuple(theirs) == tuple(wanted):
        return series
    columns = np.array([theirs.index(name) if name in theirs else -1 for name in wanted])
    return series._replace(values=np.where(columns < 0, np.nan, series.values.take(columns, 1)))
