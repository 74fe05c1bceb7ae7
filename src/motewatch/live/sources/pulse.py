"""Whether readings are arriving as often as they should."""

import time
from collections.abc import Mapping

import numpy as np

from motewatch.detect.model import Model
from motewatch.incidents.sentences import duration

_LEAST = 10.0  # seconds without a reading that are always allowed
_WAITS = 5  # and, until a model knows the nodes, so many times the longest wait yet


class Pulse:
    """Nothing is arriving once even the most regular node would be called silent."""

    def __init__(self, counts: Mapping[str, int], model: Model) -> None:
        self._count, self._last, self._longest = -1, time.monotonic(), 0.0
        self.note(counts, model)

    def note(self, counts: Mapping[str, int], model: Model) -> None:
        count, now = counts.get("readings", 0) + counts.get("repeats", 0), time.monotonic()
        if count != self._count:
            self._count, self._longest, self._last = (
                count,
                max(self._longest, now - self._last),
                now,
            )
            learnt = model.silences.min(initial=np.inf) / 1e6 if model.clock else np.inf
            self._limit = max(_LEAST, learnt if learnt < np.inf else _WAITS * self._longest)

    def trouble(self) -> str | None:
        """Any thread may ask."""
        waited = time.monotonic() - self._last
        return (
            f"no reading has arrived for {duration(1e6 * waited, True)}"
            if waited > self._limit
            else None
        )
