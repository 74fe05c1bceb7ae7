"""Learning from accepted values: a sensor's limits widen until it would have passed them."""

from dataclasses import replace
from functools import cache
from types import ModuleType

import numpy as np
import polars as pl

from motewatch.detect import codes
from motewatch.detect.engine import Engine
from motewatch.detect.evidence import cycle, flicker, level, neighbour
from motewatch.detect.evidence.rules import EVIDENCE
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.records import LIMITS
from motewatch.notes.table import ACCEPT, Notes, Scope
from motewatch.numerics.spans import take_spans
from motewatch.scanning.partitions.groups import Group
from motewatch.scanning.partitions.model_parts import model_part

# `limit` is a place in `LIMITS`; or one past them, for the limit of the node's joint boundary.
WIDENINGS = pl.Schema(
    {"node": pl.Int32, "channel": pl.Int32, "limit": pl.Int32, "factor": pl.Float64}
)

_BEFORE, _MOST = 200, 5_000  # intervals judged before a note, and of the note itself
_MARGIN = 1.25  # since the like of an accepted stretch is seldom just the same size
_ROUNDS = 4  # widening one limit may show that the values pass another too


def _limits_of(*kinds: ModuleType) -> np.ndarray:
    declared = {name for kind in kinds for name in getattr(kind, "PROFILE", ())}
    return np.array([*(name in declared for name in LIMITS), False])


@cache
def _limits_by_kind() -> np.ndarray:
    """For each kind of flag, the limits that may have raised it."""
    table = np.zeros((len(codes.KINDS), len(LIMITS) + 1), bool)
    for evidence in EVIDENCE:
        for kind in getattr(evidence, "KINDS", ()):
            table[codes.KINDS.index(kind)] = _limits_of(evidence)
    table[codes.STUCK] |= _limits_of(flicker)
    table[[codes.OFFSET, codes.DRIFT, codes.EVENT]] |= _limits_of(level, cycle, neighbour)
    table[codes.EVENT] |= table[codes.SPIKE]
    table[codes.UNUSUAL, -1] = True
    return table


def reach_of_accepted(model: Model) -> np.ndarray:
    """How far from the start of a note each node's readings are looked at."""
    return (_BEFORE + _MOST) * model.intervals + 1


def widenings_in(
    notes: Notes, firsts: dict[str, int], model: Model, series: Series, scope: Scope
) -> pl.DataFrame:
    """The WIDENINGS for the notes that begin in the scope. `firsts` are the nodes' first times."""
    factors = np.ones((*model.profiles.shape, len(LIMITS) + 1))
    starts, own = series.starts(len(model.nodes)), {n for n, _ in scope.slices(series)}
    for row, note in enumerate(notes.rows):
        named = own if note.node is None else own & {model.index.get(note.node, -1)}
        for node in sorted(named) if note.action == ACCEPT else ():
            start, interval = max(note.start, firsts[model.nodes[node]]), model.intervals[node]
            if not scope.since <= start < min(scope.before, note.end + 1):
                continue
            end = min(note.end, start + int(_MOST * interval))
            part = _around(model, node, series, starts, (start - int(_BEFORE * interval), end + 1))
            factors[node] = np.maximum(factors[node], _needed(notes, row, *part))
    places = np.nonzero(factors > 1)
    return pl.DataFrame(dict(zip(WIDENINGS, (*places, factors[places]), strict=True)), WIDENINGS)


def _around(
    model: Model, node: int, series: Series, starts: np.ndarray, period: tuple[int, int]
) -> tuple[Model, Series]:
    """The model and the readings of a node, which is numbered 0, and of its neighbours."""
    rows = np.array([node, *(other for other in model.neighbours[node] if other >= 0)])
    spans = [starts[n] + series.time[starts[n] : starts[n + 1]].searchsorted(period) for n in rows]
    first, end = np.array(spans).T.copy()
    numbers = np.arange(len(rows), dtype=np.int32).repeat(end - first)
    part = Series(*take_spans(first, end, *series))._replace(node=numbers)
    return model_part(model, Group(rows, 1)), part


def _needed(notes: Notes, row: int, model: Model, series: Series) -> np.ndarray:
    """By how much each limit of the first node must grow, for what one note accepts to pass."""
    factors, limits = np.ones((*model.profiles.shape, len(LIMITS) + 1)), _limits_by_kind()
    profiles = model.profiles[0]
    for _ in range(_ROUNDS):
        judged, cells = Engine(_scaled(model, factors), own=1, whole=True).advance(series)
        accepted = notes.covered(judged.node, judged.time, model.nodes, model.channels) == row
        possible = (judged.values >= profiles["least"]) & (judged.values <= profiles["most"])
        flagged = (cells["kind"] != codes.HEALTHY) & np.isfinite(cells["score"])
        rows, channels = np.nonzero(accepted & possible & flagged)
        if not len(rows):
            break
        growth, found = np.ones(factors.shape[1:]), cells[rows, channels]
        wanted = np.where(limits[found["kind"]], _MARGIN * found["score"][:, None], 1.0)
        np.maximum.at(growth, channels, wanted)
        factors[0] *= growth
    return factors[0]


def widened(model: Model, widenings: pl.DataFrame) -> Model:
    factors = np.ones((*model.profiles.shape, len(LIMITS) + 1))
    *places, factor = (column.to_numpy() for column in widenings)
    np.maximum.at(factors, tuple(places), factor)
    return _scaled(model, factors)


def _scaled(model: Model, factors: np.ndarray) -> Model:
    profiles, joints = model.profiles.copy(), model.joints.copy()
    for place, name in enumerate(LIMITS):
        profiles[name] *= factors[..., place]
    joints["limit"] *= factors[..., -1].max(axis=1) ** 2
    return replace(model, profiles=profiles, joints=joints)
