"""The papers' detectors, by the names that `--detector` takes."""

from importlib import import_module
from typing import Any

import numpy as np

from motewatch.boundary import Boundary

_FITS = {
    "quarter-sphere": ("quarter_sphere", "fit_quarter_sphere"),
    "svdd": ("svdd", "fit_svdd"),
    "toeplitz": ("toeplitz", "fit_toeplitz_svdd"),
    "online": ("online", "fit_online_quarter_sphere"),
    "deep": ("deep", "fit_deep_quarter_sphere"),
}


def fit_detector(detector: str, rows: np.ndarray, nu: float, **options: Any) -> Boundary:
    """Each method is imported when it is chosen, since importing takes longer than fitting."""
    module, function = _FITS[detector]
    fit = getattr(import_module(f"motewatch.training.{module}"), function)(rows, nu, **options)
    return fit if isinstance(fit, Boundary) else fit.boundary
