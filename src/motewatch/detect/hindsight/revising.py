"""Revisions, and how they change verdicts."""

from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.codes import EVENT, HEALTHY, IMPLICATED, OFFSET, PASS, SPIKE
from motewatch.detect.engine import Verdicts
from motewatch.detect.evidence.node import implicate
from motewatch.detect.model import Model
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.spans import first_from

# What is done to the values of a span of time, both ends included:
# RAISE gives them at least a flag; SET gives them just that; BELIEVE takes their jump for real.
RAISE, SET, BELIEVE = range(3)
REVISION = np.dtype(
    [
        ("start", "i8"),
        ("end", "i8"),
        ("first_error", "f8"),  # value less truth, at the start and at the end; 0 if unknown
        ("last_error", "f8"),
        ("sensor", "i4"),
        ("action", "i1"),
        ("kind", "i1"),
        ("flag", "i1"),
    ],
    align=True,
)
_JUST_FLAGGED = 1.001  # the least score of a flagged value


def revise(model: Model, revisions: np.ndarray, verdicts: Verdicts) -> None:
    """Change the verdicts of any of a log's readings, in place. A later revision outranks."""
    series, cells = verdicts
    if not series.is_sorted():
        order = series.order()
        revise(model, revisions, ordered := Verdicts(series.take(order), cells.take(order, axis=0)))
        cells[order] = ordered.cells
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
            cell = cells[row, channel]
            if cell.flag != codes.MISSING and cell.flag != codes.NOT_EVALUATED:
                possible = (
                    profiles[node, channel].least
                    <= values[row, channel]
                    <= profiles[node, channel].most
                )
                if possible:
                    _change(revision, cell, times[row], values[row, channel])
                    implicate(profiles[node], cells[row], times[row])
            row += 1


@embedded
def _change(revision: Any, cell: Any, time: int, value: float) -> None:
    jumped = (cell.kind == SPIKE) | (cell.kind == OFFSET)
    if revision.action == RAISE:
        passed = (cell.flag == PASS) | (cell.kind == IMPLICATED)
        if (cell.kind == EVENT and revision.kind != codes.STUCK) or (
            passed and revision.kind == SPIKE
        ):
            return
        if passed and revision.last_error:
            share = (time - revision.start) / max(revision.end - revision.start, 1)
            error = revision.first_error + share * (revision.last_error - revision.first_error)
            cell.expected = value - error
        if passed or revision.kind == codes.STUCK or (jumped and revision.kind != codes.DRIFT):
            cell.kind = revision.kind
        cell.flag, cell.since = (
            max(cell.flag, revision.flag),
            min(revision.start, time if passed else cell.since),
        )
        cell.score = max(cell.score, _JUST_FLAGGED)
    elif revision.action == SET or jumped:
        if revision.kind == HEALTHY or (revision.action == BELIEVE and cell.only_jumped):
            cell.flag, cell.kind, cell.score = PASS, HEALTHY, min(cell.score, 1.0)
        else:
            cell.flag, cell.kind = min(cell.flag, revision.flag), revision.kind
