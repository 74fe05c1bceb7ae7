"""What was read, skipped and assumed, and how to repeat the run."""

import math
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import polars as pl

from motewatch.detect.settings import ChannelFacts
from motewatch.report.charts.thinning import EVENT, FAIL, MISSING, NOT_EVALUATED, PASS, SUSPECT
from motewatch.report.findings import Findings
from motewatch.report.words import Html, count, joined, table, tag
from motewatch.tables.names import some

_LISTED = 50  # files, findings and skipped lines


def scan_command(source: Any, **options: Any) -> tuple[str, ...]:
    """The command that does what `scan(source, **options)` does, with the paths as they were given.

    It is empty if an argument, such as a frame, cannot be put into words.
    """
    paths = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(paths, list | tuple) or not all(map(_is_word, paths)):
        return ()
    words = ["motewatch", "scan"]
    words += [f"./{p}" if str(p).startswith("-") and str(p) != "-" else str(p) for p in paths]
    for name, value in options.items():
        option = f"--{name.replace('_', '-')}"
        if name in ("neighbours", "hindsight"):
            words += [f"--no-{name}"] if value is False else []
        elif isinstance(value, bool) or value is None:
            words += [option] if value else []
        elif _is_word(value):
            words += [option, str(value)]
        elif isinstance(value, list | tuple) and not any("," in str(part) for part in value):
            words += [option, ",".join(map(str, value))]
        else:
            return ()
    return (*words, "--out", "results")


def _is_word(value: Any) -> bool:
    return isinstance(value, str | int | float | os.PathLike)


def account(findings: Findings) -> Html:
    """The cards of the report's last section."""
    cards = {"What was read": _read(findings), "How it was judged": _judged(findings)}
    return joined(tag("div", tag("h3", name), *card, style="card") for name, card in cards.items())


def _read(findings: Findings) -> Iterator[Html]:
    source = findings.source
    if source.files and source.paths:
        yield _files(source.files)
    for name, file in findings.given.items():
        yield tag("p", f"{name}: ", _code(file))
    if source.findings:
        understood = [
            (f.topic.capitalize(), joined([f.understood, tag("small", f.why)]), _options(f.option))
            for f in source.findings[:_LISTED]
        ]
        yield table(("Topic", "Understood or assumed", "To change it"), understood, "understood")
        yield from _more(len(source.findings) - _LISTED)
    if not source.skipped_lines + source.unread_cells:
        yield tag("p", "Nothing was skipped.")
        return
    lines, cells = count(source.skipped_lines, "line"), count(source.unread_cells, "cell")
    rows = [(f"{s.file}:{s.line}", s.reason, _code(s.text[:80])) for s in source.skipped[:_LISTED]]
    yield tag(
        "details",
        tag("summary", f"Skipped: {lines} with no reading, and {cells} with no number"),
        table(("Where", "Why", "Text"), rows),
        *_more(source.skipped_lines + source.unread_cells - len(rows)),
    )


def _files(files: Sequence[str]) -> Html:
    """Their names as they were given, with the folder that they share said once."""
    if len(files) == 1:
        return tag("p", files[0])
    folders, names = zip(*map(os.path.split, files), strict=True)
    shared = len(set(folders)) == 1 and folders[0]
    heading = tag("summary", count(len(files), "file"), f" in {shared}" if shared else "")
    return tag("details", heading, some(names if shared else files, _LISTED))


def _judged(findings: Findings) -> Iterator[Html]:
    model, settings = findings.model, findings.model.settings
    among, nodes = int((model.neighbours >= 0).any(axis=1).sum()), len(model.nodes)
    company = {0: "Each node was judged alone", nodes: "Each node was judged with its neighbours"}
    mixed = f"{among:,} of {nodes:,} nodes were judged with their neighbours and the rest alone"
    strictness = f"at sensitivity {settings.sensitivity:g}"
    if settings.as_published:
        strictness = f"as published, by no rule and at ν = {settings.nu:g}"
    yield tag(
        "p",
        f"{company.get(among, mixed)}, by motewatch {version('motewatch')} "
        f"{strictness}, with the detector “{settings.detector}”.",
        *_facts(settings.facts),
    )
    totals = findings.digest.by_channel.sum(axis=0)
    columns = {
        "Pass": totals[:, PASS],
        "Suspect": totals[:, SUSPECT] + totals[:, EVENT],
        "Fail": totals[:, FAIL],
    }
    rare = {"Not judged": totals[:, NOT_EVALUATED], "Missing": totals[:, MISSING]}
    columns |= {name: column for name, column in rare.items() if column.any()}
    if findings.filled is not None:
        ways = (
            findings.filled.get_column(f"{c}_fill", default=pl.Series()) for c in model.channels
        )
        columns["Filled"] = [way.count() for way in ways]
    rows = zip(model.channels, *(map("{:,}".format, c) for c in columns.values()), strict=True)
    yield table(("Channel", *columns), rows, "counts")
    if findings.command:
        yield tag("p", "To repeat this run, from the same folder:")
        yield tag("pre", shlex.join(findings.command))


def _facts(known: Mapping[str, ChannelFacts]) -> Iterator[str]:
    sensors = [(channel, "", facts) for channel, facts in known.items()]
    sensors += [(c, f" on {n}", own) for c, _, facts in sensors for n, own in facts.nodes.items()]
    for channel, where, facts in sensors:
        said = [f"at least {facts.min:g}"] if math.isfinite(facts.min) else []
        said += [f"at most {facts.max:g}"] if math.isfinite(facts.max) else []
        for name, given in ("an angle", facts.angle), ("a counter", facts.counter):
            said += [] if given is None else [name if given else f"not {name}"]
        said += [f"judged at sensitivity × {facts.sensitivity:g}"] if facts.sensitivity else []
        said += ["not to be judged"] if facts.judge is False else []
        if said:
            yield f" It was given that {channel}{where} is {some(said)}."


def _options(text: str) -> Html:
    return joined(part for option in text.split() for part in (_code(option), " "))


def _code(text: str) -> Html:
    return tag("code", text) if text else Html()


def _more(number: int) -> Iterator[Html]:
    if number > 0:
        yield tag("p", f"There are {number:,} more: see ", _code("motewatch inspect"), ".")
