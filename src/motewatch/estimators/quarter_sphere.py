"""The centred quarter-sphere."""

import numpy as np

from motewatch.boundary import Boundary
from motewatch.estimators.base import Detector, check_choice, check_count
from motewatch.training.quarter_sphere import fit_quarter_sphere


class QuarterSphere(Detector):
    """A sphere about the rows' mean in a kernel's feature space (LADS and LADQS).

    The radius is a quantile of the distances, which solves the quarter-sphere SVM's linear
    programme with no solver. On up to five columns, fitting and scoring many rows take linear time;
    on more, the RBF kernel takes quadratic time. Labels are those of the plain kernel sum. From
    2,048 distinct rows, scores may differ from it by 1e-5. Memory is always linear.

    Parameters
    ----------
    nu : float, default=0.05
        At most ⌊νn⌋ training rows are outside. Rows on the boundary are inside.
    kernel : {"rbf", "linear"}, default="rbf"
    gamma : float or {"robust", "scale", "auto"}, default="robust"
        "robust" scales each column by its spread, leaving out wild values, and takes a narrow
        kernel, which ranks well. A training row is then scored without its own kernel term, so
        that about `nu` of fresh rows are flagged too. The others mean what they mean in
        `OneClassSVM`, on the columns as given, and score by the paper's formula.
    method : {"select", "sort"}, default="select"
        Find the radius by selection (LADQS) or by sorting (LADS). The result is the same.
    n_centers : int, optional
        Score with at most this many centres, at a cost that the training size does not change.
        1 is a plain ball. By default every distinct row is kept.

    Attributes
    ----------
    error_bound_ : float
        How far `n_centers` moved the centre in feature space. No fresh row's distance from the
        centre changes by more.
    boundary_ : Boundary
    offset_ : float

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal([21, 101325], [1, 300], (500, 2))
    >>> int((QuarterSphere(nu=0.02).fit_predict(X) == -1).sum())
    10
    """

    def __init__(
        self,
        nu: float = 0.05,
        *,
        kernel: str = "rbf",
        gamma: float | str = "robust",
        method: str = "select",
        n_centers: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.method = method
        self.n_centers = n_centers

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        check_choice("kernel", self.kernel, "rbf", "linear")
        check_choice("method", self.method, "select", "sort")
        if self.n_centers is not None:
            check_count("n_centers", self.n_centers)
        boundary, self.error_bound_ = fit_quarter_sphere(
            X,
            self.nu,
            kernel=self.kernel,
            gamma=self.gamma,
            method=self.method,
            n_centers=self.n_centers,
            weights=weights,
        )
        return boundary
