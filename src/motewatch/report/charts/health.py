"""The cells of the health map: what each shows, and the incident that a click on it opens."""

import numpy as np
import polars as pl

from motewatch.incidents.grouping import UNJUDGED
from motewatch.report.attention import lacking
from motewatch.report.charts.thinning import EVENT, FAIL, MISSING, PASS, STATES, SUSPECT
from motewatch.report.digest import Digest

LACKING = len(STATES)  # a state of cells only: the node reports, but a channel has no values


def health_cells(
    digest: Digest, members: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's state, its share of flagged rows in 255ths, and its incident or 0."""
    counts = digest.by_time
    state, rows, flagged = (np.zeros(counts.shape[:2], np.uint32) for _ in range(3))
    for code, plane in enumerate(np.moveaxis(counts, 2, 0)):
        state[plane > 0] = code
        rows += plane
        flagged += plane if code >= EVENT else 0
    share = 255 * (flagged / np.maximum(rows, 1))

    def covered(*conditions: pl.Expr) -> np.ndarray:
        return _covered(digest, members.filter(*conditions))

    event, gap = pl.col("kind") == "event", pl.col("kind").is_in(UNJUDGED)
    events, faults = covered(event), covered(~event, ~gap)
    absences, silences = (covered(pl.col("kind") == kind) for kind in ("missing", "silent"))
    # A mark shows what it opens. An event is known only after its first flags, and a fault may
    # look like one for a moment; both are flagged 3, as a suspect value is.
    state[(state == EVENT) & (events == 0) & (faults > 0)] = SUSPECT
    state[(state == SUSPECT) & (faults == 0) & (events > 0)] = EVENT
    state[(state == PASS) & ((absences > 0) | lacking(digest).any(axis=1, keepdims=True))] = LACKING
    choices = {
        FAIL: covered(~event, ~gap, pl.col("failed") > 0),
        SUSPECT: faults,
        EVENT: events,
        LACKING: absences,
        MISSING: np.where(silences > 0, silences, absences),
    }
    opens = np.select([state == code for code in choices], list(choices.values()), 0)
    return state.astype(np.uint8), share.astype(np.uint8), opens.astype(np.uint32)


def _covered(digest: Digest, members: pl.DataFrame) -> np.ndarray:
    """For each cell, the incident of its member with most failed, then flagged, values."""
    grid, found = digest.grid, np.zeros(digest.by_time.shape[:2], np.int64)
    members = members.filter(pl.col("end") >= grid.start, pl.col("start") <= grid.end)
    members = members.sort("failed", "readings")
    first, last = (
        (members[end].to_numpy().clip(grid.start, grid.end) - grid.start) // grid.column
        for end in ("start", "end")
    )
    lengths = last - first + 1
    starts = members["node"].to_numpy() * np.int64(grid.columns) + first
    cells = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    np.maximum.at(found.ravel(), cells, np.repeat(np.arange(members.height) + 1, lengths))
    return np.append(0, members["incident"].to_numpy())[found]
