"""What people try first, each fitted to one node's raw channels at a time.

A baseline takes a node's robust z-scores, and gives a score that is above 0 where it flags.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

Baseline = Callable[[np.ndarray], np.ndarray]

SVM_ROWS = 2000  # its fit is quadratic in the rows
FARTHEST = 1e12  # in z-scores: scikit-learn's trees work in float32


def isolation_forest(z: np.ndarray) -> np.ndarray:
    return -IsolationForest(random_state=0).fit(z).decision_function(z)


def one_class_svm(z: np.ndarray) -> np.ndarray:
    z = StandardScaler().fit_transform(z)
    sample = np.random.default_rng(0).choice(z, min(len(z), SVM_ROWS), replace=False)
    svm = OneClassSVM(nu=0.05).fit(sample)
    return -svm.decision_function(z) / svm.offset_  # comparable between nodes


def mad_rule(z: np.ndarray) -> np.ndarray:
    return np.abs(z).max(axis=1) - 3.5


def flag_everything(z: np.ndarray) -> np.ndarray:
    return np.ones(len(z))


BASELINES: dict[str, Baseline] = {
    "IsolationForest": isolation_forest,
    "OneClassSVM": one_class_svm,
    "MAD rule": mad_rule,
    "flag everything": flag_everything,
}


def run_baseline(
    baseline: Baseline, table: pl.DataFrame, channels: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Flags and scores in the table's order. A row with no value at all has a score of NaN."""
    values = table.select(channels).to_numpy().astype(np.float64)
    present = ~np.isnan(values).all(axis=1)
    nodes = table.select("node").with_row_index("row")[np.flatnonzero(present)]
    scores = np.full(table.height, np.nan)
    for node in nodes.partition_by("node"):
        rows = node["row"].to_numpy()
        scores[rows] = baseline(robust_z(values[rows]))
    return scores > 0, scores


def robust_z(values: np.ndarray) -> np.ndarray:
    """Distance from the median in MADs, scaled to a normal σ. A missing value is at the median."""
    values = values[:, ~np.isnan(values).all(axis=0)]
    away = values - np.nanmedian(values, axis=0)
    mad, mean = np.nanmedian(np.abs(away), axis=0), np.nanmean(np.abs(away), axis=0)
    spread = np.where(mad > 0, 1.4826 * mad, 1.2533 * mean)  # the MAD is 0 where most values tie
    return np.nan_to_num(away / np.where(spread > 0, spread, 1)).clip(-FARTHEST, FARTHEST)
