"""One plain sentence for each incident, from the evidence that raised it."""

from collections.abc import Mapping
from typing import Any

from motewatch.detect.evidence import bounds
from motewatch.detect.evidence.rules import EVIDENCE
from motewatch.detect.evidence.wording import Subject
from motewatch.detect.model import Model

_EVIDENCE = {kind: each for each in EVIDENCE for kind in getattr(each, "KINDS", ())}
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
    subject = Subject(model.nodes[row], channel, long, units.get(channel, ""), incident, profile)
    if kind != "missing" and not profile["least"] <= incident["value"] <= profile["most"]:
        return bounds.describe(subject)
    return _EVIDENCE[kind].describe(subject)


def duration(length: float, clock: bool) -> str:
    """A length of time in round words; of readings, where there is no clock."""
    if not clock:
        return f"{length:,.0f} reading{'' if round(length) == 1 else 's'}"
    name, size, _ = next(span for span in _SPANS if length >= span[1] * span[2])
    return f"{length / size:,.0f} {name}" if length >= 1e6 else f"{length / 1e6:.2g} s"
