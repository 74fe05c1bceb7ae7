"""Who is told of an incident, and when. The table `incidents` keeps each one as it is now."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import json

from motewatch.live.alerts.outbox import post
from motewatch.live.alerts.printing import in_pieces
from motewatch.live.alerts.tracker import Alert
from motewatch.live.fleet.incidents import UNTOLD, Incident, open_incidents, rank
from motewatch.live.fleet.stored_notes import present
from motewatch.live.storage.database import Database
from motewatch.live.stream.judged import Judged, as_lines, time_number
from motewatch.live.stream.stream import Stream
from motewatch.notes.table import MUTE, RETIRED, Notes

_STALE = 1.05  # an open incident is stored again when its length has grown by this factor
_OF_THE_RETIRED = ("silent", "battery", "clock")  # what nobody needs to hear of such a node
_STORE = "INSERT OR REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?)"


class Sinks(NamedTuple):
    """Who gets `alerts`, with the rank of the least severity for each; and who gets `readings`."""

    alerts: Mapping[str, int] = {}
    readings: Sequence[str] = ()


class Dispatcher:
    """Puts in the outbox what each sink is to get.

    A muted incident is told of when the mute ends, if it is still open. Whoever has heard that an
    incident opened hears that it closed, muted or not.
    """

    def __init__(self, database: Database, stream: Stream, sinks: Sinks) -> None:
        self._database, self._stream, self._sinks = database, stream, sinks
        self._known = {incident.alert["id"]: incident for incident in open_incidents(database)}
        self._reviewed: tuple[object, ...] = ()
        self._notes, self._edges = Notes(), list[int]()

    def pass_on(self, judged: Judged) -> None:
        if self._sinks.readings:
            lines = as_lines(self._stream.model, judged, bool(self._stream.aware))
            for sink in self._sinks.readings:
                post(self._database, sink, in_pieces(lines))

    def announce(self, alerts: Sequence[Alert], idle: int, stamp: int) -> None:
        """Take what `Stream.changes` gave, and look again at what is open if that may matter."""
        stream = self._stream
        times = present(stream.clock.now + idle, stream.model.clock, bool(stream.aware))
        current = stream.open_incidents
        for alert in alerts:
            # One that has come and gone within a batch is muted or not by its own time.
            own = times if alert["id"] in current else (time_number(alert["end"]), *times[1:])
            self._update(alert, stamp, own)
        if (situation := (current, *self._mutes_at(times))) != self._reviewed:
            self._reviewed = dict(current), *situation[1:]
            for alert in current.values():
                self._update(alert, stamp, times)

    def _mutes_at(self, times: Sequence[int]) -> tuple[object, ...]:
        """What stays the same until the notes change, or one of them begins or ends."""
        if (notes := self._stream.noted.notes) is not self._notes:
            edges = (time for note in notes.rows for time in (note.start, note.end, note.end + 1))
            self._notes, self._edges = notes, sorted(edges)
        return notes, *(bisect(self._edges, time) for time in times)

    def _update(self, alert: Alert, stamp: int, times: Sequence[int]) -> None:
        old = self._known.pop(alert["id"], None)
        told, muted = old.told if old else UNTOLD, self._muted(alert, times)
        closed = alert["status"] == "closed"
        if closed:
            self._post(alert, told)
        elif rank(alert) > told and len(muted) < len(alert["nodes"]):
            status = alert["status"] if not old else "open" if told == UNTOLD else "worse"
            self._post(alert | {"status": status}, rank(alert))
            told = rank(alert)
        new = Incident(alert, told, muted)
        if old and not closed and not _has_changed(old, new):
            new = old
        else:
            texts = (json.encode(part).decode() for part in (alert, muted))
            row = alert["id"], alert["status"], stamp, next(texts), told, next(texts)
            self._database.change(_STORE, *row)
        if not closed:
            self._known[alert["id"]] = new

    def _post(self, alert: Alert, severity: int) -> None:
        for sink, least in self._sinks.alerts.items():
            if severity >= least:
                post(self._database, sink, [json.encode(alert) + b"\n"])

    def _muted(self, alert: Alert, times: Sequence[int]) -> dict[str, str]:
        """The reason for each node that is muted at one of these times."""
        if not (notes := self._stream.noted.notes):
            return {}
        actions = (MUTE, RETIRED) if alert["kind"] in _OF_THE_RETIRED else (MUTE,)
        return {
            node: note.reason
            for node in alert["nodes"]
            for time in times
            if (note := notes.covering(node, alert["channel"], time, actions))
        }


def _has_changed(old: Incident, new: Incident) -> bool:
    def length(alert: Alert) -> int:
        return time_number(alert["end"]) - time_number(alert["start"])

    return (
        (old.told, old.muted) != (new.told, new.muted)
        or any(old.alert[name] != new.alert[name] for name in ("kind", "severity", "nodes"))
        or length(new.alert) > _STALE * length(old.alert)
    )
