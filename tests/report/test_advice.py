"""What the summary and the ranking say of each node."""

import re

import numpy as np
import polars as pl
import pytest

from motewatch import scan
from motewatch.report import summary
from motewatch.report.page import render
from motewatch.simulate import simulate

DAY = (pl.col("time") - pl.col("time").min()).dt.total_minutes() / 1440


@pytest.fixture(scope="module")
def log():
    return simulate(nodes=6, days=8, faults=False, events=False).readings


def on(node):
    return pl.col("node") == node


def standing(result, node):
    return result.findings.visits.row(by_predicate=on(node), named=True)


def headline(result):
    return summary.headline(result.findings)[1]


def test_a_node_of_the_model_that_sent_nothing_needs_a_visit(log):
    result = scan(log.filter(~on("n4")), model=scan(log).model)
    assert headline(result) == "1 of 6 nodes needs a visit"
    assert standing(result, "n4")["reason"].startswith("silent throughout")
    assert " of 5 nodes" in summary.scope(result.findings)


def test_a_channel_that_never_had_a_value_is_not_healthy(log):
    result = scan(log.with_columns(humidity=pl.when(~on("n2")).then("humidity")))
    assert headline(result) == "1 of 6 nodes lacks a channel"
    assert "Node n2: never had a value of humidity." in summary.sentences(result.findings)


@pytest.mark.parametrize("cell", [None, "NaN", "-9999", "ok"])
def test_a_column_with_no_value_on_any_node_is_mentioned(log, tmp_path, cell):
    log.with_columns(humidity=pl.lit(cell, pl.String)).write_csv(tmp_path / "log.csv")
    said = summary.sentences(scan(tmp_path / "log.csv").findings)
    assert ("No values were found of humidity" in said) == (cell != "ok")


def test_a_sensor_that_few_nodes_carry_is_not_missed_on_the_rest(log):
    result = scan(log.with_columns(humidity=pl.when(on("n2")).then("humidity")))
    assert standing(result, "n3")["need"] == "healthy"
    assert standing(result, "n3")["reason"].endswith("has no humidity")


def test_a_node_that_has_long_been_well_needs_no_visit():
    log = simulate(nodes=5, days=24, faults=False, events=False).readings
    broken = on("n2") & DAY.is_between(3, 6)
    log = log.with_columns(temperature=pl.when(broken).then(-127).otherwise("temperature"))
    found, mended = standing(scan(log), "n2"), log.filter(broken)["time"].max()
    assert found["failed"] > 0.1 * found["readings"]
    assert found["need"] == "watch"
    assert abs(found["since"] - mended).total_seconds() < 3600
    assert f"no serious trouble since {mended.day} {mended:%b %Y}" in found["reason"]


def test_a_low_battery_is_one_incident_and_a_visit(log):
    noise = np.random.default_rng(0).normal(0, 0.02, log.height)
    volts = 3.0 - on("n2") * 0.15 * (DAY - 2).clip(0) + noise
    result = scan(log.with_columns(battery=volts.round(2)))
    ((node, said),) = result.incidents.filter(kind="battery").select("node", "explanation").rows()
    lowest = result.readings["battery"].min()
    assert (node, said.split(", ")[-1]) == ("n2", f"down to {lowest:g}: the battery is running out")
    assert re.fullmatch(
        "battery low since .*: change the battery", standing(result, "n2")["reason"]
    )
    assert headline(result) == "1 of 6 nodes needs a visit"
    assert standing(result, "n3")["need"] == "healthy"


def test_the_intel_motes_die_of_their_batteries(intel, st_bernard):
    advice = (
        r"column_8 fell from about ([\d.]+) to ([\d.]+): if that is its supply, change the battery"
    )
    for node in ("1", "4", "6", "19", "22", "23", "33", "34"):
        full, flat = map(float, re.search(advice, standing(intel, node)["reason"]).groups())
        volts = intel.readings.filter(node=node).sort("time")["column_8"]
        assert full == pytest.approx(volts.head(len(volts) // 8).median(), abs=0.05)
        assert flat == pytest.approx(volts.tail(len(volts) // 100).median(), abs=0.05)
    assert b"battery" not in render(st_bernard.findings).split(b"<script")[0]


def test_a_title_is_no_damage_and_stays_out_of_the_page(log, tmp_path):
    (path := tmp_path / "log.csv").write_text('"Plot Title: gate code 4711"\n' + log.write_csv())
    page = render(scan(path).findings)
    assert b"gate code" not in page
    assert b"could not be read" not in page
