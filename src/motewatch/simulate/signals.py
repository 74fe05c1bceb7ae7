"""What field logs hold besides weather, as shapes to add to a signal or to scale it by.

`days` is each reading's time in days, from 0 and in order. All but `fouling` are nature's doing.
"""

import numpy as np

from motewatch.simulate.randomness import CounterRng

_YEAR = 365.25
_HOUR = 1 / 24
_SHOWER_HOURS = (2, 7)
_SHOWER_RATE = 4.0  # mm an hour, at the height of a middling shower
_TIP = 0.2  # mm in a gauge's bucket
_DRY_SOIL, _SOAKED_SOIL = 0.15, 0.42  # m³ of water in a m³
_SOAKING_RAIN = 40.0  # mm, which fill 63% of the room between the two
_SEEPING_DAYS, _DRYING_DAYS = 0.5 * _HOUR, 4.0


def wander(days: np.ndarray, span: float, seed: int = 0) -> np.ndarray:
    """Smooth noise about 0, which moves by about 1 in `span` days."""
    return CounterRng(seed).smooth(f"wander {span:g}", days / span, [0])[:, 0]


def season(days: np.ndarray) -> np.ndarray:
    """From -1 at midwinter, which is day 0, to 1 at midsummer."""
    return -np.cos(2 * np.pi * days / _YEAR)


def flood(days: np.ndarray, start: float, rise: float = 0.25, recession: float = 1.5) -> np.ndarray:
    """A hydrograph: from 0 to 1 in `rise` days, then down by a factor e every `recession` days."""
    rising = np.sin(np.pi / 2 * np.clip((days - start) / rise, 0, 1)) ** 2
    return rising * np.exp(-np.maximum(days - start - rise, 0) / recession)


def plume(
    days: np.ndarray, start: float, length: float = 2.0, nodes: int = 1, seed: int = 0
) -> np.ndarray:
    """Smoke, a column for each node: 0 outside its `length` days, and about 1 within.

    It comes in puffs that all nodes share, and eddies that each has to itself. Both are ratios, so
    the thicker the smoke, the rougher the readings.
    """
    rng, progress = CounterRng(seed), (days - start) / length
    cover = np.clip(6 * np.minimum(progress, 1 - progress), 0, 1)
    puffs = rng.smooth("puff", days / (2 * _HOUR), [0])
    eddies = rng.smooth("eddy", days / (0.1 * _HOUR), np.arange(nodes))
    return cover[:, None] * np.exp(0.25 * puffs + 0.1 * eddies)


def rain(days: np.ndarray, every: float = 4.0, nodes: int = 1, seed: int = 0) -> np.ndarray:
    """The mm that tipping buckets count at each reading, a column for each node.

    One shower of some hours falls on them all in each period of `every` days.
    """
    rng, (period, since) = CounterRng(seed), np.divmod(days, every)
    when, long, heavy = rng.uniform("shower", period, [0, 1, 2]).T
    length = np.minimum(np.interp(long, (0, 1), _SHOWER_HOURS) * _HOUR, every)
    progress = (since - when * (every - length)) / length
    rate = _SHOWER_RATE * (0.5 + heavy) * np.maximum(4 * progress * (1 - progress), 0)
    bursts = np.exp(0.4 * rng.smooth("burst", days / (0.2 * _HOUR), np.arange(nodes)))
    fallen = (rate * np.diff(days, prepend=days[:1]) / _HOUR)[:, None] * bursts
    return _TIP * np.diff(fallen.cumsum(axis=0) // _TIP, axis=0, prepend=0)


def soil_moisture(days: np.ndarray, rainfall: np.ndarray) -> np.ndarray:
    """The water content under one column of `rain`: it rises within hours, and dries over days."""
    held, above, below = np.zeros(len(days)), 0.0, 0.0  # mm, on their way to the probe and at it
    for row, elapsed in enumerate(np.diff(days, prepend=days[:1])):
        above += rainfall[row]
        seeped = above * -np.expm1(-elapsed / _SEEPING_DAYS)
        above, below = above - seeped, below * np.exp(-elapsed / _DRYING_DAYS) + seeped
        held[row] = below
    return _DRY_SOIL - (_SOAKED_SOIL - _DRY_SOIL) * np.expm1(-held / _SOAKING_RAIN)


def plateau(values: np.ndarray, level: float, ease: float, ceiling: bool = False) -> np.ndarray:
    """Values that settle on a level instead of passing it, as water does at 0 °C.

    The level is a floor, or a `ceiling` as 100% is to humidity. Values slow down within about
    `ease` of it.
    """
    scale = -ease if ceiling else ease
    return level + scale * np.logaddexp(0, (values - level) / scale)


def fouling(days: np.ndarray, start: float, cleaned: float) -> np.ndarray:
    """A probe's error: it creeps from 0 at `start` to 1, and is 0 again once it is `cleaned`."""
    return np.where(days < cleaned, np.maximum(days - start, 0) / (cleaned - start), 0.0)
