"""Whether a saved model still fits the data that it is given."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.incidents.runs import SILENCE
from motewatch.scanning.inventory import Inventory
from motewatch.tables.names import some
from motewatch.tables.readings import Finding

_FLAGGED = 0.3  # the share of a channel's values, on all nodes together, that faults seldom reach
_FEWEST = 100  # readings from which a share means something
_OTHER_PACE = 4  # times as often as the model has seen
_CURE = "scan without --model to learn again, and with --state to keep learning"


def misfits(model: Model, known: int, log: Inventory, runs: pl.DataFrame) -> Iterator[Finding]:
    """What speaks against a model whose first `known` nodes were learnt."""
    rows, total = np.array([model.index[node] for node in log.nodes]), int(log.counts.sum())
    flagged = runs.filter(pl.col("channel") != SILENCE, pl.col("missing") == 0)
    shares = np.bincount(flagged["channel"], flagged["readings"], len(model.channels)) / total
    signs = []
    if total >= _FEWEST and (many := np.flatnonzero(shares > _FLAGGED).tolist()):
        told = [f"{shares[column]:.0%} of {model.channels[column]}" for column in many]
        signs.append(f"it flags {some(told)}")
    if 2 * np.count_nonzero(rows >= known) > len(rows) and known > 1:
        signs.append("it knows fewer than half of the nodes")
    timed = (log.counts >= _FEWEST) & (model.intervals[rows] > 0)
    if timed.any():
        paces = ((log.last - log.first) / log.counts)[timed] / model.intervals[rows][timed]
        if np.median(paces) < 1 / _OTHER_PACE:  # a slower pace may be only gaps
            signs.append(f"readings come {1 / max(np.median(paces), 1e-9):.0f} times as often")
    if signs:
        understood = f"the model may no longer fit these logs, since {' and '.join(signs)}: {_CURE}"
        yield Finding("model", understood, option="--model", notable=True)
