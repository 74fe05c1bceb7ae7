"""Support vector data description: the least sphere that leaves a share ν outside."""

from typing import NamedTuple

import numpy as np

from motewatch.boundary import Boundary, Centre, Head, KernelSum
from motewatch.numerics.estimates import estimate_sums
from motewatch.numerics.kernels import Kernel
from motewatch.training.dual import solve_dual
from motewatch.training.radius import squared_radius, squared_radius_from_sums
from motewatch.training.reduced import reduce_boundary
from motewatch.training.sample import distinct_rows
from motewatch.training.widths import Gamma, choose_widths

# The solver leaves the rows on the boundary in a band as wide as its tolerance. libsvm draws the
# boundary through the middle of the band. Ours takes all of it in, which at the same width is
# twice as far off, and always to one side. That tells under a narrow kernel, when many rows lie in
# the band. Under the default few do, and a wide band keeps a flat middle inside.
_TIGHTER = 4


class SVDDFit(NamedTuple):
    boundary: Boundary
    alpha: np.ndarray  # for each of the caller's rows; the sum is 1
    error_bound: float  # how far `n_centers` moved the centre


def fit_svdd(
    X: np.ndarray,
    nu: float,
    *,
    kernel: str = "rbf",
    gamma: Gamma = "robust",
    degree: int = 3,
    coef0: float = 1.0,
    tol: float = 1e-3,
    n_centers: int | None = None,
    weights: np.ndarray | None = None,
) -> SVDDFit:
    """Fit to finite rows. The parameters are those of `motewatch.SVDD`."""
    tol = tol if gamma == "robust" else tol / _TIGHTER
    shift, scale, gamma = choose_widths(X, gamma, weights, nu)
    function = Kernel(gamma)
    if kernel == "poly":
        function = Kernel(gamma, int(degree), float(coef0))
    elif kernel == "linear":
        # The sphere is the same wherever the origin is, and products near it do not cancel.
        function, shift = Kernel(1.0, 1), np.average(X, 0, weights)
    sample = distinct_rows(X, weights, shift, scale)
    rows, upper = sample.rows, sample.weights
    alpha, sums, slack = solve_dual(function, rows, upper, float(nu), float(tol))

    # Only rows at their upper limit may be outside. The others that carry weight are on the
    # boundary, and so inside, on whichever side the solver's tolerance left them.
    bounded = alpha == upper
    share = min(nu, upper[bounded].sum() / upper.sum())
    total, support = alpha.sum(), np.flatnonzero(alpha > 0)
    centres, mix = rows[support], alpha[support] / total
    head: Head
    if kernel == "linear":
        head = Centre(mix @ centres)
        radius = squared_radius(head.distance(rows), share, upper)
    else:
        inner = sums[support] / total
        if slack[support].any():
            inner, _ = estimate_sums(function, centres, centres, mix)
        head = KernelSum(centres, mix, float((mix * inner).sum()), *function)
        radius = squared_radius_from_sums(head, rows, (sums / total, slack / total), share, upper)

    # A wild row on its own would drag the pre-image, which is a mean, far from the data.
    margin = (alpha > 0) & ~bounded & (sums > 1.001 * alpha)
    boundary, error_bound = reduce_boundary(
        Boundary(shift, scale, (), head, radius), sample, n_centers, share, margin
    )
    return SVDDFit(boundary, sample.share_out(alpha / total, weights), error_bound)
