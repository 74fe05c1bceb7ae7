"""The notes that are in force, as the state keeps them."""

import time

from motewatch.live.storage.database import Database
from motewatch.notes.table import Note, Notes


def load_notes(database: Database) -> Notes:
    rows = database.rows("SELECT * FROM notes ORDER BY rowid") if database.version > 1 else ()
    return Notes(tuple(map(Note._make, rows)))


def store_notes(database: Database, notes: Notes) -> None:
    database.change("DELETE FROM notes")
    database.change_each("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", notes.rows)


def present(network: int, clock: bool, aware: bool) -> tuple[int, ...]:
    """What "now" may mean to whoever writes a note: the network's time, or this machine's.

    So "mute from now on" holds at once, though the next reading is an hour away.
    """
    if not clock:
        return (network,)
    local = 0 if aware else time.localtime().tm_gmtoff
    return network, time.time_ns() // 1000 + local * 1_000_000
