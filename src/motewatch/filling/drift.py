"""Drift between calibrations: the step that a calibration makes is how far the sensor had got."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.notes.account import lines_of
from motewatch.notes.table import CALIBRATED, Notes
from motewatch.tables.readings import Finding

# A correction that grows in a straight line from 0 at `start` to `size` at `end`. It leaves alone
# the value at which the sensor `rest`s, since no rain is no rain however the gauge has drifted.
RAMPS = pl.Schema(
    {"node": pl.Int32, "channel": pl.Int32, "start": pl.Int64, "end": pl.Int64}
    | {"size": pl.Float64, "decimals": pl.Int32, "period": pl.Float64, "rest": pl.Float64}
)


def ramps_of(
    notes: Notes, model: Model, steps: pl.DataFrame, firsts: dict[str, int]
) -> pl.DataFrame:
    """Each calibration's step, spread back to the renewal before it.

    Nothing says when the drift before a sensor's first calibration began. It is taken to have
    lasted since the node's first reading, but no longer than the sensor ever goes between renewals.
    """
    ramps = {}
    for node, channel, row, size, decimals in steps.sort("node", "channel", "row").rows():
        note, renewals = notes.rows[row], notes.renewals(model.nodes[node], model.channels[channel])
        end, first = note.last_before, firsts[model.nodes[node]]
        earlier = max((other.renewed for other in renewals if other.renewed <= end), default=None)
        if (longest := max((b.start - a.renewed for a, b in pairwise(renewals)), default=0)) > 0:
            first = max(first, end - longest)
        start = first if earlier is None else earlier
        size = size if note.action == CALIBRATED and start < end else 0
        period, rest = model.profiles[["period", "rest_low"]][node, channel].tolist()
        # Two rows on one calibration follow the same renewal, and the later row stands.
        ramps[node, channel, earlier] = node, channel, start, end, size, decimals, period, rest
    return pl.DataFrame(list(ramps.values()), RAMPS, orient="row").filter(pl.col("size") != 0)


def unmeasured(notes: Notes, steps: pl.DataFrame, ends: tuple[int, int]) -> Iterator[Finding]:
    """The calibrations between a log's first and last time that could correct nothing."""
    measured = set(steps["row"])
    if idle := [
        note
        for row, note in enumerate(notes.rows)
        if note.action == CALIBRATED and ends[0] < note.start <= ends[1] and row not in measured
    ]:
        why = "no drift is taken out, for want of sound values just before and after"
        yield Finding("notes", f"{lines_of(notes, idle)}: {why}", notable=True)


def without_drift(
    node: np.ndarray, time: np.ndarray, values: np.ndarray, ramps: pl.DataFrame
) -> np.ndarray:
    """Readings in any order, corrected to one more decimal than their sensor gives."""
    values, order = values.copy(), np.lexsort((time, node)) if ramps.height else node[:0]
    nodes, times = node[order], time[order]
    for number, channel, start, end, size, decimals, period, rest in ramps.rows():
        first, stop = nodes.searchsorted(np.array([number, number + 1], nodes.dtype))
        rows = order[slice(*(first + times[first:stop].searchsorted([start, end], "right")))]
        shift = (size * ((time[rows] - start) / (end - start))).round(decimals + 1)
        moved = values[rows, channel] + shift
        moved = (moved % period if period else moved).round(decimals + 1)
        same = (shift == 0) | (values[rows, channel] == rest)
        values[rows, channel] = np.where(same, values[rows, channel], moved)
    return values
