"""Learning judges its sample. Where that is the whole log, the engine need not do it again."""

from typing import Any, NamedTuple

import numpy as np

from motewatch.detect.model import Model
from motewatch.detect.passes import Swept
from motewatch.detect.readings.copies import originals_of
from motewatch.detect.readings.series import Series
from motewatch.detect.records import PROFILE
from motewatch.numerics.jit import compiled

_USED_ALONE = [name for name in PROFILE.names or () if name not in ("apart", "joined")]


class Trial(NamedTuple):
    """What the rules made of each node's sample by itself, and the profiles that they went by."""

    tickets: np.ndarray
    profiles: np.ndarray
    swept: Swept

    def of(self, series: Series, model: Model) -> Swept | None:
        """For the sorted readings that the sample was drawn from; None if it would now differ.

        The trial is used up.
        """
        if any(self.profiles[k].tobytes() != model.profiles[k].tobytes() for k in _USED_ALONE):
            return None
        starts = series.starts(len(model.nodes))
        original = originals_of(series, starts[:-1], starts[1:], model.intervals) == 0
        if not np.array_equal(series.ticket[original], self.tickets):
            return None
        if len(self.tickets) < len(original):  # in place, since fresh memory is slow to come by
            self.swept.cells.resize(series.values.shape, refcheck=False)
            _spread_out(self.swept.cells, len(self.tickets), original)
        return self.swept


@compiled
def _spread_out(cells: Any, count: int, wanted: np.ndarray) -> None:
    """Move the first so many rows to those that are wanted."""
    for row in range(len(wanted) - 1, -1, -1):
        count -= wanted[row]
        for channel in range(cells.shape[1] * wanted[row]):
            cells[row, channel] = cells[count, channel]
