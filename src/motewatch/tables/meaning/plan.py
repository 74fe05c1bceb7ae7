"""One plan for the whole input: a layout for each shape of file, and the table they all fill."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names, nodes
from motewatch.tables.cells import numbers
from motewatch.tables.cells.block import FILE, Block, Key, NotALog
from motewatch.tables.formats.logs import Logs
from motewatch.tables.meaning import agreement
from motewatch.tables.meaning.agreement import Kind
from motewatch.tables.meaning.excerpt import examine
from motewatch.tables.meaning.layout import Asked, Layout, lay_out
from motewatch.tables.meaning.spellings import common_spellings
from motewatch.tables.meaning.survey import Shape, survey
from motewatch.tables.options import ReadOptions
from motewatch.tables.readings import Finding
from motewatch.tables.timing.times import check_zone, stated_times


@dataclass(frozen=True)
class Plan:
    """Plain data by which every block is converted to the same columns."""

    files: list[str]
    spellings: dict[str, str]
    layouts: dict[Key, Layout]
    channels: dict[str, str]  # from the input's name to the table's
    carried: dict[str, tuple[str, pl.DataType]]
    labels: tuple[str, ...]
    units: dict[str, str]
    cell_units: dict[str, str]  # that cells with units of their own are converted to
    file_nodes: dict[int, str]  # for each file that is used
    in_utc: bool
    wide: bool
    markers: tuple[float, ...] | None  # for "no value", if the options give them
    findings: tuple[Finding, ...]
    renamed: dict[tuple[int, str], str] = field(default_factory=dict)  # nodes, by file and id
    marks: dict[str, tuple[float, ...]] | None = None  # each channel's, once all blocks have told

    @property
    def judged(self) -> tuple[str, ...]:
        """The channels of the table."""
        return ("value",) if self.wide else tuple(self.channels.values())

    def layout(self, block: Block) -> Layout | None:
        return self.layouts.get(block.key.respelt(self.spellings))

    def can_convert(self, block: Block) -> bool:
        """Whether nothing of a block's `typed` columns is needed but their numbers."""
        layout, typed = self.layout(block), (self.spellings.get(n, n) for n in block.typed)
        return not layout or all(
            name in layout.channels and layout.decimals.get(name) != "," and not layout.cell_units
            for name in typed
        )

    def cells(self, block: Block) -> pl.DataFrame:
        return _respelt(block.cells, self.spellings)


def make_plan(logs: Logs, blocks: Iterable[Block], options: ReadOptions) -> Plan:
    """Survey the blocks and decide what they mean. `blocks` may be gone through twice."""
    check_zone(options.timezone)
    shapes = survey(blocks, ends=nodes.may_differ_in_years(logs.names))
    if not shapes:
        raise _nothing_in(logs)
    headers: Counter[tuple[str, ...]] = Counter()
    for key, shape in shapes.items():
        headers[key.names] += len(shape.files)
    spellings = common_spellings(headers)
    asked = Asked.of(options, {name: name for name in spellings.values()} | spellings)
    kinds = _kinds(logs, shapes, spellings, asked, options)
    layouts = {key: kind.layout for key, kind in kinds.items()}
    used = {file: logs.names[file] for kind in kinds.values() for file in kind.files}

    findings = list(_findings(logs, layouts, spellings, used))
    in_utc = agreement.in_utc(list(kinds.values()), findings)
    channels, carried = agreement.columns(list(layouts.values()), options.wide, findings)
    stated = {n: u for k in kinds.values() for n, u in (k.layout.quantities | k.units).items() if u}
    cell_units = {n: u for each in layouts.values() for n, u in each.cell_units.items() if u}
    dated = all(layout.clock.dated for layout in layouts.values())
    plan = Plan(
        logs.names,
        spellings,
        layouts,
        channels,
        carried,
        tuple(carried[name][0] for name in asked.label if name in carried),
        {
            to: unit
            for name, to in channels.items()
            if (unit := cell_units.get(name) or stated.get(name) or names.unit_in(name))
        },
        cell_units,
        nodes.file_nodes(used, dated, _periods(shapes, spellings, layouts) if dated else {}),
        in_utc,
        options.wide,
        numbers.given_markers(options.missing),
        tuple(dict.fromkeys(findings)),
    )
    may_clash = len(used) > 1 and not dated and any(layout.node for layout in layouts.values())
    return _with_reused_ids_apart(plan, blocks) if may_clash else plan


def _kinds(
    logs: Logs,
    shapes: dict[Key, Shape],
    spellings: dict[str, str],
    asked: Asked,
    options: ReadOptions,
) -> dict[Key, Kind]:
    """A layout for each shape that is a log. The other files are noted as left out."""
    groups: dict[Key, list[Shape]] = {}
    for key, shape in shapes.items():
        groups.setdefault(key.respelt(spellings), []).append(shape)
    kinds = {}
    for key, group in groups.items():
        files = sorted(file for shape in group for file in shape.files)
        samples = (shape.sample() for shape in group[:: 1 + len(group) // 32])
        respelt = [_respelt(rows, spellings) for rows in samples]
        cells = pl.concat(respelt, how="vertical_relaxed")
        sample = examine(logs.names[files[0]], cells, options.decimal)
        units = {spellings[name]: unit for shape in group for name, unit in shape.units.items()}
        try:
            kinds[key] = Kind(
                files, units, sample, lay_out(sample, asked, options, logs.names, key.describing)
            )
        except NotALog as reason:
            logs.left_out |= {file: f"{logs.names[file]} {reason}" for file in files}
    if not kinds:
        raise _nothing_in(logs)
    strays = agreement.undated_strays(list(kinds.values()))
    for file in (file for stray in strays for file in stray.files):
        logs.left_out[file] = f"{logs.names[file]} has no times, as the logs have"
    return {key: kind for key, kind in kinds.items() if kind not in strays}


def _periods(
    shapes: dict[Key, Shape], spellings: dict[str, str], layouts: dict[Key, Layout]
) -> nodes.Periods:
    """The first and last time in each file whose ends were kept."""
    periods: nodes.Periods = {}
    for key, shape in shapes.items():
        if shape.ends and (layout := layouts.get(key.respelt(spellings))):
            cells = _respelt(pl.concat(shape.ends, how="vertical_relaxed"), spellings)
            times = stated_times(cells, layout.clock).hstack([cells[FILE]]).drop_nulls("time")
            spans = times.group_by(FILE).agg(pl.min("time"), last=pl.max("time"))
            periods |= {file: (first, last) for file, first, last in spans.rows()}
    return periods


def _respelt(cells: pl.DataFrame, spellings: dict[str, str]) -> pl.DataFrame:
    return pl.DataFrame([column.alias(spellings.get(column.name, column.name)) for column in cells])


def _nothing_in(logs: Logs) -> InputError:
    return InputError(logs.left_out.get(0, f"{logs.names[0]} has no readings"))


def _findings(
    logs: Logs, layouts: dict[Key, Layout], spellings: dict[str, str], used: dict[int, str]
) -> Iterator[Finding]:
    for key, layout in layouts.items():
        yield Finding("format", key.form, option="--separator" if "text" in key.form else "")
        yield from layout.findings
    for encoding in dict.fromkeys(logs.encodings[file] for file in used if file in logs.encodings):
        if not encoding.lower().startswith("utf"):
            why = "if names are garbled, it is another"
            yield Finding("encoding", encoding, why, "--encoding", notable=True)
    if titles := sum(logs.titles.get(file, 0) for file in used):
        understood = f"{titles:,} line{'s' * (titles > 1)} above the readings"
        yield Finding("heading", understood, "passed over, as titles or metadata")
    for name, common in spellings.items():
        if name != common:
            yield Finding("spelling", f"{name} is {common}", "other files spell it so")
    for file, name in enumerate(logs.names):
        if file not in used:
            yield Finding(
                "left out", logs.left_out.get(file, f"{name} has no readings"), notable=True
            )


def _with_reused_ids_apart(plan: Plan, blocks: Iterable[Block]) -> Plan:
    def numbered(block: Block, layout: Layout) -> pl.DataFrame:
        cells = plan.cells(block)
        time = stated_times(cells, layout.clock)["time"].to_physical()
        ids = nodes.ids(cells, layout.node)
        return pl.DataFrame({"file": cells[FILE], "id": ids, "time": time}).drop_nulls()

    laid_out = ((block, plan.layout(block)) for block in blocks)
    reused = agreement.reused_ids(
        numbered(b, layout) for b, layout in laid_out if layout and layout.node
    )
    if not reused:
        return plan
    renamed = {(file, id): f"{id} ({plan.file_nodes[file]})" for file, id in reused}
    understood = f"{names.some(sorted({id for _, id in reused}))} kept apart by file"
    why = "several files use the same id and reading numbers"
    findings = (*plan.findings, Finding("node", understood, why, notable=True))
    return replace(plan, renamed=renamed, findings=findings)
