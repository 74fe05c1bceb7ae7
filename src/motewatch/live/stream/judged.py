"""Judged readings with the fields of `readings.csv`: as a table, as JSON lines, or as dicts."""

import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import numpy as np
import polars as pl

from motewatch.detect.codes import KINDS
from motewatch.detect.engine import Verdicts, unevaluated
from motewatch.detect.model import Model
from motewatch.detect.packing import pack, pack_series, unpack, unpack_series
from motewatch.detect.padding import joined
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT, opaque
from motewatch.tables.arrays import to_table
from motewatch.tables.marks import Marks

_1970 = datetime(1970, 1, 1)


class Judged(NamedTuple):
    """Readings in order of arrival, their verdicts, and the other fields that they carried."""

    series: Series
    cells: np.ndarray
    carried: list[bytes]

    def to_data(self) -> list[Any]:
        carried = self.carried if any(self.carried) else []
        return [pack_series(self.series), pack(self.cells), carried]

    @classmethod
    def from_data(cls, data: list[Any]) -> "Judged":
        cells = unpack(data[1], VERDICT)
        return cls(unpack_series(data[0]), cells, data[2] or [b""] * len(cells))


def in_order(pieces: Sequence[Verdicts | Judged], channels: int) -> tuple[Verdicts, np.ndarray]:
    """The pieces as one, in order of arrival, and where each row was among them."""
    series = joined([piece.series for piece in pieces], channels)
    cells, start = unevaluated(series).cells, 0
    for piece in pieces:
        count, width = piece.cells.shape
        opaque(cells)[start : start + count, :width] = opaque(piece.cells)
        start += count
    order = series.ticket.argsort(kind="stable")
    return Verdicts(series, cells).take(order), order


def as_one(pieces: Sequence[Judged], channels: int) -> Judged:
    verdicts, order = in_order(pieces, channels)
    carried = [fields for piece in pieces for fields in piece.carried]
    return Judged(*verdicts, [carried[row] for row in order.tolist()] if any(carried) else carried)


def time_text(time: int, clock: bool, aware: bool) -> str | int:
    return (_1970 + timedelta(0, 0, time)).isoformat() + "Z" * aware if clock else time


def time_number(time: str | int) -> int:
    """The reverse of `time_text`."""
    if isinstance(time, int):
        return time
    return (datetime.fromisoformat(time.removesuffix("Z")) - _1970) // timedelta(microseconds=1)


def as_table(model: Model, series: Series, aware: bool) -> pl.DataFrame:
    """`time`, `node` and the channels."""
    dtype = pl.Datetime("us", "UTC" if aware else None) if model.clock else pl.Int64()
    return to_table(series, model.nodes, model.channels, dtype)


def iso_times(table: pl.DataFrame) -> pl.DataFrame:
    dtype = table["time"].dtype
    if not isinstance(dtype, pl.Datetime):
        return table
    text = pl.col("time").dt.to_string("%Y-%m-%dT%H:%M:%S%.6f").str.strip_suffix(".000000")
    return table.with_columns(text + "Z" * bool(dtype.time_zone))


def as_lines(model: Model, judged: Judged, aware: bool) -> bytes:
    table = iso_times(as_table(model, judged.series, aware))
    table = table.hstack(Marks.of(judged.cells).columns(model.channels))
    table.write_ndjson(text := io.BytesIO())
    if not any(judged.carried):
        return text.getvalue()
    own, lines = set(table.columns), text.getvalue().split(b"\n")[:-1]
    others = (msgspec.json.encode(other_fields(carried, own)) for carried in judged.carried)
    return b"".join(
        line + b"\n" if more == b"{}" else b"%s,%s\n" % (line[:-1], more[1:])
        for line, more in zip(lines, others, strict=True)
    )


def other_fields(carried: bytes, own: Any) -> dict[str, Any]:
    """The carried fields, with `input_` before a name that is among our `own`."""
    fields = msgspec.json.decode(carried) if carried else {}
    return {f"input_{key}" if key in own else key: value for key, value in fields.items()}


def is_flagged(cells: np.ndarray) -> np.ndarray:
    """Whether each reading has a suspect or failed channel."""
    return np.asarray((cells["score"] > 1).any(axis=1))


class RowMaker:
    """Makes the dict of a reading and its marks, as its line would be."""

    def __init__(self, model: Model, aware: bool) -> None:
        self._model, self._aware, self._blamed = model, aware, (None, *model.channels)
        own = "qc_flag", "qc_score", "qc_kind", "qc_channel", "qc_expected"
        self._keys = ("time", "node", *model.channels, *own, *(f"{c}_qc" for c in model.channels))

    def __call__(
        self,
        node: int,
        time: int,
        values: Sequence[Any],
        mark: Any,
        flags: list[int],
        carried: bytes,
    ) -> dict[str, Any]:
        """A missing value must be None."""
        expected, score, channel, kind, flag = mark
        fields = (
            time_text(time, self._model.clock, self._aware),
            self._model.nodes[node],
            *values,
            flag,
            score if score == score else None,
            KINDS[kind] or None,
            self._blamed[channel],
            expected if expected == expected else None,
            *flags,
        )
        row = dict(zip(self._keys, fields, strict=False))
        return row | other_fields(carried, row) if carried else row


def as_dicts(model: Model, judged: Judged, aware: bool) -> list[dict[str, Any]]:
    """A table costs too much for a few rows."""
    node, time, values, _ = judged.series
    columns = node, time, np.where(np.isnan(values), None, values), *Marks.of(judged.cells)  # type: ignore[call-overload]
    return list(map(RowMaker(model, aware), *(c.tolist() for c in columns), judged.carried))
