"""The engine's pass alone on one reading at a time, with all that can be made ready in advance."""

from collections.abc import Callable

import numpy as np

from motewatch.detect.joint.residuals import Measures, measure, room_to_measure
from motewatch.detect.joint.scoring import judge_jointly
from motewatch.detect.joint.strangeness import flag_strange
from motewatch.detect.model import Model
from motewatch.detect.records import MEMORY, VERDICT
from motewatch.detect.sweep import Work, room_to_sweep, sweep
from motewatch.numerics.jit import bound


class Single:
    """Put a reading in `time` and `values`, call `judge`, and find its verdicts in `cells`."""

    def __init__(self, model: Model) -> None:
        nodes, channels = model.profiles.shape
        self.time, self.values = np.zeros(1, np.int64), np.empty((1, channels))
        self.cells, self.memories = (
            np.empty((1, channels), VERDICT),
            np.zeros((nodes, channels), MEMORY),
        )
        self._model, self._steps = model, dict[int, list[Callable[[], None]]]()
        zeros, nobody = np.zeros(nodes + 1, np.int64), np.empty((nodes, 0), np.int32)
        readings = self.time, self.values, self.cells, np.zeros(1, np.int16)
        rows = zeros, zeros[1:], zeros[1:] + 1, zeros[1:]
        network = model.profiles, model.intervals, nobody, model.links
        self._work = Work(*readings, *rows, self.cells, self.memories, *network)
        self._room = room_to_sweep(channels)

    def judge(self, node: int) -> None:
        for step in self._steps.get(node) or self._steps.setdefault(node, self._steps_of(node)):
            step()

    def _steps_of(self, node: int) -> list[Callable[[], None]]:
        """Those of `judge_alone`."""
        model, work, nodes = self._model, self._work, np.array([node])
        steps = [bound(sweep, work, node, node + 1, *self._room)]
        if not model.alarming[node]:
            return steps
        if not (stack := model.stack).is_ball[node]:
            own = work._replace(end=(np.arange(len(work.end)) == node).astype(np.int64))
            return [*steps, lambda: judge_jointly(model, own)]
        measures = Measures(np.empty(1), np.empty(1, np.int32), np.empty(1))
        unkept = np.empty((0, stack.columns.shape[1]))
        return [
            *steps,
            bound(measure, work, nodes, stack, measures, unkept, room_to_measure(stack)),
            bound(flag_strange, work, nodes, model.joints, stack.widths, measures),
        ]
