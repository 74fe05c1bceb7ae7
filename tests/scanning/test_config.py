"""What a user knows of a channel, on all nodes or on some."""

import numpy as np
import polars as pl
import pytest
from site_log import site

from motewatch import ChannelFacts, InputError, scan

TOML = """
[channels.TEMP]
unit = "°C"
name = "Air temperature"
max = 100
[channels.TEMP.nodes."n[12]"]
max = 19
[channels.TEMP.nodes.n2]
judge = false
"""


def test_a_file_dicts_and_facts_say_the_same(tmp_path):
    (path := tmp_path / "config.toml").write_text(TOML, "utf-8")
    nodes = {"n[12]": {"max": 19}, "n2": {"judge": False}}
    facts = {"unit": "°C", "name": "Air temperature", "max": np.float64(100), "nodes": nodes}
    typed = ChannelFacts(**facts | {"nodes": {k: ChannelFacts(**v) for k, v in nodes.items()}})
    result = scan(site.log, config=path)
    for config in ({"TEMP": facts}, {"channels": {"TEMP": facts}}, {"TEMP": typed}):
        assert scan(site.log, config=config).readings.equals(result.readings)
    node, hot = pl.col("node"), pl.col("temp") > 19
    assert set(result.readings.filter(node == "n1", hot)["temp_qc"]) == {4}
    assert set(result.readings.filter(node == "n2")["temp_qc"]) == {2}
    assert set(result.readings.filter(node > "n2")["temp_qc"]) == {1}
    assert set(result.readings["hum_qc"]) == {1}
    told = result.incidents["explanation"][0]
    assert "Air temperature" in told and "°C" in told


def test_a_sensitivity_divides_the_limits_of_its_own_sensors():
    config = {"temp": {"sensitivity": 2, "nodes": {"n1": {"sensitivity": 0.5}, "new": {"min": 3}}}}
    plain = scan(site.log).model
    factors = np.array([[2, 1], [0.5, 1], [2, 1], [2, 1], [2, 1]]) * 3
    for model in (None, plain):
        result = scan(site.log, config=config, sensitivity=3, model=model)
        np.testing.assert_allclose(result.model.profiles["step"], plain.profiles["step"] / factors)
        assert any(f.understood == "no node matches new" for f in result.source.findings)
    assert result.model.including(["new"]).profiles["least"][:, 0].tolist() == [-np.inf] * 5 + [3]
    back = scan(site.log, model=result.model, config={}, sensitivity=1).model
    np.testing.assert_allclose(back.profiles["step"], plain.profiles["step"])


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"temp": {"maximum": 3}}, "maximum"),
        ({"temp": {"sensitivity": 0}}, "above 0"),
        ({"temp": {"min": 5, "nodes": {"n1": {"max": 3}}}}, "min must be below"),
        ({"tmp": {"max": 3}}, "names 'tmp'"),
    ],
)
def test_a_mistake_is_named(config, cause):
    with pytest.raises(InputError, match=cause):
        scan(site.log, config=config)


def test_a_plot_of_a_period():
    result = scan(site.log)
    [line, *_] = result.plot_node("n1", ["temp"], "2024-05-03", "2024-05-04").axes[0].lines
    assert len(line.get_xdata()) == 288
    assert len(result.plot_node("n1", start=site.at(11)).axes[0].lines[0].get_xdata()) == 144
    with pytest.raises(InputError, match="no readings in that period"):
        result.plot_node("n1", end="2020-01-01")


def test_columns_with_no_header_can_be_named(cli, tmp_path):
    site.log.write_csv(log := tmp_path / "log.csv", include_header=False)
    assert cli("scan", log, "--names", ",mote,temp,hum", "--out", tmp_path / "out").returncode == 0
    found = pl.read_csv(tmp_path / "out/readings.csv", try_parse_dates=True)
    assert found.select(site.log.columns).equals(site.log)
    assert scan(log, names=["t", "id", "a (°C)", "b"]).source.units == {"a (°C)": "°C"}
    with pytest.raises(InputError, match=r"--names has 2 names, but .* has 4 columns"):
        scan(log, names="temp,hum")
