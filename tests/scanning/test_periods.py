"""A state that carries on from period to period, and keeps learning."""

import msgspec
import numpy as np
import polars as pl
import pytest
from site_log import site

from motewatch import InputError, scan
from motewatch.detect.readings.series import Series
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.scanning.periods.history import Thinning

LOG = site.changed(site.log, site.during("n1", 8.7, 9.4), temp=12.5)
SMALL = Sizes(values=6_000, nodes=30, windows=2)


def days(start, end, log=LOG):
    return log.filter(pl.col("time").is_between(site.at(start), site.at(end), "left"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def period(tmp_path):
    def run(log, out, **options):
        return scan(log, state=tmp_path / "state.mw", out=tmp_path / out, **options)

    return run


def test_a_short_period_is_judged_by_all_that_came_before(period, tmp_path):
    period(days(0, 9), "1")
    hour = site.changed(days(9, 9.05), site.during("n2", 9.02, 9.02), temp=90.0)
    assert scan(hour).flags == {2: hour.height}
    found = pl.read_csv(period(hour, "2").paths[0])
    assert set(found.filter(node="n1")["temp_qc"]) == {4}
    assert found.filter(node="n2")["temp_qc"].to_list() == [1, 1, 1, 4, 1, 1, 1]


def test_it_keeps_learning_as_nodes_and_channels_come_and_go(period):
    first = period(days(0, 4).filter(pl.col("node") != "n0").drop("hum"), "1")
    second = period(days(4, 8).filter(pl.col("node") != "n4"), "2")
    assert first.model.nodes == ("n1", "n2", "n3", "n4")
    assert second.model.nodes == (*first.model.nodes, "n0") and set(second.flags) == {1}
    assert (second.model.neighbours[-1] >= 0).any()
    assert second.incidents.select("node", "kind").rows() == [("n4", "silent")]


@pytest.mark.parametrize("saved", [False, True])
def test_any_finished_period_gives_the_same_outputs_and_leaves_the_state(period, tmp_path, saved):
    options = {"model": scan(LOG).model} if saved else {}
    for n in range(3):
        period(days(4 * n, 4 * n + 4), f"{n}", **options)
    state = (tmp_path / "state.mw").read_bytes()
    for n in (2, 0, 1):
        period(days(4 * n, 4 * n + 4), "again", **options)
        assert contents(tmp_path / "again") == contents(tmp_path / f"{n}")
        assert (tmp_path / "state.mw").read_bytes() == state


def test_a_log_that_has_grown_takes_the_place_of_its_periods(period, tmp_path):
    period(days(0, 4), "1")
    period(days(4, 6), "2")
    assert set(period(days(4, 8), "2").flags) == {1}
    period(LOG, "all")
    scan(LOG, out=tmp_path / "once")
    assert contents(tmp_path / "all")["readings.csv"] == contents(tmp_path / "once")["readings.csv"]


def test_a_part_of_a_period_is_refused_and_nothing_is_lost(period, tmp_path):
    period(days(0, 8), "1")
    state = (tmp_path / "state.mw").read_bytes()
    for part in (days(2, 3), days(0, 8).filter(node="n1")):
        with pytest.raises(InputError, match="no period that it remembers"):
            period(part, "2")
    with pytest.raises(InputError, match="give another --state"):
        period(LOG.with_columns(pl.col("node") + "x"), "2")
    assert (tmp_path / "state.mw").read_bytes() == state


def test_partitions_give_the_same_with_a_state_notes_and_filling(tmp_path, partitions, assert_same):
    log = site.changed(LOG.filter(~site.during("n3", 7, 7.1)), site.during("n4", 5, 5.2), hum=None)
    log = site.changed(log, site.during("n2", 6, 9.99), temp=pl.col("temp") + site.days() - 6)
    log = site.changed(log, site.during("n0", 7, 7.02), temp=pl.col("temp") + 9).sort("time")
    notes = [
        site.note("reject", None, "hum", 2, 2.1),
        site.note("calibrated", "n2", "temp", 6),
        site.note("calibrated", "n2", "temp", 9.99, 10.02),
        site.note("accept", "n0", None, 6.9, 7.1),
        site.note("visit", "n3", None, 11, 11.1),
    ]
    for way in ("held", "cut"):
        options = {"state": tmp_path / f"{way}.mw", "notes": notes, "fill": True}
        scan(days(0, 4, log).filter(pl.col("node") != "n0"), out=tmp_path / f"{way}1", **options)
        scan(days(4, 12, log), out=tmp_path / f"{way}2", **options)
        partitions(SMALL)
    assert "drift" in pl.read_csv(tmp_path / "held2/filled.csv")["temp_fill"]
    assert_same(tmp_path / "cut1", tmp_path / "held1")
    assert_same(tmp_path / "cut2", tmp_path / "held2")


def test_partitions_write_the_same_netcdf(tmp_path, partitions):
    import xarray

    for way in ("held", "cut"):
        scan(LOG, out=tmp_path / way, format="netcdf", fill=True)
        partitions(SMALL)
    for name in ("readings.nc", "filled.nc"):
        held, cut = (xarray.load_dataset(tmp_path / way / name) for way in ("held", "cut"))
        assert held.identical(cut)


def test_the_history_is_bounded_and_keeps_old_days_and_more_new_ones():
    day, kept = 100, Series.empty(1)
    for month in range(24):
        time = np.append(kept.time, np.arange(30 * day) + month * 30 * day)
        series = Series(np.zeros(len(time), np.int32), time, np.zeros((len(time), 1)), time)
        kept = Thinning(60 * day, day, int(time[-1])).of(series)
    by_half_year = np.bincount(kept.time // (180 * day)) / day
    assert by_half_year.sum() == 60 and 1 <= by_half_year[0] < by_half_year[-1] / 4


def test_a_state_of_format_1_is_carried_on(request, tmp_path):
    folder, state = request.path.parent, tmp_path / "state.mw"
    for options in ({"model": folder / "format_1_model.mw"}, {}):
        state.write_bytes((folder / "format_1_state.mw").read_bytes())
        log = days(9, 12).filter(pl.col("node") < "n3")
        outputs = scan(log, state=state, out=tmp_path / "out", **options)
        assert pl.read_csv(outputs.paths[0]).filter(node="n1")["qc_kind"][0] == "stuck"
        assert outputs.incidents.filter(kind="stuck")["start"][0] < site.at(9)


def test_a_state_of_format_2_is_carried_on_with_its_history(request, period, tmp_path):
    """It was left by `days(6, 9)` of three nodes. An hour alone would be too short to judge."""
    (tmp_path / "state.mw").write_bytes(request.path.with_name("format_2_state.mw").read_bytes())
    outputs = period(days(9, 9.05).filter(pl.col("node") < "n3"), "out")
    found = pl.read_csv(outputs.paths[0])
    assert set(found.filter(node="n1")["qc_kind"]) == {"stuck"}
    assert set(found.filter(pl.col("node") != "n1")["qc_flag"]) == {1}
    assert outputs.incidents.filter(kind="stuck")["start"][0] < site.at(9)


def test_a_later_format_is_refused(period, tmp_path):
    later = b"motewatch scan state\n" + msgspec.msgpack.encode({"version": 3})
    (tmp_path / "state.mw").write_bytes(later)
    with pytest.raises(InputError, match="from a later motewatch"):
        period(LOG, "out")


def test_a_saved_model_says_when_it_no_longer_fits():
    model = scan(site.log).model

    def told(log):
        return [f.understood for f in scan(log, model=model).source.findings if f.topic == "model"]

    assert told(LOG) == []
    [fahrenheit] = told(LOG.with_columns(pl.col("temp") * 1.8 + 32))
    assert "no longer fit" in fahrenheit and "of temp" in fahrenheit and "hum" not in fahrenheit
    assert "half of the nodes" in told(LOG.with_columns(pl.col("node") + "x"))[0]


def test_one_stay_that_fills_much_of_a_first_period_is_not_learnt_as_normal():
    coarse = site.log.filter(node="n0").select("time", "node", (pl.col("temp") / 4).round(1))
    start = coarse.filter(site.during("n0", 4, 4))["temp"][0]
    found = scan(site.changed(coarse, site.during("n0", 4, 9), temp=start)).readings
    assert set(found.filter(site.during("n0", 4.5, 9))["qc_kind"]) == {"stuck"}
