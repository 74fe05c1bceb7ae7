"""The boundary around a node's channels together, by one of the papers' detectors."""

import math
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from motewatch.boundary import Boundary, KernelSum
from motewatch.boundary.layers import Linear
from motewatch.network.days import Days
from motewatch.network.tails import quantiles

MANY_CHANNELS = 16  # above this, "auto" picks the deep belief network
FAINTEST = 1e-5  # a kernel sum below this is as good as none, also in a mote's arithmetic
_NU = 0.05
_CENTRES = 16
_ROWS, _DEEP_ROWS = 256, 1024  # healthy rows that a boundary is fitted to


def learn_joint(limits: Any, rows: np.ndarray, days: Days, detector: str) -> Boundary:
    """Fit a boundary to a node's healthy rows, and fill the JOINT record `limits`."""
    if detector == "auto":
        detector = "deep" if rows.shape[1] > MANY_CHANNELS else "quarter-sphere"
    if detector == "deep":
        boundary = _fit("deep", _thinned(rows, _DEEP_ROWS))
    else:
        bulk, mean, whitening = _whitened(rows)
        inner = _fit(detector, (_thinned(bulk, _ROWS) - mean) @ whitening)
        first = Linear(whitening / inner.scale, -inner.shift / inner.scale)
        boundary = replace(
            inner, shift=mean, scale=np.ones(len(mean)), layers=(first, *inner.layers)
        )

    distances, head = boundary.distance(_in_other_weather(rows, days)), boundary.head
    if isinstance(head, KernelSum):
        limits["ceiling"] = 1 + head.offset
        depths = -np.log(np.maximum((limits["ceiling"] - distances) / 2, FAINTEST))
    else:
        depths = distances
    typical, high = quantiles(depths, 0.5, 0.9)
    limits["typical"] = typical
    limits["limit"] = max(6 * (high - typical), 2 * (days.habitual(depths) - typical)) or math.inf
    return boundary


def _in_other_weather(rows: np.ndarray, days: Days) -> np.ndarray:
    """The rows as days not yet seen might bring them. The fewer days, the less has been seen.

    Each channel is moved, by itself, by as much as its daily mean varies.
    """
    counts = np.diff(days.starts, append=len(rows))
    means = np.add.reduceat(rows, days.starts) / counts[:, None]
    changes = np.sort(np.abs(means[1:] - means[:-1]), axis=0)
    shifts = np.random.default_rng(0).standard_normal(rows.shape)
    return rows + shifts * changes[len(changes) // 2] * math.sqrt(8 / len(counts))


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


def _whitened(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bulk, and the mean and matrix that make it round: a broken correlation lies far out."""
    bulk = rows
    for _ in range(2):
        mean, scale = bulk.mean(axis=0), rows.std(axis=0)
        standard = (bulk - mean) / scale
        covariance = standard.T @ standard / len(bulk) + 0.01 * np.eye(len(mean))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / scale[:, None]
        squared = (((rows - mean) @ whitening) ** 2).sum(axis=1)
        bulk = rows[squared <= quantiles(squared, 0.9)[0]]
    return rows[squared <= 4 * quantiles(squared, 0.8)[0]], mean, whitening


def _fit(detector: str, rows: np.ndarray) -> Boundary:
    """Each method is imported when it is chosen, since importing takes longer than fitting."""
    gamma = 1 / rows.shape[1]
    module, function, options = {
        "quarter-sphere": (
            "quarter_sphere",
            "fit_quarter_sphere",
            {"gamma": gamma, "n_centers": _CENTRES},
        ),
        "svdd": ("svdd", "fit_svdd", {"gamma": gamma, "n_centers": _CENTRES}),
        "toeplitz": ("toeplitz", "fit_toeplitz_svdd", {"max_draws": 3}),
        "online": ("online", "fit_online_quarter_sphere", {}),
        "deep": ("deep", "fit_deep_quarter_sphere", {}),
    }[detector]
    fit = getattr(import_module(f"motewatch.training.{module}"), function)(rows, _NU, **options)
    return fit if isinstance(fit, Boundary) else fit.boundary
