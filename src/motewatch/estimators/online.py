"""A ball in input space that can follow a stream."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from motewatch.boundary import Boundary
from motewatch.estimators.base import Detector, check_nu, checked_rows
from motewatch.estimators.parameters import check_share
from motewatch.training.online import first_tally, fit_online_quarter_sphere, follow_stream

WARM_UP = 256  # rows that `partial_fit` holds and fits as a batch, before the recurrence starts


class OnlineQuarterSphere(Detector):
    """A ball around the mean that leaves a share `nu` outside (OQSSVM): the lightest detector.

    It sees one cluster, and no correlation between columns.

    Parameters
    ----------
    nu : float, default=0.05
        After `fit`, at most ⌊νn⌋ training rows are outside. On a stream, about that share are,
        besides rows far outside.
    robust : bool, default=True
        Take the mean and each column's scale from the rows that are not far outside, so that
        units and wild values do not matter. False is the paper's model: the plain mean, and the
        columns as given. It has no `partial_fit`.
    forgetting : float, default=0.0
        The least weight of the newest row in `partial_fit`: about 1/forgetting rows are
        remembered. At 0 all rows count alike.

    Attributes
    ----------
    center_, scale_ : ndarray of shape (n_features,)
        The distance is ``sum(((x - center_) / scale_) ** 2)``.
    tally_ : ndarray of shape (5,)
        The rest of the recurrence's state; see `motewatch.numerics.online`.
    boundary_ : Boundary
    offset_ : float

    Examples
    --------
    >>> import numpy as np
    >>> detector = OnlineQuarterSphere(forgetting=0.001)
    >>> for rows in np.random.default_rng(0).normal([21, 101325], [1, 300], (50, 10, 2)):
    ...     detector = detector.partial_fit(rows)
    >>> detector.predict([[21, 101325], [30, 101325]])
    array([ 1, -1])
    """

    def __init__(self, nu: float = 0.05, *, robust: bool = True, forgetting: float = 0.0) -> None:
        self.nu = nu
        self.robust = robust
        self.forgetting = forgetting

    @property
    def center_(self) -> np.ndarray:
        return self.boundary_.shift

    @property
    def scale_(self) -> np.ndarray:
        return self.boundary_.scale

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        check_share("forgetting", self.forgetting)
        boundary = fit_online_quarter_sphere(X, self.nu, robust=self.robust, weights=weights)
        count = len(X) if weights is None else int(np.count_nonzero(weights))
        self.tally_ = first_tally(boundary, count)
        self._first_rows = X.copy() if weights is None and count < WARM_UP else None
        return boundary

    @available_if(lambda self: self.robust)
    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from more rows, in order and in constant memory. How they are split is immaterial.

        A burst of rows far outside teaches nothing. The ball moves to such rows once they have
        lasted about half as long as it remembers, or keep recurring as a tenth of all rows.
        """
        check_nu(self.nu)
        check_share("forgetting", self.forgetting)
        fresh = not hasattr(self, "boundary_")
        rows = checked_rows(self, X, reset=fresh)
        held = rows[:0] if fresh else self._first_rows
        if held is not None:
            first, rows = np.split(rows, [WARM_UP - len(held)])
            self.boundary_ = self._fit_boundary(np.vstack([held, first]), None)
        if len(rows):
            self.boundary_, self.tally_ = follow_stream(
                self.boundary_, self.tally_, rows, self.nu, self.forgetting
            )
        return self
