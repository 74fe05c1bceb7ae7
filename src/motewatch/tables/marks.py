"""What the outputs say of each row: the verdict of its most telling channel, and every flag."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.codes import FAIL, KINDS, MISSING, NOT_EVALUATED, PASS, SUSPECT
from motewatch.numerics.jit import bound, compiled

_RANK = np.zeros(MISSING + 1, np.int8)  # from the least to the most telling
_RANK[[MISSING, NOT_EVALUATED, PASS, SUSPECT, FAIL]] = range(5)

KIND_NAMES = (*KINDS[1:], "noted")  # the last is that of a flag which only a note has raised

# `blamed` counts channels from 1. Like `kind`, it is 0 unless the row is flagged.
_ROW = np.dtype(
    [("expected", "f8"), ("score", "f4"), ("blamed", "i2"), ("kind", "i1"), ("flag", "i1")]
)


class Marks(NamedTuple):
    """A _ROW record for each row, and a flag for each of its channels."""

    rows: np.ndarray
    flags: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> "Marks":
        """Of VERDICT records by row and channel."""
        marks = cls(np.empty(len(cells), _ROW), np.empty(cells.shape, np.int8))
        _summarise(np.ascontiguousarray(cells), *marks)
        return marks

    @classmethod
    def following(cls, cells: np.ndarray) -> tuple["Marks", Callable[[], None]]:
        """Those of records that are written again and again, and what brings them up to date."""
        marks = cls.of(cells)
        return marks, bound(_summarise, cells, *marks)

    def take(self, rows: np.ndarray) -> "Marks":
        return Marks(*(part.take(rows, axis=0) for part in self))

    def counts(self) -> dict[int, int]:
        """How many rows have each flag."""
        counts = np.bincount(self.rows["flag"]).tolist()
        return {flag: count for flag, count in enumerate(counts) if count}

    def columns(self, channels: Sequence[str]) -> pl.DataFrame:
        """The `qc_*` and `<channel>_qc` columns."""
        flag, score, kind, blamed, expected = (
            np.ascontiguousarray(self.rows[name])
            for name in ("flag", "score", "kind", "blamed", "expected")
        )
        kind = np.where((kind == 0) & (blamed > 0), len(KIND_NAMES), kind)
        columns = {
            "qc_flag": flag,
            "qc_score": pl.Series(score, nan_to_null=True),
            "qc_kind": pl.Series([None, *KIND_NAMES]).gather(kind.astype(np.uint32)),
            "qc_channel": pl.Series([None, *channels], dtype=pl.String).gather(
                blamed.astype(np.uint32)
            ),
            "qc_expected": pl.Series(expected, nan_to_null=True),
        }
        flags = zip(channels, np.ascontiguousarray(self.flags.T), strict=True)
        return pl.DataFrame(columns | {f"{name}_qc": flag for name, flag in flags})


@compiled
def _summarise(cells: Any, rows: Any, flags: np.ndarray) -> None:
    for i in range(len(cells)):
        flag, score, row = MISSING, np.float32(-1), rows[i]
        for channel in range(cells.shape[1]):
            cell = cells[i, channel]
            flags[i, channel] = cell.flag
            flag = cell.flag if _RANK[cell.flag] > _RANK[flag] else flag
            score = cell.score if cell.score > score else score
        row.flag, row.score = flag, score if score >= 0 else np.nan
        row.kind, row.blamed, row.expected = 0, 0, np.nan
        if flag in (SUSPECT, FAIL):
            worst = np.float32(-1)
            for channel in range(cells.shape[1]):
                cell = cells[i, channel]
                if cell.flag == flag and cell.score > worst:
                    worst, row.blamed = cell.score, channel + 1
                    row.kind, row.expected = cell.kind, cell.expected


def marked(
    table: pl.DataFrame, channels: Sequence[str], judged: Sequence[str], marks: Marks
) -> pl.DataFrame:
    """A table with the marks of the channels `judged`. Its other `channels` are not evaluated."""
    qc = marks.columns(judged)
    flags = [
        qc[f"{name}_qc"]
        if name in judged
        else table[name]
        .is_null()
        .replace_strict({True: MISSING, False: NOT_EVALUATED}, return_dtype=pl.Int8)
        .alias(f"{name}_qc")
        for name in channels
    ]
    return table.hstack([*qc[:, : -len(judged)], *flags])


def blanked(readings: pl.DataFrame, channels: Sequence[str]) -> pl.DataFrame:
    """Marked readings as plain data again: failed values blanked, and no verdicts."""
    kept = readings[:, : readings.get_column_index("qc_flag")]
    return kept.with_columns(
        kept[name].set(readings[f"{name}_qc"] == FAIL, None) for name in channels
    )
