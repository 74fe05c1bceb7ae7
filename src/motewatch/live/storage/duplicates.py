"""Telling a reading that has come before from a new one."""

import zlib
from hashlib import blake2b
from itertools import filterfalse

import numpy as np

from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import Arrivals
from motewatch.live.payloads.values import is_marker
from motewatch.live.storage.database import Database
from motewatch.numerics.spreading import mixed


def keys(batch: Arrivals) -> list[tuple[int, int]]:
    """Each reading's time, and 64 bits of its node, values and other fields.

    They are stored, so this must never change. A channel with no value adds nothing.
    """
    columns = mixed(np.arange(1, batch.values.shape[1] + 1, dtype=np.uint64))
    parts = mixed(np.ascontiguousarray(batch.values).view(np.uint64) ^ columns)
    missing = np.isnan(batch.values) | is_marker(batch.values)
    digests = parts.sum(axis=1, where=~missing, dtype=np.uint64)
    who = batch.node.astype(np.uint64) << np.uint64(32)
    if any(batch.carried):
        who |= np.fromiter(map(zlib.crc32, batch.carried), np.uint64)
    digests += mixed(mixed(who + np.uint64(1)))
    return list(zip(batch.time.tolist(), digests.view(np.int64).tolist(), strict=True))


def without_repeats(batch: Arrivals, database: Database) -> Arrivals:
    """The readings that are not yet stored, which are noted as seen."""
    if not len(batch.time):
        return batch
    found = keys(batch)
    unfiled = database.unfiled.seen
    new = dict.fromkeys(filterfalse(unfiled.__contains__, found))
    (newest,) = database.rows("SELECT max(time) FROM seen").fetchone()
    if newest is not None:
        query = "SELECT 1 FROM seen WHERE time = ? AND digest = ?"
        for row in np.flatnonzero(batch.time <= newest).tolist():
            if database.rows(query, *found[row]).fetchone():
                new.pop(found[row], None)
    unfiled |= new
    if len(new) == len(found):
        return batch
    rows = [row for row, key in enumerate(found) if new.pop(key, False) is None]
    return batch.take(np.array(rows, np.int64))


def receipt(message: Message) -> bytes:
    """What a redelivered message has in common with its first delivery."""
    head = f"{message.packet} {message.topic}\0".encode()
    return blake2b(head + message.payload, digest_size=8).digest()
