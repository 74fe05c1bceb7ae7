"""Each rule on a few readings, under limits that are set by hand."""

import numpy as np
import pytest

from motewatch.detect.codes import KINDS
from motewatch.detect.engine import Engine
from motewatch.detect.model import Model
from motewatch.detect.records import OFF, PROFILE
from motewatch.detect.series import Series
from motewatch.detect.settings import Settings

NAN = np.nan
LETTERS = dict(zip(KINDS, ".SKNODUEM", strict=False))


def judged(values, times=None, **limits):
    """A digit for each flag, and a letter for each kind. Evidence with no limit given is off."""
    model = Model.blank(["a"], ["x"], False, Settings())
    for name in PROFILE.names:
        model.profiles[name] = OFF[name]
    for name, limit in ({"interval": 1, "centre": 20, "low": 15, "high": 25} | limits).items():
        model.profiles[name] = limit
    model.intervals[:] = 1
    rows = np.arange(len(values))
    times = rows if times is None else np.array(times)
    series = Series(np.zeros(len(rows), np.int32), times, np.array(values, float)[:, None], rows)
    cells = Engine(model).advance(series).cells[:, 0]
    return "".join(map(str, cells["flag"])), "".join(LETTERS[KINDS[k]] for k in cells["kind"])


def test_with_every_limit_off_nothing_is_flagged():
    assert judged([20, 1e6, 20, 20, 20, NAN, -5]) == ("1111191", ".......")


def test_a_spike_is_flagged_and_its_return_is_not():
    assert judged([20, 20.1, 26, 20.2, 20.1], step=2, hold=9) == ("11411", "..S..")


def test_a_small_jump_is_flagged_once_and_then_believed():
    assert judged([20, 20.1, 23, 23.1, 23], step=2, hold=9) == ("11411", "..S..")


def test_a_large_jump_is_held_until_it_is_undone():
    assert judged([20, 20.1, 30, 30.1, 30, 20.2], step=2, hold=5) == ("114441", "..SOO.")


def test_the_step_limit_widens_across_a_gap():
    assert judged([20, 20, 24], [0, 1, 2], step=2, slope=1)[0] == "114"
    assert judged([20, 20, 24], [0, 1, 5], step=2, slope=1)[0] == "111"


def test_an_angle_wraps():
    assert (
        judged([20, 358, 359, 1, 180], step=30, period=360, low=-np.inf, high=np.inf)[0] == "11114"
    )


def test_a_value_is_stuck_once_it_has_repeated_past_the_limit():
    assert judged([21, 22, 22, 22, 22, 22, 22, 21], run=3) == ("11111441", ".....KK.")


def test_a_rest_may_last_for_ever():
    assert judged([16, 15, 15, 15, 15, 15, 15], run=3, rest_low=15)[0] == "1111111"


def test_noise_begins_at_the_seventh_reversal_and_ends_with_the_third_quiet_reading():
    values = [20] + [22, 18] * 5 + [18, 18.01, 18.02, 18.03]
    assert judged(values, step=9, rough=1) == ("111111114444411", "........NNNNN..")


def test_large_moves_that_run_on_are_no_noise():
    assert judged(np.arange(20, 50, 2), step=9, rough=1)[0] == "1" * 15


@pytest.mark.parametrize("sign", [1, -1])
def test_a_level_beyond_its_range_is_a_drift(sign):
    values = 20 + sign * np.array([0, 0.9, 1.8, 2.7, 3.6, 4.5])
    assert judged(values, step=1, above=2.5, below=2.5) == ("111133", "....DD")


def test_a_value_outside_the_physical_range_fails():
    assert judged([20, 21, 22, 21], most=21.5)[0] == "1141"
