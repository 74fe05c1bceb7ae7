"""The simulator's shapes are what they are said to be, since other tests rest on them."""

import numpy as np
import pytest

from motewatch.simulate import signals

DAYS = np.arange(20 * 144) / 144
SEEDED = {
    "wander": lambda days, seed: signals.wander(days, 1, seed),
    "plume": lambda days, seed: signals.plume(days, 5, nodes=3, seed=seed),
    "rain": lambda days, seed: signals.rain(days, nodes=3, seed=seed),
}


@pytest.mark.parametrize("make", SEEDED.values(), ids=SEEDED)
def test_the_seed_settles_a_shape_however_long_the_log(make):
    assert np.array_equal(make(DAYS, 1)[:1000], make(DAYS[:1000], 1))
    assert not np.array_equal(make(DAYS, 1), make(DAYS, 2))


def test_the_year_begins_at_midwinter():
    assert signals.season(np.array([0, 182.6, 365.25])) == pytest.approx([-1, 1, -1])


def test_a_flood_rises_in_hours_and_falls_in_days():
    flood = signals.flood(DAYS, 5, rise=0.25, recession=2)
    assert not flood[DAYS <= 5].any()
    assert np.interp([5.25, 7.25], DAYS, flood) == pytest.approx([1, 1 / np.e])
    assert np.abs(np.diff(flood)).max() < 0.05


def test_nodes_share_a_plume_but_not_its_eddies():
    plume = signals.plume(DAYS, 5, length=3, nodes=2)
    assert not plume[(DAYS <= 5) | (DAYS >= 8)].any()
    thick = plume[(DAYS > 5.5) & (DAYS < 7.5)]
    assert 0.7 < thick.mean() < 1.4
    assert 0.6 < np.corrcoef(thick.T)[0, 1] < 0.97


def test_rain_comes_in_showers_of_whole_tips_at_any_interval():
    rain = signals.rain(DAYS, every=4, nodes=3)
    assert rain.min() == 0
    assert rain == pytest.approx((rain / 0.2).round() * 0.2)
    wet_hours = (rain > 0).reshape(5, -1, 3).sum(axis=1) / 6
    assert ((wet_hours > 1) & (wet_hours <= 7.2)).all()
    assert signals.rain(np.arange(20 * 1440) / 1440).sum() == pytest.approx(rain[:, 0].sum(), 0.05)


def test_soil_wets_quickly_and_dries_slowly():
    moisture = signals.soil_moisture(DAYS, np.where(DAYS == 5, 20.0, 0))
    assert (moisture[DAYS < 5] == 0.15).all()
    assert 5 < DAYS[moisture.argmax()] < 5.2
    assert moisture.max() > moisture[7 * 144] > 0.2 > moisture[-1] > 0.15


def test_a_plateau_holds_only_what_would_pass_it():
    values = np.array([-50.0, 50, 150])
    assert signals.plateau(values, 0, 0.5) == pytest.approx([0, 50, 150])
    assert signals.plateau(values, 100, 0.5, ceiling=True) == pytest.approx([-50, 50, 100])


def test_fouling_creeps_in_and_ends_at_once():
    assert signals.fouling(np.arange(7.0), 1, 5).tolist() == [0, 0, 0.25, 0.5, 0.75, 0, 0]
