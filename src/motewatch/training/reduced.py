"""Constant-time decisions: a few centres in place of all the support vectors."""

from dataclasses import replace

import numpy as np

from motewatch.boundary import Boundary, Centre, Head, KernelSum
from motewatch.boundary.heads import FAINT
from motewatch.numerics.cholesky import choose_pivots
from motewatch.numerics.estimates import estimate_sums
from motewatch.numerics.kernels import Kernel, pack
from motewatch.training.dual import solve_dual
from motewatch.training.radius import squared_radius
from motewatch.training.sample import Sample, thinned

_CANDIDATES = 2048


def reduce_boundary(
    exact: Boundary,
    sample: Sample,
    n_centers: int | None,
    nu: float,
    margin: np.ndarray | None = None,
) -> tuple[Boundary, float]:
    """A boundary of at most `n_centers` centres, and how far the sphere's centre moved.

    By the triangle inequality, no row's distance (unsquared, in feature space) changes by more.
    The radius is set anew to leave a share `nu` outside: the old one would flag far more.
    `margin` marks the rows on the boundary, of which the paper's pre-image is a mean; short of
    any, it is the mean of all rows but the loneliest.
    """
    full = exact.head
    if n_centers is None or not isinstance(full, KernelSum) or len(full.centres) <= n_centers:
        return exact, 0.0
    head: Head
    if n_centers > 1:
        head = few = _reduced_set(full, sample.rows, n_centers)
    else:
        paper = margin is not None and margin.any()
        point = _pre_image(full, sample.rows[margin]) if paper else _inner_mean(full, sample)
        few = _kernel_sum(full.kernel, point[None], np.ones(1))
        head = few if full.degree else Centre(point)  # one RBF centre is a Euclidean ball
    radius = squared_radius(head.distance(sample.rows), nu, sample.weights)
    if not full.degree and few.weights.min() < 0 and radius > 1 + few.offset - 2 * FAINT:
        # Negative weights have dug hollows that are farther from the centre than empty space is,
        # and the radius reaches into them: it would take in every far row.
        kept = few.weights > 0
        head = few = _kernel_sum(full.kernel, few.centres[kept], few.weights[kept])
        radius = squared_radius(head.distance(sample.rows), nu, sample.weights)
    return replace(exact, head=head, squared_radius=radius), _separation(full, few)


def _separation(full: KernelSum, few: KernelSum) -> float:
    """An upper bound on the distance between two spheres' centres."""
    sums, error = estimate_sums(full.kernel, full.centres, full.centres, full.weights)
    overlap = few.weights @ full.kernel.sums(few.centres, *pack(full.centres, full.weights))
    return float(np.sqrt(max(full.weights @ (sums + error) - 2 * overlap + few.offset, 0)))


def _kernel_sum(kernel: Kernel, centres: np.ndarray, weights: np.ndarray) -> KernelSum:
    offset = weights @ kernel.sums(centres, *pack(centres, weights))
    return KernelSum(centres, weights, float(offset), *kernel)


def _pre_image(full: KernelSum, margin: np.ndarray) -> np.ndarray:
    """Σ β x over the margin rows, with β on the simplex and Σ β φ(x) nearest the centre.

    All margin rows are equally far from the centre, which makes this SVDD's own problem on them.
    """
    margin = thinned(margin, _CANDIDATES)
    beta = solve_dual(full.kernel, margin, np.ones(len(margin)), 1 / len(margin), 1e-6).alpha
    return beta @ margin


def _inner_mean(full: KernelSum, sample: Sample) -> np.ndarray:
    rows, weights = (thinned(part, _CANDIDATES) for part in (sample.rows, sample.weights))
    sums, _ = estimate_sums(full.kernel, rows, full.centres, full.weights)
    return np.average(rows, 0, weights * (sums >= np.quantile(sums, 0.1, method="higher")))


def _reduced_set(full: KernelSum, rows: np.ndarray, count: int) -> KernelSum:
    """Centres chosen greedily, weighted so as to project the sphere's centre onto their span."""
    points = np.concatenate([thinned(full.centres, _CANDIDATES), thinned(rows, _CANDIDATES)])
    target, _ = estimate_sums(full.kernel, points, full.centres, full.weights)
    centres = points[choose_pivots(full.kernel, points, target, count)]
    target = full.kernel.sums(centres, *pack(full.centres, full.weights))
    gram = full.kernel.matrix(centres, pack(centres, target)[0])[:, : len(centres)]
    return _kernel_sum(full.kernel, centres, np.linalg.lstsq(gram, target)[0])
