"""Spreading numbers evenly: by hashing, by golden steps, and into bins of equal count."""

from typing import Any

import numpy as np

_GOLDEN = (5**0.5 - 1) / 2  # steps of this share fall in with no cycle


def mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's mixer. Live states store what it gives, so it must never change."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = bits ^ (bits >> shift)
        bits *= factor
    return bits ^ (bits >> 31)


def phase_of(number: Any) -> Any:
    """Between 0 and 1, so that the numbers below any share are spread as evenly as can be."""
    return (number % 2**32) * _GOLDEN % 1


def equal_count_edges(values: np.ndarray, bins: int) -> np.ndarray:
    """The edges between bins that hold equally many of the values."""
    return np.sort(values)[np.arange(1, bins) * len(values) // bins]
