"""The fleet in words, for a terminal and for the page."""

from collections.abc import Iterator
from typing import Any

from motewatch.detect.codes import FAIL, MISSING, NOT_EVALUATED, PASS, SUSPECT
from motewatch.live.fleet.incidents import when
from motewatch.live.fleet.status import NEEDING_ATTENTION, Fleet

_FLAGS = {PASS: "", NOT_EVALUATED: " (not judged)", SUSPECT: " (suspect)", FAIL: " (fail)"}
_WIDEST = 32  # characters of a name that other rows make room for


def headline(fleet: Fleet) -> str:
    total, needing = len(fleet.nodes), sum(c in NEEDING_ATTENTION for c in fleet.conditions)
    if fleet.last_reading is None:
        return "No node has been heard yet"
    if total == 1:
        return f"The node needs {'' if needing else 'no '}attention"
    if not needing:
        return f"None of {total:,} nodes needs attention"
    return f"{needing:,} of {total:,} nodes need{'s' * (needing == 1)} attention"


def summary(fleet: Fleet) -> str:
    """The nodes by condition, how recent all this is, and whether alerts get out."""
    said = [", ".join(f"{count:,} {condition}" for condition, count in fleet.counts().items())]
    if (newest := fleet.last_reading) is not None:
        said.append(f"The last reading is from {when(newest)}")
    if fleet.unsent:
        said.append(f"Not yet sent: {fleet.unsent:,}")
    if fleet.refused:
        said.append(f"Alerts that a receiver refused: {fleet.refused:,}")
    return " ".join(f"{sentence}." for sentence in said if sentence)


def last_heard(node: dict[str, Any]) -> str:
    return "never" if node["last_heard"] is None else when(node["last_heard"])


def last_values(node: dict[str, Any]) -> str:
    return ", ".join(
        f"{channel} missing"
        if last["flag"] == MISSING or last["value"] is None
        else f"{channel} {last['value']:.10g}{_FLAGS[last['flag']]}"
        for channel, last in node["values"].items()
    )


def sentence(incident: dict[str, Any]) -> str:
    return f"{incident['explanation'].rstrip('.')} (since {when(incident['start'])})"


def lines(fleet: Fleet) -> Iterator[str]:
    """What `status` prints."""
    yield f"{headline(fleet)}. {summary(fleet)}".rstrip()
    if not (nodes := fleet.describe(fleet.worst_first)):
        return
    width = max(min(max(map(len, fleet.nodes)), _WIDEST), len("node"))
    heard = max(len("last heard"), *(len(last_heard(node)) for node in nodes))
    row = f"{{:<{width}}}  {{:<9}}  {{:<{heard}}}  {{}}".format
    yield ""
    yield row("node", "condition", "last heard", "last values")
    for node in nodes:
        yield _printable(row(node["node"], node["condition"], last_heard(node), last_values(node)))
        for incident in node["incidents"]:
            muted = ", muted" * incident["muted"]
            said = f"    {incident['kind']}, {incident['severity']}{muted}: {sentence(incident)}"
            yield _printable(said)


def _printable(line: str) -> str:
    """Names come from the network, and must not drive the terminal."""
    line = line.rstrip()
    return line if line.isprintable() else "".join(c if c.isprintable() else "?" for c in line)
