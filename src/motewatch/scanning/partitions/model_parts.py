"""A group's part of a model or of an engine's state, and the whole from its parts."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from motewatch.detect.engine import State
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.scanning.partitions.groups import Group, renumbering

_SHARED = ("channels", "clock", "settings")  # all else in a model has a row for each node


def model_part(model: Model, group: Group) -> Model:
    """The model of a group's nodes, in which the halo has no neighbours."""
    columns = {name: _take(column, group.rows) for name, column in _by_node(model).items()}
    columns["neighbours"] = renumbering(group.rows, len(model.nodes))[columns["neighbours"]]
    columns["neighbours"][group.own :] = -1
    return replace(model, **columns)


def whole_model(model: Model, groups: Sequence[Group], parts: Sequence[Model]) -> Model:
    """The model with all that the groups learnt of their own nodes. Its neighbours stay."""
    order = _order(groups)
    columns = {
        name: _take(_joined([getattr(part, name) for part in parts]), order)
        for name in _by_node(model)
    }
    return replace(replace(model, **columns), neighbours=model.neighbours)


def state_part(state: State, group: Group) -> State:
    numbers = renumbering(group.rows, len(state.latest))
    recent = state.recent._replace(node=numbers[state.recent.node])
    kept = np.flatnonzero(recent.node >= 0)
    return _picked(replace(state, recent=recent), group.rows, kept)


def whole_state(groups: Sequence[Group], parts: Sequence[State]) -> State:
    """The state of all nodes, from those of groups that have judged their every reading."""
    pairs = list(zip(groups, parts, strict=True))
    recents = [part.recent._replace(node=group.rows[part.recent.node]) for group, part in pairs]
    recent = Series(*map(_joined, zip(*recents, strict=True)))
    own = np.flatnonzero(_joined([part.recent.node < group.own for group, part in pairs]))
    arrays = {name: _joined([getattr(part, name) for part in parts]) for name in _arrays(parts[0])}
    state = State(recent=recent._replace(node=recent.node.astype(np.int32)), **arrays)
    return _picked(state, _order(groups), own)


def _picked(state: State, nodes: np.ndarray, recent: np.ndarray) -> State:
    recent = recent[state.recent.node[recent].argsort(kind="stable")]
    arrays = {
        name: getattr(state, name).take(recent if name == "recent_cells" else nodes, axis=0)
        for name in _arrays(state)
    }
    return State(recent=state.recent.take(recent), **arrays)


def _by_node(model: Model) -> dict[str, Any]:
    return {f.name: getattr(model, f.name) for f in fields(model) if f.name not in _SHARED}


def _arrays(state: State) -> list[str]:
    return [field.name for field in fields(state) if field.name != "recent"]


def _order(groups: Sequence[Group]) -> np.ndarray:
    """Where each node is an own node, among the rows of all groups one after another."""
    rows = _joined([group.rows for group in groups])
    own = np.flatnonzero(_joined([np.arange(len(rows)) < own for rows, own in groups]))
    return own[rows[own].argsort()]


def _take(column: Any, rows: np.ndarray) -> Any:
    if isinstance(column, tuple):
        return tuple(column[row] for row in rows.tolist())
    return column.take(rows, axis=0)


def _joined(columns: Sequence[Any]) -> Any:
    if isinstance(columns[0], tuple):
        return tuple(item for column in columns for item in column)
    return np.concatenate(columns, dtype=columns[0].dtype)
