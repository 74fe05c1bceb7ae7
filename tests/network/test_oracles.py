"""The quick statistics and searches, each beside a plain one."""

import numpy as np
import polars as pl
import pytest
from network.logs import daily, network, scan
from scipy.spatial.distance import cdist

from motewatch.network import tails
from motewatch.network.nearest import nearest
from motewatch.network.sample import Sampler
from motewatch.network.series import Series

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=301).round(1)


def test_running_median():
    plain = [np.median(VALUES[i - 2 : i + 3]) for i in range(2, 299)]
    np.testing.assert_array_equal(tails.running_median(VALUES)[2:-2], plain)


def test_running_mean():
    plain = [VALUES[np.clip(i - 4, 0, 293) :][:8].mean() for i in range(301)]
    np.testing.assert_allclose(tails.running_mean(VALUES, 8), plain, atol=1e-12)


def test_quantiles():
    shares = [0, 0.1, 0.5, 0.99, 1]
    assert (
        tails.quantiles(VALUES, *shares) == np.quantile(VALUES, shares, method="nearest").tolist()
    )


def test_the_tail_limit_of_a_gaussian_is_five_sigma():
    assert tails.tail_limit(np.abs(RANDOM.normal(size=100_000))) == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize(("count", "share"), [(3, 1), (200, 1), (3000, 0.99)])
def test_nearest(count, share):
    points = RANDOM.uniform(size=(count, 2))
    plain = cdist(points, points).argsort(axis=1)[:, 1:9]
    assert (nearest(points, 8) == plain).mean() >= share


@pytest.mark.parametrize("rows", [50, 5000])
def test_series_sort_by_node_then_time_and_keep_ties(rows):
    node, time = RANDOM.integers(0, 9, (2, rows))
    series = Series(node.astype(np.int32), time, np.zeros((rows, 1)), np.arange(rows))
    assert series.sorted().ticket.tolist() == sorted(range(rows), key=lambda i: (node[i], time[i]))


def test_the_sample_is_bounded_and_spread_over_the_log_and_the_day():
    time = np.arange(2_000_000) * 300_000_000
    kept = time[Sampler(np.array([len(time)]), time[-1:], 3).keeps(np.zeros(len(time), int), time)]
    assert 60_000 < len(kept) < 70_000
    for bins in kept * 10 // time[-1], kept // 3_600_000_000 % 24:
        counts = np.bincount(bins)
        assert counts.min() > 0.8 * counts.mean()


def test_neighbours_are_the_nodes_that_move_together():
    rooms = [daily(4, swing=3) + RANDOM.normal(0, 0.15, 4 * 288).cumsum() for _ in range(3)]
    model = scan(network(rooms[i % 3] + RANDOM.normal(0, 0.1, 4 * 288) for i in range(30))).model
    room = np.array([int(node[1:]) % 3 for node in model.nodes])
    assert (room[model.neighbours] == room[:, None]).all()


def test_the_expected_value_is_the_median_of_the_healthy_neighbours():
    columns = [
        daily(seed=seed) * gain + bias
        for seed, (gain, bias) in enumerate(RANDOM.uniform(1, 2, (6, 2)))
    ]
    truth = columns[0].copy()
    columns[0][1000:1100] += 20
    columns[1][900:1200] = 0  # one neighbour is broken, and one is silent
    frame = network(columns).filter(
        (pl.col("node") != "n2") | (pl.int_range(pl.len()) % 4032 < 900)
    )
    result = scan(frame)
    model, links = result.model, result.model.links[0, :, 0]
    predictions = [
        link["bias"] + link["gain"] * columns[other][1001:1100]
        for other, link in zip(model.neighbours[0], links, strict=True)
        if other > 2
    ]
    expected = result.readings["qc_expected"][1001:1100]
    np.testing.assert_allclose(expected, np.median(predictions, axis=0))
    np.testing.assert_allclose(expected, truth[1001:1100], atol=1)
