"""Column scaling, layers, a head and a radius."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self, get_args

import numpy as np

from motewatch.boundary.heads import Centre, Head, KernelSum
from motewatch.boundary.layers import Layer
from motewatch.errors import InputError
from motewatch.numerics.features import plain, scaled, scaled_distances
from motewatch.numerics.threads import thread_map

_BLOCK = 100_000  # values
_PARTS = {part.__name__: part for part in get_args(Head) + get_args(Layer)}


@dataclass(frozen=True, eq=False)
class Boundary:
    """A sphere in some feature space.

    Attributes
    ----------
    shift, scale : ndarray of shape (columns,)
        A row x enters as (x − shift) / scale.
    layers : tuple
        Maps applied in turn to the scaled row.
    head : Centre, KernelSum or Waves
        Gives the squared distance from the last layer's output to the centre.
    squared_radius : float
        A row is outside if its `distance` is strictly greater.
    """

    shift: np.ndarray
    scale: np.ndarray
    layers: tuple[Layer, ...]
    head: Head
    squared_radius: float

    def __post_init__(self) -> None:
        # Compiled loops check no index, so the parts must be known to fit each other.
        given = [len(self.shift), *(layer.outputs for layer in self.layers)]
        taken = [*(layer.inputs for layer in self.layers), self.head.inputs]
        if given != taken or self.shift.shape != self.scale.shape:
            raise ValueError("the parts of the boundary differ in their numbers of columns")

    def features(self, X: np.ndarray) -> np.ndarray:
        """What the head sees of each row."""
        return self._in_blocks(self._features, X)

    def distance(self, X: np.ndarray) -> np.ndarray:
        """Each finite row's squared distance from the centre: the same bits alone or in a batch.

        Over many RBF centres it is right to within 1e-5, and on the right side of the radius.
        """
        if isinstance(self.head, KernelSum):
            return self.head.estimate(self.features(X), self.squared_radius)
        if self.layers or not isinstance(self.head, Centre):
            return self._in_blocks(lambda rows: self.head.distance(self._features(rows)), X)
        self._check_columns(X)
        out = np.empty(len(X))
        scaled_distances(plain(X), self.shift, self.scale, self.head.centre, out)
        return out

    def _features(self, X: np.ndarray) -> np.ndarray:
        rows = given = scaled(X, self.shift, self.scale)
        for layer in self.layers:
            rows = layer.apply(rows, given)
        return rows

    def _in_blocks(self, step: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
        """A block goes through all the layers while it is in its core's cache."""
        self._check_columns(X)
        if not self.layers or X.size <= 2 * _BLOCK:
            return step(X)
        return np.concatenate(thread_map(step, np.array_split(X, min(X.size // _BLOCK, len(X)))))

    def _check_columns(self, X: np.ndarray) -> None:
        if X.shape[1:] != self.shift.shape:
            raise InputError(f"expected rows of {len(self.shift)} columns, got shape {X.shape}")

    def decision(self, X: np.ndarray) -> np.ndarray:
        """Negative outside, zero on the boundary, positive inside."""
        return self.squared_radius - self.distance(X)

    def outside(self, X: np.ndarray) -> np.ndarray:
        """Whether each row's `decision` is negative; on many rows, quicker than asking for it."""
        if isinstance(self.head, KernelSum):
            return self.head.beyond(self.features(X), self.squared_radius)
        return ~(self.distance(X) <= self.squared_radius)

    def to_data(self) -> dict[str, Any]:
        """The boundary as dicts, lists, text and numbers, fit for JSON or MessagePack."""
        return {
            "shift": self.shift.tolist(),
            "scale": self.scale.tolist(),
            "layers": [_part_to_data(layer) for layer in self.layers],
            "head": _part_to_data(self.head),
            "squared_radius": float(self.squared_radius),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """The reverse of `to_data`."""
        try:
            return cls(
                np.array(data["shift"], np.float64),
                np.array(data["scale"], np.float64),
                tuple(_part_from_data(layer) for layer in data["layers"]),
                _part_from_data(data["head"]),
                float(data["squared_radius"]),
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the stored boundary is damaged: {error}") from error


def _part_to_data(part: Head | Layer) -> dict[str, Any]:
    values = {field.name: np.asarray(getattr(part, field.name)).tolist() for field in fields(part)}
    return {"type": type(part).__name__, **values}


def _part_from_data(data: dict[str, Any]) -> Any:
    values = {
        name: np.array(value, np.float64) if isinstance(value, list) else value
        for name, value in data.items()
        if name != "type"
    }
    return _PARTS[data["type"]](**values)
