"""The table of flags: a row for each flagged value, with why it is flagged."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from motewatch.detect.codes import EVENT, FAIL, HEALTHY, PASS, SUSPECT
from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.notes.table import ACCEPT, NO_NOTE, REJECT, Notes
from motewatch.numerics.spans import inverse
from motewatch.tables.marks import KIND_NAMES

# `note` is the row of the notes that decided, if any did.
REASONS = pl.Schema(
    {"ticket": pl.Int64, "node": pl.Int32, "channel": pl.Int32, "time": pl.Int64}
    | {"value": pl.Float64, "note": pl.Int32, "flag": pl.Int8, "kind": pl.Int8}
    | {"expected": pl.Float64, "score": pl.Float32}
)
_NOTE = {"note": pl.Int64, "action": pl.String, "by": pl.String, "reason": pl.String}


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
        reasons = reasons.with_columns(incident=self._incidents(reasons)).sort("ticket", "channel")
        cells = [(n.line, n.action, n.by or None, n.reason or None) for n in self.notes.rows]
        notes = pl.DataFrame([(None,) * len(_NOTE), *cells], _NOTE, orient="row")
        kind, note = reasons["kind"], reasons["note"] - NO_NOTE
        return reasons.select(
            times.gather(reasons["ticket"]),
            _named("node", self.nodes, reasons["node"]),
            _named("channel", self.channels, reasons["channel"]),
            "value",
            "flag",
            _named("kind", KIND_NAMES, (kind - 1) % len(KIND_NAMES)),
            pl.col("expected", "score").fill_nan(None),
            "incident",
            _named("decided_by", ("detector", "note"), note.sign()),
            *notes[note],
        )

    def _incidents(self, reasons: pl.DataFrame) -> pl.Series:
        """The incident of the member that each flag lies in. An event may overlap a fault."""
        sensor = pl.col("node").cast(pl.Int64) * len(self.channels) + pl.col("channel")
        members = self.members.filter(~pl.col("kind").is_in(["silent", "missing"])).sort("start")
        flags = reasons.select("time", sensor=sensor).with_row_index().sort("time")
        found = []
        for of_events in (False, True):
            theirs = members.filter((pl.col("kind") == "event") == of_events)
            theirs = theirs.select("end", "incident", time="start", sensor=sensor)
            joined = flags.join_asof(theirs, on="time", by="sensor", check_sortedness=False)
            within = joined.select(pl.when(pl.col("time") <= pl.col("end")).then("incident"))
            found.append(within.to_series().gather(inverse(flags["index"].to_numpy().astype(int))))
        fault, event = found
        kind = pl.col("kind")
        chosen = pl.when(kind == EVENT).then(pl.coalesce(event, fault))
        return reasons.select(
            chosen.when(kind != HEALTHY).then(pl.coalesce(fault, event))
        ).to_series()


def _named(name: str, names: tuple[str, ...], numbers: pl.Series) -> pl.Series:
    return pl.Series(name, names, pl.String).gather(numbers)
