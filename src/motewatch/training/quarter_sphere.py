"""The centred quarter-sphere (LADS and LADQS): the mean in feature space, and a quantile."""

from typing import NamedTuple

import numpy as np

from motewatch.boundary import Boundary, Centre, KernelSum
from motewatch.boundary.heads import FAINT
from motewatch.training.radius import squared_radius, squared_radius_from_sums
from motewatch.training.reduced import reduce_boundary
from motewatch.training.sample import distinct_rows
from motewatch.training.widths import Gamma, choose_widths

_NARROWING = 20  # times SVDD's default gamma: a kernel mean ranks best when it is local


class QuarterSphereFit(NamedTuple):
    boundary: Boundary
    error_bound: float  # how far `n_centers` moved the centre


def fit_quarter_sphere(
    X: np.ndarray,
    nu: float,
    *,
    kernel: str = "rbf",
    gamma: Gamma = "robust",
    method: str = "select",
    n_centers: int | None = None,
    weights: np.ndarray | None = None,
) -> QuarterSphereFit:
    """Fit to finite rows. The parameters are those of `motewatch.QuarterSphere`."""
    shift, scale, width = choose_widths(X, gamma, weights)
    sample = distinct_rows(X, weights, shift, scale)
    rows, total = sample.rows, sample.weights.sum()
    mix = sample.weights / total
    if kernel == "linear":
        ball = Centre(rows[0] + mix @ (rows - rows[0]))
        radius = squared_radius(ball.distance(rows), nu, sample.weights, method)
        return QuarterSphereFit(Boundary(shift, scale, (), ball, radius), 0.0)

    own = 0.0
    if gamma == "robust":
        # Under so narrow a kernel much of a training row's sum is its own term, which a fresh row
        # lacks: on 64 columns, nine in ten were flagged. Leaving it out changes no training label.
        # A trace stays, so that a lone wild row cannot stretch the sphere over empty space.
        width, own = width * _NARROWING, max(min(1 / total, mix.min()) - 2 * FAINT, 0.0)
    head = KernelSum(rows, mix, 0.0, width, own=float(own)).with_own_offset()
    radius = squared_radius_from_sums(head, rows, head.sums_at_centres, nu, sample.weights, method)
    exact = Boundary(shift, scale, (), head, radius)
    return QuarterSphereFit(*reduce_boundary(exact, sample, n_centers, nu))
