"""An incident that comes back soon after it has closed is the same incident."""

from typing import Any

import msgspec

from motewatch.incidents.grouping import SEVERITIES
from motewatch.live.alerts.tracker import Alert
from motewatch.live.stream.judged import time_number

_PATIENCE = 4  # one that has come back is over after so many times its longest pause
_LEAST = 1 / 24  # and after this share of the window


class _Incident(msgspec.Struct):
    alert: Alert  # as it is now
    kinds: list[str]  # that its last spell began and ended as
    spells: list[str] = []  # the ids of those that go on
    returns: int = 0
    pause: int = 0
    told: int = -1  # the rank of its severity, while it is open


class Flapping:
    """Gives the spells of one trouble the id and start of the first.

    The first spell closes when it ends. A second is told as "worse", and the incident then stays
    open, and says no more unless its severity rises, until the trouble has stayed away.
    """

    def __init__(self) -> None:
        self._incidents: dict[str, _Incident] = {}
        self._of_spell: dict[str, _Incident] = {}
        self._last_at: dict[str, _Incident] = {}
        self._due = 0

    def fold(self, alerts: list[Alert], now: int, window: int) -> list[Alert]:
        """What to tell of these alerts. `window` is how soon a spell must follow another."""
        told: list[Alert] = []
        for alert in sorted(alerts, key=_moment):
            incident = self._of_spell.get(alert["id"]) or self._incident_of(alert, window, told)
            incident.alert, incident.kinds[1] = _as_part(alert, incident), alert["kind"]
            rank = SEVERITIES.index(alert["severity"])
            if alert["status"] == "closed":
                incident.spells.remove(alert["id"])
                del self._of_spell[alert["id"]]
                if not (incident.spells or incident.returns):
                    told.append(_closed(incident))
            elif rank > incident.told:
                new = incident.told < 0 and not incident.returns
                told.append(incident.alert | {"status": alert["status"] if new else "worse"})
                incident.told = rank
        if alerts or abs(now - self._due) > window * _LEAST / 6:
            self._due = now
            told += self._lapse(now, window)
        return told

    def open(self, spells: list[Alert]) -> dict[str, Alert]:
        """The incidents that are open, given the spells that are, as they are now."""
        found = {name: one.alert for name, one in self._incidents.items() if one.told >= 0}
        for spell in spells:
            incident = self._of_spell.get(spell["id"])
            alert = _as_part(spell, incident) if incident else spell
            found[alert["id"]] = alert
        return found

    def _incident_of(self, alert: Alert, window: int, told: list[Alert]) -> _Incident:
        incident = self._last_at.get(_place(alert))
        pause = time_number(alert["start"]) - time_number(incident.alert["end"]) if incident else 0
        alike = incident and alert["kind"] in incident.kinds and alert["status"] == "open"
        if incident and alike and (incident.spells or abs(pause) <= window):
            if not incident.spells:
                incident.returns, incident.pause = incident.returns + 1, max(incident.pause, pause)
            incident.kinds[0] = alert["kind"]
        else:
            if incident and incident.told >= 0 and not incident.spells:
                told.append(_closed(incident))
            incident = _Incident(alert, [alert["kind"]] * 2)
            self._incidents[alert["id"]] = self._last_at[_place(alert)] = incident
        incident.spells.append(alert["id"])
        self._of_spell[alert["id"]] = incident
        return incident

    def _lapse(self, now: int, window: int) -> list[Alert]:
        closed = []
        for name, incident in [(n, one) for n, one in self._incidents.items() if not one.spells]:
            quiet = abs(now - time_number(incident.alert["end"]))
            if incident.told >= 0 and quiet > min(
                max(_PATIENCE * incident.pause, _LEAST * window), window
            ):
                closed.append(_closed(incident))
            if quiet > window:
                del self._incidents[name]
        kept = set(map(id, self._incidents.values()))
        self._last_at = {place: one for place, one in self._last_at.items() if id(one) in kept}
        return closed

    def to_data(self) -> Any:
        return msgspec.to_builtins(self._incidents)

    def restore(self, data: Any) -> None:
        self._incidents = msgspec.convert(data, dict[str, _Incident])
        for incident in self._incidents.values():
            self._last_at[_place(incident.alert)] = incident
            self._of_spell |= dict.fromkeys(incident.spells, incident)


def _as_part(spell: Alert, incident: _Incident) -> Alert:
    """A spell's alert as the incident's."""
    first, count = incident.alert, incident.returns
    if spell["id"] == first["id"] and not count and spell["status"] != "closed":
        return spell
    again = f"; it has come back {'once' if count == 1 else f'{count} times'}" * bool(count)
    words = {"explanation": spell["explanation"] + again}
    return spell | {"id": first["id"], "status": "open", "start": first["start"]} | words


def _closed(incident: _Incident) -> Alert:
    incident.told = -1
    return incident.alert | {"status": "closed"}


def _place(alert: Alert) -> str:
    """A silence, and what is said of a battery or a clock, have no channel to tell them apart."""
    return repr((alert["nodes"], alert["channel"] or alert["kind"]))


def _moment(alert: Alert) -> int:
    return time_number(alert["end" if alert["status"] == "closed" else "start"])
