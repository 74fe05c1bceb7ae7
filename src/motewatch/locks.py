"""A lock on a file, which ends with the process however that ends."""

import sqlite3
from pathlib import Path

from motewatch.errors import InputError


def locked(path: Path, refusal: str) -> sqlite3.Connection:
    """Closing it lets go. SQLite knows how to lock on every system."""
    lock = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise InputError(refusal) from None
    return lock
