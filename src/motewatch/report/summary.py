"""The answer to "is my network healthy?", as markup that needs no script."""

from collections import Counter, defaultdict

import numpy as np
import polars as pl

from motewatch.report.charts.thinning import EVENT, FAIL, MISSING, NOT_EVALUATED, PASS, SUSPECT
from motewatch.report.findings import Findings
from motewatch.report.words import Html, count, joined, percent, period, tag
from motewatch.tables.meaning.roles import NO_VALUES
from motewatch.tables.names import some

# The gravest first: what is said of one node, and of several.
_HEADLINES = {
    "visit": ("needs a visit", "need a visit"),
    "watch": ("is worth watching, but needs no visit", "are worth watching, but need no visit"),
    "incomplete": ("lacks a channel", "lack a channel"),
    "healthy": ("looks healthy", "look healthy"),
    "retired": ("is set aside by notes", "are set aside by notes"),
}


def scope(findings: Findings) -> str:
    """How much was judged, and of when."""
    model, grid = findings.model, findings.digest.grid
    readings = sum(standing.readings for standing in findings.ranking)
    heard = sum(standing.readings > 0 for standing in findings.ranking)
    when = period(grid.start, grid.end, model.clock, findings.zoned)
    return f"{count(readings, 'reading')} of {count(heard, 'node')}, {when}"


def headline(findings: Findings) -> tuple[str, str]:
    """The gravest need, and a line that says it."""
    needs = Counter(standing.need for standing in findings.ranking)
    total = needs.total()
    if not total:
        return "unjudged", "There are no readings yet"
    need = next((each for each in _HEADLINES if needs[each]), "unjudged")
    if need == "unjudged":
        return need, "There are too few readings to judge"
    one, several = _HEADLINES[need]
    if total == 1:
        return need, f"The node {one}"
    some = f"{'All' if needs[need] == total else f'{needs[need]:,} of'} {total:,} nodes"
    return need, f"{some} {one if needs[need] == 1 else several}"


def sentences(findings: Findings) -> str:
    """Whom to visit, and what else to know."""
    model, named = findings.model, defaultdict(list)
    for standing in findings.ranking:
        named[standing.need].append(model.nodes[standing.row])
    visit, watch = named["visit"], named["watch"]
    faults, doubts, events, silences = _tally(findings)
    said = []
    if visit:
        first = findings.ranking[0].reason
        said.append(f"{'Start with node' if len(visit) > 1 else 'Node'} {visit[0]}: {first}.")
        said += [f"Then see {_nodes(visit[1:])}."] if visit[1:] else []
        flat = [model.nodes[s.row] for s in findings.ranking[1:] if s.battery]
        said += [f"The battery may be running out on {_nodes(flat)}."] if flat else []
    if watch:
        said.append(f"Keep an eye on {_nodes(watch)}.")
    elif faults and not visit and not named["retired"]:
        said.append(f"There {_were(faults.total())} only {count(faults.total(), 'minor fault')}.")
    if incomplete := next((s for s in findings.ranking if s.need == "incomplete"), None):
        first, *others = named["incomplete"]
        said.append(f"Node {first}: {incomplete.reason}.")
        said += [f"Channels are lacking on {_nodes(others)} too."] if others else []
    for empty in (f for f in findings.source.findings if f.why == NO_VALUES):
        said.append(f"No values were found of {empty.understood}, so nothing there was judged.")
    failed = findings.digest.by_channel[..., FAIL].any()
    if named["healthy"] and not (said or failed or faults or silences or named["unjudged"]):
        said.append("No value failed, and no node fell silent.")
    if doubts:
        said.append(f"{count(doubts, 'departure')} from the usual may be real.")
    if events:
        said.append(
            f"{count(events, 'change')} {_were(events)} seen by several nodes together, "
            "and so taken as real."
        )
    if named["unjudged"]:
        said.append(f"There was too little of {_nodes(named['unjudged'])} to judge.")
    if named["retired"]:
        said.append(f"Notes set aside {_nodes(named['retired'])}.")
    if lines := findings.source.skipped_lines:
        said.append(f"{count(lines, 'line')} of the input could not be read.")
    return " ".join(said)


def _tally(findings: Findings) -> tuple[Counter[str], int, int, int]:
    """The faults by kind, and how many incidents are possibly real, events, and silences."""
    incidents = findings.members.unique("incident", maintain_order=True)
    kinds = Counter(incidents.filter(pl.col("sure") | (pl.col("kind") == "event"))["kind"])
    doubts = incidents.height - kinds.total()
    return kinds, doubts, kinds.pop("event", 0), kinds.pop("silent", 0)


def _nodes(names: list[str]) -> str:
    return f"node{'s' * (len(names) > 1)} {some(names, 3)}"


def tiles(findings: Findings) -> Html:
    """The figures beside the headline."""
    states = findings.digest.by_time.sum(axis=(0, 1), dtype=np.int64).tolist()
    kinds, doubts, events, silences = _tally(findings)
    others = {
        "failed": states[FAIL],
        "suspect": states[SUSPECT] + states[EVENT],
        "not judged": states[NOT_EVALUATED],
        "with no value": states[MISSING],
    }
    figures = [
        (
            percent(states[PASS], sum(states)),
            "of readings passed",
            ", ".join(f"{number:,}\xa0{name}" for name, number in others.items() if number),
        ),
        _counted(
            kinds.total(),
            "sensor fault",
            ", ".join(f"{n:,}\xa0{k}" for k, n in kinds.most_common()),
        ),
        _counted(silences, "silence", "when a node sent nothing"),
    ]
    if doubts:
        figures.append((f"{doubts:,}", "possibly real", "unusual, with no sign of a fault"))
    if (findings.model.neighbours >= 0).any():
        figures.append(_counted(events, "real event", "seen by neighbours too"))
    return joined(
        tag("div", tag("b", figure), " ", tag("span", name), tag("small", note), style="tile")
        for figure, name, note in figures
    )


def _counted(number: int, noun: str, note: str) -> tuple[str, str, str]:
    figure, name = count(number, noun).split(" ", 1)
    return figure, name, note


def _were(number: int) -> str:
    return "was" if number == 1 else "were"
