import numpy as np
import pytest

from motewatch.detect.readings.span import ends_of, span_of

HOUR = 3600 * 10**6
YEAR = 8766 * HOUR
BURST = 54 * YEAR + np.arange(180_000) * 10_000  # half an hour at 100 Hz


def span(*parts):
    times = np.concatenate(parts)
    return span_of(ends_of(times), len(times))


@pytest.mark.parametrize(("hours", "start"), [(1, -80), (1, 0), (1, -700), (24, -100)])
def test_a_slow_node_beside_a_fast_one_is_believed(hours, start):
    week = BURST[0] + HOUR * (start + np.arange(0, 168, hours))
    both = np.append(week, BURST)
    assert span(both) == span(both, [0, 129 * YEAR]) == (both.min(), both.max())


def test_a_clock_that_was_reset_or_garbled_is_not():
    garbled = np.random.default_rng(0).integers(0, 130 * YEAR, 40)
    assert span(BURST, HOUR * np.arange(168)) == span(BURST, garbled) == (BURST[0], BURST[-1])
