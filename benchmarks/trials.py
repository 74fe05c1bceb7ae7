"""Faults that leave each channel looking ordinary, put into lone nodes of the field sets."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

import motewatch
from benchmarks import field
from benchmarks.harness import DATA

SETS = ("river", "estuary", "weather", "city", "soil", "dust")  # `streams` has one channel
CORRELATED = 0.8
LASTING = 1 / 60  # of the log
TWINS = 0.95  # the correlation of channels whose swap would change next to nothing
SHAPES = {
    "half sine": lambda phase: np.sin(np.pi * phase),
    "raised cosine": lambda phase: np.sin(np.pi * phase) ** 2,
}


class Trial(NamedTuple):
    set: str
    clean: pl.DataFrame
    log: pl.DataFrame
    channels: tuple[str, ...]  # that were made wrong
    rows: slice

    def flags(self, log=None, **options):
        """By reading of the fault: is it flagged, and is it in a channel that was made wrong?"""
        log = self.log if log is None else log
        judged = motewatch.scan(log, channels=log.columns[2:], **options).readings[self.rows]
        own = pl.any_horizontal(pl.col(f"{name}_qc").is_in([3, 4]) for name in self.channels)
        return judged.select(pl.col("qc_flag").is_in([3, 4]), own).to_numpy()


@cache
def lone_nodes(name):
    """Each node's log, and the same with null for every value that the operators did not keep."""
    log, labels = field.log_of(name), pl.read_parquet(DATA / "field" / name / "labels.parquet")
    kept = log.with_columns(pl.when(labels[c] == 0).then(c) for c in labels.columns)
    nodes = (part.sort("node", "time").partition_by("node") for part in (log, kept))
    return list(zip(*nodes, strict=True))


def departures(shape="half sine", sets=SETS, seed=0):
    """Each channel that correlates with another departs by half its range, and comes back."""
    for name in sets:
        random = np.random.default_rng(seed)
        for log, kept in lone_nodes(name):
            pairs = [pair for pair, r in _correlations(kept).items() if abs(r) >= CORRELATED]
            for channel in sorted(set().union(*pairs)):
                rows, (low, high) = _stretch(kept, [channel], random), _range(kept[channel])
                values, count = log[channel].cast(float).to_numpy().copy(), rows.stop - rows.start
                size = random.choice([-1, 1]) * (high - low) / 2
                values[rows] += size * SHAPES[shape]((np.arange(count) + 0.5) / count)
                yield Trial(
                    name, log, log.with_columns(pl.Series(channel, values)), (channel,), rows
                )


def swaps(sets=SETS, seed=0):
    """Two channels of each node change places. The second is first given the range of the first."""
    for name in sets:
        random = np.random.default_rng(seed)
        for log, kept in lone_nodes(name):
            pairs = [pair for pair, r in _correlations(kept).items() if r < TWINS]
            for pick in random.permutation(len(pairs))[: -(-12 // len(lone_nodes(name)))]:
                one, other = pair = pairs[pick]
                (low, high), (least, most) = _range(kept[one]), _range(kept[other])
                clean = log.with_columns(
                    (pl.col(other) - least) / (most - least) * (high - low) + low
                )
                rows, values = (
                    _stretch(kept, pair, random),
                    clean.select(pair).to_numpy().astype(float),
                )
                values[rows] = values[rows, ::-1]
                swapped = clean.with_columns(map(pl.Series, pair, values.T))
                yield Trial(name, clean, swapped, pair, rows)


def _range(values):
    return values.quantile(0.05), values.quantile(0.95)


def _correlations(kept):
    """Of each pair of channels that are mostly kept, and vary."""
    channels = [c for c in kept.iter_columns() if c.dtype.is_numeric() and 2 * c.count() > len(c)]
    names = [c.name for c in channels if np.ptp(_range(c)) > 0]
    return {pair: kept.select(pl.corr(*pair)).item() for pair in combinations(names, 2)}


def _stretch(kept, channels, random):
    """Rows at random, among those where the channels were kept throughout."""
    length = int(LASTING * kept.height)
    counts = np.r_[0, kept.select(pl.all_horizontal(pl.col(channels).is_not_null())).to_series()]
    counts = counts.cumsum()[length:] - counts.cumsum()[:-length]
    start = random.choice(np.flatnonzero(counts == counts.max()))
    return slice(start, start + length)
