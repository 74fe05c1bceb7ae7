"""Each rule on a few readings, under limits that are set by hand."""

import numpy as np
import pytest

from motewatch.detect.codes import KINDS
from motewatch.detect.engine import Engine
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.records import OFF, PROFILE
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
    assert judged([20, 20.1, 26, 20.2, 20.1], step=2, hold=9) == ("11311", "..S..")


def test_a_jump_fails_only_if_it_is_sheer_and_leaves_the_range():
    limits = {"step": 2, "hold": 9, "above": 6}
    assert judged([20, 20.1, 25, 20.2], **limits)[0] == "1131"
    assert judged([20, 20.1, 27, 20.2], **limits)[0] == "1141"
    assert judged([20, 21.9, 27, 20.2], **limits)[0] == "1131"  # it was already on its way


def test_an_amount_may_surge_but_not_beyond_all_nature():
    limits = {"step": 2, "hold": 9, "above": 6, "ratios_above": 22}
    assert judged([20, 20.1, 100, 20.2, 20, 1000, 20], **limits)[0] == "1131141"


def test_the_step_limit_follows_the_liveliness():
    calm, lively = [20, 20.1] * 15, [20, 21.8] * 15
    assert [judged([*past, 25], step=2)[0][-1] for past in (calm, lively)] == ["3", "1"]


def test_a_counter_may_start_again_but_not_fall():
    limits = {"step": 90, "fall": 1, "restart": 9, "low": -np.inf, "high": np.inf}
    assert judged([100, 100, 36, 100, 126, 5, 8], **limits)[0] == "1131111"


def test_a_small_jump_is_flagged_once_and_then_believed():
    assert judged([20, 20.1, 23, 23.1, 23], step=2, hold=9) == ("11311", "..S..")


def test_a_large_jump_is_held_until_it_is_undone():
    assert judged([20, 20.1, 30, 30.1, 30, 20.2], step=2, hold=5, above=7) == ("114441", "..SOO.")


def test_the_step_limit_widens_across_a_gap():
    assert judged([20, 20, 24], [0, 1, 2], step=2, slope=1)[0] == "113"
    assert judged([20, 20, 24], [0, 1, 5], step=2, slope=1)[0] == "111"


def test_an_angle_wraps():
    assert (
        judged([20, 358, 359, 1, 180], step=30, period=360, low=-np.inf, high=np.inf)[0] == "11113"
    )


def test_a_value_is_stuck_once_it_has_repeated_past_the_limit():
    assert judged([21, 22, 22, 22, 22, 22, 22, 21], run=3) == ("11111441", ".....KK.")


def test_the_limit_of_repeats_depends_on_how_and_where_a_value_stopped():
    limits = {"run": 2, "calm_run": 4, "high_run": 5, "gentle": 0.05}
    limits |= {"low_end": 15, "high_end": 25, "end_band": 0.5}
    assert judged([20] + [22] * 8, **limits)[0] == "111144444"
    assert judged([22.1] + [22] * 8, **limits)[0] == "111111333"
    assert judged([23] + [25] * 8, **limits)[0] == "111111133"
    assert judged([24.9] + [25] * 8, **limits)[0] == "111111111"


def test_a_flickering_last_digit_is_no_movement():
    assert judged([18] + [20, 20.1] * 4, flicker=0.25, linger=5) == ("111111133", ".......KK")


def test_a_rest_may_last_for_ever():
    assert judged([16, 15, 15, 15, 15, 15, 15], run=3, rest_low=15)[0] == "1111111"


def test_noise_begins_at_the_seventh_reversal_and_ends_with_the_third_quiet_reading():
    values = [20] + [22, 18] * 5 + [18] * 4
    assert judged(values, step=9, rough=1) == ("111111113333311", "........NNNNN..")


def test_large_moves_that_run_on_are_no_noise():
    assert judged(np.arange(20, 50, 2), step=9, rough=1)[0] == "1" * 15


@pytest.mark.parametrize("sign", [1, -1])
def test_a_level_beyond_its_range_is_a_drift(sign):
    values = 20 + sign * np.array([0, 0.9, 1.8, 2.7, 3.6, 4.5])
    assert judged(values, step=1, above=2.5, below=2.5) == ("111133", "....DD")


def test_a_value_outside_the_physical_range_fails():
    assert judged([20, 21, 22, 21], most=21.5)[0] == "1141"
