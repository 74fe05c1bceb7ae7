"""Where each row of a table goes in a NetCDF file: the layouts of CF 1.11, appendix H.2."""

from typing import NamedTuple

import numpy as np
import polars as pl

_PADDED = 4  # times the rows: the most places that an array of nodes by readings may have


class Layout(NamedTuple):
    """An array of nodes by readings, in which the rows have these flat `places`.

    If the nodes share `times` it is orthogonal, and otherwise each node has its own.
    """

    shape: tuple[int, int]
    places: np.ndarray
    times: pl.Series | None

    @property
    def is_padded(self) -> bool:
        return len(self.places) < self.shape[0] * self.shape[1]

    def spread(self, cells: np.ndarray, padding: object) -> np.ndarray:
        array = np.full(self.shape[0] * self.shape[1], padding, cells.dtype)
        array[self.places] = cells
        return array.reshape(self.shape)


def layout_of(node: pl.Series, time: pl.Series, nodes: int) -> Layout | None:
    """The plainest layout for rows with these node numbers and times. None if they are ragged."""
    rows = pl.DataFrame({"node": node.cast(pl.Int64), "time": time})
    times, room = time.unique().sort(), _PADDED * rows.height // nodes
    shared = len(times) <= room and not rows.is_duplicated().any()
    rank = pl.col("time").rank("dense") if shared else pl.col("time").rank("ordinal").over("node")
    columns = rows.select(rank.cast(pl.Int64) - 1).to_series().to_numpy()
    if (width := int(columns.max()) + 1) > room:
        return None
    return Layout(
        (nodes, width), rows["node"].to_numpy() * width + columns, times if shared else None
    )
