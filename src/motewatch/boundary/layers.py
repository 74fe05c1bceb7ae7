"""Maps from rows to features, applied before a boundary's head.

A layer is a frozen dataclass of arrays and numbers, listed in `Layer`. It has `inputs` and
`outputs` columns, and `apply` gives a row the same bits alone or in a batch, which BLAS does not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motewatch.numerics.jit import compiled


@dataclass(frozen=True, eq=False)
class _Dense:
    matrix: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    @property
    def inputs(self) -> int:
        return len(self.matrix)

    @property
    def outputs(self) -> int:
        return len(self.bias)


class Cosine(_Dense):
    """Random Fourier features: √(2 / outputs) cos(x · matrix + bias)."""

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return np.sqrt(2 / self.outputs) * np.cos(_affine(rows, self.matrix, self.bias))


class Sigmoid(_Dense):
    """1 / (1 + exp(−(x · matrix + bias)))."""

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * _affine(rows, self.matrix, self.bias))


@dataclass(frozen=True, eq=False)
class ToeplitzCosine:
    """`Cosine` with matrix[i, j] = draws[j − i + inputs − 1]; only the draws are stored."""

    draws: np.ndarray
    bias: np.ndarray

    @property
    def inputs(self) -> int:
        return len(self.draws) - len(self.bias) + 1

    @property
    def outputs(self) -> int:
        return len(self.bias)

    @cached_property
    def _dense(self) -> Cosine:
        windows = np.lib.stride_tricks.sliding_window_view(self.draws, self.outputs)
        return Cosine(windows[::-1].copy(), self.bias)

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return self._dense.apply(rows)


Layer = Cosine | Sigmoid | ToeplitzCosine


@compiled
def _affine(rows: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), len(bias)))
    for row in range(len(rows)):
        for j in range(len(bias)):
            out[row, j] = bias[j]
        for i in range(len(matrix)):
            value = rows[row, i]
            for j in range(len(bias)):
                out[row, j] += value * matrix[i, j]
    return out
