"""What a node's neighbours say of the readings of one of its channels.

`values`, `alone` and `voices` are the readings, their verdicts when judged alone, and what of them
is told to neighbours. `around` is as `find_around` leaves it, and `links` has a LINK for each
neighbour.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.codes import DRIFT, HEALTHY, NOISE, PASS, STUCK
from motewatch.detect.evidence.rules import clip
from motewatch.numerics.banks import LANES, each, gather, load
from motewatch.numerics.jit import borrowing, embedded
from motewatch.numerics.lanes import Lanes, anywhere, store, where

NEIGHBOURS = 8
ONSET = 20  # intervals within which departures must begin to be one event
_POOR = 4  # a neighbour whose misfit is this many times the best one's predicts nothing

# The rows of an opinion: how many neighbours are healthy, their median prediction, how far it may
# be off, and the factor on the limit of roughness while they are as rough as they are.
COUNT, PREDICTED, SLACK, ALLOWANCE = range(4)


@embedded
def _ordered(one: Lanes, other: Lanes) -> tuple[Lanes, Lanes]:
    return min(other, one), max(other, one)


@embedded
def _sorted(room: np.ndarray) -> tuple[Lanes, ...]:
    """Batcher's network, which sorts the 8 numbers of every lane at once."""
    a, b = _ordered(load(room, 0), load(room, LANES))
    c, d = _ordered(load(room, 2 * LANES), load(room, 3 * LANES))
    e, f = _ordered(load(room, 4 * LANES), load(room, 5 * LANES))
    g, h = _ordered(load(room, 6 * LANES), load(room, 7 * LANES))
    (a, c), (b, d), (e, g), (f, h) = _ordered(a, c), _ordered(b, d), _ordered(e, g), _ordered(f, h)
    (b, c), (f, g) = _ordered(b, c), _ordered(f, g)
    (a, e), (b, f), (c, g), (d, h) = _ordered(a, e), _ordered(b, f), _ordered(c, g), _ordered(d, h)
    (c, e), (d, f) = _ordered(c, e), _ordered(d, f)
    (b, c), (d, e), (f, g) = _ordered(b, c), _ordered(d, e), _ordered(f, g)
    return a, b, c, d, e, f, g, h


@embedded
def _ranked(ordered: tuple[Lanes, ...], rank: Lanes) -> Lanes:
    """No rank above 5 is asked for."""
    low = where(rank > 1, ordered[2], where(rank > 0, ordered[1], ordered[0]))
    high = where(rank > 4, ordered[5], where(rank > 3, ordered[4], ordered[3]))
    return where(rank > 2, high, low)


@embedded
def _median(ordered: tuple[Lanes, ...], count: Lanes) -> Lanes:
    return 0.5 * (_ranked(ordered, (count - 1) >> 1) + _ranked(ordered, count >> 1))


@borrowing
def speak(values: np.ndarray, alone: Any, first: int, end: int, voices: Any) -> None:
    """Fill a VOICE record, by channel and row, for each value of rows `first` to `end`.

    A node by itself takes new weather for a drift, so that alone is not held against it.
    """
    for row in range(first, end):
        for channel in range(len(voices)):
            verdict, voice = alone[row, channel], voices[channel, row]
            trusted = (verdict.flag == PASS) | (verdict.kind == DRIFT)
            voice.value = values[row, channel] if trusted else math.nan
            voice.loudness = verdict.loudness


@embedded
def _heard(voices: Any, rows: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Whether readings are trusted, their values, and their loudness."""
    voice = gather(voices, max(rows, 0))
    return (rows >= 0) & ~math.isnan(voice.value), voice.value, voice.loudness


@borrowing
def predict(
    links: Any,
    around: np.ndarray,
    voices: Any,
    apart: float,
    rows: int,
    opinions: np.ndarray,
    room: np.ndarray,
) -> None:
    """Fill a column of `opinions` for each of so many rows. `room` is 2 × NEIGHBOURS × LANES."""
    length = around.shape[2]
    predictions, loudnesses = room[0], room[1]
    room[:] = math.inf
    for row in range(0, rows, LANES):
        count, misfit = each(0), each(math.inf)
        for k in range(len(links)):
            link = links[k]
            if not link.misfit < _POOR:
                continue
            nearer = load(around, 2 * k * length + row)
            trusted, value, loudness = _heard(voices, nearer)
            if anywhere(~trusted & (nearer >= 0)):
                either = where(trusted, nearer, load(around, (2 * k + 1) * length + row))
                trusted, value, loudness = _heard(voices, either)
            store(predictions, k * LANES, where(trusted, link.bias + link.gain * value, math.inf))
            store(loudnesses, k * LANES, where(trusted, loudness, math.inf))
            misfit = where(trusted, min(misfit, link.misfit), misfit)
            count = count + trusted
        ordered, none = _sorted(predictions), count == 0
        disagreement = _ranked(ordered, count - 1 - (count >> 2)) - _ranked(ordered, count >> 2)
        allowance = clip(2.5 * _median(_sorted(loudnesses), count), 0.8, 10.0)
        store(opinions, COUNT * length + row, count)
        store(opinions, PREDICTED * length + row, where(none, math.nan, _median(ordered, count)))
        store(opinions, SLACK * length + row, where(none, math.nan, apart * misfit + disagreement))
        store(opinions, ALLOWANCE * length + row, where(none, 1.0, allowance))


@borrowing
def is_shared(
    links: Any,
    around: np.ndarray,
    values: np.ndarray,
    alone: Any,
    value: float,
    expected: float,
    score: float,
    since: int,
    interval: float,
) -> bool:
    """Whether two neighbours (or the only one) depart likewise, and began to when this node did.

    `around` is of one reading.
    """
    sharing, known, departure = 0, 0, value - expected
    for k in range(len(links)):
        link = links[k]
        known += link.misfit > 0
        for side in range(2):
            row = around[k, side]
            if row < 0 or not link.misfit > 0 or math.isnan(values[row]):
                continue
            theirs = alone[row]
            if theirs.kind == HEALTHY:
                share = (link.bias + link.gain * values[row] - expected) / departure
                alike = max(0.5, 0.8 / score) < share < 3
            else:
                share = (values[row] - theirs.expected) / departure
                together = abs(theirs.since - since) <= ONSET * interval
                # The very same wild value is a code for an error, which no real change gives.
                coded = values[row] == value and theirs.expected != expected
                broken = coded or theirs.kind in (STUCK, NOISE)
                alike = together and not broken and 0.3 < share < 3
            if alike:
                sharing += 1
                break
    return sharing >= min(max(known, 1), 2)
