"""The meaning of one shape of file's columns, decided from its sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from motewatch.tables import names, nodes
from motewatch.tables.cells import ditto, units
from motewatch.tables.cells.block import NotALog
from motewatch.tables.meaning import find_node, long_form, roles
from motewatch.tables.meaning.excerpt import Excerpt, examine
from motewatch.tables.options import ReadOptions
from motewatch.tables.readings import Finding
from motewatch.tables.timing import calendar
from motewatch.tables.timing.clock import Clock
from motewatch.tables.timing.find_clock import find_clock
from motewatch.tables.timing.times import stated_times


@dataclass(frozen=True)
class Asked:
    """The columns that the options name."""

    time: list[str]
    node: list[str]
    channels: list[str]
    label: list[str]

    @classmethod
    def of(cls, options: ReadOptions, columns: dict[str, str]) -> "Asked":
        option_names = ("time", "node", "channels", "label")
        return cls(*(names.resolve(getattr(options, o), columns, f"--{o}") for o in option_names))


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
    cell_units: dict[str, str]  # of the channels or quantities whose cells name one
    dittoed: tuple[str, ...]  # columns in which a blank means "as above"
    findings: tuple[Finding, ...]


def lay_out(
    sample: Excerpt,
    asked: Asked,
    options: ReadOptions,
    files: list[str],
    describing: tuple[str, ...] = (),
) -> Layout:
    """Decide what each column is: the time, the node, a channel, or only carried along."""
    if not sample.numbers:
        raise NotALog(f"has no column of numbers, only {names.some(sample.names, 3)}")
    if dittoed := ditto.find(sample):
        sample = examine(sample.where, ditto.Filler().fill(sample.cells, dittoed), options.decimal)
    time, node = ([n for n in given if n in sample.names] for given in (asked.time, asked.node))
    taken = {*time, *node, *asked.channels, *asked.label}
    free = [name for name in sample.names if name not in taken]
    named = node[0] if node else None if options.wide else find_node.named_node(sample, free)
    free = [name for name in free if name != named]
    clock = find_clock(sample, time, free, sample.text(named) if named else None, options)
    free = [name for name in free if name not in clock.sources]
    quantity = (
        None
        if options.wide
        else long_form.find_quantity(sample, free, asked.channels, bool(named), describing)
    )
    why = "as asked"
    if not (node or options.wide):
        node, why = _node(sample, free, clock, named, quantity, files, describing)
    ids = nodes.ids(sample.cells, node) if node else None

    free = [name for name in free if name not in node]
    reasons = (
        dict.fromkeys(free, "not asked for") if asked.channels else roles.carried(sample, free, ids)
    )
    if not asked.channels:
        reasons |= {name: "it describes the readings" for name in describing if name in free}
    if quantity and not asked.channels:
        reasons |= long_form.beside_value([name for name in free if name not in reasons])
    reasons |= dict.fromkeys(asked.label, "a label, as asked")
    others = [name for name in sample.names if name not in (*clock.sources, *node)]
    channels = [name for name in others if name not in reasons]
    reasons = {
        name: reasons[name] for name in others if name in reasons and not _is_blank(sample, name)
    }
    _check_channels(sample, channels, reasons, bool(asked.channels))
    quantity = quantity if len(channels) == 1 else None
    if len(channels) == 1:
        long_form.check_unit_column(sample, [*node, *filter(None, [quantity])], files)
    dittoed = [name for name in dittoed if name in (*clock.sources, *node)]
    findings = list(_findings(sample, clock, node, why, quantity, reasons, options.wide))
    findings += (Finding("blanks", f"a blank {n} is the one above", notable=True) for n in dittoed)
    if unnamed := [name for name in channels if names.is_unnamed(name)]:
        understood = f"no header names {names.some(unnamed, 4)}"
        findings.append(Finding("names", understood, "no line fits those columns", "--names", True))
    return Layout(
        clock,
        tuple(node),
        tuple(channels),
        {name: sample.cells[name].dtype for name in reasons},
        sample.decimals,
        quantity,
        long_form.quantities(sample, quantity) if quantity else {},
        roles.coordinates(sample, ids),
        long_form.cell_units(sample, quantity, channels[0])
        if quantity
        else {name: unit for name in channels if (unit := units.usual(sample.cells[name]))},
        tuple(dittoed),
        tuple(findings),
    )


def _node(
    sample: Excerpt,
    free: list[str],
    clock: Clock,
    named: str | None,
    quantity: str | None,
    files: list[str],
    describing: tuple[str, ...],
) -> tuple[list[str], str]:
    """The columns that name the node, and why."""
    times = None if clock.kind == "rows" else stated_times(sample.cells, clock)["time"]

    def moments(node: str | None) -> pl.DataFrame:
        known = [name for name in (node, quantity) if name]
        ids = nodes.ids(sample.cells, known) if known else None
        return pl.DataFrame({"file": sample.files, "time": times, "known": ids})

    parts = calendar.find_parts(sample, free).values()
    free = [name for name in free if name != quantity and name not in parts]
    measured = {n: v for n, v in sample.numbers.items() if n not in (*clock.sources, *parts)}
    sample = replace(sample, numbers=measured)
    found = (named, "by its name") if named else None
    if not (found := found or find_node.likely_node(sample, free, moments(None), files)):
        return [], ""
    outer, why = found
    free, rows = [name for name in free if name != outer], moments(outer)
    inner = long_form.series_column(sample, [n for n in describing if n in free], rows)
    inner = inner or find_node.inner_node(sample, free, rows)
    if not inner:
        return [outer], why
    if not named and sample.text(outer).n_unique() == 1:
        return [inner], "it tells apart the rows that share a time"
    return [outer, inner], "the second tells apart the sensors of the first"


def _is_blank(sample: Excerpt, name: str) -> bool:
    return names.is_unnamed(name) and not sample.cells[name].count()


def _check_channels(
    sample: Excerpt, channels: list[str], reasons: dict[str, str], asked: bool
) -> None:
    if any(name in sample.numbers or sample.cells[name].dtype == pl.Boolean for name in channels):
        return
    if channels:
        raise NotALog(f"has no numbers in {names.some(channels)}")
    if asked:
        raise NotALog("has none of the --channels")
    looked = names.some([f"{name} ({reason})" for name, reason in reasons.items()])
    hint = f", only {looked}: name any with --channels" if looked else ""
    raise NotALog(f"has no column of measurements{hint}")


def _findings(
    sample: Excerpt,
    clock: Clock,
    node: list[str],
    why: str,
    quantity: str | None,
    reasons: dict[str, str],
    wide: bool,
) -> Iterator[Finding]:
    zone = f", in the zone {clock.zone}" if clock.zone and not clock.aware else ""
    source = f"{' + '.join(clock.sources)}, " if clock.columns else ""
    option = "--time, --date-order, --timezone" if clock.kind == "stamp" else "--time"
    yield Finding("time", source + clock.meaning + zone, clock.why, option, bool(clock.why))
    if node:
        guessed = why not in ("by its name", "as asked")
        yield Finding("node", " + ".join(node), why, "--node", notable=guessed)
    elif wide:
        yield Finding("node", "a node for each column", "as asked", "--wide")
    else:
        yield Finding("node", "named from the file", "no column names one", "--node, --wide")
    if quantity:
        understood = f"one for each value of {quantity}"
        yield Finding("channels", understood, "the log is in long form", "--node", notable=True)
    if commas := [name for name in sample.numbers if sample.decimals.get(name) == ","]:
        yield Finding("numbers", f"decimal commas in {names.some(commas)}", "", "--decimal")
    for reason in dict.fromkeys(reasons.values()):
        columns = names.some([name for name in reasons if reasons[name] == reason])
        yield Finding("carried", columns, reason, "--channels")
