"""ioos_qc at its best: QARTOD tests whose thresholds are chosen with the labels in hand."""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
from ioos_qc import qartod

from benchmarks.labelled import channels
from motewatch.evaluation.metrics import Counts

TAILS = np.geomspace(0.0005, 0.4, 16)


def tuned_flags(logs):
    """The union of tests with the best F1 that changing one threshold at a time can reach.

    Each channel has its own thresholds, shared by all nodes. Any test may be switched off.
    """
    table = pl.concat(log.with_columns(log=number) for number, log in enumerate(logs))
    if not table["time"].dtype.is_temporal():  # the tests need a clock; any even one will do
        table = table.with_columns(time=pl.from_epoch("time", "s"))
    nodes = table.with_row_index("row").sort("time").partition_by("log", "node")
    faulty = (table["label"] != 0).to_numpy()
    off = np.zeros(table.height, bool)
    options = [
        [off, *(_flags(test, nodes, channel) for test in family)]
        for channel in channels(logs[0])
        for family in _families(nodes, channel)
    ]

    def f1(flags):
        return Counts.of(faulty, flags).f1

    def climb(order):
        chosen = [off] * len(options)
        for k in np.tile(order, 4):
            others = np.any(chosen[:k] + chosen[k + 1 :], axis=0)
            chosen[k] = options[k][np.argmax([f1(others | flags) for flags in options[k]])]
        return np.any(chosen, axis=0)

    rng = np.random.default_rng(0)
    return max((climb(rng.permutation(len(options))) for _ in range(6)), key=f1)


def untuned_flags(log, names):
    """One pass of each test on each channel, with the middle one of its candidate thresholds."""
    nodes = log.with_row_index("row").sort("time").partition_by("node")
    tests = [
        (family[len(family) // 2], name) for name in names for family in _families(nodes, name)
    ]
    return np.any([_flags(test, nodes, name) for test, name in tests], axis=0)


def _families(nodes, channel):
    """For each test, its candidates: thresholds at quantiles of what the test looks at."""
    values = np.concatenate([node[channel] for node in nodes])
    steps = np.concatenate([np.abs(np.diff(node[channel])) for node in nodes])
    interval = nodes[0]["time"].diff().dt.total_seconds().median()
    sizes = np.unique(np.quantile(steps, 1 - TAILS))
    low, high = values.min(), values.max()
    spans = [interval * count for count in (3, 10, 30)]
    return [
        [partial(_range, span=(edge, high)) for edge in np.quantile(values, TAILS)],
        [partial(_range, span=(low, edge)) for edge in np.quantile(values, 1 - TAILS)],
        [partial(_spike, size=size) for size in sizes],
        [partial(qartod.rate_of_change_test, threshold=size / interval) for size in sizes],
        [
            partial(
                qartod.flat_line_test, suspect_threshold=span, fail_threshold=span, tolerance=flat
            )
            for span, flat in product(spans, (1e-9, *np.quantile(steps[steps > 0], [0.25, 0.75])))
        ],
    ]


def _range(values, times, span):
    return qartod.gross_range_test(values, fail_span=span)


def _spike(values, times, size):
    return qartod.spike_test(values, suspect_threshold=size)


def _flags(test, nodes, channel):
    flags = np.zeros(sum(map(len, nodes)), bool)
    for node in nodes:
        codes = test(node[channel].to_numpy(writable=True), node["time"].to_numpy())
        flags[node["row"].to_numpy()] = np.isin(codes, [3, 4])
    return flags
