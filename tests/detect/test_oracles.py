"""The quick statistics and searches, each beside a plain one."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from detect.logs import daily, network, scan
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import norm

from motewatch.detect import statistics
from motewatch.detect.days import DAY, days_of, habitual
from motewatch.detect.learning.sample import Sampler
from motewatch.detect.neighbours.grid import on_grid
from motewatch.detect.neighbours.nearest import nearest, nearest_on_map
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.numerics.spans import firsts_from, ranges, take_spans
from motewatch.numerics.spreading import phase_of

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=301).round(1)


def test_running_median():
    plain = [np.median(VALUES[i - 2 : i + 3]) for i in range(2, 299)]
    np.testing.assert_array_equal(statistics.running_median(VALUES)[2:-2], plain)


def test_running_mean():
    plain = [VALUES[np.clip(i - 4, 0, 293) :][:8].mean() for i in range(301)]
    np.testing.assert_allclose(statistics.running_mean(VALUES, 8), plain, atol=1e-12)


@given(
    st.lists(st.floats(allow_nan=False) | st.sampled_from([0, 1, 2.5]), min_size=1), st.floats(0, 1)
)
def test_a_quantile_is_what_sorting_gives(values, share):
    plain = sorted(values)[int(share * (len(values) - 1) + 0.5)]
    assert statistics.quantile(np.array(values, float), share) == plain


@pytest.mark.parametrize("values", [RANDOM.normal(size=5000), np.arange(5000.0) % 50, VALUES])
def test_quantiles_of_many_values(values):
    for share in 0, 0.002, 0.1, 0.5, 0.99, 1:
        plain = np.sort(values)[int(share * (len(values) - 1) + 0.5)]
        assert statistics.quantile(values, share) == plain
    assert statistics.quantile(np.array([np.nan, 1, np.nan]), 0.5) == np.inf


def test_a_habit_is_what_two_days_in_three_reach_at_the_same_hours():
    time = np.sort(RANDOM.integers(0, 20 * DAY, 3000))
    sizes = RANDOM.exponential(size=3000) * (1 + 3 * ((time - time[0]) % DAY < DAY // 6))
    day, slot = np.divmod((time - time[0]) // (DAY // 6), 6)
    table = np.array([[sizes[(day == d) & (slot == s)].max() for d in range(20)] for s in range(6)])
    nearly_always = np.sort(table.max(axis=0))[1]
    assert habitual(days_of(time, True), sizes) == max(np.sort(table)[:, 6].max(), nearly_always)


def test_the_tail_limit_of_a_gaussian_is_five_sigma():
    exact = norm.ppf(np.linspace(0.5, 1, 4000, endpoint=False))
    assert statistics.tail_limit(exact) == pytest.approx(5, abs=0.06)


@pytest.mark.parametrize(("count", "share"), [(3, 1), (200, 1), (3000, 0.99)])
def test_nearest(count, share):
    points = RANDOM.uniform(size=(count, 2))
    plain = cdist(points, points).argsort(axis=1)[:, 1:9]
    assert (nearest(points, 8) == plain).mean() >= share
    assert (nearest_on_map(points, 8) == plain).all()


def test_a_node_is_not_its_own_neighbour_where_places_coincide():
    assert (nearest_on_map(np.zeros((20, 2)), 8) != np.arange(20)[:, None]).all()


@pytest.mark.parametrize("rows", [50, 5000])
def test_series_sort_by_node_then_time_and_keep_ties(rows):
    node, time = RANDOM.integers(0, 9, (2, rows))
    series = Series(node.astype(np.int32), time, np.zeros((rows, 1)), np.arange(rows))
    assert series.sorted().ticket.tolist() == sorted(range(rows), key=lambda i: (node[i], time[i]))


def test_the_sample_is_bounded_and_spread_over_the_log_and_the_day():
    time = np.arange(2_000_000) * 300_000_000
    zero, count = np.zeros(1, int), np.array([len(time)])
    kept = time[ranges(*Sampler(count, time[-1:], 3).spans(time, zero, zero, count)[1:])]
    assert 120_000 < len(kept) < 140_000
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


def test_the_sample_is_the_blocks_whose_phase_is_below_the_share():
    time, ends = np.sort(RANDOM.integers(-(10**12), 10**13, (2, 90_000))).ravel(), [90_000, 180_000]
    sampler = Sampler(np.array([180_000, 800_000]), np.array([10**13] * 2), 3)
    _, start, end = sampler.spans(time, np.arange(2), np.array([0, 90_000]), np.array(ends))
    plain = phase_of(time // sampler.block) < sampler.shares.repeat(90_000)
    np.testing.assert_array_equal(ranges(start, end), np.flatnonzero(plain))
    pairs = np.arange(89_000)
    hoped = sampler.may_keep(np.zeros_like(pairs), time[pairs], time[pairs + 200])
    assert hoped[np.convolve(plain[:89_200], np.ones(201), "valid") > 0].all()
    assert not hoped.all()


def test_spans_are_searched_and_taken_as_their_rows_would_be():
    start, end = np.sort(RANDOM.integers(0, 301, (2, 40)), axis=0)
    times, at = np.sort(RANDOM.integers(0, 100, 301)), RANDOM.integers(-5, 105, 40)
    plain = [a + times[a:b].searchsorted(t) for a, b, t in zip(start, end, at, strict=True)]
    assert firsts_from(times, start, end, at).tolist() == plain
    rows = [row for span in zip(start, end, strict=True) for row in range(*span)]
    table = RANDOM.integers(0, 99, (301, 3)).astype(np.int8)
    taken = take_spans(start, end, VALUES, table)
    assert [part.tolist() for part in taken] == [VALUES[rows].tolist(), table[rows].tolist()]


def test_the_grid_holds_the_mean_of_what_passed():
    node, time = np.sort(RANDOM.integers(0, 3, 301)).astype(np.int32), RANDOM.integers(0, 50, 301)
    series = Series(node, time, VALUES[:, None].copy(), time).sorted()
    cells, edges = np.zeros((301, 1), VERDICT), np.array([10, 10, 25])
    cells["flag"] = RANDOM.choice([1, 4], (301, 1))
    grid, bins = on_grid(series, cells, 3, edges), edges.searchsorted(series.time, "right")
    assert np.isnan(grid[:, 0, 1]).all()
    for own, bin_ in product(range(3), (0, 2, 3)):
        kept = (series.node == own) & (bins == bin_) & (cells["flag"][:, 0] == 1)
        assert grid[own, 0, bin_] == pytest.approx(series.values[kept].mean())
