"""Incidents as they open, worsen and close."""

from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from motewatch.detect.codes import SEVERITIES
from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.neighbours.alignment import WAIT
from motewatch.detect.packing import pack, unpack
from motewatch.detect.readings.series import Series
from motewatch.incidents import runs
from motewatch.incidents.grouping import incident_groups, incidents_of, run_kind
from motewatch.incidents.runs import RUN, SILENCE
from motewatch.live.stream.judged import time_text
from motewatch.live.stream.noted import Noted
from motewatch.live.stream.timing.clock import UNSET
from motewatch.notes.verdicts import unexpected_silences

Alert = dict[str, Any]

_PIECES = 256  # of flagged verdicts, from which they are merged into runs unasked
_AGEING = 0.05  # the share by which a silence grows before it is worded again


class Alerts:
    """Holds the runs of the incidents that are open, and what was last told of each.

    `open` has each of them as it is now.
    """

    def __init__(self, noted: Noted) -> None:
        self._noted = noted
        self.told: dict[str, Alert] = {}
        self.open: dict[str, Alert] = {}
        self._aged = np.inf  # the time at which the words on a silence will be out of date
        self._runs = RUN.to_frame()
        self._flagged: list[Verdicts] = []
        self._gaps: list[pl.DataFrame] = []
        self._changed = False
        self._seen = b""  # which runs had ended, and which nodes were silent, at the last look

    def note_gaps(self, model: Model, series: Series, latest: np.ndarray) -> None:
        """Before judging: the silences that these readings end."""
        before, limit = latest[series.node], model.silences[series.node]
        if len(limit) > len(latest) or ((before != NEVER) & (series.time - before > limit)).any():
            gaps = runs.silent_runs(model, series.sorted(), latest)
            if gaps.height and model.clock:  # a clock that has just been set has missed nothing
                gaps = gaps.filter((pl.col("start") >= UNSET) | (pl.col("end") < UNSET))
            if (gaps := unexpected_silences(self._noted.notes, model, gaps)).height:
                self._gaps.append(gaps)

    def note_flags(self, model: Model, verdicts: Verdicts) -> None:
        kinds = verdicts.cells["kind"]
        if kinds.any():
            rows = np.flatnonzero(kinds.any(axis=1))
            self._flagged.append(Verdicts(verdicts.series.take(rows), verdicts.cells[rows]))
            if len(self._flagged) >= _PIECES:
                self.gather(model)

    def gather(self, model: Model) -> None:
        """Bring what was noted into the runs."""
        if not (self._flagged or self._gaps):
            return
        silent = self._runs["channel"] == SILENCE
        flags = self._runs.filter(~silent)
        if self._flagged:
            series = zip(*(piece.series for piece in self._flagged), strict=True)
            cells = np.concatenate([piece.cells for piece in self._flagged])
            noted = Verdicts(Series(*map(np.concatenate, series)), cells)
            fresh = runs.flagged_runs(model, noted, batteries=False)
            flags = runs.merge_runs(model, pl.concat([flags, fresh]))
        self._runs = pl.concat([flags, self._runs.filter(silent), *self._gaps], rechunk=True)
        self._flagged, self._gaps, self._changed = [], [], True

    def changes(
        self, model: Model, latest: np.ndarray, now: np.ndarray, aware: bool
    ) -> list[Alert]:
        """What there is to tell, when it is `now` by each node's clock."""
        self.gather(model)
        ended = partial(self._ended, model, latest, now)
        latest = self._noted.due_from(model, latest, now)
        silent = runs.are_silent(model, latest, now)
        seen = ended(self._runs).tobytes() + silent.tobytes()
        until = int(now[silent].max(initial=0))
        if seen == self._seen and not self._changed and until < self._aged:
            return []
        self._aged = until + _AGEING * (now - latest)[silent].min() if silent.any() else np.inf
        silences = runs.still_silent(model, np.where(silent, latest, NEVER), until)
        merged = pl.concat([self._runs, silences])
        held = runs.settled(model, merged).sort("start", "node", "channel")
        groups = incident_groups(model, held.with_columns(kind=run_kind()))
        is_open = np.isin(groups, groups[~ended(held)])
        incidents = incidents_of(model, merged, {}).with_columns(
            pl.col("start", "end").to_physical()
        )

        alerts, before, self.told, self.open = [], self.told, {}, {}
        for first, found in zip(np.unique(groups).tolist(), incidents.to_dicts(), strict=True):
            node, channel, start = held.row(first)[:3]
            name = incident_id(model.nodes[node], (*model.channels, "")[channel], start)
            times = {end: time_text(found[end], model.clock, aware) for end in ("start", "end")}
            alert = {"id": name, "status": "open"} | found | times | {"id": name}
            told = before.pop(name, None)
            if told is None:
                alerts.append(told := alert)
            elif is_open[first] and _rank(alert) > _rank(told):
                alerts.append(told := alert | {"status": "worse"})
            if is_open[first]:
                self.told[name], self.open[name] = told, alert
            else:
                alerts.append(alert | {"status": "closed"})
        # These have become part of an earlier incident, or were silences that a backlog filled.
        alerts += [told | {"status": "closed"} for told in before.values()]

        kept = held.filter(pl.Series(is_open) & ~_still_silent(held))
        self._runs = merged[kept["parts"].explode().drop_nulls()]
        self._seen = ended(self._runs).tobytes() + silent.tobytes()
        self._changed = False
        return alerts

    def _ended(
        self, model: Model, latest: np.ndarray, now: np.ndarray, held: pl.DataFrame
    ) -> np.ndarray:
        """Whether each run is over: by a note, or since no verdict to come could continue it."""
        if held.is_empty():
            return np.empty(0, bool)
        node, channel, end = (held[name].to_numpy() for name in ("node", "channel", "end"))
        quiet = now[node] - end > (runs.PATIENCE + WAIT + 1) * model.intervals[node]
        quiet |= self._noted.over(model, latest, held)
        return np.where(channel == SILENCE, held["failed"].to_numpy() == 0, quiet)

    def to_data(self, model: Model) -> dict[str, Any]:
        self.gather(model)
        return {"told": self.told, "runs": {c.name: pack(c.to_numpy()) for c in self._runs}}

    def restore(self, data: dict[str, Any]) -> None:
        columns = {name: unpack(packed, packed[0]) for name, packed in data["runs"].items()}
        self.told, self._runs = data["told"], runs.restored(pl.DataFrame(columns))


def _still_silent(held: pl.DataFrame) -> pl.Series:
    return (held["channel"] == SILENCE) & (held["failed"] > 0)


def _rank(alert: Alert) -> int:
    return SEVERITIES.index(alert["severity"])


def incident_id(node: str, channel: str, start: int) -> str:
    """An id from where and when the incident began, so the same after a restart or a replay."""
    return blake2b(repr((node, channel, start)).encode(), digest_size=8).hexdigest()
