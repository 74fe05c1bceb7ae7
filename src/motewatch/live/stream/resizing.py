"""Changing a running engine: more nodes, more channels, another model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motewatch.detect.channels.housekeeping import is_unjudged
from motewatch.detect.codes import HEALTHY
from motewatch.detect.engine import Engine
from motewatch.detect.model import Model


def arranged(model: Model, nodes: Sequence[str], channels: Sequence[str]) -> Model:
    """The model for `nodes`, which include its own, and `channels`, which begin with its own.

    It knows nothing of those that it lacked.
    """
    blank = Model.blank(nodes, channels, model.clock, model.settings)
    rows, known = np.array([blank.index[node] for node in model.nodes], int), len(model.channels)
    blank.profiles[rows, :known], blank.joints[rows] = model.profiles, model.joints
    blank.intervals[rows], blank.silences[rows] = model.intervals, model.silences
    neighbours = np.full((len(nodes), model.neighbours.shape[1]), -1, np.int32)
    neighbours[rows] = np.append(rows, -1)[model.neighbours]
    links = np.full((*neighbours.shape, len(channels)), np.nan, model.links.dtype)
    links[rows, :, :known] = model.links
    own = dict(zip(model.nodes, model.boundaries, strict=True))
    return replace(blank, neighbours=neighbours, links=links, boundaries=tuple(map(own.get, nodes)))


def with_model(engine: Engine, model: Model) -> Engine:
    """An engine with all that `engine` remembers, for a model that may have more rows and columns.

    If the model has no neighbours, no reading may be waiting for any.
    """
    state = engine.state.grown(*model.profiles.shape)
    if not engine.model.neighbours.size:
        state.together = state.alone.copy()
    return Engine(model, state)


def final_memory(engine: Engine) -> np.ndarray:
    """The memory from which the verdicts come."""
    return engine.state.together if engine.model.neighbours.size else engine.state.alone


def refitted(engine: Engine, learnt: Model, doubted: np.ndarray) -> Engine:
    """Swap in a model learnt from recent history.

    A channel in a fault that is `doubted` keeps its limits and its memory, and so stays flagged.
    Any other flag came from a model that knew too little, and is forgotten.
    """
    old = engine.model
    model = arranged(learnt, old.nodes, old.channels)
    kept = (old.profiles["interval"] > 0) & (doubted | (model.profiles["interval"] == 0))
    kept &= ~is_unjudged(model.profiles)
    joined = model.profiles["joined"].copy()  # belongs with the new boundary
    model.profiles[kept] = old.profiles[kept]
    model.profiles["joined"] = joined
    unheard = np.isinf(model.silences)
    model.silences[unheard] = old.silences[unheard]
    # Channels that come in messages of their own make a node's readings seem close together.
    intervals = np.where(model.profiles["interval"] > 0, model.profiles["interval"], np.inf).min(1)
    model.intervals[:] = np.where(np.isfinite(intervals), intervals, model.intervals)

    engine = with_model(engine, model)
    for memory in engine.state.alone, engine.state.together:
        memory[~doubted & ~memory["shared"] & (memory["kind"] != HEALTHY)] = 0
    return engine
