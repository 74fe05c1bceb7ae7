"""What all detectors share: checking input, and judging rows by a fitted `Boundary`."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from motewatch.boundary import Boundary
from motewatch.errors import InputError
from motewatch.numerics.features import all_finite, plain


class Detector(OutlierMixin, BaseEstimator):
    """A scikit-learn outlier detector. A subclass takes `nu` and writes `_fit_boundary`.

    Attributes
    ----------
    boundary_ : Boundary
        The fitted model.
    offset_ : float
        Minus the squared radius: ``decision_function = score_samples - offset_``.
    """

    nu: float
    boundary_: Boundary

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        """Train on finite, C-ordered float64 rows. Some weights may be 0, but not all."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the boundary. A weight counts as that many copies of its row; `y` is ignored."""
        check_nu(self.nu)
        rows = checked_rows(self, X, reset=True)
        self.boundary_ = self._fit_boundary(rows, checked_weights(sample_weight, len(rows)))
        return self

    @property
    def offset_(self) -> float:
        return -self.boundary_.squared_radius

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Minus each row's squared distance from the centre: lower is stranger."""
        rows = self._rows_to_judge(X)
        return -self.boundary_.distance(rows)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Negative outside, zero on the boundary, positive inside."""
        rows = self._rows_to_judge(X)
        return self.boundary_.decision(rows)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """-1 for an outlier and 1 for any other row."""
        rows = self._rows_to_judge(X)
        return np.where(self.boundary_.outside(rows), -1, 1)

    def _rows_to_judge(self, X: ArrayLike) -> np.ndarray:
        if not hasattr(self, "boundary_"):
            check_is_fitted(self, "boundary_")
        return checked_rows(self, X, reset=False, single=True)


def checked_rows(estimator: BaseEstimator, X: Any, reset: bool, single: bool = False) -> np.ndarray:
    """X as finite, C-ordered float64 rows, which may be the caller's own memory.

    With `single`, float32 rows may stay so.

    scikit-learn's validation costs many times what scoring a row does, so arrays that plainly
    pass it go round it.
    """
    floats = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind == "f"
    if floats and not hasattr(estimator, "feature_names_in_"):
        rows = plain(X if single else X.astype(np.float64, copy=False))
        if all_finite(rows.ravel()):
            if reset:
                estimator.n_features_in_ = X.shape[1]
            if X.shape[1] == estimator.n_features_in_:
                return rows
    return validate_data(estimator, X, reset=reset, dtype=np.float64, order="C")


def checked_weights(sample_weight: ArrayLike | None, count: int) -> np.ndarray | None:
    """One float64 weight for each of `count` rows, none negative and not all zero."""
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (count,):
        raise InputError(f"sample_weight has shape {weights.shape}, expected {(count,)}")
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must not be negative, and some weight must be above zero")
    return weights


def check_nu(nu: object) -> None:
    """Refuse a share of outliers that is not above 0 and at most 1."""
    if not (isinstance(nu, float | Real) and 0 < float(nu) <= 1):
        raise InputError(f"nu must be above 0 and at most 1, got {nu!r}")


def check_count(name: str, value: object) -> None:
    """Refuse a parameter that is not a whole number above zero."""
    if not (isinstance(value, Integral) and int(value) > 0):
        raise InputError(f"{name} must be a whole number above 0, got {value!r}")


def check_choice(name: str, value: object, *choices: str) -> None:
    """Refuse a parameter that is none of the choices."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
