"""SVDD in random Fourier features (TRFF), and the choice among draws (TSVDD)."""

from typing import NamedTuple

import numpy as np

from motewatch.boundary import Boundary, Waves
from motewatch.numerics.kernels import Kernel
from motewatch.training.dual import solve_dual
from motewatch.training.frequencies import draw_frequencies, frequency_matrix
from motewatch.training.radius import squared_radius
from motewatch.training.sample import distinct_rows, thinned
from motewatch.training.svdd import fit_svdd
from motewatch.training.widths import Gamma, choose_widths

_MOST_ROWS = 1024  # of the support vectors, and again of the other rows, in each draw's problem
_LEAST_PROBES = 1024
_SCREENED = 8  # candidates tried with the exact model's weights, for each one that is solved
_LINEAR = Kernel(1.0, 1)


class ToeplitzFit(NamedTuple):
    boundary: Boundary
    overfit: int  # support vectors that lie deep inside the exact boundary
    underfit: float  # the share of probes on which it and the exact model disagree
    draws: int


def fit_toeplitz_svdd(
    X: np.ndarray,
    nu: float,
    *,
    gamma: Gamma = "robust",
    n_components: int = 30,
    features: str = "toeplitz",
    max_draws: int = 10,
    max_error: float = 0.01,
    seed: int = 0,
    weights: np.ndarray | None = None,
) -> ToeplitzFit:
    """Fit to finite rows. The parameters are those of `motewatch.ToeplitzSVDD`."""
    shift, scale, rate = choose_widths(X, gamma, weights, nu)
    if gamma != "robust":  # the origin is immaterial, and one amid the rows keeps the angles small
        shift = choose_widths(X, weights=weights).shift
    scale = scale / np.sqrt(2 * rate)  # the kernel is now exp(−‖x − y‖²/2)
    sample = distinct_rows(X, weights, shift, scale)
    random = np.random.default_rng(seed)
    exact = _ExactModel(sample.rows, sample.weights, float(nu), random)

    fits = []
    for _ in range(max_draws):
        candidates = [
            draw_frequencies(features, X.shape[1], int(n_components), random)
            for _ in range(_SCREENED if max_draws > 1 else 1)
        ]
        head, overfit = exact.solve(*min(candidates, key=lambda each: exact.screen(*each)))
        radius = squared_radius(head.distance(sample.rows), nu, sample.weights)
        underfit = exact.disagreement(head.distance(exact.probes) > radius)
        fits.append(ToeplitzFit(Boundary(shift, scale, (), head, radius), overfit, underfit, 0))
        if overfit == 0 and underfit <= max_error:
            return fits[-1]._replace(draws=len(fits))
    best = min(fits, key=lambda fit: fit.underfit + fit.overfit / len(exact.rows))
    return best._replace(draws=len(fits))


class _ExactModel:
    """Exact SVDD, as the yardstick for draws: its verdicts on rows and on uniform probes."""

    def __init__(
        self, rows: np.ndarray, weights: np.ndarray, nu: float, random: np.random.Generator
    ) -> None:
        boundary, alpha, _ = fit_svdd(rows, nu, gamma=0.5, weights=weights)
        held = alpha * nu * weights.sum() < weights * (1 - 1e-9)  # not at its limit: not outside
        inliers = rows[held] if held.any() else rows
        low, high = inliers.min(axis=0), inliers.max(axis=0)
        self.low, self.high = low - 1, high + 1  # a kernel's width beyond them

        kept, gain = _kept(alpha > 0, weights)
        self.rows, self.weights, self.alpha = rows[kept], weights[kept] * gain, alpha[kept] * gain
        self.nu, self.support = nu, np.flatnonzero(self.alpha)

        margin = np.minimum((high - low) / 4, 1)
        shape = max(len(kept), _LEAST_PROBES), len(low)
        self.probes = np.vstack([self.rows, random.uniform(low - margin, high + margin, shape)])
        distances = boundary.distance(self.probes)
        self.outside = distances > boundary.squared_radius
        own = distances[: len(kept)]
        self.deep = own < (own.min() + boundary.squared_radius) / 2

    def disagreement(self, outside: np.ndarray) -> float:
        """The share of differing verdicts, the rows and the uniform probes counting half each."""
        wrong, count = outside != self.outside, len(self.rows)
        return float(self.weights @ wrong[:count] / self.weights.sum() + wrong[count:].mean()) / 2

    def screen(self, draws: np.ndarray, stride: int) -> float:
        """The disagreement before solving, which foretells it afterwards."""
        features = _features(self.rows[self.support], draws, stride)
        distances = self._waves(self.alpha[self.support], features, draws, stride).distance(
            self.probes
        )
        radius = squared_radius(distances[: len(self.rows)], self.nu, self.weights)
        return self.disagreement(distances > radius)

    def solve(self, draws: np.ndarray, stride: int) -> tuple[Waves, int]:
        """SVDD in these features, and how many of its support vectors are deep inside."""
        features = _features(self.rows, draws, stride)
        alpha = solve_dual(_LINEAR, features, self.weights, self.nu, 1e-3).alpha
        return self._waves(alpha, features, draws, stride), int((self.deep & (alpha > 0)).sum())

    def _waves(
        self, alpha: np.ndarray, features: np.ndarray, draws: np.ndarray, stride: int
    ) -> Waves:
        """a cos θ + b sin θ is one wave, of amplitude √(a² + b²) and phase −atan2(b, a)."""
        centre = alpha @ features / alpha.sum()
        a, b = centre.reshape(2, -1)
        amplitudes, offset = np.hypot(a, b) / np.sqrt(len(a)), float(1 + centre @ centre)
        return Waves(draws, stride, -np.arctan2(b, a), amplitudes, offset, self.low, self.high)


def _features(rows: np.ndarray, draws: np.ndarray, stride: int) -> np.ndarray:
    """Cosines, then sines, of unit norm. NumPy's float32 ones are many times faster."""
    angles = np.clip(rows @ frequency_matrix(draws, stride, rows.shape[1]), -1e30, 1e30)
    angles = angles.astype(np.float32)
    return np.hstack([np.cos(angles), np.sin(angles)], dtype=np.float64) / np.sqrt(angles.shape[1])


def _kept(support: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced rows from the support and from the rest, and the factor on their weights."""
    kept, gains = [], []
    for group in (np.flatnonzero(support), np.flatnonzero(~support)):
        if len(group):
            kept.append(thinned(group, _MOST_ROWS))
            gains.append(np.full(len(kept[-1]), weights[group].sum() / weights[kept[-1]].sum()))
    return np.concatenate(kept), np.concatenate(gains)
