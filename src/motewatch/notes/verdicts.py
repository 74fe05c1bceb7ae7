"""What notes make of verdicts and of silences. Each works on any batch of readings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.detect import codes
from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.notes.table import (
    ACCEPT,
    DECIDING,
    LAST,
    NO_NOTE,
    REJECT,
    RENEWING,
    RETIRED,
    VISIT,
    Notes,
    Span,
    node_slices,
)

Steps = Mapping[tuple[str, str, int], float]  # by node, channel, and the time of the renewal

ABSENCE_EXPECTED = (RETIRED, VISIT, *RENEWING)
_FLAGGED_SCORE = 1.01  # at the least, since a score above 1 is what a flag means
SETTLING = 24  # intervals for which the detector's memory of a disturbance may keep it flagged
_ONE_READING = 1.5  # intervals


class Overruling(NamedTuple):
    """All that `overruled` needs to know beside the verdicts."""

    notes: Notes
    steps: Steps

    def of(self, model: Model, verdicts: Verdicts) -> Verdicts:
        return overruled(self.notes, model, verdicts, self.steps)


def overruled(
    notes: Notes, model: Model, verdicts: Verdicts, steps: Steps | None = None
) -> Verdicts:
    """Verdicts, sorted, with the notes' flags in place of the detector's.

    Only a rejected fault keeps its kind, and so its incident. With the `steps` of renewals, a
    fault can be told from a new level that the detector has not yet come to believe.
    """
    if not notes:
        return verdicts
    if not verdicts.series.is_sorted():  # readings from before a state come last
        order = verdicts.series.order()
        verdicts = Verdicts(verdicts.series.take(order), verdicts.cells[order])
    series, cells = verdicts.series, verdicts.cells.copy()
    for node, own in node_slices(series.node):
        for channel, name in enumerate(model.channels):
            if notes.about(*(key := (model.nodes[node], name))):
                readings = series.time[own], series.values[own, channel], cells[own, channel]
                sensor = _Sensor(model.profiles[node, channel], *readings)
                sensor.overrule(notes, key, steps or {})
    return Verdicts(series, cells)


class _Sensor:
    """One channel of one node. Its cells are changed in place."""

    def __init__(
        self, profile: np.void, time: np.ndarray, values: np.ndarray, cells: np.ndarray
    ) -> None:
        self.profile, self.time, self.values, self.cells = profile, time, values, cells
        self.interval = int(profile["interval"])

    def overrule(self, notes: Notes, key: tuple[str, str], steps: Steps) -> None:
        renewals = notes.renewals(*key)
        for note, until in zip(renewals, [*(n.renewed for n in renewals[1:]), LAST], strict=False):
            self._settle(note.start, note.renewed - 1)
            self._believe(note.renewed, until, steps.get((*key, note.renewed)))
        for start, end, _ in notes.spans(*key, [VISIT]):
            self._settle(start, end)
        for start, end, _ in notes.spans(*key, ABSENCE_EXPECTED):
            kinds = self.cells["kind"][self._rows(start, end)]
            kinds[kinds == codes.ABSENT] = codes.HEALTHY
        found = self.cells["kind"].copy()
        for span in notes.spans(*key, DECIDING):
            self._decide(span, notes.rows[span.row].action, found)

    def _rows(self, start: int, end: int) -> slice:
        return slice(*self.time.searchsorted([start, end + 1]))

    def _decide(self, span: Span, action: str, found: np.ndarray) -> None:
        rows = self._rows(span.start, span.end)
        cells, has = self.cells[rows], self.cells["flag"][rows] != codes.MISSING
        if action == ACCEPT:
            _clear(cells, has)
        else:
            cells["flag"][has] = codes.FAIL if action == REJECT else codes.SUSPECT
            cells["score"][has] = np.fmax(cells["score"][has], _FLAGGED_SCORE)
            stays = (found[rows] != codes.EVENT) & (action == REJECT)
            cells["kind"][has] = np.where(stays, found[rows], codes.HEALTHY)[has]
        if action != REJECT:  # what goes on afterwards is an incident only from then
            since = self.cells["since"][rows.stop :]
            since[(since >= span.start) & (since <= span.end)] = span.end + 1

    def _settle(self, start: int, end: int) -> None:
        """Pass the move back after a visit, and the ordinary values that it keeps flagged."""
        rows = self._rows(end + 1, end + SETTLING * self.interval)
        cells, values, reach = self.cells[rows], self.values[rows], _ONE_READING * self.interval
        theirs = (cells["since"] >= start - reach) & (cells["since"] <= end + reach)
        back = (cells["kind"] == codes.SPIKE) & (self.time[rows] <= end + reach)
        near = np.abs(values - cells["expected"]) <= self.profile["step"]
        _clear(cells, theirs & (back | near) & (cells["kind"] != codes.STUCK) & self._doubted(rows))

    def _believe(self, renewed: int, until: int, step: float | None) -> None:
        """Pass the departures from the old level that the step explains."""
        rows = self._rows(renewed, until - 1)
        cells, kinds = self.cells[rows], self.cells["kind"][rows]
        explained = cells["since"] <= renewed + SETTLING * self.interval
        if step is not None:
            residuals = self.values[rows] - cells["expected"]
            explained &= ~(np.abs(residuals) > 1.5 * abs(step) + self.profile["step"])
            explained |= np.abs(residuals - step) <= abs(step) / 2
        of_level = ~np.isin(kinds, (codes.SPIKE, codes.STUCK, codes.NOISE))
        _clear(cells, explained & of_level & self._doubted(rows))
        since = cells["since"]
        since[since < renewed] = renewed

    def _doubted(self, rows: slice) -> np.ndarray:
        """The flagged values, but for those outside the range that the user gave."""
        flags, values = self.cells["flag"][rows], self.values[rows]
        possible = (values >= self.profile["least"]) & (values <= self.profile["most"])
        return ((flags == codes.SUSPECT) | (flags == codes.FAIL)) & possible


def _clear(cells: np.ndarray, where: np.ndarray) -> None:
    cells["flag"][where], cells["kind"][where] = codes.PASS, codes.HEALTHY
    cells["score"][where] = np.minimum(cells["score"][where], 1)


def untaught(notes: Notes, nodes: Sequence[str], channels: Sequence[str], series: Series) -> Series:
    """Sorted readings without the values that may teach nothing: those rejected or of a visit."""
    if not notes:
        return series
    rows = notes.covered(series.node, series.time, nodes, channels)
    teaches = np.array([note.action == ACCEPT for note in notes.rows])
    hidden = (rows != NO_NOTE) & ~teaches[rows]
    return series._replace(values=np.where(hidden, np.nan, series.values))


def unexpected_silences(notes: Notes, model: Model, silences: pl.DataFrame) -> pl.DataFrame:
    """What is left of runs of silence, outside the times when their nodes were not to report."""
    if not notes or silences.is_empty():
        return silences
    parts = []
    for row, (node, start, end) in enumerate(silences.select("node", "start", "end").rows()):
        spans = notes.spans(model.nodes[node], None, ABSENCE_EXPECTED)
        for part in _outside(start, end, spans):
            if part == (start, end) or part[1] - part[0] > model.silences[node]:
                parts.append((row, *part, part[1] == end))
    rows, start, end, to_its_end = np.array(parts, np.int64).reshape(-1, 4).T
    left = silences[rows].with_columns(start=start, end=end, failed=pl.col("failed") * to_its_end)
    return left.cast(silences.schema)


def _outside(start: int, end: int, spans: list[Span]) -> Iterator[tuple[int, int]]:
    for span in sorted(spans):
        if span.start < end and span.end > start:
            if span.start > start:
                yield start, span.start
            start = span.end
    if start < end:
        yield start, end
