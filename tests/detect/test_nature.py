"""Flag 4 deletes data, so nothing that nature did may get it."""

import numpy as np
import pytest
from detect.field import between, both_ways, frame, hiss, is_flagged, span, verdicts

import motewatch
from motewatch.simulate import signals
from motewatch.simulate.signals import wander

DAYS = span(30)


def stage(days, seed):
    return 40 + 2 * wander(days, 2, seed) + 0.5 * np.sin(2 * np.pi * days) + hiss(days, 0.1, seed)


def haze(seed, nodes=1):
    own = np.column_stack([hiss(DAYS, 0.06, [seed, node]) for node in range(nodes)])
    return 8 * np.exp(0.3 * wander(DAYS, 0.5, seed)[:, None] + own)


def flood(seed):
    return frame(DAYS, 1, stage=stage(DAYS, seed) + 150 * signals.flood(DAYS, 20))


def flash_flood(seed):
    return frame(DAYS, 1, stage=stage(DAYS, seed) + 150 * signals.flood(DAYS, 20, 1 / 24, 0.2))


def muddy_flood(seed):
    clear = 3 * np.exp(0.2 * wander(DAYS, 1, seed) + hiss(DAYS, 0.05, seed))
    return frame(DAYS, turbidity=clear * (1 + 100 * signals.flood(DAYS, 20, 0.1, 0.5)))


def plume(seed):
    return frame(DAYS, 1, pm25=haze(seed) + 200 * signals.plume(DAYS, 20, seed=seed))


def rain(seed):
    return frame(DAYS, rain=signals.rain(DAYS, seed=seed))


def wet_soil(seed):
    rainfall = signals.rain(DAYS, seed=seed)[:, 0] * (DAYS >= 8)
    return frame(DAYS, 3, moisture=signals.soil_moisture(DAYS, rainfall) + hiss(DAYS, 4e-4, seed))


def frozen_water(seed):
    cold = 9 * np.exp(-(((DAYS - 20) / 4) ** 2))
    free = 4 + np.sin(2 * np.pi * DAYS) + 0.5 * wander(DAYS, 2, seed) + hiss(DAYS, 0.02, seed)
    water = signals.plateau(free - cold, 0, 0.2)
    assert (water[between(DAYS, 19, 21)] < 0.005).all()
    return frame(DAYS, water_temperature=water)


def saturated_air(seed):
    fog = 70 * np.exp(-(((DAYS - 20) / 2) ** 2))
    free = 65 + 12 * np.sin(2 * np.pi * DAYS) + 4 * wander(DAYS, 1, seed) + hiss(DAYS, 0.4, seed)
    humidity = signals.plateau(free + fog, 100, 1, ceiling=True)
    assert (humidity[between(DAYS, 19.5, 20.5)] > 99.95).all()
    return frame(DAYS, 1, humidity=humidity)


@both_ways
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "make", [flood, flash_flood, muddy_flood, plume, rain, wet_soil, frozen_water, saturated_air]
)
def test_nature_never_fails_on_a_lone_node(make, seed, hindsight):
    flags, _ = verdicts(make(seed), hindsight=hindsight)
    assert set(flags) <= {1, 3}
    assert is_flagged(flags[DAYS < 8]).mean() < 0.015


@both_ways
def test_smoke_on_six_sensors_is_an_event(hindsight):
    smoke = signals.plume(DAYS, 20, nodes=6)
    flags, kinds = verdicts(frame(DAYS, 1, pm25=haze(0, 6) + 200 * smoke), hindsight=hindsight)
    assert set(flags.flat) <= {1, 3}
    assert ((kinds == "event")[between(DAYS, 20, 22)].mean(axis=0) > 0.5).all()
    assert is_flagged(flags[~between(DAYS, 20, 22.5)]).mean() < 0.005


@both_ways
@pytest.mark.parametrize("channel", ["stage", "water_temperature"])
def test_a_winters_model_fails_none_of_a_healthy_summer(channel, hindsight, tmp_path):
    def river(days):
        warmth = 1 + signals.season(days)
        daily = np.sin(2 * np.pi * days) * (0.3 + warmth)  # melt and sun both grow with the season
        level = {"stage": 30 + 25 * warmth, "water_temperature": 2 + 8 * warmth}[channel]
        return frame(days, **{channel: level + daily + 0.5 * wander(days, 2) + hiss(days, 0.03)})

    motewatch.scan(river(span(30)), out=tmp_path)
    flags, _ = verdicts(river(span(30, 170)), model=tmp_path / "model.mw", hindsight=hindsight)
    assert set(flags) <= {1, 3}
