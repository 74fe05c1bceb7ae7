"""The folder in which a large scan keeps its work, so that a second try can take it up."""

import io
import json
import mmap
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import polars as pl
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from motewatch.atomic import atomic

Kept = TypeVar("Kept")

_HEADER = 512  # bytes for an array's type and shape


@dataclass(frozen=True)
class Workspace:
    """Every file in it appears whole or not at all."""

    folder: Path

    @classmethod
    def open(cls, out: Path, name: str) -> "Workspace":
        """The workspace of this name, as an earlier try left it."""
        folder = out.absolute() / name
        with atomic(folder / "README") as draft:
            draft.write_text("The work of an unfinished scan. Run it again, or delete this.\n")
        return cls(folder)

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def check(self) -> None:
        if not (self / "README").exists():
            raise FileNotFoundError(
                f"a worker cannot find {self.folder}: every machine must see the output folder at "
                "the same path, and only one scan at a time may write to it"
            )

    def once(self, name: str, kind: type[Kept], compute: Callable[[], Kept]) -> Kept:
        """What `compute` gives, or gave on an earlier try."""
        path = self / f"done/{name}"
        if path.exists():
            return self.recall(name, kind)
        outcome = compute()
        with atomic(path) as draft:
            draft.write_bytes(msgspec.msgpack.encode(outcome, enc_hook=_encoded))
        return outcome

    def recall(self, name: str, kind: type[Kept]) -> Kept:
        """What was computed `once`."""
        stored = (self / f"done/{name}").read_bytes()
        return msgspec.msgpack.decode(stored, type=kind, dec_hook=_decoded)

    def save(self, name: str, data: np.ndarray | pl.DataFrame) -> None:
        with atomic(self / name) as draft, draft.open("wb") as file:
            _write(data, file)

    def array(self, name: str) -> np.ndarray:
        """A saved array, of which only the parts that are looked at are read."""
        with (self / name).open("rb") as file:
            return _array(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))

    def frame(self, name: str) -> pl.DataFrame:
        with (self / name).open("rb") as file:
            return pl.read_ipc(file)

    def discard(self, name: str = "") -> None:
        """Remove a folder of the workspace, or all of it."""
        shutil.rmtree(self / name, ignore_errors=True)


def _write(data: np.ndarray | pl.DataFrame, file: Any) -> None:
    if isinstance(data, pl.DataFrame):
        data.write_ipc(file)
    else:
        file.write(json.dumps([dtype_to_descr(data.dtype), data.shape]).encode().ljust(_HEADER))
        file.write(data.ravel().view(np.uint8))


def _array(stored: Any) -> np.ndarray:
    """Not `np.load`, whose parser of headers can fail in threads on Python 3.11."""
    kind, shape = json.loads(stored[:_HEADER])
    described: Any = kind if isinstance(kind, str) else list(map(tuple, kind))
    return np.ndarray(shape, descr_to_dtype(described), stored, _HEADER)


def _encoded(value: Any) -> Any:
    if isinstance(value, Path):
        return bytes(value)
    _write(value, stored := io.BytesIO())
    return stored.getvalue()


def _decoded(kind: type, stored: bytes) -> Any:
    if kind is Path:
        return Path(os.fsdecode(stored))
    return pl.read_ipc(io.BytesIO(stored)) if kind is pl.DataFrame else _array(bytearray(stored))
