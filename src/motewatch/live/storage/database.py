"""The state file: SQLite, in format 2. Bodies are MessagePack, which holds data and never code."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from motewatch.errors import InputError
from motewatch.live.fleet import schema
from motewatch.live.storage.unfiled import Unfiled

VERSION = 2
_ROWS_AT_ONCE = 250
_PAGE = 512  # bytes: a commit writes each page that it touches whole
_CACHED = 32_768  # KB of pages: a large commit that overflows them writes some twice
_REPAGED = 1 << 28  # bytes up to which a state with larger pages is rewritten
_APPLICATION = int.from_bytes(b"mote")
_FORMAT_1 = f"""
-- The last checkpoint, in parts that change at different rates; and the batches taken since.
CREATE TABLE parts (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE journal (id INTEGER PRIMARY KEY, body BLOB NOT NULL);
-- Judged readings, a batch to a row. `stamp` is what the retention goes by.
CREATE TABLE judged (id INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, body BLOB NOT NULL);
-- What tells a repeat: every reading kept, and the last messages that stated no time.
CREATE TABLE seen (time INTEGER, digest INTEGER, PRIMARY KEY (time, digest)) WITHOUT ROWID;
CREATE TABLE receipts (number INTEGER PRIMARY KEY, digest BLOB NOT NULL);
CREATE TABLE incidents (id TEXT PRIMARY KEY, status TEXT, stamp INTEGER NOT NULL, alert TEXT);
CREATE INDEX closed ON incidents (stamp) WHERE status = 'closed';
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, sink TEXT NOT NULL, body BLOB NOT NULL);
CREATE INDEX unsent ON outbox (sink, id);
CREATE TABLE set_aside (number INTEGER PRIMARY KEY, topic TEXT, reason TEXT, payload BLOB);
CREATE TABLE counts (name TEXT PRIMARY KEY, count INTEGER NOT NULL);
PRAGMA application_id = {_APPLICATION};
"""
_MIGRATIONS = _FORMAT_1, schema.SCHEMA  # each makes the next format of the one before


class Database:
    """Gathers changes, and commits them together. A commit that fails can be tried again."""

    def __init__(self, path: Path, writer: bool) -> None:
        self.path = path
        self._changes: list[tuple[str, Sequence[Any]]] = []
        self._urgent, self.unfiled = False, Unfiled()
        self._lock = FileLock(f"{path.resolve()}-lock", thread_local=False)
        if path.is_dir() or not (writer or path.exists()):
            raise InputError(f"there is no state file at {path}")
        try:
            if writer:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._lock.acquire(blocking=False)
            uri = f"{path.resolve().as_uri()}?mode={'rwc' if writer else 'ro'}"
            self._sql = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30)
            self._prepare(writer)
        except Timeout:
            raise InputError(f"another motewatch watch is using {path}") from None
        except sqlite3.DatabaseError as error:
            kind = OSError if is_full(error) else InputError
            raise kind(f"cannot use {path} as a state: {error}") from None

    def _prepare(self, writer: bool) -> None:
        if not writer:
            self._sql.execute("BEGIN")  # one snapshot, whatever the writer does meanwhile
        (application,), (version,), (tables,) = (
            self.rows(query).fetchone()
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if application != _APPLICATION and (tables or not writer):
            raise InputError(f"{self.path} is not a motewatch state")
        if version > VERSION:
            raise InputError(f"{self.path} has format {version}, from a later motewatch: upgrade")
        self.version: int = VERSION if writer else version
        if not writer:
            return
        if version < VERSION and self.path.stat().st_size < _REPAGED:
            with suppress(sqlite3.OperationalError):  # for a reader, or for want of room
                self._sql.executescript(
                    f"PRAGMA journal_mode = DELETE; PRAGMA page_size = {_PAGE}; VACUUM;"
                )
        self._sql.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST;"
            f"PRAGMA cache_size = -{_CACHED};"
            "PRAGMA journal_size_limit = 16777216; PRAGMA wal_autocheckpoint = 30000;"
        )
        if steps := "".join(_MIGRATIONS[version if tables else 0 :]):
            self._sql.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")

    def rows(self, query: str, *values: Any) -> sqlite3.Cursor:
        return self._sql.execute(query, values)

    def change(self, statement: str, *values: Any, urgent: bool = True) -> None:
        self._changes.append((statement, [values]))
        self._urgent |= urgent

    def change_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        if rows := list(rows):
            self._changes.append((statement, rows))
            self._urgent = True

    def insert_pairs(self, table: str, pairs: Iterable[tuple[Any, Any]]) -> None:
        """Many rows to a statement: one each would cost more than judging the readings does."""
        flat, width = list(chain.from_iterable(pairs)), 2 * _ROWS_AT_ONCE
        whole = len(flat) - len(flat) % width
        statement = f"INSERT INTO {table} VALUES (?, ?)"
        many = (flat[start : start + width] for start in range(0, whole, width))
        self.change_each(statement + ", (?, ?)" * (_ROWS_AT_ONCE - 1), many)
        self.change_each(statement, zip(flat[whole::2], flat[whole + 1 :: 2], strict=True))

    def commit(self, lazily: bool = False) -> None:
        """On return the changes are on the disk. On an error none is, and all are still here.

        `lazily` leaves them for a later commit if none is urgent.
        """
        if not (self._urgent if lazily else self._changes):
            return
        try:
            self._sql.execute("BEGIN IMMEDIATE")
            for statement, rows in self._changes:
                self._sql.executemany(statement, rows)
            self._sql.execute("COMMIT")
        finally:
            self._sql.rollback()
        self._changes, self._urgent = [], False

    def close(self) -> None:
        self._sql.close()
        self._lock.release()


def is_full(error: sqlite3.Error) -> bool:
    """Whether the disk took no more, which time may mend."""
    return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
