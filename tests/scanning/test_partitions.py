"""A scan in partitions writes the very bytes that a scan in memory does."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from motewatch import ChannelFacts, InputError, scan
from motewatch.detect.learning import sample
from motewatch.detect.neighbours.nearest import nearest
from motewatch.detect.readings.series import Series
from motewatch.scanning.partitions.disk.store import Store, store_piece, take_inventory
from motewatch.scanning.partitions.disk.workspace import Workspace
from motewatch.scanning.partitions.groups import split
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.simulate import simulate
from motewatch.tables import limits

FEW = simulate(nodes=6, days=3, seed=1).readings
TIME = pl.col("time")
LOGS = {
    "by node": FEW.sort("node", "time"),
    "shuffled, with repeated times": FEW.with_columns(TIME.dt.truncate("10m")).sample(
        fraction=1, shuffle=True, seed=0
    ),
    "overlapping exports": pl.concat([FEW[:3000], FEW[1000:]]),
    "a mark in two blocks": FEW.with_columns(
        pl.when(pl.int_range(pl.len()) % 3000 != 9).then("temperature").otherwise(999)
    ),
    "one node": FEW.filter(node="n1"),
    "no clock": FEW.drop("time"),
    "times of day": FEW.with_columns(TIME.dt.to_string("%H:%M:%S")),
    "a fraction of a second only at the end": FEW.with_columns(
        pl.when(TIME.max() == TIME).then(TIME + timedelta(milliseconds=5)).otherwise(TIME)
    ),
    "a stray time, and a node of one reading": pl.concat(
        [FEW, FEW[:1].with_columns(TIME - timedelta(days=20_000), node=pl.lit("=1+1"))]
    ),
    "a time in the far future": FEW.with_columns(
        pl.when(pl.int_range(pl.len()) == 9).then(TIME + timedelta(days=30_000)).otherwise(TIME)
    ),
    "carried text and gaps": FEW.with_columns(
        note=pl.when(pl.col("humidity") > 70).then(pl.lit('a "b",\nc')),
        pressure=pl.when(pl.col("temperature") < 15).then("pressure"),
    ),
    "long form": pl.concat([FEW[:1500], FEW[:5]]).unpivot(index=["time", "node"]).sort("time"),
    "nodes written once": FEW.sort("node", "time").with_columns(
        pl.when(pl.col("node").is_first_distinct()).then("node")
    ),
    "positions in the log": FEW.join(simulate(nodes=6, days=1).positions, on="node"),
}


@pytest.fixture
def both(tmp_path, partitions, assert_same, monkeypatch):
    """Scans in memory and in partitions, and checks that they agree."""
    monkeypatch.setattr(limits, "BLOCK_BYTES", 60_000)

    def check(source, **options):
        held = scan(source, out=tmp_path / "held", **options)
        partitions(Sizes(values=3_000, nodes=10, windows=3))
        cut = scan(source, out=tmp_path / "cut", **options)
        assert_same(tmp_path / "cut", tmp_path / "held")
        assert (cut.flags, cut.extent) == (held.flags, held.extent)
        assert cut.incidents.equals(held.incidents)
        assert cut.source.findings == held.source.findings
        return cut

    return check


def test_groups_and_windows_change_nothing(log, world, whole, tmp_path, partitions, assert_same):
    partitions()
    outputs = scan(log, out=tmp_path)
    assert_same(tmp_path, whole)
    assert outputs.extent[:3] == (world.readings.height, 48, 0)


@pytest.mark.parametrize("name", LOGS)
def test_logs_of_any_order_and_clock(name, both, tmp_path):
    LOGS[name].write_csv(tmp_path / "log.csv")
    both(tmp_path / "log.csv", clean=True)


@pytest.mark.parametrize(
    "options",
    [
        {"neighbours": False, "sensitivity": 2},
        {"format": "parquet", "clean": True},
        {"positions": simulate(nodes=6, days=1).positions},
        {"timezone": "Europe/Zurich"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options(both, options):
    both(FEW, **options)


@pytest.mark.parametrize("zone", [None, "Europe/Zurich"])
def test_an_autumn_night_across_blocks(both, tmp_path, monkeypatch, zone):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2_000)
    monkeypatch.setattr(limits, "BLOCK_CELLS", 160)
    local = (TIME + timedelta(days=194, hours=20)).dt.replace_time_zone("UTC")
    local = local.dt.convert_time_zone("Europe/Zurich").dt.replace_time_zone(None)
    FEW[:600].with_columns(local).write_csv(tmp_path / "log.csv")
    times = pl.read_csv(both(tmp_path / "log.csv", timezone=zone).paths[0], try_parse_dates=True)
    if zone:
        assert times.filter(node="n1")["time"].is_sorted()
    else:
        assert times["time"].equals(FEW[:600].select(local)["time"])


def test_netcdf(both, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_CELLS", 4000)
    rows = FEW.with_columns(TIME.dt.truncate("5m")).unique(["time", "node"]).to_pandas()
    rows.set_index(["node", "time"]).to_xarray().to_netcdf(tmp_path / "log.nc")
    assert both(tmp_path / "log.nc").extent.rows == len(rows)


def test_a_wide_log(both):
    rows = FEW.with_columns(TIME.dt.truncate("5m"))
    both(rows.pivot("node", index="time", values="temperature"), wide=True)


def test_learning_from_a_sample(both, monkeypatch):
    unsampled = scan(FEW).model
    monkeypatch.setattr(sample, "_LEAST", 500)
    monkeypatch.setattr(sample, "_MOST", 500)
    assert (both(FEW).model.profiles["centre"] != unsampled.profiles["centre"]).any()


def test_a_model_of_other_nodes_and_channels(both):
    model = scan(FEW.filter(pl.col("node") != "n2")).model
    later = FEW.filter(pl.col("node") != "n5").select(
        "time", "node", "pressure", "temperature", dew=pl.col("humidity") / 5
    )
    assert both(later, model=model).model.nodes[-1] == "n2"


def test_damage_is_counted(both, tmp_path):
    lines = FEW.write_csv().splitlines()
    lines[1000::1000] = ["oops"] * len(lines[1000::1000])
    (tmp_path / "log.csv").write_text("\n".join(lines))
    skipped = both(tmp_path / "log.csv").source.skipped
    assert [entry.line for entry in skipped] == list(range(1001, len(lines) + 1, 1000))


def test_very_large_outputs_are_partitioned_and_name_their_source(tmp_path, partitions):
    halves = {tmp_path / "a.parquet": FEW[:3000], tmp_path / "b.parquet": FEW[3000:]}
    for path, half in halves.items():
        half.write_parquet(path)
    expected, out = scan(list(halves)).readings, tmp_path / "out"
    partitions(Sizes(values=6_000, one_file=1000))
    for _ in range(2):  # the second replaces the folder of the first
        folder = scan(list(halves), out=out).paths[0]
    assert folder == out / "readings.parquet"
    assert len(list(folder.iterdir())) == 3
    found = pl.read_parquet(folder)
    assert found.drop("source_file", "source_row").equals(expected)
    origins = [(str(path), row) for path, half in halves.items() for row in range(half.height)]
    assert found.select("source_file", "source_row").rows() == origins

    assert pl.read_csv(scan(list(halves), out=out, format="csv").paths[0]).height == FEW.height
    assert not folder.exists()


def test_bad_input_leaves_nothing(tmp_path, partitions):
    partitions()
    with pytest.raises(InputError, match="the config names 'rain'"):
        scan(FEW, out=tmp_path / "out", config={"rain": ChannelFacts(min=0)})
    assert not any((tmp_path / "out").iterdir())


@pytest.mark.parametrize(("most", "cut"), [(5 * FEW.height, False), (5 * FEW.height - 1, True)])
def test_size_alone_chooses_the_way(tmp_path, monkeypatch, most, cut):
    monkeypatch.setattr(limits, "HELD_VALUES", most)
    seen = []
    scan(FEW, out=tmp_path, progress=lambda *_: seen.extend(tmp_path.glob(".motewatch-work-*")))
    assert bool(seen) == cut


def test_groups_keep_neighbours_together():
    neighbours = nearest(np.random.default_rng(0).random((5000, 2)), 8)
    ones = np.ones(5000, int)
    groups = split(neighbours, ones, ones, limit=1000, workers=3)
    assert sorted(np.concatenate([rows[:own] for rows, own in groups])) == list(range(5000))
    assert 6 <= len(groups) <= 12
    for rows, own in groups:
        assert set(neighbours[rows[:own]].ravel()) <= set(rows)
        assert len(rows) <= 1000
    assert sum(len(rows) for rows, _ in groups) < 1.3 * 5000


def test_windows_are_even_when_time_is_not(tmp_path):
    time = np.sort(np.random.default_rng(0).pareto(0.5, (4, 10_000)) * 1e6).astype(int).ravel()
    node, rows = np.arange(4, dtype=np.int32).repeat(10_000), np.arange(len(time))
    work = Workspace(tmp_path)
    store_piece(work, "piece", Series(node, time, np.zeros((len(time), 1)), rows), list("abcd"))
    take_inventory(["piece"], work)
    store = Store(work, ["piece"], np.array([-1, 1, -1, 0]), 1)
    taken = [store.within(window).ticket for window in store.windows(10)]
    assert sorted(np.concatenate(taken)) == rows[node % 2 == 1].tolist()
    assert max(map(len, taken)) < 1.25 * 2000
