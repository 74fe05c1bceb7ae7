"""Which nodes a log holds, and when: all that is known of it before it is learnt from."""

from dataclasses import dataclass

import numpy as np

from motewatch.detect.learning.sample import Sampler


@dataclass(frozen=True)
class Inventory:
    """The nodes in order of name, each with its number of readings and its first and last time."""

    nodes: list[str]
    counts: np.ndarray
    first: np.ndarray
    last: np.ndarray
    span: tuple[int, int]  # `ends`, but for readings whose clocks were far out

    @property
    def ends(self) -> tuple[int, int]:
        return int(self.first.min()), int(self.last.max())

    def sampler(self, channels: int) -> Sampler:
        lengths = self.last.clip(*self.span) - self.first.clip(*self.span)
        return Sampler(self.counts, lengths, channels)
