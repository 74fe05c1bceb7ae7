"""Covariances of standardised rows, among which are faults."""

import numpy as np

_RIDGE = 0.01  # no channel is taken to follow the others to within a tenth of its spread
_BULK = 0.75  # the share of the rows that must be healthy
_STEPS = 3
_FAR = 4  # times the squared distance of the bulk's edge


def inverse(covariances: np.ndarray) -> np.ndarray:
    return np.linalg.inv(covariances + _RIDGE * np.eye(covariances.shape[-1]))


def _scatter(z: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows less the mean of those chosen, and the covariance of those."""
    shares = chosen / np.count_nonzero(chosen)
    centred = z - shares @ z
    return centred, (centred.T * shares) @ centred


def closest_correlations(z: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Each column's strongest correlation with another, over the rows chosen."""
    covariance = _scatter(z, chosen)[1]
    spreads = np.sqrt(covariance.diagonal())
    others = np.abs(covariance / spreads / spreads[:, None] - np.eye(len(spreads)))
    return np.fmax.reduce(others, initial=0)


def mahalanobis(z: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The squared distance of each row from those chosen."""
    centred, covariance = _scatter(z, chosen)
    return (centred @ inverse(covariance) * centred) @ np.ones(z.shape[1])


def near_bulk(z: np.ndarray) -> np.ndarray:
    """The rows that are not far from the tightest `_BULK` of them, so that a long fault stays out.

    These are the concentration steps of Rousseeuw and Van Driessen's FAST-MCD.
    """
    bulk = np.ones(len(z), bool)
    for _ in range(1 + _STEPS):
        squared = mahalanobis(z, bulk)
        edge = np.sort(squared)[int(_BULK * len(z))]
        bulk = squared <= edge
    return squared <= _FAR * edge
