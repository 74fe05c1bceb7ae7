"""The file in which a scan leaves its nodes' last state, for the next scan to carry on from."""

import zlib
from pathlib import Path

import msgspec
import numpy as np

from motewatch.atomic import atomic
from motewatch.detect.engine import State, restart_nodes
from motewatch.detect.model import Model
from motewatch.detect.model_file import state_from_bytes, state_to_bytes
from motewatch.errors import InputError

_MAGIC = b"motewatch scan state\n"


class _Stored(msgspec.Struct):
    nodes: tuple[str, ...]
    model: int  # the checksum of the model that it belongs to
    state: bytes  # which has its own version and checksum


def save_state(path: Path, model: Model, state: State) -> None:
    stored = _Stored(model.nodes, _checksum(model, len(model.nodes)), state_to_bytes(state))
    with atomic(path) as draft:
        draft.write_bytes(_MAGIC + msgspec.msgpack.encode(stored))


def load_state(path: Path, model: Model | None) -> tuple[Model | None, State | None]:
    """The model with the nodes that have joined since it was learnt, and the state to go on from.

    There is none if the file is yet to be written, or if there is no model: learning starts afresh.
    """
    if not path.exists():
        return model, None
    stored = _stored(path)
    if model is None:
        return None, None
    model, count = model.including(stored.nodes), len(stored.nodes)
    state = state_from_bytes(stored.state, str(path))
    if (
        model.nodes[:count] != stored.nodes
        or _checksum(model, count) != stored.model
        or state.alone.shape != (count, len(model.channels))
    ):
        raise InputError(f"{path} was left by another model: delete it to start afresh")
    return model, state


def resumed_state(state: State, model: Model, node: np.ndarray, time: np.ndarray) -> State:
    """The state with fresh rows for new nodes, if any of these readings comes after it."""
    state = state.grown(*model.profiles.shape)
    if not (time > state.latest[node]).any():
        raise InputError(
            "the state is already past every reading of these logs: "
            "to judge them again, leave out --state"
        )
    # Others have moved on, so a node that is past all these logs was sent there by a wrong clock.
    restart_nodes(state, np.flatnonzero(state.latest > time.max()))
    return state


def _stored(path: Path) -> _Stored:
    try:
        with path.open("rb") as file:
            if file.read(len(_MAGIC)) == _MAGIC:
                return msgspec.msgpack.decode(file.read(), type=_Stored)
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"cannot read the state {path}: {error}") from error
    raise InputError(f"{path} is not the state of a scan")


def _checksum(model: Model, nodes: int) -> int:
    """A checksum of what a state rests on, which another sensitivity leaves as it is."""
    centres, neighbours = model.profiles["centre"][:nodes], model.neighbours[:nodes]
    return zlib.crc32(centres.astype("<f8").tobytes() + neighbours.astype("<i4").tobytes())
