"""Maps from rows to features, applied before a boundary's head.

A layer is a frozen dataclass of arrays, listed in `Layer`. It has `inputs` and `outputs` columns.
`apply` takes the last layer's output and the scaled rows, and gives a row the same bits alone or
in a batch, which BLAS does not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motewatch.numerics.features import dense, padded
from motewatch.numerics.threads import in_parts


@dataclass(frozen=True, eq=False)
class _Dense:
    matrix: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    def __post_init__(self) -> None:
        if self.bias.ndim != 1 or self.matrix.shape[1:] != self.bias.shape:
            raise ValueError("a layer needs one bias for each column of its matrix")

    @property
    def inputs(self) -> int:
        return len(self.matrix)

    @property
    def outputs(self) -> int:
        return len(self.bias)

    @cached_property
    def _padded(self) -> tuple[np.ndarray, np.ndarray]:
        return padded(self.matrix), padded(self.bias)

    def __getstate__(self) -> dict[str, object]:
        """Copies pad for themselves, since the padded arrays must be writable."""
        return {"matrix": self.matrix, "bias": self.bias}

    def _map(self, rows: np.ndarray, squash: bool) -> np.ndarray:
        (matrix, bias), out = self._padded, np.empty((len(rows), self.outputs))
        in_parts(
            lambda part: dense(rows[part], matrix, bias, squash, out[part]), len(rows), matrix.size
        )
        return out


class Linear(_Dense):
    """h · matrix + bias."""

    def apply(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        return self._map(rows, squash=False)


class Sigmoid(_Dense):
    """1 / (1 + exp(−(h · matrix + bias)))."""

    def apply(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        return self._map(rows, squash=True)


class Residual(_Dense):
    """h · matrix + bias − the scaled row: the error in rebuilding a row from its code h."""

    def apply(self, rows: np.ndarray, scaled: np.ndarray) -> np.ndarray:
        errors = self._map(rows, squash=False)
        errors -= scaled
        return errors


Layer = Linear | Sigmoid | Residual
