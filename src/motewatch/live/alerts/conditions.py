"""Incidents that no flag raises: a node that says it is offline, a low battery, a wrong clock."""

import math
from typing import Any

import numpy as np

from motewatch.detect.channels.batteries import LOW_PERCENT, is_battery, low_level
from motewatch.detect.engine import NEVER
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.incidents.sentences import duration
from motewatch.live.alerts.tracker import Alert, incident_id
from motewatch.live.payloads.notices import OFFLINE, Notice
from motewatch.live.stream.judged import time_text
from motewatch.live.stream.timing.clock import UNSET, NetworkClock

_CHARGED = (
    2.5,
    1.1,
)  # times the low level, in percent and in volts, at which a battery is sound again
_AWAKE = (
    60_000_000  # a node that goes offline within a minute of each return sleeps between reports,
)
_NAPS = 3  # once it has done so this many times in a row
_BLANK = {"readings": 0, "score": None, "value": None, "expected": None}


class Conditions:
    """`open` has the incident of each kind and node, under "kind node"."""

    def __init__(self) -> None:
        self.open: dict[str, Alert] = {}
        self.aware = False
        self._alerts: list[Alert] = []
        self._offline: set[str] = set()
        self._woke: dict[str, tuple[int, int]] = {}  # when each came back, and its naps in a row
        self._batteries: dict[str, tuple[float, float, bool]] = {}  # last, full, and all whole

    def changes(self) -> list[Alert]:
        alerts, self._alerts = self._alerts, []
        return alerts

    def note(self, model: Model, clock: NetworkClock, notice: Notice) -> None:
        """Its node may be a bridge, which has no readings."""
        _, node, kind, troubled = notice
        said = int(clock.said[model.index[node]]) if node in model.index else NEVER
        time = clock.front if said == NEVER else said
        if kind != OFFLINE:
            sentence = f"node {node} says that its battery is low" if troubled else None
            if self.open.get(f"battery {node}", {}).get("channel") is None:
                self._set(model, "battery", node, time, sentence)
        elif not troubled:
            self._return(model, node, max(time, clock.front))
        elif node not in self._offline:
            self._offline.add(node)
            woke, naps = self._woke.get(node, (NEVER, 0))
            naps = (naps + 1) * (model.clock and woke != NEVER and 0 <= time - woke < _AWAKE)
            self._woke[node] = woke, naps
            if naps < _NAPS:
                who = f"node {node}" if node in model.index else node
                self._set(model, "silent", node, time, f"{who} has gone offline", severity="high")

    def hear(self, model: Model, series: Series) -> None:
        """Readings in order of arrival."""
        for node in [node for node in self._offline if node in model.index]:
            if len(times := series.time[series.node == model.index[node]]):
                self._return(model, node, int(times[0]))
        for column, channel in enumerate(model.channels):
            if is_battery(channel):
                rows = np.flatnonzero(~np.isnan(series.values[:, column]))
                readings = series.node[rows], series.time[rows], series.values[rows, column]
                for row, time, value in zip(*(one.tolist() for one in readings), strict=True):
                    self._charge(model, model.nodes[row], channel, time, value)

    def note_clock(self, model: Model, row: int, skew: int, time: int) -> None:
        """That a node's clock is so far ahead of the network's `time`, or is right."""
        if model.clock:
            self._set(
                model, "clock", model.nodes[row], time, _of_clock(model.nodes[row], skew, time)
            )

    def _return(self, model: Model, node: str, time: int) -> None:
        if node in self._offline:
            self._offline.remove(node)
            self._woke[node] = time, self._woke[node][1]
            self._set(model, "silent", node, time, None)

    def _charge(self, model: Model, node: str, channel: str, time: int, value: float) -> None:
        """A voltage dips under load, so two readings in a row must agree."""
        key = f"{node}\x1f{channel}"
        last, full, whole = self._batteries.get(key, (value, -math.inf, True))
        lower, higher, whole = min(last, value), max(last, value), whole and value % 1 == 0
        self._batteries[key] = value, (full := max(full, lower)), whole
        low, told = low_level(channel, full, whole), self.open.get(f"battery {node}")
        if not told and higher <= low:
            fall = f"{value:g}%" if low == LOW_PERCENT else f"{value:g}, down from {full:g}"
            sentence = f"battery low on node {node}: {channel} reads {fall}"
            self._set(model, "battery", node, time, sentence, channel=channel, value=value)
        elif told and told["channel"] == channel and lower > low * _CHARGED[low != LOW_PERCENT]:
            self._set(model, "battery", node, time, None)

    def _set(
        self, model: Model, kind: str, node: str, time: int, sentence: str | None, **more: Any
    ) -> None:
        """Open the incident if it has a sentence, and else close it."""
        key, when = f"{kind} {node}", time_text(time, model.clock, self.aware)
        if sentence and key not in self.open:
            alert = {"id": incident_id(node, kind, time), "status": "open", "start": when}
            alert |= {"end": when, "kind": kind, "severity": "medium", "node": node}
            rest = {"nodes": [node], "channel": None, **_BLANK, "explanation": sentence}
            self.open[key] = alert | rest | more
            self._alerts.append(self.open[key])
        elif not sentence and (told := self.open.pop(key, None)):
            self._alerts.append(told | {"status": "closed", "end": max(when, told["start"])})

    def to_data(self) -> list[Any]:
        return [self.open, sorted(self._offline), self._woke, self._batteries]

    def restore(self, data: list[Any]) -> None:
        self.open, offline, self._woke, self._batteries = data
        self._offline = set(offline)


def _of_clock(node: str, skew: int, time: int) -> str | None:
    if not skew:
        return None
    by = f"{duration(abs(skew), True)} {'ahead of' if skew > 0 else 'behind'} the other nodes'"
    late = ", or its readings arrive that late" * (skew < 0)
    state = "has not been set" if time + skew < UNSET <= time else f"is {by}{late}"
    return f"the clock of node {node} {state}; until that is mended it is judged without neighbours"
