"""Readings that are out of step with the network: judged alone, by an engine of their own.

So a backlog, or a wrong clock, disturbs neither the node's live verdicts nor its neighbours'.
"""

from dataclasses import replace

import numpy as np

from motewatch.detect.engine import Engine, State, Verdicts, restart_nodes
from motewatch.detect.model import Model
from motewatch.detect.model_file import state_from_bytes, state_to_bytes
from motewatch.detect.readings.series import Series


class Strays:
    """Its `state` is None until a reading has come that needs it."""

    def __init__(self) -> None:
        self.state: State | None = None
        self._model: Model | None = None
        self._engine: Engine | None = None

    def judge(self, model: Model, series: Series) -> Verdicts:
        """In order of time. A node whose readings go back before its last stray starts afresh."""
        engine = self._engine_for(model)
        if len(back := series.node[series.time < engine.state.latest[series.node]]):
            restart_nodes(engine.state, np.unique(back))
        return engine.advance(series)

    def memory(self, model: Model) -> np.ndarray:
        return self._engine_for(model).state.alone

    def to_data(self) -> bytes | None:
        return state_to_bytes(self.state) if self.state else None

    def restore(self, data: bytes | None) -> None:
        self.state = state_from_bytes(data) if data else None

    def _engine_for(self, model: Model) -> Engine:
        if self._engine is None or model is not self._model:
            shape = model.profiles.shape
            self.state = self.state.grown(*shape) if self.state else State.fresh(*shape)
            none = model.neighbours[:, :0].copy(), model.links[:, :0].copy()
            alone = replace(
                model, profiles=model.profiles.copy(), neighbours=none[0], links=none[1]
            )
            alone.profiles["excursion"] = np.inf  # a wrong clock does not tell the time of day
            self._model, self._engine = model, Engine(alone, self.state)
        return self._engine
