import numpy as np
import pandas as pd
import pytest

from motewatch import InputError, QuarterSphere, grid_search
from motewatch.estimators.search import g_mean


def ring(seed):
    """Normal rows on a ring, in unlike units, and outliers in its middle."""
    random = np.random.default_rng(seed)
    angle, radius = random.uniform(0, 7, 240), np.r_[np.ones(200), np.zeros(40)]
    X = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)] + random.normal(0, 0.05, (240, 2))
    return pd.DataFrame(X * [1, 300] + [21, 1e5], columns=["t", "p"]), np.where(radius, 1, -1)


def test_g_mean():
    assert g_mean(np.array([1, 1, 1, -1]), np.array([-1, 1, 1])) == pytest.approx(0.5)


@pytest.mark.parametrize("detector", [None, QuarterSphere()])
def test_it_finds_a_width_that_sees_the_hole(detector):
    search = grid_search(*ring(0), detector, n_splits=1)
    X, y = ring(1)
    verdicts = search.model.predict(X)
    assert g_mean(verdicts[y == 1], verdicts[y == -1]) > 0.9
    assert search.g_means[-1].max() < 0.1  # the widest kernel cannot
    assert 1 / (search.nus * 160) == pytest.approx([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])


def test_other_labels_are_refused():
    X, y = ring(0)
    with pytest.raises(InputError, match="-1 for outliers"):
        grid_search(X, y < 0)
