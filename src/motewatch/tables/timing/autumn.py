"""The hour that a local clock repeats in autumn, in a log whose zone is not known.

With no zone the second hour has no times of its own. It is fitted into the last second of the
first, so that the readings keep their order and every other time stays as written.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from motewatch.tables.block import FILE

_SECOND, _HOUR = 10**6, 3600 * 10**6
_LOOKED_AT = 200_000  # rows
_SUNDAY = 72  # hours from the start of 1970, a Thursday


@dataclass
class Autumn:
    """Remembers the rows of those nights, to go block by block."""

    seen: pl.DataFrame | None = None

    def in_order(self, rows: pl.DataFrame) -> pl.Series:
        """The times of rows that have `time`, `node` and their file."""
        places = _nights(rows["time"])
        if places.is_empty() or _is_shuffled(rows):
            return rows["time"]
        night = rows[places].select(FILE, "node", pl.col("time").to_physical())
        self.seen = night if self.seen is None else pl.concat([self.seen, night])
        time, group = pl.col("time"), (FILE, "node", pl.col("time") // (24 * _HOUR))
        step = time.diff()
        usual = pl.when(step > 0).then(step).forward_fill()
        # The first step back of the night, by an hour less the usual step.
        turn = (step < 0) & ((step < 0).cum_sum() == 1) & ((usual - step - _HOUR).abs() < _HOUR / 6)
        hour = pl.when(turn).then(time // _HOUR).forward_fill().over(*group)
        fitted = (hour + 1) * _HOUR - _SECOND + 1 + time % _HOUR // 3601
        times = self.seen.select(pl.when(time // _HOUR == hour).then(fitted).otherwise(time))
        settled = rows["time"].to_physical().clone()
        return settled.scatter(places, times.to_series().tail(len(places))).cast(rows["time"].dtype)


def _is_shuffled(rows: pl.DataFrame) -> bool:
    """Whether nodes' times go back so often that one more step back says nothing."""
    rows = rows.head(_LOOKED_AT)
    back = rows.select((pl.col("time").to_physical().diff() < 0).over(FILE, "node").sum()).item()
    return back > max(rows.height / 5, 2 * rows.n_unique([FILE, "node"]))


def repeats_an_hour(table: pl.DataFrame) -> bool:
    """Whether such a night has an hour fitted into a second, or a leap of most of an hour."""
    time = table["time"].gather(_nights(table["time"])).to_physical()
    second = time.unique() % _HOUR // _SECOND
    steps = time.diff()
    against = steps * (-1 if steps.sign().sum() < 0 else 1)
    leaps = against.is_between(-_HOUR, -_HOUR // 4).any() and (against < 0).sum() < len(time) / 3
    return leaps or (second == 3599).sum() > 2 * (second == 3598).sum() + 1


def _nights(times: pl.Series) -> pl.Series:
    """The rows before 4:00 on October's last Sunday, or on the first of November or April."""
    micros = times.to_physical()
    ends = np.array([micros.min() or 0, micros.max() or 0], "M8[us]").astype("M8[M]").astype(int)
    if {4, 10, 11}.isdisjoint(month % 12 + 1 for month in range(ends[0], ends[1] + 1)):
        return pl.Series(dtype=pl.UInt32)
    early = ((micros - _SUNDAY * _HOUR) % (168 * _HOUR) < 4 * _HOUR).arg_true()
    month, day = times.gather(early).dt.month(), times.gather(early).dt.day()
    return early.filter(((month == 10) & (day > 24)) | (month.is_in([4, 11]) & (day < 8)))
