"""Which notes did nothing, so that a misspelt name or a wrong date does not go unseen."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.notes.table import LAST, MUTE, RENEWING, RETIRED, Note, Notes, Scope
from motewatch.tables.names import some
from motewatch.tables.readings import Finding

_MATCHES = pl.Schema({"node": pl.Int32, "row": pl.Int32})
_NAMED = 50  # lines in one sentence


def matches_in(notes: Notes, model: Model, series: Series, scope: Scope) -> pl.DataFrame:
    """For each `row` of the notes that speaks of a reading, one `node` that has such a reading."""
    found: dict[int, int] = {}
    for node, own in scope.slices(series):
        time = series.time[own]
        for row in {row for name in model.channels for row in notes.about(model.nodes[node], name)}:
            note = notes.rows[row]
            end = LAST if note.action in RENEWING else note.end
            if row not in found and time.searchsorted(note.start) < time.searchsorted(end + 1):
                found[row] = node
    return pl.DataFrame({"node": list(found.values()), "row": list(found)}, _MATCHES)


def findings_on(
    notes: Notes, model: Model, matched: Collection[int], ends: tuple[int, int]
) -> Iterator[Finding]:
    """What to tell of the notes, on a log with this first and last time."""
    idle: dict[str, list[Note]] = {}
    for row, note in enumerate(notes.rows):
        if why := _why_idle(note, model, row in matched, ends):
            idle.setdefault(why, []).append(note)
    used = len(notes.rows) - sum(map(len, idle.values()))
    yield Finding("notes", f"{used:,} of {len(notes.rows):,} in {notes.name} apply", notable=True)
    for why, theirs in idle.items():
        yield Finding("notes", f"{lines_of(notes, theirs)}: {why}", notable=True)
    for remark in notes.remarks:
        yield Finding("notes", remark, option="--timezone", notable=True)


def lines_of(notes: Notes, theirs: Sequence[Note]) -> str:
    numbers = some([str(note.line) for note in theirs], _NAMED)
    return f"{notes.name}, line{'s' * (len(theirs) > 1)} {numbers}"


def _why_idle(note: Note, model: Model, matched: bool, ends: tuple[int, int]) -> str:
    if note.node is not None and note.node not in model.index:
        return f"no reading matches, since there is no node {note.node!r}"
    if note.channel is not None and note.channel not in model.channels:
        return f"no reading matches, since there is no channel {note.channel!r}"
    if matched:
        return ""
    if note.end < ends[0] or note.start > ends[1]:
        return "no reading matches, since these logs are of another period"
    return (
        "" if note.action in (RETIRED, MUTE) else "no reading matches, since none has such a time"
    )
