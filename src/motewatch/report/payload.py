"""The data that the page's scripts draw: JSON and typed arrays, deflated. See web/data.js."""

import math
import zlib
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motewatch.detect import codes
from motewatch.detect.model import Model
from motewatch.notes.table import FIRST, LAST, RENEWING, Note, Notes
from motewatch.numerics.threads import thread_map
from motewatch.report.attention import Standing
from motewatch.report.charts.bands import leeways, usual_ranges
from motewatch.report.charts.closeups import CONTEXT, NEIGHBOURS
from motewatch.report.charts.health import health_cells
from motewatch.report.charts.thinning import STATES
from motewatch.report.digest import Grid, Points
from motewatch.report.findings import Findings
from motewatch.report.packing import as_words, deflated, pack_words, singles

MOST_INCIDENTS = 20_000  # the gravest; incidents.csv has them all
MOST_FILLED = 400_000  # values, taken evenly; filled.csv has them all
_SEVERITY = pl.col("severity").cast(pl.Enum(codes.SEVERITIES)).to_physical()


def payload(findings: Findings) -> bytes:
    """A JSON object of base64 texts, which therefore cannot end its script element."""
    model, digest, points = findings.model, findings.digest, findings.digest.points
    listed = gravest_first(findings.incidents).head(MOST_INCIDENTS)
    members = findings.members.filter(pl.col("incident").is_in(listed["id"].implode()))
    health, shares, opens = health_cells(digest, findings.members)
    methods, filled = _filled(findings)
    tick, slack = _tick(digest.grid, np.append(points.time, filled["time"]))
    numbers, places = _numbers(model, points)
    words = numbers | _expectations(model) | {"opens": opens}
    words |= {
        "kept": np.diff(points.starts),
        "totals": digest.by_channel[..., 1:].sum(axis=2),
        "ticks": (points.time - digest.grid.start) // tick,
        "fills": np.bincount(filled["series"], minlength=model.profiles.size),
        "fillTicks": (filled["time"].to_numpy() - digest.grid.start) // tick,
        "fillValues": singles(filled["value"].to_numpy()).view(np.int32),
        "fillMethods": filled["method"].to_numpy(),
    }
    facts = _facts(findings) | {
        "incidents": _incidents(model, listed),
        "members": _members(members),
    }
    facts |= {"whole": points.whole, "tick": tick, "slack": slack}
    facts |= {"places": places, "methods": methods}
    packed = thread_map(
        lambda array: pack_words(array.astype(np.int32, copy=False)), words.values()
    )
    small = {"marks": points.marks, "health": health, "shares": shares}
    return msgspec.json.encode(  # which writes bytes in base64
        {
            "facts": zlib.compress(msgspec.json.encode(facts), 3),
            "words": dict(zip(words, packed, strict=True)),
            "bytes": {name: deflated(array.ravel()) for name, array in small.items()},
        }
    )


def gravest_first(incidents: pl.DataFrame) -> pl.DataFrame:
    """By severity, then by the number of values flagged; faults before events."""
    keys = _SEVERITY, pl.col("kind") != "event", "readings"
    return incidents.sort(*keys, descending=True, maintain_order=True)


def _facts(findings: Findings) -> dict[str, Any]:
    model, grid = findings.model, findings.digest.grid
    places = (
        () if findings.positions is None else findings.positions.select("node", "x", "y").rows()
    )
    return {
        "clock": model.clock,
        "zoned": findings.zoned,
        "asPublished": model.settings.as_published,
        "grid": grid._asdict() | {"columns": grid.columns},
        "states": (*STATES, "a channel has no values"),
        "kinds": codes.KINDS,
        "context": CONTEXT,
        "names": model.nodes,
        "channels": model.channels,
        "titles": [model.settings.name_of(channel) for channel in model.channels],
        "units": [findings.source.units.get(channel, "") for channel in model.channels],
        "intervals": model.intervals.tolist(),
        "silences": model.silences.tolist(),
        "neighbours": model.neighbours[:, :NEIGHBOURS].tolist(),
        "positions": [(model.index[node], x, y) for node, x, y in places if node in model.index],
        "ranking": _columns(Standing._fields, findings.ranking),
        "notes": _notes(findings.notes),
        "found": findings.incidents.height,
    }


def _incidents(model: Model, incidents: pl.DataFrame) -> dict[str, list[Any]]:
    """Columns, with nodes and channels by number, the gravest first."""
    nodes, channels = pl.Enum(model.nodes), pl.Enum(model.channels)
    return incidents.with_columns(
        pl.col("start", "end").to_physical(),
        pl.col("node").cast(nodes).to_physical(),
        pl.col("nodes").cast(pl.List(nodes)).to_physical(),
        pl.col("channel").cast(channels).to_physical(),
        _SEVERITY,
    ).to_dict(as_series=False)


def _members(members: pl.DataFrame) -> dict[str, list[Any]]:
    channel = pl.when(pl.col("channel") >= 0).then("channel")
    return members.select("incident", "node", channel, "start", "end").to_dict(as_series=False)


def _notes(notes: Notes) -> dict[str, list[Any]]:
    """With no start or end where the table has none, and `until` when each ceases to hold."""
    rows = []
    for row, note in enumerate(notes.rows):
        until = note.renewed if note.action in RENEWING else note.end
        if until == LAST and note.node is not None:
            spans = notes.spans(note.node, note.channel, [note.action])
            until = next((span.end for span in spans if span.row == row), LAST)
        rows.append([None if cell in (FIRST, LAST) else cell for cell in (*note, until)])
    return _columns((*Note._fields, "until"), rows)


def _columns(names: tuple[str, ...], rows: list[Any]) -> dict[str, list[Any]]:
    return {name: [row[k] for row in rows] for k, name in enumerate(names)}


def _filled(findings: Findings) -> tuple[list[str], pl.DataFrame]:
    """The ways of filling, and each filled value's series, time, value and way, as `Points`."""
    model, table, grid = findings.model, findings.filled, findings.digest.grid
    types = {"series": pl.Int64, "time": pl.Int64, "value": pl.Float64, "method": pl.String}
    parts = [pl.DataFrame(schema=types)]
    row = pl.col("node").cast(pl.Enum(model.nodes)).to_physical().cast(pl.Int64)
    for column, name in enumerate(model.channels):
        if table is not None and (how := f"{name}_fill") in table.columns:
            series, time = column * len(model.nodes) + row, pl.col("time").to_physical()
            some = table.filter(pl.col(how).is_not_null(), time.is_between(grid.start, grid.end))
            value, method = pl.nth(table.get_column_index(name)), pl.col(how).cast(pl.String)
            parts.append(some.select(series=series, time=time, value=value, method=method))
    filled = pl.concat(parts).drop_nulls().sort("series", "time")
    methods = filled["method"].unique().sort().to_list()
    filled = filled.gather_every(filled.height // MOST_FILLED + 1)
    return methods, filled.with_columns(pl.col("method").cast(pl.Enum(methods)).to_physical())


def _tick(grid: Grid, times: np.ndarray) -> tuple[int, int]:
    """Times travel as 32-bit counts of a tick. Gives it, and how much a time may lose by that."""
    least = 10 ** len(str((grid.end - grid.start) >> 32).lstrip("0"))
    common = int(np.gcd.reduce(times - grid.start))
    return (common, 0) if common >= least else (least, least - 1)


def _numbers(model: Model, points: Points) -> tuple[dict[str, np.ndarray], dict[str, list[Any]]]:
    """The words of the values and of what was expected, and each channel's decimal places."""

    def of_channel(channel: int) -> list[tuple[np.ndarray, int | None]]:
        part = slice(*points.starts[[channel * points.nodes, (channel + 1) * points.nodes]])
        # What was expected is an estimate, of which two digits of the step limit are enough.
        steps = model.profiles["step"][:, channel]
        step = steps[steps > 1e-9].min(initial=math.inf)
        places = max(1 - math.floor(math.log10(step)), 0) if step < 1e9 else None
        expected = points.expected[part].astype(np.float64)
        return [as_words(points.value[part]), as_words(expected, places)]

    found = zip(*thread_map(of_channel, range(len(model.channels))), strict=True)
    words, places = {}, {}
    for name, channels in zip(("values", "expected"), found, strict=True):
        words[name] = np.concatenate([each for each, _ in channels])
        places[name] = [each for _, each in channels]
    return words, places


def _expectations(model: Model) -> dict[str, np.ndarray]:
    links = model.links[:, :NEIGHBOURS]
    arrays = {
        "leeways": leeways(model),
        "ranges": usual_ranges(model),
        "biases": links["bias"],
        "gains": np.where(links["misfit"] > 0, links["gain"], np.nan),
    }
    return {name: singles(array).ravel().view(np.int32) for name, array in arrays.items()}
