"""Which column says what node a reading is from."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np
import polars as pl

from motewatch.tables import names
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.messages.lorawan import EUI

_ID = r"(id|no|nr|num|number|name|index|code|eui|uid|uuid|address|addr|serial|#)"
_THING = r"(node|mote|device|dev|stations?|stn|logger|entity|host|buoy|gerät|knoten)"
_LESSER = r"(sensor|probe|site|meter|machine|asset|unit|board|module|location|room|plot|client|tag)"
NODE_NAMES = (rf"{_THING}( ?{_ID})?", rf"{_LESSER} ?{_ID}|mac( address)?|serial( ?{_ID})?")
LIKELY = rf"{_LESSER}|id|name|topic|source|place|zone|standort|\w+ {_THING}( {_ID})?"
NAMED = "|".join([*NODE_NAMES, "site|location|room"])
UNIT = r"units?( of measure(ment)?)?"


def named_node(sample: Excerpt, free: Sequence[str]) -> str | None:
    """A column whose name says that it is the node."""
    filled = [name for name in free if sample.text(name).count() > sample.cells.height / 2]
    for pattern in NODE_NAMES:
        if found := [name for name in filled if names.says(name, pattern)]:
            return found[0]
    return None


def likely_node(
    sample: Excerpt, free: Sequence[str], moments: pl.DataFrame, files: Sequence[str]
) -> tuple[str, str] | None:
    """A column that behaves as a node's name does, and how.

    `moments` has each row's `file`, its `time` (null if there is no clock), and in `known`
    whatever else is already known to tell rows apart.
    """
    for name, rows in _candidates(sample, free, moments):
        numeric, unnamed = name in sample.numbers, names.is_unnamed(name)
        likely = names.says(name, LIKELY)
        # A column of numbers named "sensor" is as often the reading itself.
        ambiguous = numeric and names.says(name, "sensor|probe|meter")
        if likely and not ambiguous and rows["id"].n_unique() <= max(1, rows.height / 2):
            return name, "by its name"
        if _tells_apart(sample, name, rows):
            return name, "it tells apart the rows that share a time"
        if (unnamed or likely) and numeric and _one_for_each_file(rows, files):
            return name, "it has one value in each file"
        if (unnamed or likely or not numeric) and _in_sequence(rows):
            return name, "the times start again with each of its values"
        if (
            (unnamed or likely or not numeric)
            and _takes_turns(rows)
            and (likely or _explains(sample, name))
        ):
            return name, "its values take turns, and each has readings of its own"
    return None


def inner_node(sample: Excerpt, free: Sequence[str], moments: pl.DataFrame) -> str | None:
    """A column that divides each node further, such as the probes of one station."""
    for name, rows in _candidates(sample, free, moments):
        changes = rows.select((pl.col("id") != pl.col("id").shift()).over("file", "known"))
        named = names.says(name, "|".join(NODE_NAMES)) and not rows["id"].is_unique().all()
        namesakes = name == EUI and rows.n_unique(["known", "id"]) > rows["known"].n_unique()
        if (
            namesakes
            or _tells_apart(sample, name, rows)
            or (named and share(changes.to_series()) > 0.5)
        ):
            return name
    return None


def _candidates(
    sample: Excerpt, free: Sequence[str], moments: pl.DataFrame
) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in sorted(free, key=lambda name: not names.says(name, LIKELY))[:50]:
        ids = sample.text(name)
        if ids.count() < 0.9 * len(ids) or names.speaks_of_time(name):
            continue
        if name in sample.numbers:
            few = names.says(name, LIKELY) or ids.n_unique() <= len(ids) / 2
            possible = (
                few and len(sample.numbers) > 1 and (sample.is_whole(name) or _repeat(moments))
            )
        else:
            possible = not (names.says(name, UNIT) and names.is_unit(ids.drop_nulls()[0]))
        if possible:
            yield name, moments.with_columns(id=ids).with_row_index()


def _repeat(rows: pl.DataFrame) -> bool:
    timed = rows.drop_nulls("time")
    return timed.n_unique(["file", "time", "known"]) < 0.75 * timed.height


def _tells_apart(sample: Excerpt, name: str, rows: pl.DataFrame) -> bool:
    if not _repeat(rows) or rows.n_unique(["file", "time", "known", "id"]) < 0.95 * rows.height:
        return False
    if names.says(name, f"{LIKELY}|{'|'.join(NODE_NAMES)}"):
        return not rows["id"].is_unique().all() or rows["time"].n_unique() < rows.height / 20
    if name not in sample.numbers:
        return rows["id"].n_unique() <= rows.height / 2
    return _takes_turns(rows) and _explains(sample, name)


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
    rows = rows.drop_nulls(["time", "id"]).filter(pl.col("file") == pl.col("file").first())
    if rows.is_empty():
        return False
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


def _explains(sample: Excerpt, name: str) -> bool:
    """Whether some measurement moves far less within each value than from row to row."""
    ids = sample.text(name)
    for other in [other for other in sample.numbers if other != name][:20]:
        within, across = (sample.steps(other, nodes).abs() for nodes in (ids, None))
        if len(within) and share(across > 2 * within.median()) > 0.6:  # type: ignore[operator]
            return True
    return False
