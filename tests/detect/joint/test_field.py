"""The figures of `python -m benchmarks.ablation`, with the boundary and without."""

import pytest

from benchmarks import ablation, field


def test_smooth_departures_on_lone_nodes(data):
    found, without = (ablation.departures_found(name)["all"][0] for name in ("auto", "none"))
    assert found >= 0.5 and without <= found - 0.2


def test_swapped_channels(data):
    assert ablation.swaps_found("auto")[0] >= 0.8


@pytest.mark.parametrize(
    ("name", "gain"), [("estuary", 0.02), ("river", -0.01), ("weather", -0.01), ("city", -0.01)]
)
def test_what_it_adds_to_f1(data, name, gain):
    assert field.figures(name).f1 - field.figures(name, detector="none").f1 >= gain
