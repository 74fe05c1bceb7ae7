"""The last step of a boundary: the squared distance from features to the sphere's centre."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motewatch.boundary.waves import Waves
from motewatch.numerics.estimates import estimate_sums, estimates_pay
from motewatch.numerics.kernels import Kernel, nearest, pack, row_keys, squared_distances

FAINT = 1e-10  # an RBF sum below this is about to vanish in the rounding of the distance
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Centre:
    """‖x − centre‖². The linear kernel reduces to this."""

    centre: np.ndarray

    @property
    def inputs(self) -> int:
        return len(self.centre)

    def distance(self, rows: np.ndarray) -> np.ndarray:
        return squared_distances(rows, self.centre)


@dataclass(frozen=True, eq=False)
class KernelSum:
    """k(x, x) − 2 Σⱼ weights[j] k(x, centres[j]) + offset.

    The kernel is exp(−γ‖x − y‖²) if `degree` is 0, or else (γ x·y + coef0)^degree, and `offset`
    is the squared norm of the sphere's centre.

    The RBF distance levels off far from the data. So that such rows still rank, a sum below
    `FAINT` is replaced by −FAINT · log(1 + γ · squared distance to the nearest centre).

    A row that equals a centre has `own` taken from its sum first, so that a training row does not
    vouch for itself.
    """

    centres: np.ndarray
    weights: np.ndarray
    offset: float
    gamma: float
    degree: int = 0
    coef0: float = 0.0
    own: float = 0.0

    def __post_init__(self) -> None:
        if self.centres.ndim != 2 or self.weights.shape != self.centres.shape[:1]:
            raise ValueError("a kernel sum needs one weight for each centre")

    @property
    def inputs(self) -> int:
        return self.centres.shape[1]

    @cached_property
    def kernel(self) -> Kernel:
        return Kernel(float(self.gamma), int(self.degree), float(self.coef0))

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        return pack(np.array(self.centres, order="C"), self.weights)

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.sort(row_keys(np.array(self.centres, order="C")))

    def __getstate__(self) -> dict[str, object]:
        """Copies pack for themselves, since the packed arrays must be aligned and writable."""
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def distance(self, rows: np.ndarray) -> np.ndarray:
        sums = self.kernel.sums(rows, *self._packed)
        if self.degree:
            return self.kernel.diagonal(rows) - 2 * sums + self.offset
        if self.own:
            sums -= self._own_weights(rows)
        faint = np.abs(sums) < FAINT
        if np.count_nonzero(faint):
            exponent = self.gamma * nearest(rows[faint], self._packed[0])
            sums[faint] = -FAINT * np.log1p(np.minimum(exponent, 1e300))
        return (1 + self.offset) - 2 * sums

    def bounds(
        self, rows: np.ndarray, sums: np.ndarray, error: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Bounds on `distance`, from kernel sums known to within `error`."""
        diagonal = self.kernel.diagonal(rows)
        if self.own:
            sums = sums - self._own_weights(rows)
        middle = diagonal - 2 * sums + self.offset
        margin = 2 * error + _ROUNDING * (diagonal + abs(self.offset))
        faint = np.abs(sums) < FAINT + margin
        margin[faint] += 2 * FAINT * (2 + np.log(1e300))
        return middle - margin, middle + margin

    def beyond(self, rows: np.ndarray, limit: float) -> np.ndarray:
        """Whether each `distance` exceeds `limit`, computing it only where bounds cannot tell."""
        if not estimates_pay(self.kernel, len(rows), self.centres):
            return ~(self.distance(rows) <= limit)
        centres = np.array(self.centres, order="C")
        low, high = self.bounds(rows, *estimate_sums(self.kernel, rows, centres, self.weights))
        beyond = low > limit
        doubtful = np.flatnonzero(~beyond & (high > limit))
        beyond[doubtful] = self.distance(rows[doubtful]) > limit
        return beyond

    def _own_weights(self, rows: np.ndarray) -> np.ndarray:
        if rows is self.centres:
            return np.full(len(rows), self.own)
        keys = row_keys(rows)
        return self.own * (self._keys.take(self._keys.searchsorted(keys), mode="clip") == keys)


Head = Centre | KernelSum | Waves
