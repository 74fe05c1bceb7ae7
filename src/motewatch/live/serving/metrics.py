"""Prometheus metrics: of the service, of each node, and of each sensor."""

from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from motewatch.detect.codes import SEVERITIES
from motewatch.errors import require
from motewatch.live.fleet.latest import UNHEARD
from motewatch.live.fleet.status import Fleet

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
COUNTERS = {
    "messages": "Messages received",
    "readings": "Readings stored",
    "judged": "Readings whose verdict is final",
    "flagged": "Readings with flag 3 or 4",
    "repeats": "Repeats dropped",
    "late": "Readings older than their node's last",
    "future": "Readings from the far future",
    "set_aside": "Bad messages set aside",
    "passed_over": "Commands, descriptions and other messages that are no readings",
    "incidents": "Incidents opened",
    "refits": "Models learnt",
    "refused": "Alerts that a receiver refused for good",
}
GAUGES = {
    "nodes": "Nodes known",
    "open_incidents": "Incidents open",
    "outbox": "Alerts not yet sent",
}
_PROBLEMS = {severity: level for level, severity in enumerate(SEVERITIES, 1)}


def client() -> Any:
    return require("prometheus_client", "metrics")


def exposition(counts: Mapping[str, int], fleet: Fleet) -> bytes:
    return bytes(client().generate_latest(SimpleNamespace(collect=lambda: _all(counts, fleet))))


def _all(counts: Mapping[str, int], fleet: Fleet) -> Iterator[Any]:
    core, latest = require("prometheus_client.core", "metrics"), fleet.latest

    def gauges(name: str, meaning: str, labels: list[str], samples: Any) -> Any:
        family = core.GaugeMetricFamily(f"motewatch_{name}", meaning, labels=labels)
        for *names, value in samples:
            family.add_metric(names, value)
        return family

    for name, meaning in COUNTERS.items():
        yield core.CounterMetricFamily(f"motewatch_{name}", meaning, counts.get(name, 0))
    now = {
        "nodes": len(fleet.nodes),
        "open_incidents": len(fleet.incidents),
        "outbox": fleet.unsent,
    }
    for name, meaning in GAUGES.items():
        yield gauges(name, meaning, [], [[now[name]]])

    problems = (_PROBLEMS.get(condition, 0) for condition in fleet.conditions)
    meaning = "0, or the worst severity that needs attention: 1 low, 2 medium, 3 high"
    yield gauges("node_problem", meaning, ["node"], zip(fleet.nodes, problems, strict=True))
    times = zip(fleet.nodes, latest.heard.tolist(), strict=True)
    heard = ((node, time / latest.second) for node, time in times if time != UNHEARD)
    meaning = "The time of the node's last reading"
    yield gauges("node_last_heard_timestamp_seconds", meaning, ["node"], heard)

    where = np.nonzero(latest.last["flag"])
    nodes, channels = (
        [names[number] for number in numbers.tolist()]
        for names, numbers in zip((fleet.nodes, fleet.channels), where, strict=True)
    )
    for name in "value", "flag":
        samples = zip(nodes, channels, latest.last[name][where].tolist(), strict=True)
        yield gauges(f"sensor_{name}", f"The last judged {name}", ["node", "channel"], samples)
