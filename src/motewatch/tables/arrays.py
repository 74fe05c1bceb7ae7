"""Between the table of readings and the engine's arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from motewatch.detect.readings.series import Series
from motewatch.tables.account import count_repeats
from motewatch.tables.readings import Readings
from motewatch.tables.timing import autumn


def to_series(
    table: pl.DataFrame,
    nodes: Sequence[str],
    channels: Sequence[str],
    second_pass: Sequence[int] = (),
) -> Series:
    """The engine's view of a table, in its order. Tickets number the rows.

    The rows of an autumn hour's `second_pass` get times that follow those of the first.
    """
    time = table["time"].to_physical().to_numpy(writable=True)
    time[list(second_pass)] = autumn.after_first_pass(time[list(second_pass)])
    values = np.empty((table.height, len(channels)))
    for column, channel in zip(values.T, channels, strict=True):
        column[:] = table[channel].to_numpy() if channel in table.columns else np.nan
    return Series(
        table["node"].cast(pl.Enum(nodes)).to_physical().to_numpy().astype(np.int32),
        time,
        values,
        np.arange(table.height),
    )


def to_table(
    series: Series, nodes: Sequence[str] | pl.Series, channels: Sequence[str], times: pl.DataType
) -> pl.DataFrame:
    """The reverse of `to_series`: `time`, in the type of `times`, `node` and the channels."""
    columns = {
        "time": pl.Series(series.time).cast(times),
        "node": pl.Series(nodes, dtype=pl.String).gather(series.node),
    }
    values = zip(channels, np.ascontiguousarray(series.values.T), strict=True)
    return pl.DataFrame(columns | {name: pl.Series(v, nan_to_null=True) for name, v in values})


def as_written(spans: pl.DataFrame, source: Readings) -> pl.DataFrame:
    """A table whose `start` and `end` are the engine's times, with the log's in their place."""
    ends = (pl.col(name).to_physical() for name in ("start", "end"))
    written = (autumn.as_written(end, source.repeated_hours) for end in ends)
    return spans.with_columns(end.cast(source.table["time"].dtype).name.keep() for end in written)


def repeats_in(
    series: Series, channels: Sequence[str], quantities: Sequence[str], nodes: int
) -> int:
    """`count_repeats` of the first so many nodes. Sorted, readings at one time lie together."""
    ties = np.flatnonzero(series.time[1:] == series.time[:-1])
    ties = ties[(series.node[ties] == series.node[ties + 1]) & (series.node[ties] < nodes)]
    if not quantities:
        return len(ties)
    tied = series.take(np.union1d(ties, ties + 1))
    values = dict(zip(channels, tied.values.T, strict=True))
    table = pl.DataFrame(values | {"node": tied.node, "time": tied.time}, nan_to_null=True)
    return count_repeats(table, [name for name in quantities if name in channels])
