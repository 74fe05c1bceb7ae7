"""The answer to "is my network healthy?", as markup that needs no script."""

from collections import Counter

import numpy as np

from motewatch.report.findings import Findings
from motewatch.report.thinning import EVENT, FAIL, NOT_EVALUATED, PASS, SUSPECT
from motewatch.report.words import Html, count, joined, percent, period, tag
from motewatch.tables.names import some


def scope(findings: Findings) -> str:
    """How much was judged, and of when."""
    model, grid = findings.model, findings.digest.grid
    readings = sum(standing.readings for standing in findings.ranking)
    return (
        f"{count(readings, 'reading')} of {count(len(findings.ranking), 'node')}, "
        f"{period(grid.start, grid.end, model.clock, findings.zoned)}"
    )


def headline(findings: Findings) -> tuple[str, str]:
    """The gravest need, and a line that says it."""
    needs = Counter(standing.need for standing in findings.ranking)
    total = needs.total()
    if not total:
        return "unjudged", "There are no readings yet"
    need = "healthy" if needs["healthy"] else "unjudged"
    need = next((graver for graver in ("visit", "watch") if needs[graver]), need)
    if need == "unjudged":
        return need, "There are too few readings to judge"
    if total == 1:
        state = {"visit": "needs a visit", "watch": "had trouble, but is well now"}
        return need, f"The node {state.get(need, 'looks healthy')}"
    some = f"{'All' if needs[need] == total else f'{needs[need]:,} of'} {total:,} nodes"
    ending = "s" if needs[need] == 1 else ""
    return need, {
        "visit": f"{some} need{ending} a visit",
        "watch": f"{some} had trouble, but none needs a visit now",
        "healthy": f"{some} look{ending} healthy",
    }[need]


def sentences(findings: Findings) -> str:
    """Whom to visit, and what else to know."""

    def named(need: str) -> list[str]:
        return [findings.model.nodes[s.row] for s in findings.ranking if s.need == need]

    visit, watch, unjudged = named("visit"), named("watch"), named("unjudged")
    kinds = Counter(findings.incidents["kind"])
    events, silences = kinds.pop("event", 0), kinds.pop("silent", 0)
    said = []
    if visit:
        first = findings.ranking[0].reason
        said.append(f"{'Start with node' if len(visit) > 1 else 'Node'} {visit[0]}: {first}.")
        said += (
            [f"Then see node{'s' * (len(visit) > 2)} {some(visit[1:], 3)}."] if visit[1:] else []
        )
        said += [f"{count(len(watch), 'other node')} had trouble that has passed."] if watch else []
    elif watch:
        said.append(f"Keep an eye on node{'s' * (len(watch) > 1)} {some(watch, 3)}.")
    elif kinds:
        said.append(f"There {_were(kinds.total())} only {count(kinds.total(), 'minor fault')}.")
    elif named("healthy") and not silences:
        said.append("No sensor failed, and no node fell silent.")
    if events:
        said.append(
            f"{count(events, 'change')} {_were(events)} seen by several nodes together, "
            "and so taken as real."
        )
    if unjudged:
        said.append(f"{count(len(unjudged), 'node')} had too few values to learn from.")
    if absent := len(findings.model.nodes) - len(findings.ranking):
        said.append(f"The model knows {count(absent, 'more node')}, with no readings here.")
    if lines := findings.source.skipped_lines:
        said.append(f"{count(lines, 'line')} of the input could not be read.")
    return " ".join(said)


def tiles(findings: Findings) -> Html:
    """The figures beside the headline."""
    states = findings.digest.by_time.sum(axis=(0, 1), dtype=np.int64).tolist()
    kinds = Counter(findings.incidents["kind"])
    events, silences = kinds.pop("event", 0), kinds.pop("silent", 0)
    others = {
        "failed": states[FAIL],
        "suspect": states[SUSPECT] + states[EVENT],
        "not judged": sum(states[: NOT_EVALUATED + 1]),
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
