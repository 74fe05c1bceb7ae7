"""Learning each node's boundary, from the readings that the rules have passed."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from motewatch.boundary import Boundary, KernelSum
from motewatch.detect.codes import PASS
from motewatch.detect.days import DAY, READINGS_A_DAY
from motewatch.detect.joint.blame import blame
from motewatch.detect.joint.detectors import fit_detector
from motewatch.detect.joint.published import learn_as_published
from motewatch.detect.joint.relations import (
    PARTS,
    Extent,
    averages_of,
    learn_relations,
    least_faults,
    seldom,
)
from motewatch.detect.joint.residuals import Relations, ResidualBoundary
from motewatch.detect.joint.strangeness import depth_at
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.settings import NU
from motewatch.numerics.threads import map_in_turn
from motewatch.training.sample import thinned

MANY_CHANNELS = 32  # above this, relations cost too much, and the deep detector takes their place
_FEWEST_ROWS, _DEEP_ROWS = 100, 2048  # healthy rows that a boundary needs, and a deep one takes
_EXTENT_ROWS = 500
_SQUARABLE = 1e150
_MARGIN, _DEEP_MARGIN = 1.15, 1.35  # on the distance that few parts of a history reach
# The kernels' widths suit residuals whose limit is 1. Waves repeat, and so need a wider one.
_FITS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("online", {"robust": False}),  # the quarter-sphere with no kernel and no scaling
    "quarter-sphere": ("quarter-sphere", {"gamma": 2.0, "n_centers": 16}),
    "svdd": ("svdd", {"gamma": 2.0, "n_centers": 16}),
    "toeplitz": ("toeplitz", {"gamma": 0.25, "max_draws": 3}),
    "online": ("online", {}),
    "deep": ("deep", {}),
}


def learn_boundaries(model: Model, sample: Series, cells: np.ndarray) -> Model:
    """The model with its boundaries. `cells` are its verdicts so far on the sorted sample."""
    if model.settings.detector == "none":
        return model
    spans = [slice(*ends) for ends in pairwise(sample.starts(len(model.nodes)).tolist())]
    values = np.ascontiguousarray(sample.values)

    def learn(node: int) -> Boundary | None:
        rows = spans[node]
        if model.settings.as_published:
            return learn_as_published(model, node, values[rows])
        return _learn_node(model, node, sample.time[rows], values[rows], cells[rows])

    return replace(model, boundaries=tuple(map_in_turn(learn, range(len(spans)))))


@np.errstate(all="ignore")
def _learn_node(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> Boundary | None:
    profiles = model.profiles[node]
    joined = np.isfinite(profiles["above"])  # neither an angle nor a counter
    if np.count_nonzero(joined) < 2:
        return None
    passed = np.equal(cells["flag"].T, PASS, order="C")
    joined &= 2 * np.count_nonzero(passed, axis=1) > len(times)
    rows = np.flatnonzero(passed[joined].all(axis=0))
    if len(rows) < _FEWEST_ROWS:
        return None
    extent = Extent.of(values.take(rows[:: 1 + len(rows) // _EXTENT_ROWS], axis=0))
    joined &= (extent.ranges > 1 / _SQUARABLE) & (extent.spreads < _SQUARABLE)
    if len(columns := np.flatnonzero(joined)) < 2:
        return None

    joint, interval = model.joints[node], model.intervals[node] or 1.0
    if len(columns) > MANY_CHANNELS:
        readings = values[thinned(rows, _DEEP_ROWS)][:, columns]
        boundary = _around_readings(joint, profiles[columns], readings)
    else:
        days = len(rows) * (interval / DAY if model.clock else 1 / READINGS_A_DAY)
        history = averages_of(times, values, rows, columns, interval)
        if not (learnt := learn_relations(*history, Extent(*np.array(extent)[:, columns]), days)):
            return None
        boundary = _around_residuals(joint, *learnt, model.settings.detector)
    profiles["joined"] = joined
    return boundary


def _around_residuals(
    joint: Any, relations: Relations, residuals: np.ndarray, detector: str
) -> Boundary:
    """Fit to the held-out residuals that are within their limits, and fill the JOINT record."""
    width = residuals.shape[1]
    within = residuals.compress(~((np.abs(residuals) > 1) @ np.ones(width, bool)), axis=0)
    method, options = _FITS[detector]
    boundary = fit_detector(method, within, NU, **options)
    if isinstance(boundary.head, KernelSum):
        joint["ceiling"] = 1 + boundary.head.offset
    # However closely the channels have agreed, each may go as far as its limit.
    distances = boundary.distance(np.concatenate([residuals, least_faults(relations)]))
    depths = depth_at(joint["ceiling"], distances)
    _set_limit(joint, depths[: len(residuals)], _MARGIN, depths[len(residuals) :].min())
    return ResidualBoundary.of(boundary, relations)


def _around_readings(joint: Any, profiles: Any, rows: np.ndarray) -> Boundary:
    """Fit a deep boundary to every other part of the history, and set the limit by the rest."""
    seen = np.arange(len(rows)) * PARTS // len(rows) % 2 == 0
    boundary, joint["by_blame"] = fit_detector("deep", rows[seen], NU), True
    _set_limit(joint, blame(boundary, profiles, rows[~seen])[2], _DEEP_MARGIN, 0.0)
    return boundary


def _set_limit(joint: Any, depths: np.ndarray, margin: float, least: float) -> None:
    """Beyond nearly all of a history's depths, by a margin on their roots."""
    joint["typical"] = typical = np.sort(depths)[len(depths) // 2]
    limit = max((margin * seldom(np.sqrt(np.maximum(depths, 0)))) ** 2, least) - typical
    joint["limit"] = limit if limit > 0 else math.inf
