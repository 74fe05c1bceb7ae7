"""The quarter-sphere in input space (OQSSVM), and its continuation on a stream."""

from dataclasses import replace

import numpy as np

from motewatch.boundary import Boundary, Centre
from motewatch.numerics.features import plain, scaled
from motewatch.numerics.kernels import squared_distances
from motewatch.numerics.online import COUNT, RADIUS2, follow, squared_reach
from motewatch.numerics.spreading import phase_of
from motewatch.training.radius import squared_radius
from motewatch.training.widths import choose_widths

_ENOUGH = 2048  # rows that fix a mean and a scale to 2% of the scale


def fit_online_quarter_sphere(
    X: np.ndarray, nu: float, *, robust: bool = True, weights: np.ndarray | None = None
) -> Boundary:
    """A ball around the mean that leaves a share ν of the rows outside.

    If `robust`, the mean and each column's scale come from the rows that are not far outside.
    Otherwise it is the paper's model: the plain mean, and the columns as given.
    """
    if weights is not None:
        X, weights = X[weights > 0], weights[weights > 0]
    columns = X.shape[1]
    shift, scale = (
        _bulk_moments(X, nu, weights) if robust else (np.average(X, 0, weights), np.ones(columns))
    )
    return with_radius(Boundary(shift, scale, (), Centre(np.zeros(columns)), 0.0), X, nu, weights)


def with_radius(
    boundary: Boundary, X: np.ndarray, nu: float, weights: np.ndarray | None
) -> Boundary:
    """Take the radius through the scorer, so that rounding cannot flip a row on the boundary."""
    return replace(boundary, squared_radius=squared_radius(boundary.distance(X), nu, weights))


def _bulk_moments(
    X: np.ndarray, nu: float, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    if weights is None and len(X) > _ENOUGH:
        X = X.take((phase_of(np.arange(_ENOUGH)) * len(X)).astype(np.intp), axis=0)
    shift, scale, _ = choose_widths(X, weights=weights)
    rows = scaled(X, shift, scale)
    distances = squared_distances(rows, np.zeros(len(shift)))
    near = distances <= squared_reach(squared_radius(distances, nu, weights), len(shift))
    shares = near * (1.0 if weights is None else weights)
    shares /= shares.sum()
    rows[~near] = 0
    mean = shares @ rows
    spread = np.sqrt(shares @ (rows - mean) ** 2)
    return shift + mean * scale, scale * np.where(spread > 1e-6, spread, 1)


def first_tally(boundary: Boundary, count: float) -> np.ndarray:
    """The state that `follow_stream` keeps beside a boundary fitted on `count` rows."""
    tally = np.zeros(5)
    tally[RADIUS2], tally[COUNT] = boundary.squared_radius, count
    return tally


def follow_stream(
    boundary: Boundary, tally: np.ndarray, X: np.ndarray, nu: float, forgetting: float = 0.0
) -> tuple[Boundary, np.ndarray]:
    """The boundary and tally after learning from the finite rows of X, one at a time."""
    center, scale, tally = boundary.shift.copy(), boundary.scale.copy(), tally.copy()
    follow(plain(X), center, scale, tally, float(nu), float(forgetting))
    return Boundary(center, scale, (), boundary.head, float(tally[RADIUS2])), tally
