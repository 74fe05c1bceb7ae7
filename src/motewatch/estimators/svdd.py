"""Support vector data description."""

from numbers import Real

import numpy as np

from motewatch.boundary import Boundary
from motewatch.errors import InputError
from motewatch.estimators.base import Detector, check_choice, check_count
from motewatch.training.svdd import fit_svdd


class SVDD(Detector):
    """The least sphere in a kernel's feature space that leaves a share `nu` of the rows outside.

    It is solved exactly, by second-order SMO, in memory linear in the rows. With the RBF kernel
    it is the model of scikit-learn's `OneClassSVM`, whose decision values are νn/2 times these.
    It draws a tight boundary, but is nearly flat inside: to rank rows, prefer `QuarterSphere`.
    From 2,048 support vectors, RBF scores may be off by 1e-5; labels never are.

    Parameters
    ----------
    nu : float, default=0.05
        At most ⌊νn⌋ training rows are outside. Rows on the boundary are inside.
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    gamma : float or {"robust", "scale", "auto"}, default="robust"
        "robust" scales each column by its spread, leaving out wild values, and takes a wide
        kernel, so that units do not matter. The others mean what they mean in `OneClassSVM`, on
        the columns as given.
    degree : int, default=3
    coef0 : float, default=1.0
        The polynomial kernel is ``(gamma * x @ y + coef0) ** degree``.
    tol : float, default=1e-3
        The stopping tolerance, as in libsvm. Unless `gamma` is "robust", the solver goes on to a
        quarter of it, so that verdicts are as near to the converged ones as libsvm's.
    n_centers : int, optional
        Score with at most this many centres, at a cost that the training size does not change.
        1 is the paper's pre-image, a plain ball. By default every support vector is kept.

    Attributes
    ----------
    support_ : ndarray
        Indices of the support vectors among the training rows. Equal rows share their weight.
    dual_coef_ : ndarray of shape (1, n_support)
        Their weights in the exact centre, which sum to 1.
    error_bound_ : float
        How far `n_centers` moved the centre in feature space. No row's distance from the centre
        changes by more.
    boundary_ : Boundary
    offset_ : float

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal([21, 101325], [1, 300], (500, 2))
    >>> SVDD().fit(X).predict([[21, 101325], [30, 101325]])
    array([ 1, -1])
    """

    def __init__(
        self,
        nu: float = 0.05,
        *,
        kernel: str = "rbf",
        gamma: float | str = "robust",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float = 1e-3,
        n_centers: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.n_centers = n_centers

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        check_choice("kernel", self.kernel, "rbf", "linear", "poly")
        check_count("degree", self.degree)
        if self.n_centers is not None:
            check_count("n_centers", self.n_centers)
        if not (isinstance(self.coef0, Real) and 0 <= self.coef0 < np.inf):
            raise InputError(f"coef0 must be 0 or more, got {self.coef0!r}")
        if not (isinstance(self.tol, Real) and 0 < self.tol < np.inf):
            raise InputError(f"tol must be above 0, got {self.tol!r}")
        fit = fit_svdd(
            X,
            self.nu,
            kernel=self.kernel,
            gamma=self.gamma,
            degree=self.degree,
            coef0=self.coef0,
            tol=self.tol,
            n_centers=self.n_centers,
            weights=weights,
        )
        self.support_ = np.flatnonzero(fit.alpha > 0)
        self.dual_coef_ = fit.alpha[self.support_][None]
        self.error_bound_ = fit.error_bound
        return fit.boundary
