"""Made-up nodes whose channels go together."""

import numpy as np
from detect.logs import DAY, log

ROWS = 20 * DAY
DURING = slice(13 * DAY, 13 * DAY + ROWS // 60)


def wandering(seed, span=DAY, rows=ROWS):
    """Smooth, and of unit spread."""
    draws = np.random.default_rng(seed).normal(size=rows + span - 1)
    values = np.convolve(draws, np.hanning(span), "valid")
    return (values - values.mean()) / values.std()


def channels(seed=0):
    """Three that follow one weather, each with a little of its own."""
    weather = np.sin(2 * np.pi * np.arange(ROWS) / DAY) + 0.8 * wandering(seed)
    noise = np.random.default_rng(seed + 50).normal(0, 0.02, (3, ROWS))
    own = [0.15 * wandering(seed + 10 * i) + noise[i - 1] for i in (1, 2, 3)]
    return {
        "x": 20 + 4 * (weather + own[0]),
        "humidity": 60 - 10 * (weather + own[1]),
        "soil": 20 + 4 * (weather + own[2]),
    }


def station(values, node="a"):
    values = {name: column.round(2) for name, column in values.items()}
    return log(values.pop("x"), node=node, **values)


def departed(values, channel, sign=1):
    size = sign * np.ptp(np.quantile(values[channel], [0.05, 0.95])) / 2
    moved = values[channel].copy()
    moved[DURING] += size * np.sin(np.linspace(0, np.pi, ROWS // 60))
    return values | {channel: moved}


def many_channels(count=40):
    """That follow three causes."""
    random = np.random.default_rng(0)
    causes = np.column_stack([wandering(seed, 60) for seed in range(3)])
    values = causes @ random.normal(size=(3, count)) + random.normal(0, 0.05, (ROWS, count))
    return {f"c{i}" if i else "x": column for i, column in enumerate(values.T)}
