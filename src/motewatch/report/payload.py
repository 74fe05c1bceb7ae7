"""The data that the page's scripts draw: JSON and typed arrays, deflated. See web/data.js."""

import base64
import zlib
from typing import Any

import msgspec
import numpy as np
import polars as pl

from motewatch.detect import codes
from motewatch.detect.model import Model
from motewatch.incidents.grouping import SEVERITIES
from motewatch.numerics.threads import thread_map
from motewatch.report.bands import leeways, usual_ranges
from motewatch.report.closeups import CONTEXT, NEIGHBOURS
from motewatch.report.digest import Digest, in_order
from motewatch.report.findings import Findings
from motewatch.report.thinning import EVENT, STATES, states_of

MOST_INCIDENTS = 20_000  # the gravest; incidents.csv has them all
_SEVERITY = pl.col("severity").cast(pl.Enum(SEVERITIES)).to_physical()


def payload(findings: Findings) -> bytes:
    """A JSON object of base64 texts, which therefore cannot end its script element."""
    model, digest = findings.model, findings.digest
    # Times travel as 32-bit counts of the least power of ten that lets them.
    tick = 10 ** len(str((digest.grid.end - digest.grid.start) >> 32).lstrip("0"))
    arrays = _points(digest, tick) | _health(digest) | _expectations(model)
    parts = dict(zip(arrays, thread_map(_planes, arrays.values()), strict=True))
    parts["facts"] = zlib.compress(msgspec.json.encode(_facts(findings) | {"tick": tick}), 3)
    return msgspec.json.encode({name: base64.b64encode(p).decode() for name, p in parts.items()})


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
        "grid": grid._asdict() | {"columns": grid.columns},
        "states": STATES,
        "kinds": codes.KINDS,
        "context": CONTEXT,
        "names": model.nodes,
        "channels": model.channels,
        "units": [findings.source.units.get(channel, "") for channel in model.channels],
        "intervals": model.intervals.tolist(),
        "silences": model.silences.tolist(),
        "neighbours": model.neighbours[:, :NEIGHBOURS].tolist(),
        "places": [(model.index[node], x, y) for node, x, y in places if node in model.index],
        "ranking": findings.ranking,
        "incidents": _incidents(model, findings.incidents),
        "found": findings.incidents.height,
    }


def _incidents(model: Model, incidents: pl.DataFrame) -> dict[str, list[Any]]:
    """Columns, with nodes and channels by number, the gravest first."""
    nodes, channels = pl.Enum(model.nodes), pl.Enum(model.channels)
    return (
        gravest_first(incidents)
        .head(MOST_INCIDENTS)
        .with_columns(
            pl.col("start", "end").to_physical(),
            pl.col("node").cast(nodes).to_physical(),
            pl.col("nodes").cast(pl.List(nodes)).to_physical(),
            pl.col("channel").cast(channels).to_physical(),
            _SEVERITY,
        )
        .to_dict(as_series=False)
    )


def _points(digest: Digest, tick: int) -> dict[str, np.ndarray]:
    points = digest.outline
    if len(digest.closeups):
        points = in_order(np.concatenate([points, digest.closeups]))
        fresh = np.zeros(len(points), bool)
        fresh[0] = True
        for name in ("series", "time", "value"):
            fresh[1:] |= points[name][1:] != points[name][:-1]
        points = points.take(np.flatnonzero(fresh))
    ticks = ((points["time"] - digest.grid.start) // tick).astype(np.uint32)
    values = digest.by_channel[..., 1:].sum(axis=2).ravel()
    kept = np.bincount(points["series"], minlength=len(values))
    return {
        "kept": kept.astype(np.uint32),
        "thinned": (kept < values).astype(np.uint8),
        "steps": np.diff(ticks, prepend=np.uint32(0)),  # modulo 2³², and small enough to deflate
        "values": _single(points["value"]),
        "expected": _single(points["expected"]),
        "marks": (8 * points["kind"] + states_of(points)).astype(np.uint8),
    }


def _health(digest: Digest) -> dict[str, np.ndarray]:
    """Each cell's most telling state, and the share of its rows that are flagged, in 255ths."""
    counts = digest.by_time
    state, rows, flagged = (np.zeros(counts.shape[:2], np.uint32) for _ in range(3))
    for code, plane in enumerate(np.moveaxis(counts, 2, 0)):
        state[plane > 0] = code
        rows += plane
        flagged += plane if code >= EVENT else 0
    share = 255 * (flagged / np.maximum(rows, 1))
    return {"health": state.astype(np.uint8), "shares": share.astype(np.uint8)}


def _expectations(model: Model) -> dict[str, np.ndarray]:
    links = model.links[:, :NEIGHBOURS]
    return {
        "leeways": _single(leeways(model)),
        "ranges": _single(usual_ranges(model)),
        "biases": _single(links["bias"]),
        "gains": _single(np.where(links["misfit"] > 0, links["gain"], np.nan)),
    }


def _single(values: np.ndarray) -> np.ndarray:
    most = np.finfo(np.float32).max
    return values.clip(-most, most).astype("<f4")


def _planes(array: np.ndarray) -> bytes:
    """All first bytes, then all second bytes, and so on: each plane has its own statistics."""
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    planes = array.ravel().view(np.uint8).reshape(-1, array.itemsize).T.tobytes()
    return packer.compress(planes) + packer.flush()
