from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

from motewatch.evaluation.curves import draw_curves
from motewatch.evaluation.metrics import Curve, faulty_runs, measure


def runs_of(faults, time=None, node="a"):
    table = pl.DataFrame(
        {"time": time or range(len(faults)), "fault": pl.Series(faults, dtype=str)}
    )
    return faulty_runs(table.with_columns(node=pl.Series(node) if len(node) > 1 else pl.lit(node)))


@pytest.mark.parametrize("seed", range(12))
def test_every_figure_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    faulty = rng.random(400) < rng.uniform(0.05, 0.9)
    scores = (rng.normal(size=400) + faulty).round(seed % 3)
    scores[rng.random(400) < 0.1] = np.nan
    scores[:2] = np.inf
    flagged = scores > 0.7
    ours, _ = measure("x", runs_of(["1" if f else None for f in faulty]), flagged, scores)
    ranks = np.nan_to_num(scores, nan=-99, posinf=99)
    specificity, recall = sk.recall_score(faulty, flagged, average=None)
    assert ours.precision == pytest.approx(sk.precision_score(faulty, flagged))
    assert ours.recall == pytest.approx(recall)
    assert ours.f1 == pytest.approx(sk.f1_score(faulty, flagged))
    assert ours.false_alarm_rate == pytest.approx(1 - specificity)
    assert ours.g_mean == pytest.approx(np.sqrt(recall * specificity))
    assert ours.roc_auc == pytest.approx(sk.roc_auc_score(faulty, ranks))
    assert ours.average_precision == pytest.approx(sk.average_precision_score(faulty, ranks))


def test_one_flag_finds_an_incident_but_only_one_of_its_readings():
    flagged = np.array([0, 0, 0, 1, 0, 0, 0, 0], bool)
    runs = runs_of([None, "bias", "bias", "bias", "bias", "drift", None, "drift"])
    ours, _ = measure("x", runs, flagged, flagged * 1.0)
    assert runs["incident"].n_unique() == 3
    assert (ours.incidents_found, ours.delay) == (1, 2)
    assert ours.recall == 1 / 6
    assert ours.recall_by_type == {"bias": 0.25, "drift": 0}


def test_incidents_follow_each_node_in_time_order():
    time = [datetime(2024, 1, 1) + timedelta(seconds=s) for s in (90, 0, 0, 30, 30)]
    runs = runs_of(["1"] * 5, time, ["a", "b", "a", "b", "a"])
    flagged = np.array([1, 0, 0, 1, 0], bool)
    ours, _ = measure("x", runs, flagged, flagged * 1.0)
    assert (ours.incidents_found, ours.delay) == (2, 60)


def test_a_healthy_log_has_a_false_alarm_rate_and_no_curve():
    flagged = np.array([1, 0, 0, 0], bool)
    ours, curve = measure("x", runs_of([None] * 4), flagged, flagged * 1.0)
    assert ours.false_alarm_rate == 0.25
    assert (ours.recall, ours.roc_auc, ours.delay, curve) == (None,) * 4


def test_thinning_keeps_the_shape_of_a_curve():
    rng = np.random.default_rng(0)
    faulty = rng.random(200_000) < 0.2
    curve = Curve.of(faulty, rng.normal(size=len(faulty)) + faulty)
    thin = curve.thinned()
    assert len(thin.recall) < 10_000
    assert thin.roc_auc == pytest.approx(curve.roc_auc, abs=1e-3)
    assert thin.average_precision == pytest.approx(curve.average_precision, abs=1e-3)


def test_curves_are_drawn_even_for_a_detector_that_flags_nothing():
    scores = np.array([0.1, 0.4, 0.3, 0.8])
    row, curve = measure("quiet", runs_of([None, None, "1", "1"]), scores > 1, scores)
    figure = draw_curves([row], {"quiet": curve})
    assert figure.axes[0].lines[0].get_xydata().T.tolist() == [
        [0, 0, 0.5, 0.5, 1],
        [0, 0.5, 0.5, 1, 1],
    ]
    assert figure.legends[0].texts[0].get_text() == "quiet (AUC 0.75, AP 0.83)"
