"""A paper's method alone: its estimator on each node's readings, with no rule and no memory."""

import numpy as np

from motewatch.boundary import Boundary
from motewatch.detect import codes
from motewatch.detect.joint.blame import blame
from motewatch.detect.joint.detectors import fit_detector
from motewatch.detect.joint.strangeness import HIGHEST_SCORE, LEAST_SCORE
from motewatch.detect.model import Model
from motewatch.training.sample import thinned

_FEWEST = 8  # complete readings that a node needs
_SEED = 209_652_396  # what the estimators draw from their default `random_state`
_PROBES = 256  # readings, of which the innermost scores 0


def learn_as_published(model: Model, node: int, values: np.ndarray) -> Boundary | None:
    """Fit to the channels that the node mostly has, on the readings that have them all."""
    present = np.isfinite(values)
    joined = 2 * present.sum(axis=0) > len(values)
    rows = np.ascontiguousarray(values[present[:, joined].all(axis=1)][:, joined])
    if not joined.any() or len(rows) < _FEWEST:
        return None
    detector = model.settings.detector
    seeded = {"seed": _SEED} if detector in ("toeplitz", "deep") else {}
    boundary = fit_detector(detector, rows, model.settings.nu, **seeded)
    radius, joint = boundary.squared_radius, model.joints[node]
    joint["typical"] = min(boundary.distance(thinned(rows, _PROBES)).min(), radius)
    joint["limit"] = max(radius - joint["typical"], np.spacing(radius))
    model.profiles["joined"][node] = joined
    return boundary


@np.errstate(over="ignore")
def judge_as_published(
    model: Model, node: int, times: np.ndarray, values: np.ndarray, cells: np.ndarray
) -> None:
    """Write the VERDICT records of some of a node's readings."""
    cells["flag"] = np.where(np.isnan(values), codes.MISSING, codes.NOT_EVALUATED)
    cells["kind"], cells["since"] = codes.HEALTHY, times[:, None]
    cells["score"] = cells["expected"] = cells["roughness"] = np.nan
    boundary, joint = model.boundaries[node], model.joints[node]
    if boundary is None or not model.alarming[node]:
        return
    columns = np.flatnonzero(model.profiles["joined"][node])
    rows = np.flatnonzero(np.isfinite(values[:, columns]).all(axis=1))
    judged = np.ix_(rows, columns)
    distances = boundary.distance(values[judged])
    blamed, expected, _ = blame(boundary, model.profiles[node, columns], values[judged])
    scores = np.sqrt(np.maximum(distances - joint["typical"], 0) / joint["limit"])
    cells["flag"][judged], cells["score"][judged] = codes.PASS, 0
    outside = ~(distances <= boundary.squared_radius)
    scores = np.where(outside, np.fmax(scores, LEAST_SCORE), np.minimum(scores, 1))
    cells["score"][rows, columns[blamed]] = np.minimum(scores, HIGHEST_SCORE)
    flagged = rows[outside], columns[blamed[outside]]
    cells["flag"][flagged], cells["kind"][flagged] = codes.SUSPECT, codes.UNUSUAL
    cells["expected"][flagged] = expected[outside]
