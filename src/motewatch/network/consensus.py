"""What a node's neighbours say of one of its readings."""

import math
from typing import Any

import numpy as np

from motewatch.network.codes import DRIFT, HEALTHY, NOISE, PASS, STUCK
from motewatch.network.evidence import clip
from motewatch.numerics.jit import borrowing, compiled, inlined

NEIGHBOURS = 8
WAIT = 2  # intervals for which a verdict may wait for a neighbour's next reading
STALE = 10  # intervals after which a neighbour's last reading says nothing
ONSET = 20  # intervals within which departures must begin to be one event
_POOR = 4  # a neighbour whose misfit is this many times the best one's predicts nothing


@compiled
def _ordered(one: float, other: float) -> tuple[float, float]:
    return one if one < other else other, one if one > other else other


@borrowing
def _sort(numbers: np.ndarray) -> None:
    """Batcher's network for 8 numbers. It has no branch, half of which would be mispredicted."""
    (a, b), (c, d) = _ordered(numbers[0], numbers[1]), _ordered(numbers[2], numbers[3])
    (e, f), (g, h) = _ordered(numbers[4], numbers[5]), _ordered(numbers[6], numbers[7])
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (b, c), (f, g) = _ordered(b, c), _ordered(f, g)
    (a, e), (b, f), (c, g), (d, h) = _ordered(a, e), _ordered(b, f), _ordered(c, g), _ordered(d, h)
    (c, e), (d, f) = _ordered(c, e), _ordered(d, f)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    numbers[0], numbers[1], numbers[2], numbers[3] = a, b, c, d
    numbers[4], numbers[5], numbers[6], numbers[7] = e, f, g, h


@inlined
def _median(ordered: np.ndarray, count: int) -> float:
    return 0.5 * (ordered[(count - 1) // 2] + ordered[count // 2])


@inlined
def _is_trusted(alone: Any) -> bool:
    """A node by itself takes new weather for a drift, so that alone is not held against it."""
    return alone.flag == PASS or alone.kind == DRIFT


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
        link, row = links[node, k, channel], around[k, 0]
        if row >= 0 and not _is_trusted(alone[row, channel]):
            row = around[k, 1]
        if row >= 0 and _is_trusted(alone[row, channel]) and link.misfit < _POOR:
            scratch[0, count] = link.bias + link.gain * values[row, channel]
            scratch[1, count] = alone[row, channel].loudness
            misfit = link.misfit if link.misfit < misfit else misfit
            count += 1
    if count == 0:
        return 0, math.nan, math.nan, math.nan, math.nan
    for k in range(count, NEIGHBOURS):
        scratch[0, k] = scratch[1, k] = math.inf
    _sort(scratch[0])
    _sort(scratch[1])
    quarter = count // 4
    disagreement = scratch[0, count - 1 - quarter] - scratch[0, quarter]
    return count, _median(scratch[0], count), disagreement, misfit, _median(scratch[1], count)


@inlined
def allowance(loudness: float) -> float:
    """The factor on the limit of roughness, while the neighbours are this rough."""
    return 1.0 if math.isnan(loudness) else clip(2.5 * loudness, 0.8, 10.0)


@borrowing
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
            if row < 0 or not link.misfit > 0 or math.isnan(values[row, channel]):
                continue
            theirs = alone[row, channel]
            if theirs.kind == HEALTHY:
                predicted = link.bias + link.gain * values[row, channel]
                share = (predicted - verdict.expected) / departure
                alike = max(0.5, 0.8 / verdict.score) < share < 3
            else:
                share = (values[row, channel] - theirs.expected) / departure
                together = abs(theirs.since - verdict.since) <= ONSET * interval
                # The very same wild value is a code for an error, which no real change gives.
                coded = values[row, channel] == value and theirs.expected != verdict.expected
                broken = coded or theirs.kind in (STUCK, NOISE)
                alike = together and not broken and 0.3 < share < 3
            if alike:
                sharing += 1
                break
    return sharing >= clip(known, 1, 2)
