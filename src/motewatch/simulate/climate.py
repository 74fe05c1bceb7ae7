"""What healthy sensors would read: weather over a site, and each node's own corner of it."""

from typing import NamedTuple

import numpy as np

from motewatch.simulate.randomness import CounterRng

HOUR = 3600.0
DAY = 24 * HOUR
SPACING = 10.0  # metres between nodes, on average
WAVELENGTH = 120.0  # metres over which the local weather changes
WAVES = np.arange(8)


class Sensor(NamedTuple):
    noise: float
    decimals: int
    anomaly: float  # the size of a fault or event that is plain on a plot
    low: float = -np.inf
    high: float = np.inf


SENSORS = {
    "temperature": Sensor(noise=0.04, decimals=2, anomaly=5.0),
    "humidity": Sensor(noise=0.2, decimals=1, anomaly=15.0, low=0.0, high=100.0),
    "pressure": Sensor(noise=0.04, decimals=1, anomaly=5.0),
}
CHANNELS = tuple(SENSORS)


def scatter(rng: CounterRng, count: int) -> np.ndarray:
    """Positions in metres, on a loose square grid."""
    nodes = np.arange(count)
    row, column = np.divmod(nodes, int(np.ceil(np.sqrt(count))))
    grid = np.column_stack([column, row])
    return np.round(SPACING * (grid + 0.8 * rng.uniform("position", nodes, [0, 1])), 1)


def healthy(
    rng: CounterRng, steps: np.ndarray, interval: float, nodes: np.ndarray, places: np.ndarray
) -> dict[str, np.ndarray]:
    """Each channel before rounding, a row for each step and a column for each node."""
    seconds = steps * interval

    def site(topic: str, span: float) -> np.ndarray:
        return rng.smooth(topic, seconds / span, [0])

    def field(topic: str, span: float) -> np.ndarray:
        """Weather that nodes share the more the closer they are: plane waves that come and go."""
        direction = rng.normal(f"{topic} direction", [0, 1], WAVES) * (2 * np.pi / WAVELENGTH)
        phase = places @ direction + 2 * np.pi * rng.uniform(f"{topic} phase", 0, WAVES)
        return rng.smooth(topic, seconds / span, WAVES) @ np.cos(phase).T * np.sqrt(2 / len(WAVES))

    def own(topic: str, span: float) -> np.ndarray:
        return rng.smooth(topic, seconds / span, nodes)

    def trait(topic: str) -> np.ndarray:
        return rng.normal(topic, 0, nodes)

    hour = 2 * np.pi * seconds[:, None] / DAY
    sun = np.cos(hour - 3.9) + 0.22 * np.cos(2 * hour - 7.0)  # warmest in mid-afternoon
    clear = 1 + 0.35 * np.tanh(site("cloud", 14 * HOUR))
    warmth = (
        4.0 * sun * clear * (1 + 0.06 * trait("exposure"))
        + 1.8 * site("air mass", 1.5 * DAY)
        + 0.25 * site("breeze", 0.7 * HOUR)
        + 0.45 * field("warm patch", 4 * HOUR)
        + 0.08 * own("draught", 1.5 * HOUR)
        + 0.7 * trait("shelter")
    )
    damp = (
        0.22 * site("moisture", DAY)
        + 0.05 * field("damp patch", 5 * HOUR)
        + 0.012 * own("foliage", 2 * HOUR)
        + 0.07 * trait("soil")
    )
    season = 7 * np.sin(hour / 365.25)
    air = {
        "temperature": 17 + season + warmth,
        "humidity": 100 / (1 + np.exp(0.11 * warmth - damp - 0.2)),  # warm air is drier
        "pressure": 1009
        + 5 * site("front", 1.7 * DAY)
        + 0.5 * np.cos(2 * hour - 5.2)  # the atmospheric tide
        + 0.12 * site("gust", HOUR)
        + 0.04 * field("eddy", 3 * HOUR)
        + 0.6 * trait("height"),
    }
    return {
        name: air[name] + sensor.noise * rng.normal(f"{name} noise", steps, nodes)
        for name, sensor in SENSORS.items()
    }
