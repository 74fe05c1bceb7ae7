"""The published accuracy, at default settings. `python -m benchmarks.accuracy` prints it."""

import polars as pl
import pytest

from benchmarks import accuracy, field
from motewatch import scan


@pytest.mark.parametrize("name", field.SETS)
def test_real_deployments(data, name):
    figures = field.figures(name)
    assert figures.kept_failed <= 0.002
    assert figures.kept_flagged <= 0.015
    if name in field.F1_TARGETS:
        assert figures.f1 >= field.F1_TARGETS[name]
    assert field.figures(name, hindsight=False).kept_failed <= 0.01


@pytest.mark.parametrize(("name", "target"), accuracy.F1_TARGETS.items())
def test_labelled_collections(data, name, target):
    assert accuracy.collection(name).f1 >= target


@pytest.mark.parametrize("name", ["Intel clean", "St-Bernard clean"])
def test_clean_collections(data, name):
    assert accuracy.collection(name).false_alarm_rate <= 0.005


def test_raw_intel_lab_files(data):
    raw = accuracy.raw_intel()
    assert (raw.rows, raw.nodes) == (422_292, 9)
    assert raw.impossible_flagged >= 0.97
    assert raw.early_flagged <= 0.02


def test_skab(data):
    counts = accuracy.skab()
    assert counts.f1 >= 0.78
    assert counts.false_alarm_rate <= 0.135


@pytest.mark.parametrize("positions", [False, True])
@pytest.mark.parametrize("nodes", [10, 4, 1])
def test_a_rise_is_an_event_if_shared_and_a_fault_if_not(data, nodes, positions):
    event, fault = accuracy.rise(nodes, positions)
    assert (event if nodes > 1 else fault) >= 0.9


@pytest.mark.parametrize("minutes", [4, 15])
def test_a_rise_that_takes_minutes_is_an_event(data, minutes):
    assert accuracy.rise(10, minutes=minutes)[0] >= 0.9


def test_slow_failures_of_lone_machines(data):
    assert sum(accuracy.nab(series)[1] for series in ("ambient", "machine")) >= 4


def test_kind_and_channel_of_simulated_faults():
    diagnoses = accuracy.diagnoses()
    assert min(diagnoses.right, diagnoses.faults_found, diagnoses.events_found) >= 0.9
    assert diagnoses.false_incidents <= 0.05 * diagnoses.incidents


def test_sun_and_cloud_on_a_housing_fail_nothing(data):
    readings = scan(sorted(data.glob("logger-formats/purpleair/*"))).readings
    assert 4 not in readings["temperature_qc"] and 4 not in readings["humidity_qc"]


def test_a_probe_that_recovers_is_no_event(data):
    """Two of St-Bernard's hygrometers drop out for a night each, and come back to the others."""
    incidents = scan(sorted(data.glob("sensorscope-stbernard/*[0-9].txt"))).incidents
    theirs = incidents.filter(pl.col("node").is_in(["3", "14"]), channel="column_12")
    assert theirs.height and "event" not in theirs["kind"].to_list()


def test_a_sensor_is_not_stuck_from_before_it_last_moved(data):
    """These hydroponic probes were well on 27 April, and came back from a silence at 0."""
    incidents = scan(sorted(data.glob("logger-formats/thingspeak/hydroponics/*"))).incidents
    one, two = incidents.filter(kind="stuck", value=0)["explanation"]
    assert "at 0 for 11 days; the node sent nothing for 11 days" in one
    assert "field1 and field2" in two and "over 11 days" in two
