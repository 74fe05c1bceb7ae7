"""A simulated deployment, and the logs that it gives, whole or piece by piece."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.simulate.anomalies import FAULTS, Anomaly, departure, plan
from motewatch.simulate.climate import DAY, SENSORS, healthy, scatter
from motewatch.simulate.randomness import CounterRng

START = np.datetime64("2025-04-14", "us")
KINDS = (None, *FAULTS, "event", "silent")


@dataclass(frozen=True)
class Simulation:
    """Simulated readings, and the truth about them.

    Attributes
    ----------
    readings
        `time`, `node`, `temperature` (°C), `humidity` (%) and `pressure` (hPa), in time order.
    labels
        The true kind of each reading; null where it is healthy.
    truth
        A row for each fault, silence or event that touches these readings: `kind`, `nodes`
        (joined by spaces), `channel` (null for a silence), `start` and `end` (exclusive).
    positions
        `node`, and `x` and `y` in metres.
    """

    readings: pl.DataFrame
    labels: pl.Series
    truth: pl.DataFrame
    positions: pl.DataFrame


class Deployment:
    """A network whose log can be had in pieces, which together are the log `simulate` gives.

    The parameters are those of `simulate`.
    """

    def __init__(
        self,
        nodes: int = 24,
        days: float = 14,
        interval: float = 300,
        seed: int = 0,
        faults: bool = True,
        events: bool = True,
        loss: float = 0.02,
    ) -> None:
        if not (nodes % 1 == 0 and nodes >= 1 and 0.01 <= interval <= days * DAY < np.inf):
            raise InputError(
                "a simulation needs whole nodes, and an interval from 0.01 s to its length"
            )
        if not (seed >= 0 and 0 <= loss < 1):
            raise InputError("the seed must be at least 0, and the loss at least 0 and below 1")
        self.nodes, self.steps = range(int(nodes)), range(round(days * DAY / interval))
        self._interval, self._loss, self._rng = interval, loss, CounterRng(seed)
        self._places = scatter(self._rng, len(self.nodes))
        self._names = pl.Series(
            "node", [f"n{k + 1:0{len(str(len(self.nodes)))}}" for k in self.nodes]
        )
        self._anomalies = plan(seed, self._places, len(self.steps), interval, faults, events)

    def pieces(
        self, rows: int = 1_000_000, by: Literal["node", "time"] = "node"
    ) -> Iterator[Simulation]:
        """The log in pieces of at most `rows` readings.

        By `"node"`, a piece holds the whole history of some nodes; by `"time"`, all nodes for a
        while. Where even one history or one moment is too large, it is cut too.
        """
        if rows < 1:
            raise InputError(f"a piece needs at least one row, not {rows}")
        if by == "node":
            wide, long = max(1, rows // len(self.steps)), rows
        else:
            wide, long = rows, max(1, rows // len(self.nodes))
        for node in self.nodes[::wide]:
            for step in self.steps[::long]:
                yield self.piece(self.nodes[node : node + wide], self.steps[step : step + long])

    def piece(self, nodes: range, steps: range) -> Simulation:
        """The readings of consecutive nodes at consecutive steps, both counted from 0."""
        ids, ticks = np.arange(nodes.start, nodes.stop), np.arange(steps.start, steps.stop)
        values = self._healthy(ticks, ids)
        kinds = np.zeros((len(ticks), len(ids)), np.uint8)
        heard = self._heard(ticks, ids)
        anomalies = []
        for anomaly in self._anomalies:
            if anomaly.start >= steps.stop or anomaly.stop <= steps.start:
                continue
            columns = anomaly.nodes[(anomaly.nodes >= nodes.start) & (anomaly.nodes < nodes.stop)]
            if len(columns):
                during = np.arange(max(anomaly.start, steps.start), min(anomaly.stop, steps.stop))
                cells = np.ix_(during - steps.start, columns - nodes.start)
                kinds[cells] = KINDS.index(anomaly.kind)
                if anomaly.kind in ("spike", "silent"):  # a lost spike would be no fault
                    heard[cells] = anomaly.kind == "spike"
                if anomaly.channel:
                    channel = values[anomaly.channel]
                    channel[cells] = self._inject(anomaly, during, channel[cells])
                anomalies.append(anomaly)

        times = self._times(ticks, ids)
        order = np.argsort(times, axis=1, kind="stable") + len(ids) * np.arange(len(ticks))[:, None]
        order = order[heard.take(order)]
        readings = pl.DataFrame(
            {"time": times.take(order), "node": self._names.gather(ids[order % len(ids)])}
            | {
                name: values[name].take(order).clip(sensor.low, sensor.high).round(sensor.decimals)
                for name, sensor in SENSORS.items()
            }
        )
        labels = pl.Series("label", KINDS).gather(kinds.take(order))
        x, y = self._places[ids].T
        positions = pl.DataFrame({"node": self._names.gather(ids), "x": x, "y": y})
        return Simulation(readings, labels, self._truth(anomalies), positions)

    def _healthy(self, ticks: np.ndarray, ids: np.ndarray) -> dict[str, np.ndarray]:
        return healthy(self._rng, ticks, self._interval, ids, self._places[ids])

    def _inject(self, anomaly: Anomaly, ticks: np.ndarray, values: np.ndarray) -> np.ndarray:
        if anomaly.kind == "stuck":
            return self._healthy(np.array([anomaly.start]), anomaly.nodes)[str(anomaly.channel)]
        return values + departure(
            anomaly, ticks, self._rng.normal("hiss", ticks, anomaly.nodes[:1])
        )

    def _heard(self, ticks: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Which packets arrive. Some links are worse than others, and losses come in bursts."""
        link = self._loss * (0.25 + 1.5 * self._rng.uniform("link", 0, ids))
        alone = self._rng.uniform("loss", ticks, ids) < 0.75 * link
        burst = self._rng.uniform("burst", ticks // 3, ids) < 0.25 * link
        return ~(alone | burst)

    def _times(self, ticks: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """Each node reports at its own moment of the interval, a little late at random."""
        late = 0.8 * self._rng.uniform("phase", 0, ids)
        return self._clock(ticks[:, None] + late + 0.03 * self._rng.uniform("jitter", ticks, ids))

    def _clock(self, ticks: np.ndarray) -> np.ndarray:
        unit, count = ("s", 1) if self._interval >= 60 else ("ms", 1000)
        return START + (ticks * (self._interval * count)).astype(f"timedelta64[{unit}]")

    def _truth(self, anomalies: list[Anomaly]) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "kind": [m.kind for m in anomalies],
                "nodes": [" ".join(self._names.gather(m.nodes)) for m in anomalies],
                "channel": [m.channel for m in anomalies],
                "start": self._clock(np.array([m.start for m in anomalies])),
                "end": self._clock(np.array([m.stop for m in anomalies])),
            },
            schema_overrides=dict.fromkeys(["kind", "nodes", "channel"], pl.String),
        )


def simulate(
    nodes: int = 24,
    days: float = 14,
    interval: float = 300,
    seed: int = 0,
    faults: bool = True,
    events: bool = True,
    loss: float = 0.02,
) -> Simulation:
    """Simulate a network of outdoor weather motes. For a log too large to hold, see `Deployment`.

    Parameters
    ----------
    nodes, days, interval
        How many nodes report, for how long, and how many seconds apart.
    seed
        The same seed gives the same site and weather, with or without faults and events.
    faults
        Whether sensors spike, stick, turn noisy, shift and drift, and nodes fall silent.
    events
        Whether real changes reach a few nodes close together, or the whole network.
    loss
        The share of packets lost, on average.
    """
    deployment = Deployment(nodes, days, interval, seed, faults, events, loss)
    return deployment.piece(deployment.nodes, deployment.steps)
