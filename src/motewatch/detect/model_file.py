"""Models and engine states as bytes: versioned MessagePack, which holds data and never code."""

import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from motewatch.detect.engine import State
from motewatch.detect.joint.residuals import boundary_from_data
from motewatch.detect.model import Model
from motewatch.detect.neighbours.consensus import NEIGHBOURS
from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.records import JOINT, LIMITS, LINK, MEMORY, PROFILE, VERDICT
from motewatch.detect.settings import Settings
from motewatch.errors import InputError

VERSION = 2
_MAGIC = b"motewatch model\n"
_MODEL_ARRAYS: dict[str, Any] = {
    "profiles": PROFILE,
    "intervals": np.float64,
    "silences": np.float64,
    "neighbours": np.int32,
    "links": LINK,
    "joints": JOINT,
}
_STATE_ARRAYS: dict[str, Any] = {
    "alone": MEMORY,
    "together": MEMORY,
    "latest": np.int64,
    "recent_cells": VERDICT,
    "waiting": np.int64,
}
_DAMAGE = (msgspec.DecodeError, AttributeError, KeyError, TypeError, ValueError)


def model_to_bytes(model: Model) -> bytes:
    data = {field.name: getattr(model, field.name) for field in fields(model)}
    data |= {name: pack(data[name]) for name in _MODEL_ARRAYS}
    data["boundaries"] = [boundary and boundary.to_data() for boundary in model.boundaries]
    return _MAGIC + _seal(data)


def model_from_bytes(stored: bytes, name: str = "the model") -> Model:
    if not stored.startswith(_MAGIC):
        raise InputError(f"{name} is not a motewatch model")
    data = _unseal(stored[len(_MAGIC) :], name)
    try:
        model = Model(
            nodes=msgspec.convert(data["nodes"], tuple[str, ...]),
            channels=msgspec.convert(data["channels"], tuple[str, ...]),
            clock=bool(data["clock"]),
            settings=msgspec.convert(data["settings"], Settings),
            boundaries=tuple(
                stored and boundary_from_data(stored) for stored in data["boundaries"]
            ),
            **{field: unpack(data[field], dtype) for field, dtype in _MODEL_ARRAYS.items()},
        )
        _check_shapes(model)
        for limit in LIMITS if "radius" in data["profiles"] else ():  # in format 1 it scaled them
            model.profiles[limit] *= unpack(data["profiles"]["radius"], np.float64)
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged: {error}") from error
    return model


def load_model(path: str | Path) -> Model:
    """Open the `model.mw` that a scan wrote."""
    try:
        return model_from_bytes(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error


def state_to_bytes(state: State) -> bytes:
    data: dict[str, Any] = {name: pack(getattr(state, name)) for name in _STATE_ARRAYS}
    return _seal(data | {"recent": pack_series(state.recent)})


def state_from_bytes(stored: bytes, name: str = "the state") -> State:
    data = _unseal(stored, name)
    try:
        arrays = {field: unpack(data[field], dtype) for field, dtype in _STATE_ARRAYS.items()}
        return State(recent=unpack_series(data["recent"]), **arrays)
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged: {error}") from error


def _seal(data: dict[str, Any]) -> bytes:
    body = msgspec.msgpack.encode(data)
    return msgspec.msgpack.encode((VERSION, zlib.crc32(body), body))


def _unseal(stored: bytes, name: str) -> Any:
    try:
        version, checksum, body = msgspec.msgpack.decode(stored, type=tuple[int, int, bytes])
        data = msgspec.msgpack.decode(body) if version <= VERSION else None
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"{name} is damaged: {error}") from error
    if version > VERSION:
        raise InputError(f"{name} has format {version}, from a later motewatch: upgrade to open it")
    if checksum != zlib.crc32(body):
        raise InputError(f"{name} is damaged: its checksum is wrong")
    return data


def _check_shapes(model: Model) -> None:
    """Compiled loops check no index, so a file must be known to be consistent."""
    nodes, channels = len(model.nodes), len(model.channels)
    width = model.neighbours.shape[-1]
    shapes = [
        (nodes, channels),
        (nodes,),
        (nodes,),
        (nodes, width),
        (nodes, width, channels),
        (nodes,),
    ]
    if (
        [getattr(model, name).shape for name in _MODEL_ARRAYS] != shapes
        or len(model.boundaries) != nodes
        or (model.neighbours >= nodes).any()
        or width > NEIGHBOURS
    ):
        raise ValueError("its parts do not fit each other")
    for boundary, width in zip(model.boundaries, model.profiles["joined"].sum(axis=1), strict=True):
        if boundary and len(boundary.shift) != width:
            raise ValueError("a boundary does not fit its node's channels")
