"""Notes, and which of them holds for a node, a channel and a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from motewatch.errors import InputError

if TYPE_CHECKING:  # it brings Numba, which `status` has no time to load
    from motewatch.detect.readings.series import Series

COLUMNS = ("node", "channel", "start", "end", "action", "by", "reason")
ACTIONS = ("reject", "accept", "visit", "calibrated", "replaced", "retired", "mute")
REJECT, ACCEPT, VISIT, CALIBRATED, REPLACED, RETIRED, MUTE = ACTIONS
RENEWING = (CALIBRATED, REPLACED)  # the level that follows is right
DECIDING = (REJECT, ACCEPT, VISIT, *RENEWING)  # they set flags; while work lasts, it is a visit

FIRST, LAST = -(2**62), 2**62  # in place of an empty start and an empty end
NO_NOTE = -1

# What a renewal brings to an end, if an earlier row said it "from then on".
_ENDED_BY = {CALIBRATED: (REJECT, VISIT), REPLACED: (REJECT, VISIT, RETIRED, MUTE)}
_SHOWN = 10  # problems in one message


class Note(NamedTuple):
    """A row of the table. No `node` or `channel` means all.

    `start` and `end` are both included, and are microseconds or reading numbers, as in the log.
    """

    line: int
    node: str | None
    channel: str | None
    start: int
    end: int
    action: str
    by: str = ""
    reason: str = ""

    @property
    def renewed(self) -> int:
        """Of a calibration or a replacement, the time from which the level is right."""
        return self.start if self.end == LAST else self.end

    @property
    def last_before(self) -> int:
        """And the last time at which it is still the old level."""
        return min(self.start, self.renewed - 1)


class Span(NamedTuple):
    """When a note holds for one sensor, both ends included. `row` is its place in `Notes.rows`."""

    start: int
    end: int
    row: int


class Scope(NamedTuple):
    """The part of some readings that a task answers for. The rest is there to be looked at.

    It is the first `own` nodes, from `since` up to `before`.
    """

    own: int
    since: int = FIRST
    before: int = LAST

    def slices(self, series: "Series") -> list[tuple[int, slice]]:
        return [(node, rows) for node, rows in node_slices(series.node) if node < self.own]


@dataclass(frozen=True)
class Notes:
    """A table of notes. A later row outranks an earlier one.

    Attributes
    ----------
    name, path
        What to call the table in a message, and its file if it has one.
    problems
        A sentence, with its line, for each row that could not be read and is left out.
    remarks
        What had to be assumed.
    """

    rows: tuple[Note, ...] = ()
    name: str = "notes"
    path: Path | None = None
    problems: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rows)

    def checked(self) -> "Notes":
        """These notes, if every row could be read."""
        if not self.problems:
            return self
        rest = len(self.problems) - _SHOWN
        raise InputError("\n".join([*self.problems[:_SHOWN], *[f"and {rest:,} more"] * (rest > 0)]))

    def spelt_as(self, nodes: Sequence[str], channels: Sequence[str]) -> "Notes":
        """With the log's own names, where a note differs from just one of them in letter case."""
        node_of, channel_of = _spellings(nodes), _spellings(channels)
        rows = (
            note._replace(node=node_of(note.node), channel=channel_of(note.channel))
            for note in self.rows
        )
        return replace(self, rows=tuple(rows))

    def has(self, *actions: str) -> bool:
        return any(note.action in actions for note in self.rows)

    def about(self, node: str, channel: str | None) -> list[int]:
        """The rows that speak of a channel of a node or, with no channel, of the whole node."""
        keys = {(node, channel), (node, None), (None, channel), (None, None)}
        return sorted(row for key in keys for row in self._rows_of.get(key, ()))

    def spans(self, node: str, channel: str | None, actions: Collection[str]) -> list[Span]:
        """When each note with one of these actions holds for a sensor, in order of row.

        A renewal holds between its start and its end, while the sensor is being worked on.
        """
        rows = self.about(node, channel)
        renewals = [row for row in rows if self.rows[row].action in RENEWING]
        spans = []
        for row in rows:
            note = self.rows[row]
            if note.action not in actions:
                continue
            start, end = note.start, note.end
            if note.action in RENEWING:
                start, end = start + 1, note.renewed - 1
            elif end == LAST:
                later = (self.rows[other] for other in renewals if other > row)
                ends = (n.renewed - 1 for n in later if note.action in _ENDED_BY[n.action])
                end = min((time for time in ends if time >= start), default=LAST)
            if start <= end:
                spans.append(Span(start, end, row))
        return spans

    def covering(
        self, node: str, channel: str | None, time: int, actions: Collection[str] = DECIDING
    ) -> Note | None:
        """The last note with one of these actions that holds for a sensor at a time."""
        spans = reversed(self.spans(node, channel, actions))
        return next((self.rows[s.row] for s in spans if s.start <= time <= s.end), None)

    def renewals(self, node: str, channel: str | None) -> list[Note]:
        """A sensor's calibrations and replacements, in order of time."""
        notes = (self.rows[row] for row in self.about(node, channel))
        return sorted((n for n in notes if n.action in RENEWING), key=lambda note: note.renewed)

    def covered(
        self,
        node: np.ndarray,
        time: np.ndarray,
        nodes: Sequence[str],
        channels: Sequence[str],
        actions: Collection[str] = DECIDING,
    ) -> np.ndarray:
        """`covering` for each channel of readings sorted by node and time: a row, or `NO_NOTE`."""
        rows = np.full((len(time), len(channels)), NO_NOTE, np.int32)
        for number, own in node_slices(node):
            for column, channel in enumerate(channels):
                for start, end, row in self.spans(nodes[number], channel, actions):
                    first, stop = time[own].searchsorted([start, end + 1])
                    rows[own][first:stop, column] = row
        return rows

    @cached_property
    def _rows_of(self) -> dict[tuple[str | None, str | None], list[int]]:
        rows = defaultdict(list)
        for row, note in enumerate(self.rows):
            rows[note.node, note.channel].append(row)
        return rows


def node_slices(node: np.ndarray) -> Iterator[tuple[int, slice]]:
    """Each node that has readings, and where they lie among readings sorted by node."""
    start = 0
    while start < len(node):
        stop = int(node.searchsorted(node[start], "right"))
        yield int(node[start]), slice(start, stop)
        start = stop


def _spellings(names: Sequence[str]) -> Callable[[str | None], str | None]:
    exact, alike = set(names), defaultdict(list)
    for name in names:
        alike[name.casefold()].append(name)

    def spelt(name: str | None) -> str | None:
        if name is None or name in exact:
            return name
        found = alike.get(name.casefold(), [])
        return found[0] if len(found) == 1 else None if name.casefold() in ("*", "all") else name

    return spelt
