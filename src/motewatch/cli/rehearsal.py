"""A scan of a toy log, for the machine code that it leaves in the cache. See `first_run.py`.

It leaves out learning the sensors' limits, which is the half that the real scan compiles.
"""

import gc

import numpy as np

from motewatch.cli.first_run import WHILE_COMPILING
from motewatch.detect.joint.learning import learn_boundaries
from motewatch.detect.learning.stages import StepsInMemory
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.settings import Settings
from motewatch.report.page import render
from motewatch.scanning.in_memory import ScanInMemory
from motewatch.scanning.job import Job
from motewatch.scanning.teaching import Teaching
from motewatch.simulate import simulate
from motewatch.tables.read import read

_LIMIT = 10.0  # which most of the toy's moves pass, and some fail


class _Guessing(StepsInMemory):
    def learn_alone(self, model: Model) -> tuple[Model, np.ndarray]:
        model.profiles["interval"] = model.intervals[:] = np.diff(self._sample.time[:2])
        model.profiles["step"], model.profiles["above"] = _LIMIT, 1e9
        model.profiles["low"], model.profiles["high"] = -1e9, 1e9
        return model, np.diff(self._starts)

    def learn_limits(self, model: Model) -> Model:
        return learn_boundaries(model, self._sample, self._cells)


class _Rehearsal(ScanInMemory):
    def _learning(self, teaching: Teaching, history: Series) -> StepsInMemory:
        self._steps = _Guessing(self._series, len(self.model.nodes))
        return self._steps


def rehearse() -> None:
    job = Job(Settings())
    scan = _Rehearsal(read(simulate(nodes=2, days=7).readings), job)
    render(scan.findings)
    scan.marks.counts()


if __name__ == "__main__":
    gc.set_threshold(WHILE_COMPILING)
    rehearse()
