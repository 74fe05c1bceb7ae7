"""Which values stay in the filled table, and which of those an estimate may rest on."""

import numpy as np
import polars as pl

from motewatch.detect import codes
from motewatch.detect.model import Model
from motewatch.notes.steps import NEAR
from motewatch.notes.table import CALIBRATED, NO_NOTE, Notes

_FAULTS = [codes.SPIKE, codes.STUCK, codes.NOISE, codes.OFFSET, codes.RUNAWAY]


def calibrated_drifts(notes: Notes, model: Model, members: pl.DataFrame) -> pl.DataFrame:
    """The incidents' members that are drifts up to a calibration, which correcting will mend."""
    drifts = members.filter(kind="drift").select("node", "channel", "start", "end")
    mended = [
        any(
            note.action == CALIBRATED and abs(note.start - end) <= NEAR * model.intervals[node]
            for note in notes.renewals(model.nodes[node], model.channels[channel])
        )
        for node, channel, _, end in drifts.rows()
    ]
    return drifts.filter(pl.Series(mended, dtype=pl.Boolean))


def kept_and_trusted(
    values: np.ndarray, reasons: pl.DataFrame, drifts: pl.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Values without those that failed; and without those suspected of a fault too.

    The tickets of the `reasons` are rows of the values.
    """
    noted, kind = pl.col("note") != NO_NOTE, pl.col("kind")
    if drifts.height:
        sensor, drifts = ["node", "channel"], drifts.rename({"start": "time"}).sort("time")
        reasons = reasons.sort("time").join_asof(
            drifts, on="time", by=sensor, check_sortedness=False
        )
        mended = (pl.col("time") <= pl.col("end")).fill_null(False) & (kind == codes.DRIFT)
        reasons = reasons.filter(noted | ~mended)
    kept, failed = values.copy(), reasons.filter(flag=codes.FAIL)
    kept[failed["ticket"].to_numpy(), failed["channel"].to_numpy()] = np.nan
    trusted, doubted = kept.copy(), reasons.filter(noted | kind.is_in(_FAULTS))
    trusted[doubted["ticket"].to_numpy(), doubted["channel"].to_numpy()] = np.nan
    return kept, trusted
