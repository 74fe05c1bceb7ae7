"""The table of flags: a row for each flagged value, with why it is flagged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from motewatch.detect.codes import EVENT, FAIL, HEALTHY, PASS, SUSPECT
from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.notes.table import ACCEPT, NO_NOTE, REJECT, Notes
from motewatch.tables.marks import KIND_NAMES

# `note` is the row of the notes that decided, if any did.
REASONS = pl.Schema(
    {"ticket": pl.Int64, "node": pl.Int32, "channel": pl.Int32, "time": pl.Int64}
    | {"value": pl.Float64, "note": pl.Int32, "flag": pl.Int8, "kind": pl.Int8}
    | {"expected": pl.Float64, "score": pl.Float32}
)


def reasons_of(notes: Notes, model: Model, verdicts: Verdicts) -> pl.DataFrame:
    """The REASONS of the flagged values among some verdicts."""
    series, flags = verdicts.series, verdicts.cells["flag"].ravel()
    places = np.flatnonzero((flags == SUSPECT) | (flags == FAIL))
    rows, channels = np.divmod(places, len(model.channels))
    node, time, cells = series.node[rows], series.time[rows], verdicts.cells.take(places)
    decided = np.full(len(rows), NO_NOTE, np.int32)
    if notes:
        order = np.lexsort((time, node))
        covered = notes.covered(node[order], time[order], model.nodes, model.channels)
        decided[order] = covered[np.arange(len(rows)), channels[order]]
        # A flag that was stored before the note was written is still the detector's.
        given = np.array([{REJECT: FAIL, ACCEPT: PASS}.get(n.action, SUSPECT) for n in notes.rows])
        decided[given[decided] != cells["flag"]] = NO_NOTE
    columns = {"ticket": series.ticket[rows], "node": node, "channel": channels.astype(np.int32)}
    columns |= {"time": time, "value": series.values.take(places), "note": decided}
    told = ("flag", "kind", "expected", "score")
    columns |= {name: np.ascontiguousarray(cells[name]) for name in told}
    return pl.DataFrame(columns, REASONS)


@dataclass(frozen=True)
class Legend:
    """What the numbers of REASONS stand for. `members` are those of the incidents."""

    nodes: tuple[str, ...]
    channels: tuple[str, ...]
    members: pl.DataFrame
    notes: Notes

    def flags(self, reasons: pl.DataFrame, times: pl.Series) -> pl.DataFrame:
        """`flags.csv`, in input order. Tickets are places among the `times`."""
        reasons = reasons[np.argsort(reasons["ticket"].to_numpy(), kind="stable")]
        kind, note, notes = reasons["kind"], reasons["note"] - NO_NOTE, self.notes.rows
        return reasons.select(
            times.gather(reasons["ticket"]),
            _named("node", self.nodes, reasons["node"]),
            _named("channel", self.channels, reasons["channel"]),
            "value",
            "flag",
            _named("kind", KIND_NAMES, (kind - 1) % len(KIND_NAMES)),
            pl.col("expected", "score").fill_nan(None),
            self._incidents(reasons),
            _named("decided_by", ("detector", "note"), note.sign()),
            pl.Series("note", [None, *(n.line for n in notes)], pl.Int32).gather(note),
            *(
                _named(name, [None, *(getattr(n, name) or None for n in notes)], note)
                for name in ("action", "by", "reason")
            ),
        )

    def _incidents(self, reasons: pl.DataFrame) -> pl.Series:
        """The incident of the member that each flag lies in. An event may overlap a fault."""
        time, kind = reasons["time"].to_numpy(), reasons["kind"].to_numpy()
        members = self.members.filter(~pl.col("kind").is_in(["silent", "missing"]))
        starts = np.sort(members["start"].to_numpy())

        def keys(rows: pl.DataFrame, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The sensor, and one number that sorts by sensor and then by time."""
            sensor = (
                rows["node"].to_numpy() * np.int64(len(self.channels)) + rows["channel"].to_numpy()
            )
            return sensor, sensor * (len(starts) + 1) + starts.searchsorted(times, "right")

        (sensor, key), found = keys(reasons, time), np.zeros(len(time), np.int32)
        for of_events in (False, True):
            theirs = members.filter((pl.col("kind") == "event") == of_events)
            if (theirs := theirs.sort("node", "channel", "start")).height:
                own_sensor, own_key = keys(theirs, theirs["start"].to_numpy())
                last = own_key.searchsorted(key, "right") - 1
                within = (last >= 0) & (own_sensor[last] == sensor) & (kind != HEALTHY)
                within &= (time <= theirs["end"].to_numpy()[last]) & (
                    (found == 0) | (kind == EVENT)
                )
                found[within] = theirs["incident"].to_numpy()[last[within]]
        return pl.Series("incident", found).replace(0, None)


def _named(name: str, names: Sequence[str | None], numbers: pl.Series) -> pl.Series:
    """As an Enum, which is several times as quick to make safe and to write as text is."""
    texts = pl.Series(name, names, pl.String)
    return texts.cast(pl.Enum(texts.drop_nulls().unique(maintain_order=True))).gather(numbers)
