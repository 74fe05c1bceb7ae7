"""Copies of a reading, as `detect/readings/copies.py` has them, whatever their batches."""

from typing import Any

import numpy as np

from motewatch.detect.engine import NEVER, Verdicts, unevaluated
from motewatch.detect.model import Model
from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.padding import joined, padded, widened
from motewatch.detect.readings.copies import burst_of
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.numerics.jit import compiled


class Echoes:
    """Keeps copies of a node's last reading from the engine, and gives them that reading's verdict.

    Attributes
    ----------
    last, judged
        Each node's last reading that was no copy, and the last such whose verdict is known.
    waiting, of
        Copies that have no verdict yet, and the tickets of their originals.
    """

    def __init__(self) -> None:
        self.last, self.judged = Series.empty(0), unevaluated(Series.empty(0))
        self.waiting, self.of = Series.empty(0), np.empty(0, np.int64)
        self.bursts = np.empty(0)

    def grow(self, model: Model) -> None:
        nodes, channels = model.profiles.shape
        self.bursts, old = burst_of(model.intervals), self.judged.cells
        self.last, judged = (
            _grown(one, nodes, channels) for one in (self.last, self.judged.series)
        )
        self.judged, self.waiting = unevaluated(judged), widened(self.waiting, channels)
        self.judged.cells[: len(old), : old.shape[1]] = old

    def originals(self, series: Series) -> Series:
        """Of readings that are in order for each node."""
        of = np.empty(len(series.time), np.int64)
        if not _find(*series, *self.last[1:], self.bursts, of):
            return series
        copies = np.flatnonzero(of != NEVER)
        self.waiting = joined([self.waiting, series.take(copies)], series.values.shape[1])
        self.of = np.append(self.of, of[copies])
        return series.take(np.flatnonzero(of == NEVER))

    def with_copies(self, verdicts: Verdicts) -> list[Verdicts]:
        """These verdicts of originals, and those of the copies that have waited for them."""
        pieces, (series, cells) = [verdicts], verdicts
        if len(self.of):
            tickets = np.append(self.judged.series.ticket, series.ticket)
            order = tickets.argsort()
            source = order[tickets.searchsorted(self.of, sorter=order).clip(max=len(order) - 1)]
            known, rest = (
                np.flatnonzero(side)
                for side in (tickets[source] == self.of, tickets[source] != self.of)
            )
            theirs = np.concatenate([self.judged.cells, cells])[source[known]]
            pieces.append(Verdicts(self.waiting.take(known), theirs))
            self.waiting, self.of = self.waiting.take(rest), self.of[rest]
        rows = np.flatnonzero(series.ticket == self.last.ticket[series.node])
        nodes = series.node[rows]
        self.judged.series.ticket[nodes], self.judged.cells[nodes] = (
            series.ticket[rows],
            cells[rows],
        )
        return pieces

    def to_data(self) -> list[Any]:
        series = self.last, self.judged.series, self.waiting
        return [*map(pack_series, series), pack(self.judged.cells), pack(self.of)]

    def restore(self, data: list[Any]) -> None:
        self.last, judged, self.waiting = map(unpack_series, data[:3])
        self.judged, self.of = Verdicts(judged, unpack(data[3], VERDICT)), unpack(data[4], np.int64)


def _grown(series: Series, nodes: int, channels: int) -> Series:
    time, ticket = (padded(column, (nodes,), NEVER) for column in (series.time, series.ticket))
    values = padded(series.values, (nodes, channels), np.nan)
    return Series(np.arange(nodes, dtype=np.int32), time, values, ticket)


@compiled
def _find(
    node: np.ndarray,
    time: np.ndarray,
    values: np.ndarray,
    ticket: np.ndarray,
    last_time: np.ndarray,
    last_values: np.ndarray,
    last_ticket: np.ndarray,
    bursts: np.ndarray,
    of: np.ndarray,
) -> bool:
    """Fill in each reading's original, or NEVER. Returns whether there is any copy."""
    found = False
    for row in range(len(node)):
        own = node[row]
        same = last_time[own] != NEVER and 0 <= time[row] - last_time[own] <= bursts[own]
        for channel in range(values.shape[1] * same):
            mine, theirs = values[row, channel], last_values[own, channel]
            same &= mine == theirs or (mine != mine and theirs != theirs)
        of[row], found = last_ticket[own] if same else NEVER, found or same
        if not same:
            last_time[own], last_ticket[own] = time[row], ticket[row]
            for channel in range(values.shape[1]):
                last_values[own, channel] = values[row, channel]
    return found
