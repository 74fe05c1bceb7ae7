"""What a scan learns from: the log's sample and the history, less what the notes withhold."""

from dataclasses import dataclass

import numpy as np

from motewatch.detect.readings.copies import without_copies
from motewatch.detect.readings.series import Series
from motewatch.notes.table import Notes
from motewatch.notes.verdicts import untaught
from motewatch.numerics.spans import take_spans
from motewatch.scanning.periods.history import joined


@dataclass(frozen=True)
class Teaching:
    """`nodes` and `channels` are the model's."""

    notes: Notes
    nodes: tuple[str, ...]
    channels: tuple[str, ...]

    def sample(self, drawn: Series, history: Series, rows: np.ndarray) -> Series:
        """The sample of some rows of the model, which are numbered from 0 in it and in `drawn`."""
        if len(history.time):
            starts = history.starts(len(self.nodes))
            first, end = starts[rows], starts[rows + 1]
            theirs = Series(*take_spans(first, end, *history))
            numbers = np.arange(len(rows), dtype=np.int32).repeat(end - first)
            drawn = joined(theirs._replace(node=numbers), drawn)
        names = [self.nodes[row] for row in rows.tolist()]
        return untaught(self.notes, names, self.channels, without_copies(drawn, len(rows)))
