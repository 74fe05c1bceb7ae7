"""One plain sentence for each incident, from the evidence that raised it."""

import math
from collections.abc import Mapping
from typing import Any

from motewatch.detect.model import Model

_SPANS = (("days", 86_400e6, 2), ("h", 3_600e6, 2), ("min", 60e6, 2), ("s", 1e6, 0))


def explain(model: Model, incident: Mapping[str, Any], units: Mapping[str, str]) -> str:
    """The sentence for a row of combined runs."""
    kind, row, count = incident["kind"], incident["node"], len(incident["nodes"])
    node, length = f"node {model.nodes[row]}", incident["end"] - incident["start"]
    if kind == "silent":
        who = node if count == 1 else f"{count} nodes"
        if incident["failed"]:
            return f"{who} sent nothing in the last {duration(length, model.clock)}"
        return f"{who} sent nothing for {duration(length, model.clock)}"

    channel, profile = model.channels[incident["channel"]], model.profiles[row, incident["channel"]]
    long = duration(length + profile["interval"], model.clock)
    if kind == "missing":
        return f"{channel} on {node} had no value for {long}, while the node went on reporting"
    unit = f" {units[channel]}" if channel in units else ""
    gap = incident["value"] - incident["expected"]

    def amount(value: float) -> str:
        return _number(value, profile["step"]) + unit

    subject, value, expected = (
        f"{channel} on {node}",
        amount(incident["value"]),
        amount(incident["expected"]),
    )
    away = f"as much as {amount(abs(gap))} {'above' if gap > 0 else 'below'} what was expected"
    if not profile["least"] <= incident["value"] <= profile["most"]:
        limit = amount(min(max(incident["value"], profile["least"]), profile["most"]))
        return f"{subject} was beyond its physical limit of {limit} for {long}, reaching {value}"
    if kind == "event":
        change = f"{'rose' if gap > 0 else 'fell'} by as much as {amount(abs(gap))}"
        where = f"{count} nodes" if count > 1 else f"{node} and its neighbours"
        return f"{channel} {change} on {where} together for {long}: a real change, not a fault"
    if kind == "stuck":
        moved = incident["expected_high"] - incident["expected_low"]
        if math.isfinite(profile["apart"]) and moved > profile["rough"]:
            return (
                f"{subject} read {value} for {long} while its neighbours moved by {amount(moved)}"
            )
        return f"{subject} read {value} for {long}, far longer than it usually repeats"
    spikes = "once" if incident["readings"] == 1 else f"{incident['readings']} times in {long}"
    return {
        "spike": f"{subject} jumped {spikes}, to {value} where {expected} was expected",
        "noise": f"{subject} was far noisier than usual for {long}",
        "offset": f"{subject} shifted at once and stayed {away} for {long}",
        "drift": f"{subject} drifted {away} over {long}",
        "unusual": f"{subject}, at {value}, did not fit the other channels for {long}",
    }[kind]


def duration(length: float, clock: bool) -> str:
    """A length of time in round words; of readings, where there is no clock."""
    if not clock:
        return f"{length:,.0f} reading{'' if round(length) == 1 else 's'}"
    name, size, _ = next(span for span in _SPANS if length >= span[1] * span[2])
    return f"{length / size:,.0f} {name}" if length >= 1e6 else f"{length / 1e6:.2g} s"


def _number(value: float, step: float) -> str:
    """With the digits that matter to a channel whose step limit is `step`."""
    if not 1e-12 < step < math.inf or abs(value) > 1e15:
        return f"{value:.6g}"
    return f"{value:.{max(1 - math.floor(math.log10(step)), 0)}f}"
