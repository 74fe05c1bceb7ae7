"""What must be settled before files of different shapes can share one table."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names
from motewatch.tables.meaning.excerpt import Excerpt
from motewatch.tables.meaning.layout import Layout
from motewatch.tables.readings import Finding
from motewatch.tables.timing.times import stated_times


@dataclass(frozen=True, eq=False)
class Kind:
    """Files of one shape, with what was seen and decided of them."""

    files: list[int]
    units: dict[str, str]
    sample: Excerpt
    layout: Layout


def undated_strays(kinds: list[Kind]) -> list[Kind]:
    """Small tables with no dates among dated logs, such as a list of positions."""
    strays = [kind for kind in kinds if kind.layout.clock.numbered]
    timed = [kind for kind in kinds if not kind.layout.clock.numbered]
    measured = {n for kind in timed for n in kind.layout.channels if not names.is_unnamed(n)}
    rows = sum(kind.sample.cells.height for kind in timed)
    for stray in strays if timed else ():
        if measured.intersection(stray.layout.channels) or stray.sample.cells.height >= rows:
            raise InputError(
                f"{timed[0].sample.where} has times but {stray.sample.where} only numbers its "
                "readings: read them apart"
            )
    return strays if timed else []


def in_utc(kinds: list[Kind], findings: list[Finding]) -> bool:
    """Whether times are in UTC. A log with no zone may join in only from another period."""
    zoned = [kind for kind in kinds if kind.layout.clock.aware or kind.layout.clock.zone]
    plain = [kind for kind in kinds if kind not in zoned]
    if not (zoned and plain):
        return bool(zoned)
    periods = {kind: _days(kind) for kind in kinds}
    for kind in plain:
        first, last = periods[kind]
        for other in zoned:
            if periods[other][0] <= last + 1 and periods[other][1] >= first - 1:
                raise InputError(
                    f"{other.sample.where} gives its time zone but {kind.sample.where} does not: "
                    "give that one's with --timezone, such as --timezone UTC"
                )
        understood = f"{kind.sample.where} gives no zone, and is taken as UTC"
        findings.append(Finding("time", understood, "other logs are in UTC", "--timezone", True))
    return True


def columns(
    layouts: list[Layout], wide: bool, findings: list[Finding]
) -> tuple[dict[str, str], dict[str, tuple[str, pl.DataType]]]:
    """The table's channels and carried columns. Names that results use get `input_` in front."""
    measured = list(dict.fromkeys(n for each in layouts for n in each.quantities or each.channels))
    others = _common_types(layout.carried for layout in layouts)
    judged = ["value"] if wide else names.tidy("the input", measured)
    ours = {"time", "node", *(f"{name}_qc".casefold() for name in judged)}
    taken = {name.casefold() for name in [*judged, *others]}

    def name_for(name: str, reserved: set[str]) -> str:
        if name.casefold() not in reserved and not name.casefold().startswith("qc_"):
            return name
        free = f"input_{name}"
        while free.casefold() in taken or free.casefold() in reserved:
            free = f"input_{free}"
        taken.add(free.casefold())
        findings.append(Finding("renamed", f"{name} is {free}", "the results use that name"))
        return free

    judged = [name_for(name, ours) for name in judged]
    reserved = ours | {name.casefold() for name in judged}
    # A column that is a channel in one file is one in all, even where it is empty.
    plain = {name for layout in layouts if not layout.quantity for name in layout.channels}
    carried = {n: (name_for(n, reserved), dtype) for n, dtype in others.items() if n not in plain}
    return dict(zip(measured, measured if wide else judged, strict=True)), carried


def reused_ids(rows: Iterable[pl.DataFrame]) -> list[tuple[int, str]]:
    """Each file and id, where files give that id the same reading numbers: separate runs."""
    first, last = pl.col("first"), pl.col("last")
    spans = [
        part.group_by("file", "id").agg(first=pl.min("time"), last=pl.max("time")) for part in rows
    ]
    if not spans:
        return []
    runs = pl.concat(spans).group_by("file", "id").agg(first.min(), last.max()).sort("first")
    overlapping = (first <= last.cum_max().shift()).any().over("id")
    return runs.filter(overlapping).select("file", "id").rows()


def _common_types(schemas: Iterable[dict[str, pl.DataType]]) -> dict[str, pl.DataType]:
    """Each column's type, or text where files disagree."""
    common: dict[str, pl.DataType] = {}
    for name, dtype in (column for schema in schemas for column in schema.items()):
        if common.setdefault(name, dtype) != dtype:
            numeric = dtype.is_numeric() and common[name].is_numeric()
            common[name] = pl.Float64() if numeric else pl.String()
    return common


def _days(kind: Kind) -> tuple[int, int]:
    day = pl.col("time").dt.epoch("d")
    times = stated_times(kind.sample.cells, kind.layout.clock)
    return times.select(first=day.min().fill_null(0), last=day.max().fill_null(0)).row(0)
