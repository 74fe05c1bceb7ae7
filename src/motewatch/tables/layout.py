"""The meaning of one shape of file's columns, decided from its sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import calendar, limits, names, nodes, roles
from motewatch.tables.block import NotALog
from motewatch.tables.clock import Clock, find_clock
from motewatch.tables.options import ReadOptions
from motewatch.tables.readings import Finding
from motewatch.tables.sample import Sample
from motewatch.tables.survey import QUANTITY, VALUE
from motewatch.tables.times import stated_times


@dataclass(frozen=True)
class Asked:
    """The columns that the options name."""

    time: list[str]
    node: list[str]
    channels: list[str]
    label: list[str]


@dataclass(frozen=True)
class Layout:
    """Plain data that is enough to convert any block of its shape."""

    clock: Clock
    node: tuple[str, ...]
    channels: tuple[str, ...]
    carried: dict[str, pl.DataType]
    decimals: dict[str, str]
    quantity: str | None  # in long form, the column that says what the one value is of
    quantities: dict[str, str | None]  # its values, with their units
    coordinates: tuple[str, str, bool] | None
    findings: tuple[Finding, ...]


def lay_out(sample: Sample, asked: Asked, options: ReadOptions, files: list[str]) -> Layout:
    time, node = ([n for n in given if n in sample.names] for given in (asked.time, asked.node))
    taken = {*time, *node, *asked.channels, *asked.label}
    free = [name for name in sample.names if name not in taken]
    why = "as asked"
    if not node and not options.wide and (named := nodes.named_node(sample, free)):
        node, why = [named], "by its name"
    free = [name for name in free if name not in node]
    clock = find_clock(sample, time, free, sample.text(node[0]) if node else None, options)
    free = [name for name in free if name not in clock.columns]
    quantity = None if options.wide else _quantity(sample, free, asked, bool(node))
    if not node and not options.wide:
        times = None if clock.kind == "rows" else stated_times(sample.cells, clock)["time"]
        parts = calendar.find_parts(sample, free).values()
        others = [name for name in free if name != quantity and name not in parts]
        if likely := nodes.likely_node(sample, others, times, files):
            node, why = [likely[0]], likely[1]
            free.remove(likely[0])
    ids = sample.text(node[0]) if node else None

    if asked.channels:
        reasons = dict.fromkeys(free, "not among --channels")
    else:
        reasons = roles.carried(sample, free, ids)
    reasons |= {name: "a label, as asked" for name in asked.label if name in sample.names}
    used = {*clock.columns, *node}
    channels = [name for name in sample.names if name not in used and name not in reasons]
    if not any(name in sample.numbers for name in channels):
        looked = names.some([f"{name} ({reason})" for name, reason in reasons.items()])
        raise NotALog(
            f"{sample.where} has no numbers in {names.some(channels)}"
            if channels
            else f"{sample.where} has no column of measurements"
            + (f", only {looked}: name any with --channels" if looked else "")
        )
    if len(channels) > 1:
        quantity = None
    blank = [n for n in reasons if names.is_unnamed(n) and not sample.cells[n].count()]
    reasons = {
        name: reasons[name] for name in sample.names if name in reasons and name not in blank
    }
    return Layout(
        clock,
        tuple(node),
        tuple(channels),
        {name: sample.cells[name].dtype for name in reasons},
        sample.decimals,
        quantity,
        _quantities(sample, quantity) if quantity else {},
        roles.coordinates(sample, ids),
        tuple(_findings(sample, clock, node, why, quantity, reasons, options.wide)),
    )


def _quantity(sample: Sample, free: list[str], asked: Asked, has_node: bool) -> str | None:
    """In long form, the column that says what each value is a value of."""
    if not any(names.says(name, VALUE) for name in sample.numbers if name in free + asked.channels):
        return None
    found = [
        name
        for name in free
        if names.says(name, QUANTITY)
        and (has_node or not names.says(name, "(sensor|tag)( name| id)?"))
        and name not in sample.numbers
        and sample.text(name).drop_nulls().n_unique() > 1
    ]
    return max(found, key=lambda name: sample.cells[name].n_unique(), default=None)


def _quantities(sample: Sample, quantity: str) -> dict[str, str | None]:
    unit = next((n for n in sample.names if names.says(n, "units?( of measure(ment)?)?")), None)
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


def _findings(
    sample: Sample,
    clock: Clock,
    node: list[str],
    why: str,
    quantity: str | None,
    reasons: dict[str, str],
    wide: bool,
) -> Iterator[Finding]:
    zone = f", in the zone {clock.zone}" if clock.zone and not clock.aware else ""
    source = f"{' + '.join(clock.columns)}, " if clock.columns else ""
    option = "--time, --date-order, --timezone" if clock.kind == "stamp" else "--time"
    yield Finding("time", source + clock.meaning + zone, clock.why, option, bool(clock.why))
    if node:
        yield Finding(
            "node", " + ".join(node), why, "--node", why not in ("by its name", "as asked")
        )
    elif wide:
        yield Finding("node", "a node for each column", "as asked", "--wide")
    else:
        yield Finding("node", "named from the file", "no column names one", "--node, --wide")
    if quantity:
        yield Finding(
            "channels",
            f"one for each value of {quantity}",
            "the log is in long form",
            "--node",
            True,
        )
    if commas := [name for name in sample.numbers if sample.decimals.get(name) == ","]:
        yield Finding("numbers", f"decimal commas in {names.some(commas)}", "", "--decimal")
    for reason in dict.fromkeys(reasons.values()):
        columns = names.some([name for name in reasons if reasons[name] == reason])
        yield Finding("carried", columns, reason, "--channels", reason == "only 0 and 1")
