"""Which column says what node a reading is from, and what to call nodes when none does."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import polars as pl

from motewatch.tables import names
from motewatch.tables.sample import Sample, share

_ID = r"(id|no|nr|num|number|name|index|code|eui|uid|uuid|address|addr|serial|#)"
_THING = r"(node|mote|device|dev|station|logger|entity|host|buoy|gerät|knoten)"
_LESSER = r"(sensor|probe|site|meter|machine|asset|unit|board|module|location|room|client|tag)"
_SURE = (rf"{_THING}( ?{_ID})?", rf"{_LESSER} ?{_ID}|mac( address)?|serial( ?{_ID})?")
_LIKELY = rf"{_LESSER}|id|name|topic|source|place|zone|standort|\w+ {_THING}( {_ID})?"
_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|log|jsonl?|ndjson|parquet|pq|xls.?|ods|gz|bz2|xz|zip))+(?=/|$)", re.I
)
_DAY = re.compile(r"[-_ ]*(?<!\d)20\d\d[-_][01]\d[-_][0-3]\d(?!\d)")


def named_node(sample: Sample, free: Sequence[str]) -> str | None:
    """A column whose name says that it is the node."""
    filled = [name for name in free if sample.text(name).count() > sample.cells.height / 2]
    for pattern in _SURE:
        if found := [name for name in filled if names.says(name, pattern)]:
            return found[0]
    return None


def likely_node(
    sample: Sample, free: Sequence[str], times: pl.Series | None, files: Sequence[str]
) -> tuple[str, str] | None:
    """A column that behaves as a node's name does, and how."""
    height = sample.cells.height
    rows = pl.DataFrame({"file": sample.files, "time": times}).with_row_index()
    repeats = times is not None and rows.n_unique(["file", "time"]) < 0.75 * height
    for name in sorted(free, key=lambda name: not names.says(name, _LIKELY))[:50]:
        numeric = name in sample.numbers
        likely, unnamed = names.says(name, _LIKELY), names.is_unnamed(name)
        if numeric and not (sample.is_whole(name) and len(sample.numbers) > 1):
            continue
        if (numeric and not (likely or unnamed or repeats)) or names.speaks_of_time(name):
            continue
        ids = sample.text(name)
        if ids.count() < 0.9 * height or (
            not numeric and names.is_unit(ids.drop_nulls()[0]) and name.casefold() == "unit"
        ):
            continue
        known = rows.with_columns(id=ids)
        if (
            likely
            and ids.n_unique() <= max(1, height / 2)
            and not (numeric and names.says(name, "sensor|probe|meter"))
        ):
            return name, "by its name"
        told_apart = repeats and known.n_unique(["file", "time", "id"]) > 0.95 * height
        if told_apart and (likely or not numeric or _takes_turns(known)):
            return name, "it tells apart the rows that share a time"
        if unnamed and numeric and _one_for_each_file(known, files):
            return name, "it has one value in each file"
        if (unnamed or not numeric) and times is not None and _in_sequence(known):
            return name, "the times start again with each of its values"
        if (unnamed or likely or not numeric) and _takes_turns(known) and _explains(sample, name):
            return name, "its values take turns, and each has readings of its own"
    return None


def _one_for_each_file(rows: pl.DataFrame, files: Sequence[str]) -> bool:
    pairs = rows.group_by("file").agg(
        pl.col("id").mode().first(), pure=pl.col("id").unique_counts().max() / pl.len()
    )
    if (pairs["pure"] < 0.99).any():
        return False
    if pairs.height > 1 and pairs["id"].is_unique().all():
        return True
    return all(
        id and id.lstrip("0") in re.findall(r"[1-9]\d*", PurePath(files[file]).name)
        for file, id, _ in pairs.rows()
    )


def _in_sequence(rows: pl.DataFrame) -> bool:
    """One node's whole log after another's, over the same period."""
    rows = rows.drop_nulls().filter(pl.col("file") == pl.col("file").first())
    span = (pl.col("time").max() - pl.col("time").min()).to_physical()
    spans = rows.group_by("id").agg(span)["time"]
    grouped = len(rows["id"].rle()) == len(spans) <= rows.height / 3
    return len(spans) > 1 and grouped and spans.sum() > 1.5 * rows.select(span).item()


def _takes_turns(rows: pl.DataFrame) -> bool:
    """Each value comes round at a steady interval, as a measurement's values do not."""
    gaps = (
        rows.select(pl.col("index").diff().over("file", "id")).to_series().drop_nulls().to_numpy()
    )
    if len(gaps) < rows.height / 2:
        return False
    usual = np.median(gaps)
    return bool(usual > 1 and np.mean(np.abs(gaps - usual) <= 0.25 * usual) > 0.6)


def _explains(sample: Sample, name: str) -> bool:
    """Whether some measurement moves far less within each value than from row to row."""
    ids = sample.text(name)
    for other in [other for other in sample.numbers if other != name][:20]:
        within, across = (sample.steps(other, nodes).abs() for nodes in (ids, None))
        if len(within) and share(across > 2 * within.median()) > 0.6:  # type: ignore[operator]
            return True
    return False


def spelt(ids: pl.Series) -> pl.Series:
    """Node ids as text, spelt as given but for padding; null where there is none."""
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
    parts = pl.DataFrame([spelt(cells[name]) for name in columns])
    return parts.select(pl.concat_str(pl.all(), separator="/")).to_series()
