"""The boundary around a node's channels together, by one of the papers' detectors."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from motewatch.boundary import Boundary, KernelSum
from motewatch.boundary.layers import Linear
from motewatch.detect.days import Days, habitual
from motewatch.detect.joint.detectors import fit_detector
from motewatch.detect.joint.scoring import depth_at
from motewatch.detect.statistics import median, quantile
from motewatch.training.sample import thinned

MANY_CHANNELS = 16  # above this, "auto" picks the deep belief network
_NU = 0.05
_CENTRES = 16
_ROWS = 256  # that a kernel boundary is fitted to


@np.errstate(over="ignore", invalid="ignore")
def learn_joint(limits: Any, rows: np.ndarray, days: Days, detector: str) -> Boundary:
    """Fit a boundary to a node's healthy rows, and fill the JOINT record `limits`."""
    if detector == "auto":
        detector = "deep" if rows.shape[1] > MANY_CHANNELS else "quarter-sphere"
    if detector == "deep":
        boundary = _fit("deep", rows)
    else:
        bulk, mean, whitening = _whitened(rows)
        inner = _fit(detector, (thinned(bulk, _ROWS) - mean) @ whitening)
        first = Linear(whitening / inner.scale, -inner.shift / inner.scale)
        boundary = replace(
            inner, shift=mean, scale=np.ones(len(mean)), layers=(first, *inner.layers)
        )

    if isinstance(boundary.head, KernelSum):
        limits["ceiling"] = 1 + boundary.head.offset
    seen = depth_at(limits["ceiling"], boundary.distance(rows))
    unseen = depth_at(limits["ceiling"], boundary.distance(_in_other_weather(boundary, rows, days)))
    typical, high = median(seen), quantile(unseen, 0.9)
    limit = max(6 * (high - typical), 2 * (habitual(days, seen) - typical), 0)
    limits["typical"], limits["limit"] = typical, limit or math.inf
    return boundary


def _in_other_weather(boundary: Boundary, rows: np.ndarray, days: Days) -> np.ndarray:
    """The rows as days not yet seen might bring them. The fewer days, the less has been seen.

    Each row is moved along one of the changes from a day's mean to the next's, unless that is
    far larger than most, as a fault would make it.
    """
    counts, random = np.diff(days.starts), np.random.default_rng(0)
    means = np.add.reduceat(rows, days.starts[:-1]) / counts[:, None]
    sizes = np.linalg.norm(np.diff(boundary.features(means), axis=0), axis=1)
    changes = np.diff(means, axis=0)[sizes <= 2.5 * median(sizes)]
    changes = changes[random.integers(len(changes), size=len(rows))]
    return rows + changes * random.normal(0, math.sqrt(32 / len(counts)), (len(rows), 1))


def _whitened(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bulk, and the mean and matrix that make it round: a broken correlation lies far out."""
    columns = bulk = rows.T.copy()  # sums along the short axis are slow
    scale = columns.std(axis=1, keepdims=True)
    for _ in range(2):
        mean = bulk.mean(axis=1, keepdims=True)
        standard = (bulk - mean) / scale
        covariance = standard @ standard.T / bulk.shape[1] + 0.01 * np.eye(len(mean))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / scale
        squared = np.square(whitening.T @ (columns - mean)).sum(axis=0)
        near, far = quantile(squared, 0.8), quantile(squared, 0.9)
        bulk = columns.compress(squared <= far, axis=1)
    return rows.compress(squared <= 4 * near, axis=0), mean[:, 0], whitening


def _fit(detector: str, rows: np.ndarray) -> Boundary:
    few = {"gamma": 1 / rows.shape[1], "n_centers": _CENTRES}
    options = {"quarter-sphere": few, "svdd": few, "toeplitz": {"max_draws": 3}}
    return fit_detector(detector, rows, _NU, **options.get(detector, {}))
