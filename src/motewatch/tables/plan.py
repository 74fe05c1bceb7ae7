"""One plan for the whole input: a layout for each shape of file, and the table they all fill."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from motewatch.errors import InputError
from motewatch.tables import names, nodes, numbers
from motewatch.tables.block import FILE, Block, NotALog
from motewatch.tables.layout import Asked, Layout, lay_out
from motewatch.tables.logs import Logs
from motewatch.tables.options import ReadOptions
from motewatch.tables.readings import Finding
from motewatch.tables.sample import Sample, examine
from motewatch.tables.spellings import common_spellings
from motewatch.tables.survey import Shape, survey
from motewatch.tables.times import check_zone, stated_times

Key = tuple[tuple[str, ...], str]  # a shape's column names, and its form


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
    file_nodes: dict[int, str]
    in_utc: bool
    wide: bool
    markers: tuple[float, ...] | None
    findings: tuple[Finding, ...]
    renamed: dict[tuple[int, str], str] = field(default_factory=dict)  # nodes, by file and id

    def layout(self, block: Block) -> Layout | None:
        return self.layouts.get((tuple(self.spellings.get(n, n) for n in block.names), block.form))


def make_plan(logs: Logs, blocks: Iterable[Block], options: ReadOptions) -> Plan:
    check_zone(options.timezone)
    shapes = survey(blocks)
    headers: Counter[tuple[str, ...]] = Counter()
    for (header, _), shape in shapes.items():
        headers[header] += len(shape.files)
    spellings = common_spellings(headers)
    groups: dict[Key, list[Shape]] = {}
    for (header, form), shape in shapes.items():
        groups.setdefault((tuple(spellings[name] for name in header), form), []).append(shape)
    files = {key: sorted(set().union(*(s.files for s in group))) for key, group in groups.items()}

    known = {name: name for name in spellings.values()} | spellings
    options_named = ("time", "node", "channels", "label") if shapes else ()
    asked = (
        Asked(*(names.resolve(getattr(options, o), known, f"--{o}") for o in options_named))
        if shapes
        else None
    )
    left_out = dict(logs.left_out)
    layouts, samples = {}, {}
    for key, group in groups.items():
        assert asked
        cells = _pooled_sample(group, key[0])
        samples[key] = examine(logs.names[files[key][0]], cells, options.decimal)
        try:
            layouts[key] = lay_out(samples[key], asked, options, logs.names)
        except NotALog as reason:
            left_out |= dict.fromkeys(files[key], str(reason))
    if not layouts or not asked:
        raise InputError(
            left_out[min(left_out)] if left_out else f"{logs.names[0]} has no readings"
        )
    for key in _undated_strays(layouts, samples):
        left_out |= {f: f"{logs.names[f]} has no dates, as the logs have" for f in files[key]}
        del layouts[key]

    used = {file: logs.names[file] for key in layouts for file in files[key]}
    absent = {f: f"{name} has no readings" for f, name in enumerate(logs.names) if f not in used}
    findings = [
        Finding("format", form, option="--separator" * ("text" in form)) for _, form in layouts
    ]
    findings += [finding for layout in layouts.values() for finding in layout.findings]
    findings += [
        Finding("left out", left_out.get(f, why), notable=True) for f, why in absent.items()
    ]
    findings += [
        Finding("spelling", f"{name} is {common}", "other files spell it so")
        for name, common in spellings.items()
        if name != common
    ]
    in_utc = _in_utc(layouts, samples, findings)
    channels, carried = _columns(layouts, asked, options.wide, findings)
    stated = {spellings[n]: u for key in layouts for s in groups[key] for n, u in s.units.items()}
    stated |= {
        n: unit for layout in layouts.values() for n, unit in layout.quantities.items() if unit
    }
    units = {to: unit for n, to in channels.items() if (unit := stated.get(n) or names.unit_in(n))}
    dated = all(layout.clock.dated for layout in layouts.values())
    plan = Plan(
        logs.names,
        spellings,
        layouts,
        channels,
        carried,
        tuple(carried[name][0] for name in asked.label if name in carried),
        units,
        nodes.file_nodes(used, dated),
        in_utc,
        options.wide,
        numbers.given_markers(options.missing),
        tuple(dict.fromkeys(findings)),
    )
    return _with_reused_ids_apart(plan, blocks) if len(used) > 1 and not dated else plan


def _pooled_sample(shapes: list[Shape], header: tuple[str, ...]) -> pl.DataFrame:
    samples = [shape.sample() for shape in shapes[:: 1 + len(shapes) // 32]]
    named = [s.rename(dict(zip(s.columns, header, strict=False))) for s in samples]
    return pl.concat(named, how="vertical_relaxed")


def _undated_strays(layouts: dict[Key, Layout], samples: dict[Key, Sample]) -> list[Key]:
    """Small tables with no dates among dated logs, such as a list of positions."""
    if len({layout.clock.numbered for layout in layouts.values()}) == 1:
        return []
    strays = [key for key, layout in layouts.items() if layout.clock.numbered]
    dated = [key for key in layouts if key not in strays]
    measured = {
        name for key in dated for name in layouts[key].channels if not names.is_unnamed(name)
    }
    for key in strays:
        if measured.intersection(layouts[key].channels) or samples[key].cells.height > sum(
            samples[k].cells.height for k in dated
        ):
            raise InputError(
                f"{samples[dated[0]].where} has times but {samples[key].where} only numbers its "
                "readings: read them apart"
            )
    return strays


def _in_utc(
    layouts: dict[Key, Layout], samples: dict[Key, Sample], findings: list[Finding]
) -> bool:
    """Whether times are in UTC. Logs with no zone may join in only if nothing hangs on it."""
    zoned = [key for key, layout in layouts.items() if layout.clock.aware or layout.clock.zone]
    plain = [key for key in layouts if key not in zoned]
    if not (zoned and plain):
        return bool(zoned)
    days = {
        k: stated_times(samples[k].cells, v.clock)["time"].dt.epoch("d") for k, v in layouts.items()
    }
    for key in plain:
        near = days[key].min() - 1, days[key].max() + 1  # type: ignore[operator]
        for other in zoned:
            if days[other].min() <= near[1] and days[other].max() >= near[0]:  # type: ignore[operator]
                raise InputError(
                    f"{samples[other].where} gives its time zone but {samples[key].where} does "
                    "not: give that one's with --timezone, such as --timezone UTC"
                )
        understood = f"{samples[key].where} gives no zone, and is taken as UTC"
        findings.append(Finding("time", understood, "other logs are in UTC", "--timezone", True))
    return True


def _columns(
    layouts: dict[Key, Layout], asked: Asked, wide: bool, findings: list[Finding]
) -> tuple[dict[str, str], dict[str, tuple[str, pl.DataType]]]:
    """The table's channels and carried columns. Names that scan needs get `input_` in front."""
    measured = dict.fromkeys(n for v in layouts.values() for n in v.quantities or v.channels)
    schemas = [pl.DataFrame(schema=layout.carried) for layout in layouts.values()]
    others = pl.concat(schemas, how="diagonal_relaxed").schema
    judged = ["value"] if wide else list(measured)
    ours = {"time", "node", *(f"{name}_qc".casefold() for name in judged)}
    taken = {name.casefold() for name in [*measured, *others]}

    def name_for(name: str, reserved: set[str]) -> str:
        free = name
        if name.casefold() in reserved or name.casefold().startswith("qc_"):
            while free.casefold() in taken | reserved or free == name:
                free = f"input_{free}"
            taken.add(free.casefold())
            findings.append(Finding("renamed", f"{name} is {free}", "the results use that name"))
        return free

    tidy = dict(zip(measured, names.tidy("the input", measured), strict=True))
    channels = {name: name if wide else name_for(tidy[name], ours) for name in measured}
    reserved = ours | {name.casefold() for name in (judged if wide else channels.values())}
    plain = {name for layout in layouts.values() if not layout.quantity for name in layout.channels}
    carried = {n: (name_for(n, reserved), dtype) for n, dtype in others.items() if n not in plain}
    return channels, carried


def _with_reused_ids_apart(plan: Plan, blocks: Iterable[Block]) -> Plan:
    """Files that give one id the same reading numbers are separate runs, so separate nodes."""
    spans = []
    for block in blocks:
        layout = plan.layout(block)
        if layout and layout.node:
            cells = block.cells.rename(plan.spellings, strict=False)
            time = stated_times(cells, layout.clock)["time"].to_physical() * (
                layout.clock.kind != "rows"
            )
            rows = pl.DataFrame(
                {"file": cells[FILE], "id": nodes.ids(cells, layout.node), "time": time}
            )
            spans.append(
                rows.drop_nulls()
                .group_by("file", "id")
                .agg(first=pl.min("time"), last=pl.max("time"))
            )
    if not spans:
        return plan
    runs = (
        pl.concat(spans).group_by("file", "id").agg(pl.min("first"), pl.max("last")).sort("first")
    )
    clashing = runs.filter((pl.col("first") <= pl.col("last").cum_max().shift()).any().over("id"))
    if clashing.is_empty():
        return plan
    renamed = {(f, id): f"{id} ({plan.file_nodes[f]})" for f, id in clashing["file", "id"].rows()}
    understood = f"{names.some(sorted(set(clashing['id'])))} kept apart by file"
    finding = Finding(
        "node", understood, "several files use the same id and reading numbers", "", True
    )
    return replace(plan, renamed=renamed, findings=(*plan.findings, finding))
