import tracemalloc

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from motewatch import InputError
from motewatch.simulate import CHANNELS, FAULTS, Deployment, simulate
from motewatch.simulate.randomness import CounterRng


def labelled(simulation):
    return simulation.readings.with_columns(simulation.labels)


def test_the_seed_settles_everything():
    assert_frame_equal(labelled(simulate(days=2)), labelled(simulate(days=2)))
    assert not simulate(days=2, seed=1).readings.equals(simulate(days=2).readings)


def test_the_log_is_typed_ordered_jittered_quantised_and_lossy():
    readings = simulate(faults=False).readings
    assert readings.schema == {"time": pl.Datetime("us"), "node": pl.String} | dict.fromkeys(
        CHANNELS, pl.Float64
    )
    assert readings["time"].is_sorted()
    assert 0.97 < readings.height / (24 * 14 * 288) < 0.99
    gaps = readings.filter(node="n01")["time"].diff().dt.total_seconds()
    assert gaps.median() == 300
    assert gaps.filter(gaps < 400).n_unique() > 5
    assert readings["humidity"].equals(readings["humidity"].round(1))


@pytest.mark.parametrize("by", ["node", "time"])
@pytest.mark.parametrize("rows", [500, 3000])
def test_pieces_make_the_whole(by, rows):
    pieces = list(Deployment(9, 6, 900, seed=3).pieces(rows, by))
    whole = simulate(9, 6, 900, seed=3)
    assert len(pieces) > 1
    assert max(piece.readings.height for piece in pieces) <= rows
    assert_frame_equal(pl.concat(map(labelled, pieces)), labelled(whole), check_row_order=False)
    truth = pl.concat(piece.truth for piece in pieces).unique()
    assert_frame_equal(truth, whole.truth, check_row_order=False)


@pytest.mark.parametrize(("nodes", "days", "interval"), [(5000, 70, 300), (1, 1158, 1)])
def test_a_piece_of_100_million_readings_needs_little_memory(nodes, days, interval):
    tracemalloc.start()
    piece = next(Deployment(nodes, days, interval).pieces(100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert piece.readings.height > 70_000
    assert peak < 60e6


@pytest.mark.parametrize("seed", range(3))
def test_truth_and_labels_tell_exactly_what_was_changed(seed):
    simulation = simulate(seed=seed)
    clean = simulate(seed=seed, faults=False, events=False)
    assert clean.truth.is_empty()
    assert set(simulation.truth["kind"]) == {*FAULTS, "silent", "event"}
    both = labelled(simulation).join(clean.readings, on=["time", "node"], suffix="_clean")
    change = {name: (pl.col(name) - pl.col(f"{name}_clean")).abs() for name in CHANNELS}
    assert both.filter(pl.col("label").is_null(), sum(change.values()) > 0).is_empty()
    covered = 0
    for kind, nodes, channel, start, end in simulation.truth.iter_rows():
        rows = labelled(simulation).filter(
            pl.col("node").is_in(nodes.split()), pl.col("time").is_between(start, end, "left")
        )
        covered += rows.height
        assert set(rows["label"]) == (set() if kind == "silent" else {kind})
        sizes = both.join(rows, on=["time", "node"], how="semi").select(**change).max()
        if kind == "stuck":
            assert rows[channel].n_unique() == 1
        elif kind != "silent" and sizes[channel].item() is not None:
            assert sizes[channel].item() > 2
            assert sizes.drop(channel).row(0) == (0, 0)
    assert covered == simulation.labels.count()


def test_events_are_local_or_everywhere():
    simulation = simulate()
    groups = simulation.truth.filter(kind="event")["nodes"].str.split(" ")
    assert set(groups.list.len()) == {4, 24}
    for group in groups.filter(groups.list.len() == 4):
        places = simulation.positions.filter(pl.col("node").is_in(list(group))).drop("node")
        assert np.ptp(places.to_numpy(), axis=0).max() < 30


def test_near_nodes_share_more_weather_than_far_ones():
    simulation = simulate(100, interval=1800, faults=False, events=False, loss=0)
    values = simulation.readings.sort("node", "time")["temperature"].to_numpy().reshape(100, -1)
    places = simulation.positions.drop("node").to_numpy()
    distance = np.linalg.norm(places[:, None] - places, axis=2)
    apart = (values[:, None] - values).std(axis=2)
    assert apart[(distance > 0) & (distance < 12)].mean() < 0.7 * apart[distance > 60].mean()


def test_dice_are_normal_and_independent():
    draws = CounterRng(0).normal("test", np.arange(50_000), np.arange(4))
    assert np.allclose(np.cov(np.hstack([draws[1:], draws[:-1]]).T), np.eye(8), atol=0.03)
    assert np.mean(draws**4) == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("steps", [1, 2, 7, 60])
def test_the_shortest_logs(steps):
    assert simulate(2, steps, 86400, faults=False, loss=0).readings.height == 2 * steps
    assert simulate(1, steps, 86400, loss=0).readings.height <= steps


@pytest.mark.parametrize("bad", [{"nodes": 0}, {"days": 0}, {"interval": 0}, {"loss": 1}])
def test_impossible_requests_are_refused(bad):
    with pytest.raises(InputError):
        simulate(**bad)
