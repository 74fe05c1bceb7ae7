"""The hour that a local clock repeats in autumn, in a log whose zone is not known.

Its times stay as written. But the engine takes readings in order of time, which would shuffle the
two passes of the hour together. So for the engine alone the second pass follows the first, within
the hour's last moment.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from motewatch.tables.cells.block import FILE

_HOUR = 3600 * 10**6
_SQUEEZE = 10_000  # the second pass then takes 0.36 s, and keeps hundredths of a second apart
_LOOKED_AT = 200_000  # rows
_SUNDAY = 72  # hours from the start of 1970, a Thursday
_NONE = pl.Series(dtype=pl.UInt32)


@dataclass
class Autumn:
    """Remembers the rows of those nights, to go block by block."""

    seen: pl.DataFrame | None = None
    repeated: bool = False  # whether an hour came twice, be the log oldest or newest first

    def second_pass(self, table: pl.DataFrame, files: pl.Series) -> pl.Series:
        """The rows of the repeated hour, in a table of `time`, `node` and channels.

        An hour that is only sent again has copies of earlier rows, and those keep their places.
        """
        places = on_autumn_nights(table["time"])
        if places.is_empty() or _is_shuffled(table[:, :2].hstack([files])):
            return _NONE
        night = table[places]
        night = night.select("node", pl.col("time").to_physical(), values=night.hash_rows())
        night = night.hstack([files.gather(places)])
        self.seen = night if self.seen is None else pl.concat([self.seen, night])
        time, group = pl.col("time"), (FILE, "node", pl.col("time") // (24 * _HOUR))

        def again(step: pl.Expr) -> pl.Expr:
            """The hour after the night's first step back, by an hour less the usual step."""
            usual = pl.when(step > 0).then(step).forward_fill()
            first = (step < 0) & ((step < 0).cum_sum() == 1)
            turn = first & ((usual - step - _HOUR).abs() < _HOUR / 6)
            hour = pl.when(turn).then(time // _HOUR).forward_fill().over(*group)
            return (time // _HOUR == hour) & pl.col("values").is_first_distinct().over(FILE)

        second, first = self.seen.select(a=again(time.diff()), b=again(-time.diff()))
        self.repeated = second.any() or first.any()
        return places.filter(second.tail(len(places)))


def after_first_pass(micros: np.ndarray) -> np.ndarray:
    """The engine's times for those of a second pass."""
    return micros - micros % _HOUR + _HOUR - _HOUR // _SQUEEZE + micros % _HOUR // _SQUEEZE


def as_written(time: pl.Expr, hours: tuple[int, ...]) -> pl.Expr:
    """The reverse, for any of the engine's times, given the repeated hours' numbers since 1970."""
    since = time % _HOUR - (_HOUR - _HOUR // _SQUEEZE)
    moved = (time // _HOUR).is_in(hours) & (since >= 0)
    return pl.when(moved).then(time - time % _HOUR + since * _SQUEEZE).otherwise(time)


def hours_of(times: pl.Series) -> tuple[int, ...]:
    return tuple((times.to_physical() // _HOUR).unique().sort())


def on_autumn_nights(times: pl.Series) -> pl.Series:
    """The rows before 4:00 on October's last Sunday, or on the first of November or April."""
    micros = times.to_physical()
    ends = np.array([micros.min() or 0, micros.max() or 0], "M8[us]").astype("M8[M]").astype(int)
    if {4, 10, 11}.isdisjoint(month % 12 + 1 for month in range(ends[0], ends[1] + 1)):
        return _NONE
    early = ((micros - _SUNDAY * _HOUR) % (168 * _HOUR) < 4 * _HOUR).arg_true()
    month, day = times.gather(early).dt.month(), times.gather(early).dt.day()
    return early.filter(((month == 10) & (day > 24)) | (month.is_in([4, 11]) & (day < 8)))


def is_autumn_night(micros: int) -> bool:
    return not on_autumn_nights(pl.Series([micros]).cast(pl.Datetime("us"))).is_empty()


def _is_shuffled(rows: pl.DataFrame) -> bool:
    """Whether nodes' times go both ways so often that one more step back says nothing."""
    rows = rows.head(_LOOKED_AT)
    steps = rows.select(pl.col("time").to_physical().diff().over(FILE, "node")).to_series()
    against = min((steps < 0).sum(), (steps > 0).sum())
    return against > max(rows.height / 5, 2 * rows.n_unique([FILE, "node"]))
