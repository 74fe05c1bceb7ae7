"""What goes wrong, where and when.

After a quiet start, time is cut into slots. A node has at most one fault in a slot, and the end
of each slot is kept for events, so that every reading has one true kind.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from motewatch.simulate.climate import CHANNELS, DAY, HOUR, SENSORS

FAULTS = ("spike", "stuck", "noise", "offset", "drift")
ROTATION = (*FAULTS, "silent", *FAULTS)  # kinds take turns, so that a small network shows them all
HOURS = {
    "stuck": (5, 20),
    "noise": (4, 16),
    "offset": (4, 20),
    "drift": (16, 36),
    "silent": (12, 36),
    "event": (1.5, 3),
}
SLOT = 2.4 * DAY
FAULT_CHANCE = 0.13  # for a node, in a slot
EVENT_CHANCE = 0.5  # for a slot
EVENT_NODES = 4


class Anomaly(NamedTuple):
    kind: str
    nodes: np.ndarray
    channel: str | None
    start: int
    stop: int
    size: float


def plan(
    seed: int, places: np.ndarray, steps: int, interval: float, faults: bool, events: bool
) -> list[Anomaly]:
    """Every fault and event of a deployment, in order of onset."""
    quiet = int(min(steps / 7, 4 * DAY / interval))
    count = max(1, min(round((steps - quiet) * interval / SLOT), steps // 50))
    edges = np.linspace(quiet, steps, count + 1).astype(int).tolist()
    slots = [(start, stop - (stop - start) // 5, stop) for start, stop in pairwise(edges)]
    anomalies: list[Anomaly] = []
    if faults:
        periods = [range(start, split) for start, split, _ in slots]
        anomalies += _faults(np.random.default_rng([seed, 1]), len(places), periods, interval)
    if events:
        periods = [range(split, stop) for _, split, stop in slots]
        anomalies += _events(np.random.default_rng([seed, 2]), places, periods, interval)
    return sorted((m for m in anomalies if m.start < m.stop), key=lambda m: m.start)


def _faults(
    rng: np.random.Generator, nodes: int, periods: list[range], interval: float
) -> Iterator[Anomaly]:
    cells = nodes * len(periods)
    count = min(cells, max(round(FAULT_CHANCE * cells), len(FAULTS) + 1))
    for turn, cell in enumerate(rng.choice(cells, count, replace=False)):
        slot, node = divmod(cell, nodes)
        yield _draw(rng, ROTATION[turn % len(ROTATION)], np.array([node]), periods[slot], interval)


def _events(
    rng: np.random.Generator, places: np.ndarray, periods: list[range], interval: float
) -> Iterator[Anomaly]:
    """Local and network-wide events in turn. A lone node has none: nobody could confirm them."""
    if len(places) < 2:
        return
    everyone = np.arange(len(places))
    count = min(len(periods), max(2, round(EVENT_CHANCE * len(periods))))
    for turn, slot in enumerate(rng.choice(len(periods), count, replace=False)):
        distance = np.hypot(*(places - rng.choice(places)).T)
        nodes = everyone if turn % 2 else np.sort(np.argsort(distance)[:EVENT_NODES])
        yield _draw(rng, "event", nodes, periods[slot], interval)


def _draw(
    rng: np.random.Generator, kind: str, nodes: np.ndarray, period: range, interval: float
) -> Anomaly:
    length = 1 if kind == "spike" else max(12, round(rng.uniform(*HOURS[kind]) * HOUR / interval))
    length = min(length, len(period) * 9 // 10)
    start = period.start + int(rng.integers(len(period) * 19 // 20 - length + 1))
    channel = CHANNELS[rng.integers(len(CHANNELS))]
    size = SENSORS[channel].anomaly * rng.uniform(0.8, 1.6) * rng.choice([-1, 1])
    return Anomaly(kind, nodes, None if kind == "silent" else channel, start, start + length, size)


def departure(anomaly: Anomaly, steps: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """What an anomaly adds to the true value at these steps, given a column of unit noise."""
    progress = (steps[:, None] - anomaly.start + 1) / (anomaly.stop - anomaly.start + 1)
    shapes = {
        "spike": 1.5,
        "offset": 1.0,
        "noise": 0.25 * noise,
        "drift": 1.5 * progress,
        "event": 1.3 * np.minimum(1, 8 * np.minimum(progress, 1 - progress)),
    }
    return anomaly.size * np.asarray(shapes[anomaly.kind])
