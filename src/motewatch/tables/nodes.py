"""What nodes are called: as the log spells them, or after their files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import reduce
from itertools import pairwise

import polars as pl

from motewatch.errors import InputError

_SUFFIXES = re.compile(
    r"(\.(csv|tsv|txt|dat|log|jsonl?|ndjson|parquet|pq|xls.?|ods|nc4?|gz|bz2|xz|zip))+(?=/|$)", re.I
)
_DAY = re.compile(r"[-_ ]*(?<!\d)20\d\d[-_][01]\d[-_][0-3]\d(?!\d)")
# A year, perhaps with its month, day and hour. It could as well be a logger's number.
_YEAR = re.compile(
    r"[-_ ]*(?<!\d)((?:19|20)\d\d)(?:[-_]?[01]\d(?:[0-3]\d(?:[-_T]?\d{4,6})?)?)?(?!\d)"
)

Periods = dict[int, tuple[datetime, datetime]]  # the first and last time in each file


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


def may_differ_in_years(files: Sequence[str]) -> bool:
    """Whether it is worth learning the files' periods."""
    bare = {_SUFFIXES.sub("", name) for name in files}
    return len({_YEAR.sub("", name) for name in bare}) < len(bare)


def file_nodes(files: dict[int, str], dated: bool, periods: Periods) -> dict[int, str]:
    """A node's name for each file: as much of its path as tells the files apart.

    Dated logs are one node's if their names differ only in a date or year.
    """
    paths = {file: os.path.abspath(name) for file, name in files.items()}  # noqa: PTH100
    bare = {file: _SUFFIXES.sub("", path) for file, path in paths.items()}
    if len(set(bare.values())) < len(set(paths.values())):
        bare = paths
    if dated:
        bare = _joined(bare, {file: _DAY.sub("", path) for file, path in bare.items()})
        bare = _joined(bare, _without_years(bare, periods))
    parts = {file: path.split(os.sep) for file, path in bare.items()}  # noqa: PTH206
    depth = 1
    while len({tuple(path[-depth:]) for path in parts.values()}) < len(set(bare.values())):
        depth += 1
    return {file: "/".join(path[-depth:]) for file, path in parts.items()}


def _without_years(paths: dict[int, str], periods: Periods) -> dict[int, str]:
    """Paths less the years that their readings are of. One node's files follow each other."""

    def without(file: int) -> str:
        first, last = periods[file]
        years = range(first.year - 1, last.year + 2)  # a season's name may be of the year beside
        return _YEAR.sub(lambda found: "" if int(found[1]) in years else found[0], paths[file])

    shorter = {file: without(file) for file in paths if file in periods}
    clashing = set()
    for one, other in pairwise(sorted(shorter, key=lambda file: (shorter[file], periods[file]))):
        (start, end), (next_start, next_end) = periods[one], periods[other]
        shared = min(end, next_end) - next_start
        differ = shorter[one] == shorter[other] and paths[one] != paths[other]
        if differ and 2 * shared >= max(end - start, next_end - next_start):
            clashing.add(shorter[one])
    return paths | {file: path for file, path in shorter.items() if path not in clashing}


def _joined(paths: dict[int, str], shorter: dict[int, str]) -> dict[int, str]:
    """The shorter paths, where several files have the same."""
    tidy = {file: re.sub(r"/[-_ /]+", "/", path).rstrip("/") for file, path in shorter.items()}
    uses = Counter(tidy.values())
    return {file: path if uses[path] > 1 else paths[file] for file, path in tidy.items()}


def ids(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Each row's node, from one column or several."""
    return reduce(lambda left, right: left + "/" + right, (spelt(cells[name]) for name in columns))
