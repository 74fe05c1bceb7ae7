"""A quarter-sphere behind a deep belief network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from motewatch.boundary import Boundary
from motewatch.estimators.base import Detector, check_choice
from motewatch.estimators.parameters import checked_schedule, seed_from
from motewatch.training.deep import fit_deep_quarter_sphere


class DeepQuarterSphere(Detector):
    """A detector for many columns: a `DeepBeliefNetwork`, then a ball (DBN-OQSSVM).

    Parameters
    ----------
    nu : float, default=0.05
        At most ⌊νn⌋ training rows are outside.
    distance : {"reconstruction", "code"}, default="reconstruction"
        "reconstruction" is the error in rebuilding a row from its code, each column in units of
        its usual error. "code" is the paper's distance from the mean code, with binary visible
        units; it sees rows of pure noise, but seldom a few bad channels or a new kind of row.
    hidden_sizes, n_epochs, batch_size, learning_rate, random_state
        As in `DeepBeliefNetwork`.

    Attributes
    ----------
    boundary_ : Boundary
        By default its ``features(X)`` are the errors of the columns, and so say which to blame.
    offset_ : float

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(1000, 1)) + random.normal(0, 0.1, (1000, 20))
    >>> DeepQuarterSphere().fit(X).predict([[1.0] * 20, [1.0] * 19 + [-1.0]])
    array([ 1, -1])
    """

    def __init__(
        self,
        nu: float = 0.05,
        *,
        distance: str = "reconstruction",
        hidden_sizes: Sequence[int] | None = None,
        n_epochs: int = 10,
        batch_size: int = 32,
        learning_rate: float = 0.1,
        random_state: Any = 0,
    ) -> None:
        self.nu = nu
        self.distance = distance
        self.hidden_sizes = hidden_sizes
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def _fit_boundary(self, X: np.ndarray, weights: np.ndarray | None) -> Boundary:
        check_choice("distance", self.distance, "reconstruction", "code")
        return fit_deep_quarter_sphere(
            X,
            self.nu,
            distance=self.distance,
            schedule=checked_schedule(self),
            seed=seed_from(self.random_state),
            weights=weights,
        )
