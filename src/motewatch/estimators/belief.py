"""A deep belief network, as a transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from motewatch.estimators.base import check_choice, checked_rows
from motewatch.estimators.parameters import checked_schedule, seed_from
from motewatch.training.belief import fit_belief_network


class DeepBeliefNetwork(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Compress rows to short codes, by restricted Boltzmann machines trained one on another.

    It scales its own input. Training is contrastive divergence (CD-1) with momentum, in float32.

    Parameters
    ----------
    hidden_sizes : sequence of int, optional
        Units in each layer; the last is the length of the code. By default (2c, c), where c is
        half the columns, at most 16, and at most a twentieth of the rows.
    visible : {"gaussian", "binary"}, default="gaussian"
        The first layer's input units. Gaussian ones take columns scaled by their robust spread.
        Binary ones, the paper's, take columns scaled to [0, 1], which one wild value can spoil.
    n_epochs : int, default=10
        Passes over the rows for each layer.
    batch_size : int, default=32
    learning_rate : float, default=0.1
        A Gaussian layer takes a twentieth of it.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    network_ : Boundary
        The scaling and the layers.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(500, 40))
    >>> DeepBeliefNetwork((16, 4)).fit_transform(X).shape
    (500, 4)
    """

    def __init__(
        self,
        hidden_sizes: Sequence[int] | None = None,
        *,
        visible: str = "gaussian",
        n_epochs: int = 10,
        batch_size: int = 32,
        learning_rate: float = 0.1,
        random_state: Any = 0,
    ) -> None:
        self.hidden_sizes = hidden_sizes
        self.visible = visible
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the layers; `y` is ignored."""
        check_choice("visible", self.visible, "gaussian", "binary")
        self.network_ = fit_belief_network(
            checked_rows(self, X, reset=True),
            checked_schedule(self),
            binary=self.visible == "binary",
            seed=seed_from(self.random_state),
        )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each row's code: the last layer's probabilities."""
        if not hasattr(self, "network_"):
            check_is_fitted(self, "network_")
        return self.network_.features(checked_rows(self, X, reset=False, single=True))

    @property
    def _n_features_out(self) -> int:
        return self.network_.head.inputs
