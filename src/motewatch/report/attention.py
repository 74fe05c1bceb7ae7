"""Which nodes need a visit, and why."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.engine import NEVER
from motewatch.detect.model import Model
from motewatch.incidents.runs import PATIENCE
from motewatch.incidents.sentences import duration
from motewatch.report.digest import Digest
from motewatch.report.thinning import FAIL, PASS
from motewatch.report.words import count, percent
from motewatch.tables.names import some

NEEDS = ("visit", "watch", "unjudged", "healthy")
_OFTEN = (
    0.05  # a node with more than this share of failed readings needs a visit, though it is well now
)


class Standing(NamedTuple):
    """How a node is doing. `row` is its row in the model, and `need` one of `NEEDS`."""

    row: int
    need: str
    reason: str
    readings: int
    failed: int


class _Trouble(NamedTuple):
    end: int
    kind: str
    channel: str
    serious: bool


def ranking(model: Model, digest: Digest, incidents: pl.DataFrame) -> list[Standing]:
    """The nodes that have readings or incidents, those in most need of attention first."""
    troubles: list[list[_Trouble]] = [[] for _ in model.nodes]
    listed = incidents.filter(pl.col("kind") != "event").select(
        "nodes", pl.col("end").to_physical(), "kind", "channel", pl.col("severity") != "low"
    )
    for nodes, *trouble in listed.rows():
        for node in nodes:
            troubles[model.index[node]].append(_Trouble(*trouble))

    ranked = []
    states = digest.by_time.sum(axis=1, dtype=np.int64).tolist()
    present = digest.latest != NEVER
    present[[model.index[node] for node in set().union(*incidents["nodes"].to_list())]] = True
    for row in np.flatnonzero(present).tolist():
        readings, failed = sum(states[row]), states[row][FAIL]
        now = _at_the_end(model, digest, row, troubles[row])
        serious = sum(trouble.serious for trouble in troubles[row])
        reasons = _history(troubles[row], bool(serious))
        often = serious and failed > _OFTEN * readings
        if now or often:
            share = [f"{percent(failed, readings)} of its readings failed"] if often else []
            need, reasons = "visit", [*now, *share, *reasons][:2]
        elif serious:
            need = "watch"
        elif any(states[row][PASS:]):
            need = "healthy"
        else:
            need, reasons = "unjudged", ["too few values to learn from"]
        standing = Standing(row, need, "; ".join(reasons), readings, failed)
        ranked.append(
            ((NEEDS.index(need), not now, -failed / max(readings, 1), -serious), standing)
        )
    return [standing for _, standing in sorted(ranked)]


def _at_the_end(model: Model, digest: Digest, row: int, troubles: list[_Trouble]) -> list[str]:
    """What is still wrong when the log ends."""
    latest = int(digest.latest[row])
    if latest == NEVER:
        return ["silent throughout"]
    if digest.grid.end - latest > model.silences[row]:
        return [f"silent for the last {duration(digest.grid.end - latest, model.clock)}"]
    lately = latest - PATIENCE * model.intervals[row]
    faulty = [t.channel for t in troubles if t.serious and t.kind != "silent" and t.end >= lately]
    return [f"{some(faulty, 3)} still faulty at the end"] if faulty else []


def _history(troubles: list[_Trouble], serious: bool) -> list[str]:
    faults = sorted((t for t in troubles if t.kind != "silent"), key=lambda t: not t.serious)
    silences = len(troubles) - len(faults)
    history = []
    kinds = Counter((t.channel, t.kind) for t in faults)
    if faults and not serious:
        history.append(count(len(faults), "minor fault"))
    elif len(kinds) > 2:
        history.append(f"{count(len(faults), 'fault')} in {some((t.channel for t in faults), 3)}")
    elif kinds:
        named = (f"{c} {kind}{f' ×{n:,}' if n > 1 else ''}" for (c, kind), n in kinds.items())
        history.append(", ".join(named))
    return history + ([count(silences, "silence")] if silences else [])
