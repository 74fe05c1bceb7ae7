"""Hindsight revises a log in the same way however the log is cut."""

import numpy as np
import pytest
from detect.field import air, between, frame, hiss, span

from motewatch import scan
from motewatch.detect.codes import STUCK, SUSPECT
from motewatch.detect.hindsight import clues
from motewatch.detect.hindsight.revisions import CLEAR
from motewatch.detect.hindsight.runs import bounded_runs
from motewatch.detect.hindsight.sensor import Clue, Profile, Sensor
from motewatch.detect.records import blank_profiles
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.simulate.signals import fouling

DAYS = span(24)
ALONE = {"neighbours": False}


@pytest.fixture(scope="module")
def troubled():
    """Faults that outlast many windows, one of them to the log's very end."""
    values = np.column_stack([air(DAYS, node) for node in range(6)])
    values[:, 0] += 10 * fouling(DAYS, 8, cleaned=16.4)
    values[:, 1] += 8 * between(DAYS, 5.3, 5.5) - 8 * between(DAYS, 10.3, 18.3)
    for stuck in between(DAYS, 6, 8.2), DAYS > 22.5:
        values[stuck, 2] = values[stuck, 2][0]
    values[:, 3] += hiss(DAYS, 2, seed=9) * between(DAYS, 19, 20)
    log = frame(DAYS, temperature=values).sort("time", "node")
    return log.filter(np.random.default_rng(0).random(log.height) > 0.02)


@pytest.mark.parametrize("options", [{}, ALONE], ids=["network", "alone"])
def test_the_log_has_faults_of_each_kind_to_revise(troubled, options):
    revised, live = (scan(troubled, hindsight=h, **options).readings for h in (True, False))
    raised = revised.filter(revised["qc_flag"] > live["qc_flag"])
    assert {"drift", "stuck", "noise"} <= set(raised["qc_kind"])
    assert not revised.filter(node="n1").equals(live.filter(node="n1"))


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        (Sizes(values=1_400, nodes=10, windows=3), {}),
        (Sizes(values=3_001, nodes=2, windows=1), ALONE),
    ],
    ids=["windows of a day", "pairs of nodes"],
)
def test_partitions_change_nothing(troubled, sizes, options, tmp_path, partitions, assert_same):
    scan(troubled, out=tmp_path / "held", **options)
    partitions(sizes)
    scan(troubled, out=tmp_path / "cut", **options)
    assert_same(tmp_path / "cut", tmp_path / "held")


def test_clues_are_the_same_when_sought_in_a_few_readings_at_a_time(troubled, monkeypatch):
    whole = scan(troubled, **ALONE).readings
    monkeypatch.setattr(clues, "_VALUES", clues.SIDE - 1)
    assert scan(troubled, **ALONE).readings.equals(whole)


@pytest.mark.parametrize(("move", "cleared"), [(0.0, False), (0.01, True), (5.0, False)])
def test_a_brief_stuck_run_is_cleared_only_if_it_moves_on_gently(move, cleared):
    profile = Profile._make(blank_profiles(1)[0].item())._replace(flicker=0.02, step=1.0)
    run = Clue._make(np.zeros((), clues.CLUE).item())._replace(start=10, end=20, score=1.1)
    run = run._replace(kind=STUCK, flag=SUSPECT, before=7.0, value=7.0 + move)
    [revision] = bounded_runs(Sensor(profile, 100, {}, [], [run]))
    assert (revision.action == CLEAR) == cleared
