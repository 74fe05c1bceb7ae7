"""Where nodes stand, on one flat scale."""

import math
from typing import Any

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names, nodes
from motewatch.tables.cells import numbers
from motewatch.tables.formats.logs import Logs
from motewatch.tables.meaning import find_node, roles
from motewatch.tables.meaning.excerpt import examine
from motewatch.tables.options import ReadOptions

_METRES_PER_DEGREE = 111_195.0


def read_positions(source: Any) -> pl.DataFrame:
    """Read a file or frame of node, x, y, or of node, latitude, longitude, as `node`, `x`, `y`."""
    logs = Logs(source, ReadOptions())
    path = source if logs.frame is None else "the frame of positions"
    blocks = [block.cells for block in logs]
    if not blocks:
        raise InputError(next(iter(logs.left_out.values()), f"{path} has no positions"))
    sample = examine(str(path), pl.concat(blocks, how="diagonal_relaxed"), None)
    pairs = [(roles.LONGITUDE, roles.LATITUDE), (roles.EAST, roles.NORTH)]
    found = [
        [n for pattern in pair for n in sample.numbers if names.says(n, pattern)] for pair in pairs
    ]
    axes = next((pair for pair in found if len(pair) == 2), None)
    others = [name for name in sample.names if name not in (axes or ())]
    node = find_node.named_node(sample, others) or next(iter(others), None)
    axes = axes or [name for name in sample.numbers if name != node][:2]
    if node is None or len(axes) < 2:
        raise InputError(f"{path} needs three columns: node, x, y or node, latitude, longitude")
    degrees = axes == found[0]
    ids = nodes.ids(sample.cells, [node])
    listed = places(ids, sample.cells, (axes[0], axes[1], degrees), sample.decimals)
    if degrees and (listed["y"].abs() > 90).any():
        raise InputError(f"{path}: a latitude is beyond 90 degrees")
    distinct = sample.cells.select(ids.alias("\x1fnode"), *axes).drop_nulls().unique().to_series()
    if len(twice := distinct.filter(distinct.is_duplicated())):
        raise InputError(f"{path} gives node {twice[0]!r} more than one position")
    return flat([listed])


def places(
    node: pl.Series, cells: pl.DataFrame, columns: tuple[str, str, bool], decimals: dict[str, str]
) -> pl.DataFrame:
    """Each node's usual coordinates, and whether they are `degrees`."""
    x, y = (numbers.to_numbers(cells[name], decimals.get(name, ".")) for name in columns[:2])
    rows = pl.DataFrame({"node": node, "x": x, "y": y}).drop_nulls()
    usual = rows.group_by("node", maintain_order=True).median()
    return usual.with_columns(degrees=columns[2])


def flat(found: list[pl.DataFrame]) -> pl.DataFrame:
    """`node`, `x` and `y`, with degrees as metres east and north of the nodes' middle.

    The degrees themselves are kept, as `longitude` and `latitude`.
    """
    rows = pl.concat(found).unique("node", keep="first", maintain_order=True)
    if rows["degrees"].any():
        rows = rows.filter("degrees")
        east = (pl.col("x") - pl.col("x").first() + 180) % 360 - 180  # across the date line too
        shrink = (pl.col("y").mean() * math.pi / 180).cos()
        rows = rows.with_columns(
            longitude="x",
            latitude="y",
            x=(east - east.mean()) * shrink * _METRES_PER_DEGREE,
            y=(pl.col("y") - pl.col("y").mean()) * _METRES_PER_DEGREE,
        )
    return rows.drop("degrees")
