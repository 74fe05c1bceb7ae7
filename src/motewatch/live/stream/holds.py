"""For how long a fault is held out of what is learnt.

A model that is never refitted while it objects would object for ever, be the cause only a season
that it has not seen. So after some days a fault joins the history. Learning sees past it there, as
it does in a log, until it has become a large part of that history.
"""

from typing import Any

import numpy as np

from motewatch.detect.engine import NEVER
from motewatch.detect.packing import pack, unpack
from motewatch.detect.padding import padded

_DAYS = 3
_GROSS = 3  # the score from which a fault that began with a sheer jump is held for ever
_ARRAYS: dict[str, tuple[Any, Any]] = {
    "since": (np.int64, NEVER),
    "scores": (np.float32, 0),
    "released": (bool, False),
}


class Holds:
    """For each sensor: when its hold began, its last score, and whether the hold is over."""

    def __init__(self) -> None:
        arrays = (np.empty((0, 0), kind) for kind, _ in _ARRAYS.values())
        self.since, self.scores, self.released = arrays

    def grow(self, shape: tuple[int, ...]) -> None:
        for name, (_, blank) in _ARRAYS.items():
            setattr(self, name, padded(getattr(self, name), shape, blank))

    def review(self, doubted: np.ndarray, memory: np.ndarray, now: int, day: float) -> np.ndarray:
        """Take in which sensors are in a fault. Returns those whose hold has just ended."""
        self.since = np.where(doubted, np.where(self.since == NEVER, now, self.since), NEVER)
        gross = memory["sheer"] & (self.scores >= _GROSS)
        over = doubted & ~gross & (np.abs(now - self.since) > _DAYS * day)
        ended, self.released = over & ~self.released, doubted & (over | self.released)
        return np.asarray(ended)

    def to_data(self) -> dict[str, Any]:
        return {name: pack(getattr(self, name)) for name in _ARRAYS}

    def restore(self, data: dict[str, Any]) -> None:
        for name, (kind, _) in _ARRAYS.items():
            setattr(self, name, unpack(data[name], kind))
