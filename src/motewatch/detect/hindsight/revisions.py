"""Revisions, and how they change verdicts."""

import math
from typing import Any, NamedTuple

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import DRIFT, EVENT, HEALTHY, IMPLICATED, OFFSET, PASS, SPIKE, STUCK
from motewatch.detect.engine import Verdicts
from motewatch.detect.evidence.bounds import is_possible
from motewatch.detect.evidence.node import implicate
from motewatch.detect.model import Model
from motewatch.detect.records import opaque
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.spans import first_from

# RAISE gives values at least a flag, and CLEAR passes them. BELIEVE takes their jump for real: they
# pass unless other evidence flags them, and then get at most a flag.
RAISE, CLEAR, BELIEVE = range(3)


class Revision(NamedTuple):
    """What is done to a sensor's values from one time to another, both included."""

    action: int
    start: int
    end: int
    kind: int = HEALTHY
    flag: int = codes.SUSPECT
    first_error: float = 0.0  # value less truth, at the start and at the end; 0 if unknown
    last_error: float = 0.0
    stuck_at: float = math.nan


REVISION = np.dtype({"names": ["sensor", *Revision._fields], "formats": ["i8"] * 6 + ["f8"] * 3})


def revise(model: Model, revisions: np.ndarray, verdicts: Verdicts) -> None:
    """Change the verdicts of any of a log's readings, in place. A later revision outranks."""
    series, cells = verdicts
    if not series.is_sorted():
        order = series.order()
        revise(model, revisions, ordered := verdicts.take(order))
        opaque(cells)[order] = opaque(ordered.cells)
    elif len(series.time):
        near = (revisions["end"] >= series.time.min()) & (revisions["start"] <= series.time.max())
        readings = series.starts(len(model.nodes)), series.time, np.ascontiguousarray(series.values)
        _revise(revisions.compress(near), *readings, cells, model.profiles)


@borrowing
def _revise(
    revisions: Any,
    starts: np.ndarray,
    times: np.ndarray,
    values: np.ndarray,
    cells: Any,
    profiles: Any,
) -> None:
    for index in range(len(revisions)):
        revision = revisions[index]
        node, channel = divmod(revision.sensor, values.shape[1])
        row = first_from(times, starts[node], starts[node + 1], revision.start)
        while row < starts[node + 1] and times[row] <= revision.end:
            cell, value = cells[row, channel], values[row, channel]
            if cell.flag != codes.NOT_EVALUATED and is_possible(profiles[node, channel], value):
                _change(revision, profiles[node, channel], cell, times[row], value)
                implicate(profiles[node], cells[row], times[row])
            row += 1


@embedded
def _change(revision: Any, profile: Any, cell: Any, time: int, value: float) -> None:
    jumped = (cell.kind == SPIKE) | (cell.kind == OFFSET)
    passed = (cell.flag == PASS) | (cell.kind == IMPLICATED)
    if revision.action == CLEAR or (revision.action == BELIEVE and jumped and cell.only_jumped):
        cell.flag, cell.kind, cell.score = PASS, HEALTHY, min(cell.score, 1.0)
    elif revision.action == BELIEVE:
        if jumped:
            cell.flag, cell.kind = min(cell.flag, revision.flag), revision.kind
    # An event stays one, and a spike does not reach another reading at the same time.
    elif not (revision.kind == SPIKE if passed else cell.kind == EVENT and revision.kind != STUCK):
        if passed and revision.last_error:
            share = (time - revision.start) / max(revision.end - revision.start, 1)
            error = revision.first_error + share * (revision.last_error - revision.first_error)
            cell.expected = value - error
        stuck = revision.kind == STUCK
        if stuck:  # a ramp that leads up to it keeps its kind
            renamed = cell.kind == EVENT or abs(value - revision.stuck_at) <= profile.flicker
        else:
            renamed = jumped and revision.kind != DRIFT
        if passed or renamed:
            cell.kind = revision.kind
        cell.flag, cell.score = max(cell.flag, revision.flag), max(cell.score, codes.JUST_FLAGGED)
        cell.since = min(revision.start, time if passed or (renamed and stuck) else cell.since)
