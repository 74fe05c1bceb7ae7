"""Between the table of readings and the engine's arrays."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from motewatch.network import codes
from motewatch.network.series import Series

# From the least to the most telling: a row takes the flag of its most telling channel.
_ORDER = np.array(
    [codes.MISSING, codes.NOT_EVALUATED, codes.PASS, codes.SUSPECT, codes.FAIL], np.int8
)
_RANK = np.zeros(10, np.int8)
_RANK[_ORDER] = np.arange(len(_ORDER))


def to_series(
    table: pl.DataFrame, nodes: Sequence[str], channels: Sequence[str], first_ticket: int = 0
) -> Series:
    """The engine's view of a table, in its order. Tickets number the rows."""
    values = np.full((table.height, len(channels)), np.nan)
    for column, channel in zip(values.T, channels, strict=True):
        if channel in table.columns:
            column[:] = table[channel].to_numpy()
    return Series(
        table["node"].cast(pl.Enum(nodes)).to_physical().to_numpy().astype(np.int32),
        table["time"].to_physical().to_numpy(writable=True),
        values,
        np.arange(first_ticket, first_ticket + table.height),
    )


def qc_columns(cells: np.ndarray, channels: Sequence[str]) -> pl.DataFrame:
    """The `qc_*` and `<channel>_qc` columns, from a VERDICT record for each row and channel."""
    flags = np.ascontiguousarray(cells["flag"].T)
    scores = np.fmax.reduce(np.ascontiguousarray(cells["score"].T))
    rank = _RANK[flags].max(axis=0)
    flagged = np.flatnonzero(rank >= _RANK[codes.SUSPECT])
    candidates = cells[flagged]
    worst = _RANK[candidates["flag"]] == rank[flagged, None]
    blamed = np.where(worst, candidates["score"], -1).argmax(axis=1)
    verdicts = candidates[np.arange(len(flagged)), blamed]

    def where_flagged(values: np.ndarray, dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
        return pl.repeat(None, len(cells), dtype=dtype, eager=True).scatter(flagged, values)

    columns = {
        "qc_flag": _ORDER[rank],
        "qc_score": pl.Series(scores, nan_to_null=True),
        "qc_kind": pl.Series(codes.KINDS).gather(where_flagged(verdicts["kind"], pl.UInt32)),
        "qc_channel": pl.Series(list(channels)).gather(where_flagged(blamed, pl.UInt32)),
        "qc_expected": where_flagged(verdicts["expected"], pl.Float64),
    }
    return pl.DataFrame(
        columns | {f"{name}_qc": flag for name, flag in zip(channels, flags, strict=True)}
    )


def blanked(readings: pl.DataFrame, channels: Sequence[str]) -> pl.DataFrame:
    """Judged readings as plain data again: failed values blanked, and no verdicts."""
    kept = readings[:, : readings.get_column_index("qc_flag")]
    return kept.with_columns(
        kept[name].set(readings[f"{name}_qc"] == codes.FAIL, None) for name in channels
    )
