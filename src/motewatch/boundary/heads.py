"""The last step of a boundary: the squared distance from features to the sphere's centre."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motewatch.numerics.kernels import Kernel, nearest, pack, squared_distances

FAINT = 1e-10  # an RBF sum below this is about to vanish in the rounding of the distance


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
    """

    centres: np.ndarray
    weights: np.ndarray
    offset: float
    gamma: float
    degree: int = 0
    coef0: float = 0.0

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

    def __getstate__(self) -> dict[str, object]:
        """Copies pack for themselves, since the packed arrays must be aligned and writable."""
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    def distance(self, rows: np.ndarray) -> np.ndarray:
        sums = self.kernel.sums(rows, *self._packed)
        if self.degree:
            return self.kernel.diagonal(rows) - 2 * sums + self.offset
        faint = np.abs(sums) < FAINT
        if np.count_nonzero(faint):
            exponent = self.gamma * nearest(rows[faint], self._packed[0])
            sums[faint] = -FAINT * np.log1p(np.minimum(exponent, 1e300))
        return (1 + self.offset) - 2 * sums


Head = Centre | KernelSum
