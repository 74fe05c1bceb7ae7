"""Logs with one value in each row, and a column that says what it is a value of."""

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import limits, names, nodes
from motewatch.tables.cells import units
from motewatch.tables.cells.block import FILE, LINE
from motewatch.tables.meaning import find_node
from motewatch.tables.meaning.excerpt import Excerpt

_VAGUE = "(type|kind|key|signal|tag)( .*)?"


def find_quantity(
    sample: Excerpt, free: list[str], asked: list[str], has_node: bool, describing: tuple[str, ...]
) -> str | None:
    """The column that says what each value is a value of. Only a `describing` one may be a code."""
    if not any(names.says(name, names.VALUE) for name in sample.numbers if name in free + asked):
        return None
    found = [
        name
        for name in free
        if names.says(name, names.QUANTITY)
        and (has_node or not names.says(name, "(sensor|tag)( name| id)?"))
        and (name not in sample.numbers or name in describing)
        and _is_shared_out(sample.text(name), names.says(name, _VAGUE))
    ]

    def merit(name: str) -> tuple[int, bool]:
        return sample.cells[name].n_unique(), name not in sample.numbers

    return max(found, key=merit, default=None)


def _is_shared_out(column: pl.Series, vague: bool) -> bool:
    """Quantities share the rows, where a label such as `type` is mostly "normal" or empty."""
    counts = column.unique_counts()
    return column.drop_nulls().n_unique() > 1 and not (vague and (counts > 0.6 * len(column)).any())


def series_column(sample: Excerpt, describing: list[str], moments: pl.DataFrame) -> str | None:
    """What tells apart a node's series of one quantity, such as a daily maximum and minimum."""
    if not any(names.says(name, names.VALUE) for name in sample.numbers):
        return None

    def distinct(name: str) -> tuple[int, int]:
        return moments.with_columns(id=sample.text(name)).n_unique(), -sample.text(name).n_unique()

    best = max(
        (name for name in describing if not sample.text(name).has_nulls()),
        key=distinct,
        default=None,
    )
    return best if best and distinct(best)[0] > moments.n_unique() else None


def quantities(sample: Excerpt, quantity: str) -> dict[str, str | None]:
    """Each quantity's name, with its unit."""
    unit = next((n for n in sample.names if names.says(n, find_node.UNIT)), None)
    pairs = pl.DataFrame(
        {"name": nodes.spelt(sample.cells[quantity]), "unit": unit and sample.text(unit)}
    )
    pairs = pairs.filter(pl.col("name") != quantity).unique(
        "name", keep="first", maintain_order=True
    )
    if pairs.height > limits.COLUMNS:
        raise InputError(
            f"{sample.where}: column {quantity!r} names more than the limit of "
            f"{limits.COLUMNS:,} channels: if they are nodes, give it as --node"
        )
    return dict(pairs.iter_rows())


def cell_units(sample: Excerpt, quantity: str, value: str) -> dict[str, str]:
    """The unit that each quantity's cells are written in, if any has one."""
    if sample.cells[value].dtype != pl.String or not units.written(sample.cells[value]).count():
        return {}
    rows = pl.DataFrame({"of": nodes.spelt(sample.cells[quantity]), "cell": sample.cells[value]})
    return {of: units.usual(own["cell"]) for (of,), own in rows.group_by("of")}


def check_unit_column(sample: Excerpt, series: list[str], files: list[str]) -> None:
    """Refuse a value whose unit, given in a column beside it, changes within one series."""
    for name in (n for n in sample.names if names.says(n, find_node.UNIT) and n not in series):
        known = [unit for unit in sample.text(name).drop_nulls().unique() if names.is_unit(unit)]
        rows = sample.cells.filter(sample.text(name).is_in(known))
        unit = pl.col(name).cast(pl.String).str.strip_chars(" °")
        changed = rows.filter(unit != unit.first().over(series or FILE))
        for other, file, line in changed.select(name, FILE, LINE).head(1).rows():
            raise InputError(f"{files[file]}:{line}: the unit changes to {other}: convert to one")


def beside_value(numeric: list[str]) -> dict[str, str]:
    """Other numbers describe the row and are not readings of their own."""
    others = [name for name in numeric if not names.says(name, "value")]
    return dict.fromkeys(others, "beside the value") if len(others) == len(numeric) - 1 else {}
