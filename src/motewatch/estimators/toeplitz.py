"""SVDD in a few random Fourier features."""

from typing import Any

import numpy as np

from motewatch.boundary import Boundary
from motewatch.estimators.base import Detector, check_choice, check_count
from motewatch.estimators.parameters import check_share, seed_from
from motewatch.training.frequencies import KINDS
from motewatch.training.toeplitz import fit_toeplitz_svdd


class ToeplitzSVDD(Detector):
    """SVDD whose decision is a sum of `n_components` cosines, whatever the training size (TSVDD).

    So few random features give an erratic boundary. Several sets are therefore drawn, and the one
    that best agrees with exact `SVDD` is kept: fitting costs more than `SVDD`'s, and scoring less.
    It suits a few columns; `underfit_error_` says when more components are needed.

    Parameters
    ----------
    nu : float, default=0.05
        At most ⌊νn⌋ training rows are outside.
    gamma : float or {"robust", "scale", "auto"}, default="robust"
        As in `SVDD`.
    n_components : int, default=30
        The number of frequencies, D.
    features : {"toeplitz", "gaussian", "fastfood"}, default="toeplitz"
        A Toeplitz matrix of frequencies takes D + d − 1 numbers for d columns. Plain random
        Fourier features and Fastfood are for comparison, and are stored as D × d.
    max_draws : int, default=10
        The most sets of features to solve for. 1 selects nothing, which is the paper's TRFF.
    max_error : float, default=0.01
        Stop at the first set with no over-fitting and at most this under-fitting.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    overfit_error_ : int
        How many support vectors lie nearer the exact model's deepest row than its boundary.
    underfit_error_ : float
        The share of training rows and uniform probes, half each, that the exact model judges
        otherwise.
    n_draws_ : int
    boundary_ : Boundary
    offset_ : float

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal([21, 101325], [1, 300], (500, 2))
    >>> ToeplitzSVDD().fit(X).predict([[21, 101325], [30, 101325]])
    array([ 1, -1])
    """

    def __init__(
        self,
        nu: float = 0.05,
        *,
        gamma: float | str = "robust",
        n_components: int = 30,
        features: str = "toeplitz",
        max_draws: int = 10,
        max_error: float = 0.01,
        random_state: Any = 0,
    ) -> None:
        self.nu = nu
        self.gamma = gamma
        self.n_components = n_components
        self.features = features
        self.max_draws = max_draws
        self.max_error = max_error
        self.random_state = random_state

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        check_count("n_components", self.n_components)
        check_choice("features", self.features, *KINDS)
        check_count("max_draws", self.max_draws)
        check_share("max_error", self.max_error)
        boundary, self.overfit_error_, self.underfit_error_, self.n_draws_ = fit_toeplitz_svdd(
            X,
            self.nu,
            gamma=self.gamma,
            n_components=self.n_components,
            features=self.features,
            max_draws=self.max_draws,
            max_error=self.max_error,
            seed=seed_from(self.random_state),
            weights=weights,
        )
        return boundary
