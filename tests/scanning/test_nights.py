"""Carrying on from the nodes' last state."""

from datetime import datetime
from functools import partial

import polars as pl
import pytest

import motewatch
from motewatch import InputError, scan

MIDNIGHT = datetime(2025, 4, 16)
EARLY = pl.col("time") < MIDNIGHT


@pytest.fixture(scope="module")
def readings(world):
    """n01 sticks just before midnight, n02 is silent over it, and a new node comes on each day."""
    time, node = pl.col("time"), pl.col("node")
    stuck = (node == "n01") & time.is_between(datetime(2025, 4, 15, 20), datetime(2025, 4, 16, 3))
    silent = (node == "n02") & time.is_between(datetime(2025, 4, 15, 22), datetime(2025, 4, 16, 2))
    return (
        world.readings.filter(~silent)
        .with_columns(temperature=pl.when(stuck).then(12.5).otherwise("temperature"))
        .with_columns(node=pl.when(node == "n48").then(pl.format("new{}", EARLY)).otherwise(node))
    )


@pytest.fixture(params=["in memory", "in partitions"])
def way(request, partitions):
    if request.param == "in partitions":
        partitions()


def test_two_nights_are_judged_as_one_log(readings, whole, tmp_path, way):
    model, state = whole / "model.mw", tmp_path / "state.mw"
    scan = partial(motewatch.scan, hindsight=False)  # which cannot see the next night
    expected = scan(readings, model=model).readings.filter(~EARLY)
    afresh = scan(readings.filter(~EARLY), model=model).readings
    scan(readings.filter(EARLY), model=model, state=state, out=tmp_path / "1")
    night = scan(
        readings.filter(~EARLY), model=model, state=state, out=tmp_path / "2", format="parquet"
    )
    found = pl.read_parquet(night.paths[0])

    assert found.filter(node="n01")["qc_kind"][0] == "stuck"
    assert afresh.filter(node="n01")["qc_kind"][0] != "stuck"
    # Only the first night's last readings differ: they could not wait for their neighbours.
    assert (found["qc_flag"] == expected["qc_flag"]).mean() > 0.999
    assert night.incidents.filter(node="n02", kind="silent")["start"].min() < MIDNIGHT


def test_partitions_leave_the_same_state(readings, whole, tmp_path, partitions):
    for name in ("held", "cut"):
        for night in (EARLY, ~EARLY):
            state = tmp_path / f"{name}.mw"
            scan(readings.filter(night), model=whole / "model.mw", state=state, out=tmp_path / name)
        partitions()
    for output in ("readings.csv", "incidents.csv"):
        assert pl.read_csv(tmp_path / "cut" / output).equals(
            pl.read_csv(tmp_path / "held" / output)
        )


def test_a_night_may_be_taken_again_with_a_late_row(world, whole, tmp_path, way):
    options = {"model": whole / "model.mw", "state": tmp_path / "state.mw", "out": tmp_path}
    scan(world.readings[:-1], **options)
    scan(world.readings, **options)
    assert (tmp_path / "readings.csv").read_bytes() == (whole / "readings.csv").read_bytes()


def test_a_part_of_a_night_does_not_cost_it_its_verdicts(world, whole, tmp_path, way):
    options = {"model": whole / "model.mw", "state": tmp_path / "state.mw", "out": tmp_path}
    scan(world.readings[:-1], **options)
    before = (tmp_path / "readings.csv").read_bytes()
    with pytest.raises(InputError, match="already past every reading"):
        scan(world.readings[:5_000], **options)
    with pytest.raises(InputError, match="already past most readings"):
        scan(world.readings[5_000:], **options)
    assert (tmp_path / "readings.csv").read_bytes() == before


def test_a_state_that_cannot_be_written_is_refused_first(log, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="file is not a folder"):
        scan(log, out=tmp_path / "out", state=tmp_path / "file" / "state.mw")
    assert not (tmp_path / "out").exists()


def test_readings_from_before_the_state_are_not_evaluated(world, whole, tmp_path, way):
    options = {"model": whole / "model.mw", "state": tmp_path / "state.mw", "out": tmp_path}
    scan(world.readings.filter(EARLY), **options)
    straggler = world.readings.filter(node="n03")[:1]
    night = scan(pl.concat([straggler, world.readings.filter(~EARLY)]), **options)
    assert pl.read_csv(night.paths[0])["qc_flag"][0] == 2
    assert (night.incidents["start"] > straggler["time"][0]).all()


def test_a_state_must_be_this_models(world, log, whole, tmp_path):
    state, notes = tmp_path / "state.mw", tmp_path / "notes.txt"
    scan(world.readings[:5000], state=state, out=tmp_path / "first")
    with pytest.raises(InputError, match="another model"):
        scan(world.readings[5000:], model=whole / "model.mw", state=state, out=tmp_path)
    notes.write_text("mine")
    with pytest.raises(InputError, match="not the state of a scan"):
        scan(log, state=notes, out=tmp_path)
    with pytest.raises(InputError, match="another name"):
        scan(log, state=tmp_path / "model.mw", out=tmp_path)
    state.write_bytes(state.read_bytes()[:-50])
    with pytest.raises(InputError, match="cannot read the state"):
        scan(log, model=whole / "model.mw", state=state, out=tmp_path)


def test_one_far_future_row_does_not_blind_its_node_on_later_nights(readings, whole, tmp_path):
    options = {"model": whole / "model.mw", "state": tmp_path / "state.mw", "out": tmp_path}
    wrong = readings.head(1).with_columns(pl.col("time").dt.offset_by("11y"))
    scan(pl.concat([readings.filter(EARLY), wrong]), **options)
    assert 2 not in scan(readings.filter(~EARLY), **options).flags


def test_an_overlap_with_the_last_scan_is_told(world, tmp_path, way):
    state, later = tmp_path / "state.mw", world.readings.filter(~EARLY)
    scan(world.readings.filter(EARLY), state=state, out=tmp_path / "1")
    overlap = world.readings.filter(EARLY, node="n03").tail(10)
    night = scan(pl.concat([overlap, later]), state=state, out=tmp_path / "2")
    assert night.flags[2] == 9  # the last may be a second reading of its moment
    (told,) = (each for each in night.source.findings if each.topic == "state")
    assert told.notable and told.understood.startswith("the logs of n03 begin before")
    again = scan(world.readings, state=state, out=tmp_path / "2")
    assert all(each.topic != "state" for each in again.source.findings)


@pytest.mark.parametrize("zones", [(None, "-07:00"), (None, "+07:00"), ("+07:00", None)])
def test_a_period_in_another_zone_does_not_pass_for_the_next(world, tmp_path, zones):
    state = tmp_path / "state.mw"
    scan(world.readings, state=state, out=tmp_path / "1", timezone=zones[0])
    before = state.read_bytes()
    with pytest.raises(InputError, match="give --timezone to every period or to none"):
        scan(world.readings, state=state, out=tmp_path / "2", timezone=zones[1])
    assert state.read_bytes() == before
