"""Matching a log with what came from elsewhere: a saved model, or a file of positions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.tables.names import some
from motewatch.tables.readings import Readings


def matched(model: Model, readings: Readings) -> Model:
    """The model with its channels spelt as the log spells them, if it suits the log at all."""
    if model.clock != (readings.table["time"].dtype == pl.Datetime):
        has, lacks = ("model", "log") if model.clock else ("log", "model")
        raise InputError(f"the {has} has times, but the {lacks} only numbers its readings")
    spelt = {name.casefold(): name for name in readings.channels}
    channels = [c if c in readings.channels else spelt.get(c.casefold(), c) for c in model.channels]
    if set(channels).isdisjoint(readings.channels):
        raise InputError(
            f"the model judges {some(model.channels)}, but the log has {some(readings.channels)}"
        )
    return replace(model, channels=tuple(channels))


def coordinates(positions: pl.DataFrame | None, nodes: Sequence[str]) -> np.ndarray | None:
    """A row of x and y for each node, NaN where `positions` has none."""
    if positions is None:
        return None
    wanted = pl.DataFrame({"node": nodes})
    found = wanted.join(positions, on="node", how="left", maintain_order="left")
    if found["x"].is_null().all():
        named = some(positions["node"].to_list())
        raise InputError(f"the positions are of {named}, but the log's nodes are {some(nodes)}")
    return found.select("x", "y").to_numpy().astype(np.float64)
