"""The running totals. Those that every message moves ride in its row of the journal."""

from collections import Counter

from motewatch.live.storage.database import Database

_MOVING = ("messages", "readings", "judged")
_IN_JOURNAL = (
    "UPDATE journal SET messages = ?, readings = ?, judged = ? "
    "WHERE id = (SELECT max(id) FROM journal)"
)
_STORE = "INSERT INTO totals VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET count = excluded.count"


class Totals:
    """Stores what has changed in `counts`. The view of that name gives them all."""

    def __init__(self, database: Database) -> None:
        self._database, self.counts = database, Counter(dict(database.rows("SELECT * FROM counts")))
        self._filed, self._stored = dict(database.rows("SELECT * FROM totals")), dict(self.counts)

    def store(self, journaled: bool) -> list[str]:
        """`journaled` says that this turn has written a row of the journal. Returns what rose."""
        counts = self.counts
        risen = [name for name, count in counts.items() if count != self._stored.get(name)]
        if journaled and {*risen} <= {*_MOVING}:
            self._database.change(_IN_JOURNAL, *(counts[name] for name in _MOVING))
        elif risen:
            self.file()
        self._stored = dict(counts)
        return [name for name in risen if counts[name]]

    def file(self) -> None:
        """At the latest, before the journal is emptied."""
        changed = [pair for pair in self.counts.items() if pair[1] != self._filed.get(pair[0])]
        self._database.change_each(_STORE, changed)
        self._filed = dict(self.counts)
