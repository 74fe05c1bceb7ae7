"""Each node as it is now, read from a state without the engine, and so at once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from motewatch.detect.codes import NOT_EVALUATED, SEVERITIES
from motewatch.live.fleet.incidents import Incident, open_incidents, rank
from motewatch.live.fleet.latest import UNHEARD, Latest, names
from motewatch.live.fleet.stored_notes import load_notes, present
from motewatch.live.storage.database import Database
from motewatch.notes.table import RETIRED, Notes

NEEDING_ATTENTION = SEVERITIES[::-1]
CONDITIONS = (*NEEDING_ATTENTION, "unheard", "muted", "learning", "ok", "retired")  # worst first
# Lines that were printed leave the outbox only with the next commit, so they do not count.
_UNSENT = "SELECT count(*) FROM outbox WHERE sink != 'stdout'"


@dataclass(frozen=True)
class Fleet:
    """What a state says of its nodes, at one moment."""

    nodes: Sequence[str]
    channels: Sequence[str]
    latest: Latest
    incidents: list[Incident]
    notes: Notes
    unsent: int
    refused: int

    @classmethod
    def read(cls, state: Path) -> "Fleet":
        with closing(Database(state, writer=False)) as database:
            (unsent,) = database.rows(_UNSENT).fetchone()
            refused = dict(database.rows("SELECT name, count FROM counts")).get("refused", 0)
            incidents, notes = open_incidents(database), load_notes(database)
            return cls(*_sensors(database), incidents, notes, unsent, refused)

    @cached_property
    def newest(self) -> int:
        """The time of the last reading of any node."""
        return int(self.latest.heard.max(initial=UNHEARD))

    @property
    def last_reading(self) -> str | int | None:
        return self.texts(np.array([self.newest]))[0]

    @cached_property
    def incidents_of(self) -> dict[str, list[Incident]]:
        """Each node's, worst first."""
        found = defaultdict(list)
        for incident in sorted(self.incidents, key=lambda i: (-rank(i.alert), i.alert["start"])):
            for node in incident.alert["nodes"]:
                found[node].append(incident)
        return dict(found)

    @cached_property
    def conditions(self) -> list[str]:
        """Each node's, of `CONDITIONS`."""
        flags = self.latest.last["flag"]
        learning = ((flags == 0) | (flags == NOT_EVALUATED)).all(axis=1)
        quiet = np.select([self.latest.heard == UNHEARD, learning], ["unheard", "learning"], "ok")
        return list(map(self._condition, self.nodes, quiet.tolist()))

    @cached_property
    def worst_first(self) -> list[int]:
        """The rows of the nodes."""
        ranks = map(CONDITIONS.index, self.conditions)
        counts = (-len(self.incidents_of.get(node, ())) for node in self.nodes)
        keys = zip(
            ranks, counts, map(len, self.nodes), self.nodes, range(len(self.nodes)), strict=True
        )
        return [key[-1] for key in sorted(keys)]

    def needing_attention(self, node: str) -> list[Incident]:
        """A node's open incidents, worst first, but for real events and what is muted."""
        incidents = self.incidents_of.get(node, ())
        return [i for i in incidents if i.alert["kind"] != "event" and node not in i.muted]

    def counts(self) -> dict[str, int]:
        """How many nodes are in each condition that any is in."""
        counts = Counter(self.conditions)
        return {condition: counts[condition] for condition in CONDITIONS if counts[condition]}

    def to_data(self) -> dict[str, Any]:
        """What `status --json` prints."""
        return {
            "last_reading": self.last_reading,
            "conditions": self.counts(),
            "unsent": self.unsent,
            "refused": self.refused,
            "nodes": self.describe(self.worst_first),
        }

    def describe(self, rows: list[int]) -> list[dict[str, Any]]:
        """Some nodes, as plain data."""
        last, heard = self.latest.last[rows], self.texts(self.latest.heard[rows])
        place, channel = np.nonzero(last["flag"])
        last, values = last[place, channel], [dict[str, Any]() for _ in rows]
        columns = (column.tolist() for column in (place, channel, last["value"], last["flag"]))
        for time, at, number, value, flag in zip(self.texts(last["time"]), *columns, strict=True):
            value = value if value == value else None
            values[at][self.channels[number]] = {"time": time, "value": value, "flag": flag}
        return [
            {
                "node": (node := self.nodes[row]),
                "condition": self.conditions[row],
                "last_heard": heard[at],
                "values": values[at],
                "incidents": [_for_node(i, node) for i in self.incidents_of.get(node, ())],
            }
            for at, row in enumerate(rows)
        ]

    def texts(self, times: np.ndarray) -> list[str | int | None]:
        """Times as alerts have them."""
        if not self.latest.clock:
            return [None if time == UNHEARD else time for time in times.tolist()]
        zone, dates = "Z" * self.latest.aware, np.datetime_as_string(times.astype("datetime64[us]"))
        return [None if d == "NaT" else d.removesuffix(".000000") + zone for d in dates.tolist()]

    def _condition(self, node: str, otherwise: str) -> str:
        if node not in self.incidents_of and not self.notes:
            return otherwise
        if loud := self.needing_attention(node):
            return str(loud[0].alert["severity"])
        if any(self.notes.covering(node, None, t, [RETIRED]) for t in self._now):
            return "retired"
        muted = any(node in incident.muted for incident in self.incidents_of.get(node, ()))
        return "muted" if muted else otherwise

    @cached_property
    def _now(self) -> tuple[int, ...]:
        return present(self.newest, self.latest.clock, self.latest.aware)


def _sensors(database: Database) -> tuple[Sequence[str], Sequence[str], Latest]:
    if database.version > 1:
        nodes, channels = names(database, "nodes"), names(database, "channels")
        return nodes, channels, Latest.load(database, len(nodes), len(channels)) or Latest()
    from motewatch.live.fleet.recorder import latest_of_history
    from motewatch.live.storage.journal import recovered

    if not (stream := recovered(database)):
        return [], [], Latest()
    return stream.model.nodes, stream.model.channels, latest_of_history(database, stream)


def _for_node(incident: Incident, node: str) -> dict[str, Any]:
    """Without the list of its nodes, which an outage would repeat for each of thousands."""
    fields = {name: value for name, value in incident.alert.items() if name != "nodes"}
    return fields | {"status": "open", "muted": node in incident.muted}
