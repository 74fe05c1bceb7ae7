"""Learning each node's boundary, from the readings that the rules have passed."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from motewatch.boundary import Boundary
from motewatch.detect.codes import PASS
from motewatch.detect.days import days_of
from motewatch.detect.joint.fitting import learn_joint
from motewatch.detect.joint.published import learn_as_published
from motewatch.detect.model import Model
from motewatch.detect.series import Series
from motewatch.numerics.threads import map_in_turn

_JOINT_ROWS, _JOINT_MOST = 100, 1024  # healthy rows that a joint boundary needs, and takes
_SQUARABLE = 1e150


def learn_boundaries(model: Model, sample: Series, cells: np.ndarray) -> Model:
    """The model with its boundaries. `cells` are its verdicts so far on the sorted sample."""
    if model.settings.detector == "none":
        return model
    spans = [slice(*ends) for ends in pairwise(sample.starts(len(model.nodes)).tolist())]

    def together(node: int) -> Boundary | None:
        rows = spans[node]
        if model.settings.as_published:
            return learn_as_published(model, node, sample.values[rows])
        return _learn_together(model, node, sample.time[rows], sample.values[rows], cells[rows])

    return replace(model, boundaries=tuple(map_in_turn(together, range(len(spans)))))


@np.errstate(over="ignore")
def _learn_together(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> Boundary | None:
    profiles, passed = model.profiles[node], np.equal(cells["flag"].T, PASS, order="C")
    joined = np.isfinite(profiles["above"]) & (2 * passed.sum(axis=1) > len(times))
    healthy = passed[joined].all(axis=0)
    if np.count_nonzero(healthy) < _JOINT_ROWS:
        return None
    rows = np.flatnonzero(healthy)[:: 1 + len(times) // _JOINT_MOST]
    widths = np.ptp(values[rows].T.copy(), axis=1)
    joined &= (widths > 1 / _SQUARABLE) & (widths < _SQUARABLE)
    if np.count_nonzero(joined) < 2:
        return None
    profiles["joined"] = joined
    days = days_of(times[rows], model.clock)
    return learn_joint(model.joints[node], values[rows][:, joined], days, model.settings.detector)
