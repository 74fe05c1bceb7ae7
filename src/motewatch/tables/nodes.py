"""What nodes are called: as the log spells them, or after their files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce

import polars as pl

from motewatch.errors import InputError

_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|log|jsonl?|ndjson|parquet|pq|xls.?|ods|gz|bz2|xz|zip))+(?=/|$)", re.I
)
_DAY = re.compile(r"[-_ ]*(?<!\d)20\d\d[-_][01]\d[-_][0-3]\d(?!\d)")


def spelt(ids: pl.Series) -> pl.Series:
    """Node ids as text, spelt as given but for padding; null where there is none."""
    if ids.dtype.is_nested() or ids.dtype in (pl.Object, pl.Duration):
        raise InputError(f"column {ids.name!r} holds {ids.dtype} values, which cannot name a node")
    if ids.dtype.is_float():
        return ids.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if ids.dtype != pl.String:
        return ids.cast(pl.String)
    distinct = ids.unique().drop_nulls()
    clean = distinct.str.strip_chars().str.normalize("NFC").replace("", None)
    return ids if clean.equals(distinct) else ids.replace(distinct, clean)


def file_nodes(files: dict[int, str], dated: bool) -> dict[int, str]:
    """A node's name for each file: as much of its path as tells the files apart.

    Dated logs whose names differ only in a date are one node's days.
    """
    paths = {file: os.path.abspath(name) for file, name in files.items()}  # noqa: PTH100
    bare = {file: _SUFFIXES.sub("", path) for file, path in paths.items()}
    if len(set(bare.values())) < len(set(paths.values())):
        bare = paths
    if dated:
        undated = {file: _DAY.sub("", path) for file, path in bare.items()}
        days = Counter(undated.values())
        bare = {
            f: re.sub(r"/[-_ /]+", "/", p).rstrip("/") if days[p] > 1 else bare[f]
            for f, p in undated.items()
        }
    parts = {file: path.split(os.sep) for file, path in bare.items()}  # noqa: PTH206
    depth = 1
    while len({tuple(path[-depth:]) for path in parts.values()}) < len(set(bare.values())):
        depth += 1
    return {file: "/".join(path[-depth:]) for file, path in parts.items()}


def ids(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row's node, from one column or several."""
    return reduce(lambda left, right: left + "/" + right, (spelt(cells[name]) for name in columns))
