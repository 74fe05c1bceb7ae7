"""The file in which a scan leaves what the next one carries on from."""

import zlib
from pathlib import Path

import msgspec

from motewatch.atomic import atomic
from motewatch.detect.model import Model
from motewatch.errors import InputError

VERSION = 2
_MAGIC = b"motewatch scan state\n"
_PERIODS, _PERIOD_BYTES = 36, 1 << 26  # the latest periods are kept, within both


class Checkpoint(msgspec.Struct):
    """Where a scan left its nodes."""

    nodes: tuple[str, ...]
    model: int  # the mark of the model that it belongs to
    state: bytes  # which has its own version and checksum
    channels: tuple[str, ...] = ()  # unknown in format 1


class Period(msgspec.Struct):
    """A finished scan: enough to know its logs again, and to judge them as it did.

    `first` and `last` are the middle ones of its nodes' first and last times, and `nodes` are
    a few of their names.
    """

    first: int
    last: int
    readings: int
    nodes: tuple[str, ...]
    start: Checkpoint | None
    learnt: bytes  # its model, unless it was given one
    zoned: bool | None = None  # whether its times were in UTC, or as written


class StateFile(Checkpoint):
    """The last checkpoint, which is all that format 1 has, and what came before it."""

    version: int = 1
    clock: bool | None = None
    periods: list[Period] = []
    history: bytes = b""


class _Version(msgspec.Struct):
    version: int = 1


def save_state(path: Path, stored: StateFile) -> None:
    periods: list[Period] = []
    size = 0
    for period in reversed(stored.periods[-_PERIODS:]):
        size += len(period.learnt) + len(period.start.state if period.start else b"")
        if size <= _PERIOD_BYTES or not periods:
            periods.insert(0, period)
    stored = msgspec.structs.replace(stored, version=VERSION, periods=periods)
    with atomic(path) as draft:
        draft.write_bytes(_MAGIC + msgspec.msgpack.encode(stored))


def load_state(path: Path) -> StateFile | None:
    """None if the file is yet to be written."""
    if not path.exists():
        return None
    try:
        with path.open("rb") as file:
            body = file.read() if file.read(len(_MAGIC)) == _MAGIC else None
        if body and (version := msgspec.msgpack.decode(body, type=_Version).version) <= VERSION:
            return msgspec.msgpack.decode(body, type=StateFile)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"cannot read the state {path}: {error}") from error
    if body:
        raise InputError(f"{path} has format {version}, from a later motewatch: upgrade to open it")
    raise InputError(f"{path} is not the state of a scan")


def mark_of(model: Model, nodes: int) -> int:
    """A checksum of what a state rests on, which another sensitivity leaves as it is."""
    centres, neighbours = model.profiles["centre"][:nodes], model.neighbours[:nodes]
    return zlib.crc32(centres.astype("<f8").tobytes() + neighbours.astype("<i4").tobytes())
