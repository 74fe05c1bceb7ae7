"""Incidents and their sentences, from verdicts that are written out by hand."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motewatch import scan
from motewatch.detect.codes import FAIL, KINDS, MISSING, PASS, SUSPECT
from motewatch.detect.engine import NEVER, Verdicts
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.incidents.grouping import incidents_of
from motewatch.incidents.runs import RUN, flagged_runs, merge_runs, restored, silent_runs
from motewatch.simulate import simulate

MINUTE, LENGTH = 60_000_000, 3000
CHANNELS = range(3)


@pytest.fixture(scope="module")
def model():
    """Five neighbours that read three channels every minute, and may differ by 2."""
    learnt = scan(simulate(nodes=5, days=4, faults=False, events=False).readings).model
    profiles, links = learnt.profiles.copy(), learnt.links.copy()
    profiles["interval"], profiles["step"], profiles["apart"], links["misfit"] = MINUTE, 1, 2, 1
    times = {"intervals": np.full(5, float(MINUTE)), "silences": np.full(5, 30.0 * MINUTE)}
    names = {"nodes": tuple("abcde"), "channels": ("t", "h", "p")}
    return replace(learnt, profiles=profiles, links=links, **times, **names)


class Network:
    """Every value is 20, as expected, until it is flagged."""

    def __init__(self, model):
        self.model, self.values = model, np.full((5, LENGTH, 3), 20.0)
        self.cells, self.sent = np.zeros((5, LENGTH, 3), VERDICT), np.ones((5, LENGTH), bool)
        self.cells["flag"], self.cells["expected"] = PASS, 20

    def flag(self, kind, start, end, values, since=None, flag=FAIL, nodes=(0,), channels=(0,)):
        for node in nodes:
            for channel in channels:
                cells, self.values[node, start:end, channel] = (
                    self.cells[node, start:end, channel],
                    values,
                )
                cells["kind"], cells["flag"], cells["score"] = KINDS.index(kind), flag, 2
                cells["since"] = MINUTE * (start if since is None else since)
        return self

    def verdicts(self):
        node, minute = np.nonzero(self.sent)
        series = Series(node.astype(np.int32), minute * MINUTE, self.values[self.sent], minute)
        return Verdicts(series, self.cells[self.sent])

    def incidents(self):
        verdicts, model = self.verdicts(), self.model
        silences = silent_runs(model, verdicts.series, np.full(5, NEVER))
        return incidents_of(model, pl.concat([silences, flagged_runs(model, verdicts)]), {})

    def said(self):
        return self.incidents()["explanation"].to_list()


@pytest.fixture
def network(model):
    return Network(model)


def test_stuck_quotes_the_value_that_repeats_and_counts_from_its_first(network):
    network.flag("stuck", 130, 700, -1, since=100).flag("offset", 700, 702, -22.7, since=100)
    assert network.said() == ["t on node a was stuck at -1 for 10 h"]


def test_an_incident_whose_nature_changes_is_told_in_its_parts(network):
    network.flag("drift", 100, 400, np.linspace(25, 120, 300))
    network.flag("stuck", 400, 700, 122.153, since=100).flag("stuck", 700, 1900, 1.731, since=100)
    assert network.said() == [
        "t on node a drifted as much as 100.0 above what was expected over 5 h, "
        "then was stuck at 122.153 for 5 h, then was stuck at 1.731 for 20 h"
    ]


def test_flags_with_passes_between_them_are_counted(network):
    network.flag("noise", 100, 160, 25).flag("noise", 180, 280, 25)
    assert network.said() == ["t on node a was far noisier than usual in 160 readings over 3 h"]


@pytest.mark.parametrize(
    ("values", "away"),
    [
        (20.004, "as much as 0.0040 above"),
        (np.linspace(10, 19, 60), "as much as 10.0 below"),  # a line that rises
        (np.linspace(14, 25, 60), "between 6.0 below and 5.0 above"),
    ],
)
def test_a_distance_has_its_sides_and_digits_and_is_no_movement(network, values, away):
    network.flag("event", 100, 160, values, flag=SUSPECT)
    assert network.said()[0].startswith(f"t on node a was {away} what was expected for 60 min")


def test_a_silence_within_a_fault_is_told(network):
    network.flag("missing", 900, 2900, np.nan, since=99, flag=MISSING).sent[0, 1000:2799] = False
    assert network.said() == [
        "t on node a had no value for 47 h; the node sent nothing for 30 h of that time",
        "node a sent nothing for 30 h",
    ]


def test_channels_that_lose_their_values_together_are_one_outage(network):
    network.flag("missing", 900, 1000, np.nan, since=99, flag=MISSING, channels=CHANNELS)
    network.flag("missing", 2000, 2100, np.nan, since=1200, flag=MISSING)
    assert network.said() == [
        "3 channels on node a had no value for 15 h",
        "t on node a had no value for 15 h",
    ]


def test_a_frozen_logger_and_a_frozen_network_are_one_incident_each(network):
    network.flag("stuck", 110, 280, 21, since=100, channels=CHANNELS)
    network.flag("stuck", 1005, 1012, 22, since=1000, channels=CHANNELS, nodes=range(5))
    network.flag("stuck", 2010, 2300, 23, since=2000).flag(
        "stuck", 2110, 2900, 24, since=2100, nodes=[1]
    )
    assert network.incidents().select("severity", "explanation").rows() == [
        ("high", "3 channels on node a were stuck together for 3 h: a frozen logger"),
        ("medium", "3 channels on 5 nodes were stuck together for 12 min: a frozen network"),
        ("high", "t on node a was stuck at 23 for 5 h"),
        ("high", "t on node b was stuck at 24 for 13 h"),
    ]


@pytest.mark.parametrize(
    ("value", "flag", "neighbours", "possibly"),
    [
        (30, SUSPECT, False, True),
        (21, SUSPECT, True, True),
        (30, SUSPECT, True, False),
        (30, FAIL, False, False),
    ],
)
def test_what_neither_failed_nor_is_contradicted_is_possibly_real(
    model, value, flag, neighbours, possibly
):
    judged = model.tuned(type(model.settings)(neighbours=neighbours))
    (said,) = Network(judged).flag("drift", 100, 200, value, flag=flag).said()
    assert ("possibly real" in said) == possibly


def test_a_failed_value_is_never_part_of_a_real_change(network):
    network.flag("event", 101, 160, 30, flag=SUSPECT, nodes=range(5)).flag("spike", 100, 101, 99)
    network.flag("spike", 100, 101, 30, flag=SUSPECT, nodes=[1])
    assert network.incidents().select("kind", "readings").rows() == [("spike", 1), ("event", 296)]


def test_only_values_beyond_a_limit_are_said_to_be(model):
    profiles = model.profiles.copy()
    profiles["most"] = 100
    network = Network(replace(model, profiles=profiles)).flag("offset", 100, 160, 90)
    assert network.flag("offset", 160, 180, 130, since=100).said() == [
        "t on node a was offset as much as 70.0 above what was expected for 60 min, "
        "then was beyond its physical limit of 100 for 20 min, reaching 130"
    ]


_FLAGS = st.tuples(
    st.sampled_from(KINDS[1:]), st.integers(0, 400), st.integers(1, 40), st.integers(0, 2)
)


@given(st.lists(_FLAGS, min_size=1, max_size=8), st.integers(0, 400))
def test_runs_are_the_same_however_the_verdicts_are_divided(model, stretches, cut):
    network = Network(model)
    for kind, start, length, value in stretches:
        network.flag(kind, start, start + length, 30 + value)
    (series, cells), whole = network.verdicts(), flagged_runs(model, network.verdicts())
    sides = (np.flatnonzero((series.ticket < cut) == early) for early in (True, False))
    parts = [flagged_runs(model, Verdicts(series.take(rows), cells[rows])) for rows in sides]
    assert merge_runs(model, pl.concat(parts)).equals(whole)


def test_runs_of_format_1_carry_on(network):
    counts = dict.fromkeys(KINDS[1:9], 0) | {"readings": 50, "failed": 50, "stuck": 49, "spike": 1}
    stored = {"node": 0, "channel": 0, "start": 100 * MINUTE, "end": 159 * MINUTE} | counts
    stored |= dict.fromkeys(["expected", "expected_low", "expected_high"], 20.0)
    old = restored(pl.DataFrame([stored | {"score": 3.0, "value": -1.0}]))
    new = flagged_runs(network.model, network.flag("stuck", 160, 280, -1, since=100).verdicts())
    assert old.schema == RUN
    found = incidents_of(network.model, merge_runs(network.model, pl.concat([old, new])), {})
    assert found.select("readings", "explanation").rows() == [
        (170, "t on node a was stuck at -1 for 3 h")
    ]


def test_a_ramp_that_is_flagged_as_stuck_is_not_said_to_be(network):
    network.flag("stuck", 100, 400, np.linspace(25, 120, 300))
    network.flag("stuck", 400, 1000, 122.153, since=100)
    network.flag("stuck", 2000, 2120, 21 + np.arange(120) % 40 / 100)
    assert network.said() == [
        "t on node a moved between 25 and 120 over 5 h, then was stuck at 122.153 for 10 h",
        "t on node a was stuck at values from 21 to 21.39 for 2 h",
    ]


def test_channels_in_doubt_are_one_lesser_incident(network):
    network.flag("noise", 100, 200, 90)
    network.flag("implicated", 100, 200, 20, flag=SUSPECT, channels=[1, 2])
    assert network.incidents().select("severity", "explanation").row(1) == (
        "low",
        "h and p on node a came into doubt in 200 values over 100 min, "
        "as its other channels went wrong",
    )


@pytest.mark.parametrize(
    ("nodes", "severity", "possibly"), [(6, "high", False), (1, "medium", True)]
)
def test_a_lasting_shift_is_one_incident_and_graver_against_neighbours(nodes, severity, possibly):
    log = simulate(nodes=6, days=20, faults=False, events=False).readings
    shifted = (pl.col("node") == "n1") & (
        pl.col("time") > pl.col("time").max() - pl.duration(days=4)
    )
    log = log.with_columns(pl.col("temperature") + 7 * shifted)
    found = scan(log if nodes > 1 else log.filter(node="n1")).incidents.filter(node="n1")
    found = found.filter(pl.col("end") >= log.filter(shifted)["time"].min(), channel="temperature")
    assert found.select("kind", "severity").rows() == [("offset", severity)]
    assert ("possibly real" in found["explanation"][0]) == possibly
