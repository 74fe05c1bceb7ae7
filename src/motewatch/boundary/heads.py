"""The last step of a boundary: the squared distance from features to the sphere's centre."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from motewatch.boundary.waves import Waves
from motewatch.numerics.estimates import estimate_sums, estimates_pay, gauss_transform
from motewatch.numerics.kernels import Kernel, differ, nearest, pack, row_keys, squared_distances

if TYPE_CHECKING:
    from motewatch.numerics.gauss.transform import GaussTransform

FAINT = 1e-10  # an RBF sum below this is about to vanish in the rounding of the distance
_ROUNDING = 1e-12
_MANY_CENTRES = 2048  # with fewer, every score is summed term by term
_FEW_PAIRS = 100_000  # of a row and a centre, which are summed before a transform has begun
_FEW_COLUMNS = 32  # with more, single precision is too coarse for most scores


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
    def _rows(self) -> np.ndarray:
        """The centres as compiled loops take them."""
        return np.require(self.centres, requirements=["C", "W"])

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        return pack(self._rows, self.weights)

    @cached_property
    def _keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres' keys in rising order, and that order."""
        keys = row_keys(self._rows)
        order = keys.argsort()
        return keys[order], order

    @cached_property
    def _transform(self) -> "GaussTransform | None":
        """The quick way to sum over many centres. It depends on nothing but the head."""
        count, columns = self.centres.shape
        if self.degree or count < _MANY_CENTRES or columns > _FEW_COLUMNS or self.weights.min() < 0:
            return None
        return gauss_transform(self.kernel.gamma, self._rows, self.weights, rows=2 * count)

    @cached_property
    def sums_at_centres(self) -> tuple[np.ndarray, np.ndarray]:
        """Each centre's kernel sum, and a bound on its error."""
        if self._transform:
            return self._transform.sums(self.centres, self.own)
        return estimate_sums(self.kernel, self.centres, self.centres, self.weights)

    def with_own_offset(self) -> Self:
        """This head with the `offset` that its centres give. It keeps all that was computed."""
        head = replace(self, offset=float((self.weights * self.sums_at_centres[0]).sum()))
        vars(head).update(vars(self) | vars(head))
        return head

    def __getstate__(self) -> dict[str, object]:
        """Copies compute the rest for themselves: packed arrays must be aligned and writable."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def distance(self, rows: np.ndarray) -> np.ndarray:
        """Summed term by term."""
        sums = self.kernel.sums(rows, *self._packed)
        if self.degree:
            return self.kernel.diagonal(rows) - 2 * sums + self.offset
        if self.own:
            sums -= self._own_weights(rows)
        return self._rbf_distance(rows, sums, lambda faint: nearest(faint, self._packed[0]))

    def estimate(self, rows: np.ndarray, limit: float) -> np.ndarray:
        """`distance` to within twice the transform's tolerance, on the same side of `limit`."""
        if not (transform := self._transform):
            return self.distance(rows)
        sums, error = self._transformed(transform, rows)
        doubtful = np.abs(np.abs(sums) - FAINT) <= error
        distance = self._rbf_distance(rows, sums, lambda faint: transform.leaves.nearest(faint))
        doubtful |= np.abs(distance - limit) <= 2 * error + _ROUNDING
        if doubtful.any():
            distance[doubtful] = self.distance(rows[doubtful])
        return distance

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
        if len(rows) * len(self.centres) > _FEW_PAIRS and self._transform:
            return self.estimate(rows, limit) > limit
        if not estimates_pay(self.kernel, len(rows), self.centres, self.weights):
            return ~(self.distance(rows) <= limit)
        low, high = self.bounds(rows, *estimate_sums(self.kernel, rows, self._rows, self.weights))
        beyond = low > limit
        doubtful = np.flatnonzero(~beyond & (high > limit))
        beyond[doubtful] = self.distance(rows[doubtful]) > limit
        return beyond

    def _transformed(
        self, transform: "GaussTransform", rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sums without `own`, and bounds. Training rows need not be summed a second time."""
        known = "sums_at_centres" in vars(self)
        if not (known or self.own):
            return transform.sums(rows, 0.0)
        centre, same = self._matches(rows)
        own = self.own * same
        if known and same.any():
            sums, error = (each[centre] for each in self.sums_at_centres)
            if (fresh := differ(rows, self._rows, centre)).any():
                sums[fresh], error[fresh] = transform.sums(rows[fresh], own[fresh])
        else:
            sums, error = transform.sums(rows, own)
        return sums - own, error

    def _rbf_distance(
        self, rows: np.ndarray, sums: np.ndarray, nearest: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        faint = np.abs(sums) < FAINT
        if np.count_nonzero(faint):
            sums[faint] = -FAINT * np.log1p(np.minimum(self.gamma * nearest(rows[faint]), 1e300))
        return (1 + self.offset) - 2 * sums

    def _own_weights(self, rows: np.ndarray) -> np.ndarray:
        if rows is self.centres:
            return np.full(len(rows), self.own)
        return self.own * self._matches(rows)[1]

    def _matches(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row the only centre that may equal it, and whether their keys are the same."""
        keys, (centre_keys, order) = row_keys(rows), self._keys
        rising, places = keys.argsort(), np.empty(len(keys), np.intp)
        places[rising] = centre_keys[:-1].searchsorted(keys[rising])  # in turn, they hit the cache
        return order[places], centre_keys[places] == keys


Head = Centre | KernelSum | Waves
