"""Random numbers that depend only on where they are asked for, so pieces fit together."""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from motewatch.numerics.spreading import mixed

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


def _splitmix(counter: np.ndarray) -> np.ndarray:
    """The SplitMix64 output at each position of its stream."""
    return mixed(counter * _INCREMENT)


@dataclass(frozen=True)
class CounterRng:
    """Each method gives a table with a row for each of `rows` and a column for each of `ids`."""

    seed: int

    def bits(self, topic: str, rows: ArrayLike, ids: ArrayLike) -> np.ndarray:
        key = np.random.SeedSequence([self.seed, zlib.crc32(topic.encode())])
        streams = _splitmix(key.generate_state(1, np.uint64) + np.asarray(ids, np.uint64))
        return _splitmix(np.asarray(rows, np.uint64).reshape(-1, 1) + streams)

    def uniform(self, topic: str, rows: ArrayLike, ids: ArrayLike) -> np.ndarray:
        return (self.bits(topic, rows, ids) >> 11) * 2.0**-53

    def normal(self, topic: str, rows: ArrayLike, ids: ArrayLike) -> np.ndarray:
        """Box-Muller, on the two halves of one draw."""
        bits = self.bits(topic, rows, ids)
        size = ((bits >> 32).astype(np.float32) + 1) * 2.0**-32
        angle = bits.astype(np.uint32).astype(np.float32) * (2 * np.pi * 2.0**-32)
        return (np.sqrt(-2 * np.log(size)) * np.cos(angle)).astype(np.float64)

    def smooth(self, topic: str, times: np.ndarray, ids: ArrayLike) -> np.ndarray:
        """Noise that wanders about 1 in a unit of time: a cubic B-spline on normal knots."""
        knot, t = np.divmod(times, 1)
        knots, place = np.unique(knot, return_inverse=True)
        weights = ((1 - t) ** 3, (3 * t - 6) * t * t + 4, ((3 - 3 * t) * t + 3) * t + 1, t**3)
        total = np.zeros((len(times), np.size(ids)))
        for k, weight in enumerate(weights):
            total += (self.normal(topic, knots + k, ids) / 4)[place] * weight[:, None]
        return total
