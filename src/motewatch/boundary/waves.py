"""A sphere in random Fourier features, as a head."""

from dataclasses import dataclass

import numpy as np

from motewatch.numerics.features import fence_off, padded, wave_sums
from motewatch.numerics.threads import in_parts

FARTHEST = 4.0  # no two points of the unit ball are farther apart, squared


@dataclass(frozen=True, eq=False)
class Waves:
    """offset − 2 Σⱼ amplitudes[j] cos(phases[j] + Σᵢ x[i] draws[j + (inputs − 1 − i) stride]).

    That is ‖φ(x) − centre‖² for φ(x) = exp(i x·W) / √D, at one cosine a frequency. A `stride` of 1
    makes W a Toeplitz matrix of D + inputs − 1 draws, and a `stride` of D any matrix.

    Waves repeat, so somewhere far from the data they would call a row normal. Beyond the box from
    `low` to `high`, the distance is therefore `FARTHEST` plus the squared distance from the box.
    """

    draws: np.ndarray
    stride: int
    phases: np.ndarray
    amplitudes: np.ndarray
    offset: float
    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        count = len(self.phases)
        shapes = [part.shape for part in (self.draws, self.phases, self.amplitudes, self.high)]
        needed = [(count + (self.inputs - 1) * self.stride,), (count,), (count,), (self.inputs,)]
        if shapes != needed or self.low.ndim != 1 or self.stride not in (1, count):
            raise ValueError("the parts of the waves differ in their sizes")

    @property
    def inputs(self) -> int:
        return len(self.low)

    def distance(self, rows: np.ndarray) -> np.ndarray:
        draws, phases, amplitudes = map(padded, (self.draws, self.phases, -2 * self.amplitudes))
        out = np.empty(len(rows))
        in_parts(
            lambda part: wave_sums(
                rows[part], draws, int(self.stride), phases, amplitudes, out[part]
            ),
            len(rows),
            cost=len(self.phases) * (self.inputs + 12),
        )
        out += self.offset
        fence_off(rows, self.low, self.high, FARTHEST, out)
        return out
