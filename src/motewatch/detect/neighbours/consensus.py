"""What a node's neighbours say of the readings of one of its channels.

`values` and `alone` are that channel's readings, and their verdicts when judged alone. `around` is
as `align` leaves it, and `links` has a LINK for each neighbour.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import DRIFT, HEALTHY, PASS
from motewatch.detect.evidence.shared.common import clip, is_lost
from motewatch.numerics.jit import embedded, unsigned

NEIGHBOURS = 8
ONSET = 20  # intervals within which departures must begin to be one event
_POOR = 4  # a neighbour whose misfit is this many times the best one's predicts nothing
# The limit of roughness is multiplied by this many times the neighbours', within these bounds.
_ALLOWANCE, _LEAST_ALLOWANCE, _MOST_ALLOWANCE = 2.5, 0.8, 10.0
_ALIKE, _JUST_ALIKE = 2.5, 1.15  # departures within this factor are of like size; and wild ones
WILD = 2.0  # times its limit, a level that is reached by a sheer jump

# How many neighbours are healthy, their median prediction, how far it may be off, and the factor on
# the limit of roughness while they are as rough as they are.
OPINION = np.dtype([(name, "f8") for name in ("count", "predicted", "slack", "allowance")])

# Batcher's sorting network for eight: the pairs to put in order, one after another.
_LOWER = np.array([0, 2, 4, 6, 0, 1, 4, 5, 1, 5, 0, 1, 2, 3, 2, 3, 1, 3, 5])
_UPPER = np.array([1, 3, 5, 7, 2, 3, 6, 7, 2, 6, 4, 5, 6, 7, 4, 5, 2, 4, 6])


@embedded
def _is_trusted(verdict: Any) -> bool:
    """A node by itself takes new weather for a drift, so that alone is not held against it."""
    return (verdict.flag == PASS) | (verdict.kind == DRIFT)


@embedded
def _median(ordered: np.ndarray, count: int, i: int) -> float:
    return 0.5 * (ordered[(count - 1) // 2, i] + ordered[count // 2, i])


@embedded
def predict(
    links: Any,
    around: np.ndarray,
    values: np.ndarray,
    alone: Any,
    apart: float,
    opinions: Any,
    room: np.ndarray,
) -> None:
    """Fill an OPINION for each row. `room` is 3 × NEIGHBOURS × as many rows, or more."""
    predictions, roughnesses, rows = room[0], room[1], len(opinions)
    counts, misfits = room[2, 0], room[2, 1]
    for i in range(rows):
        counts[i], misfits[i] = 0, math.inf
    for k in range(NEIGHBOURS):
        for i in range(rows):
            predictions[k, i] = roughnesses[k, i] = math.inf
        if not (k < len(links) and links[k].misfit < _POOR):
            continue
        bias, gain, misfit = links[k].bias, links[k].gain, links[k].misfit
        for i in range(rows):
            for side in range(2):
                row = around[k, side, i]
                if row >= 0 and _is_trusted(alone[unsigned(row)]):
                    predictions[k, i] = bias + gain * values[unsigned(row)]
                    roughnesses[k, i] = alone[unsigned(row)].roughness
                    break
        for i in range(rows):
            heard = predictions[k, i] < math.inf
            counts[i], misfits[i] = (
                counts[i] + heard,
                min(misfits[i], misfit if heard else math.inf),
            )
    for pair in range(2 * len(_LOWER)):  # a loop over the rows has no branch, and so takes SIMD
        lower, upper = room[pair % 2, _LOWER[pair // 2]], room[pair % 2, _UPPER[pair // 2]]
        for i in range(rows):
            lower[i], upper[i] = min(lower[i], upper[i]), max(lower[i], upper[i])
    for i in range(rows):
        opinion, count = opinions[i], int(counts[i])
        opinion.count = count
        if count:
            disagreement = predictions[count - 1 - count // 4, i] - predictions[count // 4, i]
            allowance = _ALLOWANCE * _median(roughnesses, count, i)
            opinion.predicted = _median(predictions, count, i)
            opinion.slack = apart * misfits[i] + disagreement
            opinion.allowance = clip(allowance, _LEAST_ALLOWANCE, _MOST_ALLOWANCE)
        else:
            opinion.predicted, opinion.slack, opinion.allowance = math.nan, math.nan, 1.0


@embedded
def is_shared(
    links: Any,
    around: np.ndarray,
    values: np.ndarray,
    alone: Any,
    value: float,
    verdict: Any,
    interval: float,
    wild: bool,
    rising: bool,
) -> bool:
    """Whether two neighbours (or the only one) depart likewise, and began to when this node did.

    `around` is of one reading, which has that `value` and `verdict`. `wild` says that it jumped far
    out of its range, as garbage does. If it is only `rising`, theirs must be beyond their limits.
    """
    sharing = known = 0
    factor = _JUST_ALIKE if wild else _ALIKE
    for k in range(len(links)):
        link = links[k]
        known += link.misfit > 0
        for side in range(2):
            row = around[k, side]
            if row < 0 or not link.misfit > 0 or math.isnan(values[row]):
                continue
            theirs = alone[row]
            share = link.gain * theirs.departure / verdict.departure
            gap = abs(link.bias + link.gain * values[row] - value)
            alike = 1 / factor < share < factor and gap < (1 - 1 / _ALIKE) * abs(verdict.departure)
            together = (
                theirs.kind == HEALTHY or abs(theirs.since - verdict.since) <= ONSET * interval
            )
            if rising:
                together = theirs.score >= 1
            # The very same wild value is a code for an error, which no real change gives.
            coded = values[row] == value and theirs.departure != verdict.departure
            if together and not (coded or is_lost(theirs.kind)) and alike:
                sharing += 1
                break
    return sharing >= min(max(known, 1), 2)
