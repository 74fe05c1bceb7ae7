"""What a label column says, however it is spelt."""

import polars as pl

from motewatch.errors import InputError

HEALTHY = ("0", "false", "f", "no", "n", "ok", "normal", "healthy", "good", "pass", "none")
EMPTY = ("", "nan", "na", "n/a", "null")
MOST_TYPES = 100


def read_labels(column: pl.Series) -> pl.DataFrame:
    """For each row, `fault` (its type, null if there is none) and whether it is `labelled`.

    Where healthy rows are marked as such, an empty cell is unlabelled. Where only the faults are
    marked, it is healthy.
    """
    text = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    meanings = {spelling: _meaning(spelling) for spelling in text.drop_nulls().unique()}
    text = text.replace_strict(meanings, default=None, return_dtype=pl.String)
    healthy = text.is_in(HEALTHY).fill_null(False)
    labels = pl.select(
        fault=pl.when(~healthy).then(text), labelled=text.is_not_null() | (not healthy.any())
    )
    types = labels["fault"].drop_nulls().unique().sort()
    if len(types) > MOST_TYPES:
        raise InputError(
            f"column {column.name!r} has {len(types):,} different values, "
            f"and a label may have at most {MOST_TYPES} types of fault"
        )
    if text.count() == 0:
        raise InputError(f"column {column.name!r} holds no label")
    if labels["fault"].null_count() == 0:
        raise InputError(
            f"column {column.name!r} marks no reading as healthy (it holds "
            f"{', '.join(map(repr, types.head(5)))}): write 0, false or ok for those"
        )
    return labels


def _meaning(spelling: str) -> str | None:
    """One spelling for each number, so that 1, 01 and 1.0 are the same type."""
    if spelling in EMPTY:
        return None
    try:
        return repr(float(spelling) + 0.0).removesuffix(".0")
    except ValueError:
        return spelling
