"""The filled table: the readings with drift taken out and gaps filled, and every change marked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from motewatch.detect.codes import FAIL, MISSING
from motewatch.detect.model import Model
from motewatch.filling.drift import RAMPS, without_drift
from motewatch.filling.gaps import DRIFT, WAYS
from motewatch.filling.trust import calibrated_drifts, kept_and_trusted
from motewatch.notes.table import Notes
from motewatch.tables.arrays import to_series

# Each set of `WAYS` in words. Its bits are its place here, plus 1.
HOW = pl.Enum(
    "+".join(way for bit, way in enumerate(WAYS) if bits >> bit & 1)
    for bits in range(1, 1 << len(WAYS))
)


@dataclass(frozen=True)
class Corrections:
    """The `calibrated_drifts` and the RAMPS of a model with these nodes and channels.

    Its methods take any rows of the input, and their REASONS, whose tickets are those rows.
    """

    nodes: tuple[str, ...]
    channels: tuple[str, ...]
    drifts: pl.DataFrame
    ramps: pl.DataFrame

    @classmethod
    def before_steps(cls, notes: Notes, model: Model, members: pl.DataFrame) -> "Corrections":
        drifts = calibrated_drifts(notes, model, members)
        return cls(model.nodes, model.channels, drifts, RAMPS.to_frame())

    def trusted(self, table: pl.DataFrame, reasons: pl.DataFrame) -> np.ndarray:
        """The values that estimates may rest on, without drift."""
        node, time, values, _ = to_series(table, self.nodes, self.channels)
        _, trusted = kept_and_trusted(values, reasons, self.drifts)
        return without_drift(node, time, trusted, self.ramps)

    def filled(
        self, readings: pl.DataFrame, reasons: pl.DataFrame, estimates: pl.DataFrame
    ) -> pl.DataFrame:
        node, time, values, _ = to_series(readings, self.nodes, self.channels)
        kept, _ = kept_and_trusted(values, reasons, self.drifts)
        corrected = without_drift(node, time, kept, self.ramps)
        return _filled(readings, self.channels, corrected, estimates)


def _filled(
    readings: pl.DataFrame,
    channels: Sequence[str],
    corrected: np.ndarray,
    estimates: pl.DataFrame,
) -> pl.DataFrame:
    """Marked readings with new values in their `channels`, and a `<channel>_fill` that says how.

    `corrected` has the values that are kept, without drift. A time that a node missed gets a row
    of its own, after that node's reading before it.
    """
    added = estimates.filter("missed").select("ticket", "time").unique().sort("ticket", "time")
    origin = np.sort(np.append(np.arange(readings.height), added["ticket"]), kind="stable")
    is_new = np.append(False, np.diff(origin) == 0)
    places = added.with_columns(missed=True, row=np.flatnonzero(is_new))
    estimates = estimates.join(places, on=["ticket", "time", "missed"], how="left")
    own_row = pl.Series(np.flatnonzero(~is_new)).gather(estimates["ticket"])
    estimates = estimates.with_columns(pl.col("row").fill_null(own_row))

    data = readings.columns[: readings.get_column_index("qc_flag")]
    table = readings.select(data)[pl.Series(origin).set(pl.Series(is_new), None)]
    time = table["time"].to_physical().scatter(places["row"], added["time"])
    columns = [time.cast(table["time"].dtype), readings["node"].gather(origin)]
    for number, name in enumerate(channels):
        if name not in data:
            continue
        raw, values = table[name].to_numpy(), np.where(is_new, np.nan, corrected[origin, number])
        flags = np.where(is_new, MISSING, readings[f"{name}_qc"].to_numpy()[origin])
        values[(flags == FAIL) & (values == raw)] = np.nan  # a drift that no step has measured
        how = np.where(np.isnan(values) | (values == raw), 0, DRIFT)
        own = estimates.filter(channel=number)
        own = own.filter(np.isnan(values[own["row"].to_numpy()]))  # a suspect value stays
        rows = own["row"].to_numpy()
        values[rows], how[rows] = own["value"], own["how"]
        words = pl.Series(_free(f"{name}_fill", data), [None, *HOW.categories], HOW).gather(how)
        qc = pl.Series(f"{name}_qc", flags, pl.Int8)
        columns += [pl.Series(name, values, nan_to_null=True), qc, words]
    return table.with_columns(columns)


def _free(name: str, taken: Sequence[str]) -> str:
    """A name for our column, where the log may have one of its own."""
    return _free(f"{name}_", taken) if name in taken else name
