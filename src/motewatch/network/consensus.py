"""What a node's neighbours say of one of its readings."""

import math
from typing import Any

import numpy as np

from motewatch.network.codes import HEALTHY, NOISE, PASS, STUCK
from motewatch.network.evidence import clip
from motewatch.numerics.jit import compiled, inlined

WAIT = 2  # intervals for which a verdict may wait for a neighbour's next reading
STALE = 10  # intervals after which a neighbour's last reading says nothing
ONSET = 20  # intervals within which departures must begin to be one event
_POOR = 4  # a neighbour whose misfit is this many times the best one's predicts nothing


@inlined
def _insert(ordered: np.ndarray, count: int, value: float) -> None:
    while count > 0 and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


@inlined
def _median(ordered: np.ndarray, count: int) -> float:
    return 0.5 * (ordered[(count - 1) // 2] + ordered[count // 2])


@inlined
def predict(
    links: Any,
    node: int,
    channel: int,
    around: np.ndarray,
    values: np.ndarray,
    alone: Any,
    scratch: np.ndarray,
) -> tuple[int, float, float, float, float]:
    """How many neighbours are healthy, their median prediction, how far they disagree, the least
    misfit among them, and their median loudness.

    `around[k]` holds the rows of neighbour k nearest in time, the nearer first, or -1.
    """
    count, misfit = 0, math.inf
    for k in range(len(around)):
        link = links[node, k, channel]
        for side in range(2):
            row = around[k, side]
            if row >= 0 and alone[row, channel].flag == PASS and link.misfit < _POOR:
                _insert(scratch[0], count, link.bias + link.gain * values[row, channel])
                _insert(scratch[1], count, alone[row, channel].loudness)
                misfit = min(misfit, link.misfit)
                count += 1
                break
    if count == 0:
        return 0, math.nan, math.nan, math.nan, math.nan
    quarter = count // 4
    disagreement = scratch[0, count - 1 - quarter] - scratch[0, quarter]
    return count, _median(scratch[0], count), disagreement, misfit, _median(scratch[1], count)


@inlined
def allowance(loudness: float) -> float:
    """The factor on the limit of roughness, while the neighbours are this rough."""
    return 1.0 if math.isnan(loudness) else clip(2.5 * loudness, 0.8, 10.0)


@compiled
def is_shared(
    links: Any,
    node: int,
    channel: int,
    around: np.ndarray,
    values: np.ndarray,
    alone: Any,
    verdict: Any,
    value: float,
    interval: float,
) -> bool:
    """Whether two neighbours (or the only one) depart likewise, and began to when this node did."""
    sharing, known, departure = 0, 0, value - verdict.expected
    for k in range(len(around)):
        link = links[node, k, channel]
        known += link.misfit > 0
        for side in range(2):
            row = around[k, side]
            if row < 0 or not link.misfit > 0:
                continue
            theirs = alone[row, channel]
            if theirs.kind == HEALTHY:
                share = (
                    link.bias + link.gain * values[row, channel] - verdict.expected
                ) / departure
                alike = max(0.5, 0.8 / verdict.score) < share < 3
            else:
                share = (values[row, channel] - theirs.expected) / departure
                together = abs(theirs.since - verdict.since) <= ONSET * interval
                # The very same wild value is a code for an error, which no real change gives.
                coded = values[row, channel] == value and theirs.expected != verdict.expected
                alike = (
                    together and not coded and theirs.kind not in (STUCK, NOISE) and 0.3 < share < 3
                )
            if alike:
                sharing += 1
                break
    return sharing >= clip(known, 1, 2)
