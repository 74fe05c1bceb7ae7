"""Saved models, settings, and what users tell us of their channels."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest
from detect.logs import daily, flagged, log, network, scan

from motewatch import ChannelFacts, InputError, load_model
from motewatch.detect import model_file
from motewatch.detect.packing import pack, unpack
from motewatch.detect.records import PROFILE


@pytest.fixture(scope="module")
def frame():
    columns = [daily(4, seed) for seed in range(3)]
    columns[0][[300, 600, 900]] += [1.1, 2, 10]
    return network(columns, y=daily(4, 9) * 2)


@pytest.fixture(scope="module")
def result(frame):
    return scan(frame)


def test_a_saved_model_judges_as_the_scan_that_learnt_it(frame, result, tmp_path):
    result.write(tmp_path)
    assert scan(frame, model=tmp_path / "model.mw").readings.equals(result.readings)


def test_a_model_learns_nothing(frame, result):
    stored = model_file.model_to_bytes(result.model)
    shifted = scan(frame.filter(node="n0").with_columns(pl.col("x") + 50), model=result.model)
    assert flagged(shifted).all()
    assert model_file.model_to_bytes(shifted.model) == stored


def test_a_model_judges_a_new_node_as_a_typical_one(frame, result):
    stranger = frame.filter(node="n0").with_columns(node=pl.lit("new"))
    assert flagged(scan(stranger, model=result.model))[900]


def test_a_model_matches_channels_by_name_in_any_case(frame, result):
    other = frame.select("time", "node", z=pl.col("y"), X=pl.col("x"))
    judged = scan(other, model=result.model).readings
    assert judged["X_qc"].equals(result.readings["x_qc"])
    assert set(judged["z_qc"]) == {2}


def test_a_model_of_something_else_is_refused(frame, result):
    with pytest.raises(InputError, match="the model judges x and y"):
        scan(frame.select("time", "node", z="x"), model=result.model)
    with pytest.raises(InputError, match="only numbers its readings"):
        scan(frame.with_columns(time=pl.int_range(pl.len())), model=result.model)


def test_damage_to_a_model_file_is_named(result, tmp_path):
    stored = model_file.model_to_bytes(result.model)
    flipped = stored[:500] + bytes([stored[500] ^ 1]) + stored[501:]
    wild = model_file.model_to_bytes(replace(result.model, neighbours=result.model.neighbours + 9))
    later = b"motewatch model\n" + msgspec.msgpack.encode((99, 0, b""))
    cases = {b"": "not a motewatch", stored[:-9]: "damaged", flipped: "checksum", later: "later"}
    for content, cause in (cases | {wild: "do not fit"}).items():
        (tmp_path / "model.mw").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load_model(tmp_path / "model.mw")


def test_sensitivity_moves_every_limit(frame, result):
    found = [np.flatnonzero(flagged(scan(frame, sensitivity=s))).tolist() for s in (0.3, 1, 1.6)]
    assert found == [[900], [600, 900], [300, 600, 900]]
    assert np.flatnonzero(flagged(scan(frame, model=result.model, sensitivity=0.3))) == [900]


@pytest.mark.parametrize(
    "setting", [{"sensitivity": 0}, {"sensitivity": np.nan}, {"detector": "x"}]
)
def test_bad_settings_are_refused(frame, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        scan(frame, **setting)


def test_a_physical_range_fails_what_is_outside_it(tmp_path):
    (tmp_path / "site.toml").write_text("[channels.X]\nmax = 24.5\n")
    values = daily(3)
    judged = scan(log(values), config=tmp_path / "site.toml").readings
    assert ((judged["qc_flag"] == 4) == pl.Series(values > 24.5)).all()


def test_a_declared_angle_wraps_and_still_shows_a_spike():
    heading = np.random.default_rng(0).normal(180, 2, 1000)
    model = scan(log(heading), config={"x": ChannelFacts(angle=True)}).model
    heading = (heading + 180) % 360
    heading[500] = 120
    assert np.flatnonzero(flagged(scan(log(heading), model=model))).tolist() == [500]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[channels.x]\nmaxi = 3", "maxi"),
        ("[channels.z]\nmax = 3", "names 'z'"),
        ("[channels.x]\nmin = 3\nmax = 2", "below its max"),
        ("channels = ", "cannot use"),
    ],
)
def test_a_mistake_in_the_config_is_named(text, cause, tmp_path):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        scan(log(daily(1)), config=tmp_path / "site.toml")


def test_clean_blanks_only_the_failed_values(frame, result):
    assert result.clean["x"].is_null().arg_true().to_list() == [600, 900]
    assert result.clean.drop("x").equals(frame.drop("x"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_each_format_opens_whole(frame, version):
    """It was learnt from `frame`, with a physical range for y."""
    model = load_model(Path(__file__).with_name(f"format_{version}.mw"))
    assert (model.nodes, model.channels) == (("n0", "n1", "n2"), ("x", "y"))
    assert model.settings.facts == {"y": ChannelFacts(max=100)}
    assert all(model.boundaries) and (model.neighbours >= 0).all()
    assert np.flatnonzero(flagged(scan(frame, model=model))).tolist() == [600, 900]


def test_a_field_that_a_file_lacks_is_off(frame, result):
    stored = pack(result.model.profiles)
    del stored["step"], stored["hold"], stored["rest_low"], stored["apart"]
    profiles = unpack(stored, PROFILE)
    assert np.isinf(profiles["step"]).all() and np.isnan(profiles["rest_low"]).all()
    assert (profiles["centre"] == result.model.profiles["centre"]).all()
    assert not flagged(scan(frame, model=replace(result.model, profiles=profiles)))[600]
