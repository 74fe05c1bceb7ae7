"""Reading the parameters that several estimators take."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from motewatch.errors import InputError
from motewatch.estimators.base import check_count
from motewatch.training.belief import Schedule


def check_share(name: str, value: object) -> None:
    """Refuse a parameter that is not from 0 up to, but short of, 1."""
    if not (isinstance(value, float | Real) and 0 <= float(value) < 1):
        raise InputError(f"{name} must be at least 0 and below 1, got {value!r}")


def seed_from(random_state: Any) -> int:
    """A seed from scikit-learn's `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def checked_schedule(network: Any) -> Schedule:
    """The parameters that shape and train a deep belief network."""
    sizes, rate = network.hidden_sizes, network.learning_rate
    if sizes is not None:
        if np.ndim(sizes) != 1 or not len(sizes):
            raise InputError(f"hidden_sizes must be None or a sequence of sizes, got {sizes!r}")
        for size in (sizes := tuple(sizes)):
            check_count("each of hidden_sizes", size)
    check_count("n_epochs", network.n_epochs)
    check_count("batch_size", network.batch_size)
    if not (isinstance(rate, Real) and 0 < float(rate) < np.inf):
        raise InputError(f"learning_rate must be above 0, got {rate!r}")
    return Schedule(sizes, network.n_epochs, network.batch_size, float(rate))
