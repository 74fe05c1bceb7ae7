import numpy as np
import polars as pl
import pytest
from scipy.stats import median_abs_deviation

from motewatch.evaluation.baselines import BASELINES, mad_rule, robust_z, run_baseline


def test_the_mad_rule_is_the_textbook_one_for_each_node():
    values = np.random.default_rng(0).standard_t(3, (500, 2)) * [1, 50] + [0, 1000]
    table = pl.DataFrame({"node": ["a", "b"] * 500, "x": values.ravel()})
    z = abs(values - np.median(values, axis=0)) / median_abs_deviation(values, scale="normal")
    flagged, _ = run_baseline(mad_rule, table, ["x"])
    assert flagged.any()
    assert np.array_equal(flagged, z.ravel() > 3.5)


def test_a_channel_that_mostly_ties_still_has_a_scale():
    z = robust_z(np.array([[20.0, 3]] * 6 + [[21, 3]] * 4))
    assert z[-1] == pytest.approx([1 / (1.2533 * 0.4), 0])


@pytest.mark.parametrize("name", BASELINES)
def test_baselines_take_gaps_dead_channels_lone_rows_and_huge_values(name):
    x = [*np.random.default_rng(0).normal(size=300), 1e200, None, 5.0]
    table = pl.DataFrame({"node": ["a"] * 302 + ["b"], "x": x}).with_columns(
        dead=pl.lit(None, pl.Float64)
    )
    flagged, scores = run_baseline(BASELINES[name], table, ["x", "dead"])
    assert np.flatnonzero(~np.isfinite(scores)).tolist() == [301]
    assert not flagged[301]
    if name != "OneClassSVM":  # which puts an outlier that it was trained on at its boundary
        assert flagged[300]
