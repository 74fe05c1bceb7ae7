"""Choosing width and ν with labels, on the fast-SVDD paper's grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.validation import check_X_y

from motewatch.errors import InputError
from motewatch.estimators.base import Detector, check_count
from motewatch.estimators.svdd import SVDD

_WIDTHS = 2.0 ** np.arange(-7, 4)  # h² over the squared mean norm of the rows
_PENALTIES = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])  # C = 1 / (νn)


class Search(NamedTuple):
    """What `grid_search` found."""

    model: Pipeline  # scaling to [0, 1], then the best detector, fitted on all normal rows
    gammas: np.ndarray
    nus: np.ndarray
    g_means: np.ndarray  # a row for each gamma, a column for each nu


def g_mean(normal_verdicts: np.ndarray, outlier_verdicts: np.ndarray) -> float:
    """The geometric mean of the shares of normal rows passed and of outliers caught."""
    return float(np.sqrt(np.mean(normal_verdicts == 1) * np.mean(outlier_verdicts == -1)))


def grid_search(
    X: ArrayLike,
    y: ArrayLike,
    detector: Detector | None = None,
    *,
    n_splits: int = 3,
    random_state: int = 0,
) -> Search:
    """Choose `gamma` and `nu` by the g-mean on labelled rows.

    Each split trains on 80% of the normal rows, and tests on the rest and on all outliers.
    The best g-mean is optimistic: measure the model on rows that the search never saw.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        1 for a normal row and -1 for an outlier, as `predict` gives.
    detector : estimator with `gamma` and `nu`, default=SVDD()
    n_splits : int, default=3
    random_state : int, default=0
    """
    check_count("n_splits", n_splits)
    rows, labels = check_X_y(X, y, dtype=np.float64)
    if set(labels) != {1, -1} or np.count_nonzero(labels == 1) < 5:
        raise InputError("y must hold 1 for normal rows (five or more) and -1 for outliers")
    detector = SVDD() if detector is None else clone(detector)
    scaler = MinMaxScaler().fit(X)
    rows = np.asarray(scaler.transform(X), np.float64)
    normal, outliers = rows[labels == 1], rows[labels == -1]
    size = int(0.8 * len(normal))
    gammas = 1 / (2 * _WIDTHS * (np.linalg.norm(normal, axis=1).mean() or 1) ** 2)
    nus = 1 / (_PENALTIES[_PENALTIES * size > 1] * size)

    g_means = np.zeros((len(gammas), len(nus)))
    random = np.random.default_rng(random_state)
    for _ in range(n_splits):
        train, test = np.split(random.permutation(normal), [size])
        for i, j in np.ndindex(g_means.shape):
            detector.set_params(gamma=gammas[i], nu=nus[j]).fit(train)
            g_means[i, j] += g_mean(detector.predict(test), detector.predict(outliers)) / n_splits
    best = np.unravel_index(g_means.argmax(), g_means.shape)
    detector.set_params(gamma=float(gammas[best[0]]), nu=float(nus[best[1]])).fit(normal)
    return Search(make_pipeline(scaler, detector), gammas, nus, g_means)
