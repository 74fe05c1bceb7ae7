"""Files that appear whole or not at all."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from motewatch.errors import InputError

HIDDEN = ".motewatch-"  # starts the name of every draft


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only if the block succeeds."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, so no file can be written there")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{path.parent} is not a folder") from None
    start = f"{HIDDEN}{zlib.crc32(os.fsencode(path.name)):08x}-"
    if HIDDEN not in str(path.parent):  # a folder of drafts is removed whole
        for left in path.parent.glob(f"{start}*"):  # by a run that was killed
            left.unlink(missing_ok=True)
    draft = path.with_name(f"{start}{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
