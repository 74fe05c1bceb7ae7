"""Series on which detectors commonly go wrong."""

import numpy as np
import polars as pl
import pytest
from detect.logs import DAY, daily, flagged, kinds, log, network, scan

from motewatch import ChannelFacts
from motewatch.simulate import simulate

SEEDS = range(5)


def random(seed=0):
    return np.random.default_rng(seed)


def smoothed(values, width):
    return np.convolve(values, np.ones(width) / width**0.5, "same")


def daylight(days, a_day, seed):
    sun = np.maximum(np.sin(2 * np.pi * (np.arange(days * a_day) / a_day - 0.25)), 0)
    clouds = np.clip(0.8 + 0.15 * smoothed(random(seed).normal(size=len(sun)), 12), 0.1, 1)
    return (900 * sun * clouds).round()


def lamp(days, a_day, seed, dark=0.0):
    hour = np.arange(days * a_day) % a_day * 24 / a_day
    flicker = random(seed).normal(size=len(hour))
    return np.where((hour > 8) & (hour < 18), 420 + 5 * flicker, dark * (1 + 0.1 * flicker)).round(
        1
    )


def rain(showers, seed):
    values, rng = np.zeros(14 * DAY), random(seed)
    for start in rng.integers(0, len(values) - 40, showers):
        values[start : start + 30] = 0.2 * rng.poisson(1.5, 30)
    return values


HEALTHY = {
    "daily cycle": lambda seed: daily(seed=seed),
    "white noise": lambda seed: random(seed).normal(20, 0.3, 4000),
    "few readings": lambda seed: random(seed).normal(20, 0.3, 60),
    "random walk": lambda seed: random(seed).normal(size=4000).cumsum(),
    "slow weather": lambda seed: smoothed(random(seed).normal(size=4000), 100),
    "heavy tails": lambda seed: random(seed).laplace(size=4000),
    "skewed": lambda seed: np.exp(0.6 * smoothed(random(seed).normal(size=4000), 20)),
    "no noise": lambda seed: daily(noise=0, swing=1 + seed),
    "constant": lambda seed: np.full(500, 3.3 * seed),
    "ramp": lambda seed: np.linspace(20, 21, 200 * (seed + 1)),
    "near 1e9": lambda seed: 1e9 + random(seed).normal(size=2000),
    "daylight": lambda seed: daylight(7, DAY, seed),
    "lamp": lambda seed: lamp(seed + 1, DAY, seed),
    "lamp in a dim room": lambda seed: lamp(7, DAY, seed, dark=12.0),
    "rain gauge": lambda seed: rain(seed, seed),
    "coarse thermometer": lambda seed: daily(seed=seed, noise=0.02 * seed, swing=1.5).round(),
    "saturating humidity": lambda seed: np.minimum(
        daily(seed=seed, swing=12) + 58 + 6 * smoothed(random(seed).normal(size=14 * DAY), 300), 100
    ).round(1),
    "wind direction": lambda seed: (8 * smoothed(random(seed).normal(size=4000), 5)).round() % 360,
    "veering wind": lambda seed: (350 + 6 * random(seed).normal(size=4000).cumsum()).round() % 360,
    "meter": lambda seed: 5000 + random(seed).exponential(0.3, 4000).cumsum().round(2),
    "meter that idles": lambda seed: (lamp(14, DAY, seed) / 1000).cumsum().round(2),
    "thermostat": lambda seed: (
        4 + np.abs(np.arange(4000) % 20 - 10) / 5 + random(seed).normal(0, 0.05, 4000)
    ),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_log_gets_next_to_no_flags(name):
    shares = [flagged(scan(log(HEALTHY[name](seed)))).mean() for seed in SEEDS]
    assert np.mean(shares) <= (0.004 if name == "skewed" else 0.001)  # its peaks are of interest


@pytest.mark.parametrize(("interval", "days"), [(5, 1), (60, 7), (3600, 60), (6 * 3600, 200)])
def test_any_interval_gives_the_spike_and_little_else(interval, days):
    values = daily(days, a_day=86_400 // interval)
    values[len(values) // 2] += 30
    flags = flagged(scan(log(values, interval=interval)))
    assert flags[len(values) // 2]
    assert flags.sum() <= 2


def test_lights_coming_on_are_no_fault_at_one_reading_a_minute():
    assert not flagged(scan(log(lamp(5, 1440, 0, dark=12.0), interval=60))).any()


def test_uneven_readings_and_a_gap_are_judged_as_they_are():
    seconds = np.tile([31, 28, 181, 30], 3000).cumsum()
    seconds[6000:] += 86_400 + 30_000
    values = 20 + 5 * np.sin(2 * np.pi * seconds / 86_400) + random().normal(0, 0.05, len(seconds))
    result = scan(log(values, seconds))
    assert result.readings.height == len(seconds)
    assert not flagged(result).any()
    assert result.incidents["kind"].to_list() == ["silent"]


def test_repeated_times_and_disorder_keep_every_row():
    values = daily(3)
    values[500] += 20
    ordered = log(values, np.arange(len(values)) // 3 * 900)
    backwards = ordered.with_row_index().sort("time", descending=True, maintain_order=True)
    result = scan(backwards.drop("index"))
    assert result.readings["x"].equals(backwards["x"])
    assert backwards["index"].filter(flagged(result)).to_list() == [500]


def test_a_value_repeated_between_holes_is_stuck():
    values = np.concatenate([daily(3, swing=2) - 12.5, np.tile([7.5, np.nan, np.nan], 40)])
    result = scan(log(values))
    assert (kinds(result)[-60::3] == "stuck").all()
    assert (result.readings["qc_flag"][-2:] == 9).all()


def test_only_the_holes_are_missing():
    flags = scan(log([12.0, np.nan, 12.1, np.inf, 12.2])).readings["qc_flag"]
    assert flags.to_list() == [2, 9, 2, 9, 2]


def test_one_missing_channel_leaves_the_others_judged():
    other = daily(3, seed=1)
    other[100:200] = np.nan
    judged = scan(log(daily(3), y=other)).readings[100:200]
    assert judged.select("qc_flag", "x_qc", "y_qc").unique().rows() == [(1, 1, 9)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [3, -3, 50, 1e6, 1e300])
@pytest.mark.parametrize("swing", [0, 5])
def test_a_spike_is_flagged_and_the_next_reading_is_not(size, swing):
    values = daily(swing=swing)
    values[[700, 2000]] += size
    result = scan(log(values))
    assert np.flatnonzero(flagged(result)).tolist() == [700, 2000]
    assert kinds(result)[700] == "spike"
    assert result.readings["qc_expected"][700] == pytest.approx(values[699], abs=0.5)


def test_frequent_spikes_are_not_learnt():
    values, spikes = daily(), np.zeros(14 * DAY, bool)
    spikes[17::33] = True
    values[spikes] += random().choice([-8, 8], spikes.sum())
    assert (flagged(scan(log(values))) == spikes).all()


def test_a_wild_first_reading_is_forgotten():
    values = np.append(1e6, 101_325.1 + random().normal(0, 2, 500))
    assert np.flatnonzero(flagged(scan(log(values)))).tolist() == [0]


FAULTS = {
    "offset": lambda values: values + 8,
    "offset far out": lambda values: values - 30,
    "stuck": lambda values: np.full(len(values), values[0]),
    "stuck at zero": lambda values: np.zeros(len(values)),
    "noise": lambda values: values + random(9).normal(0, 1.5, len(values)),
}


@pytest.mark.parametrize("nodes", [1, 2, 6])
@pytest.mark.parametrize("start", [6 * DAY, 6 * DAY + 80, 6 * DAY + 220])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_lasts_for_days_stays_flagged(fault, start, nodes):
    columns = [daily(seed=seed) for seed in range(nodes)]
    during = slice(start, start + 3 * DAY)
    columns[0][during] = FAULTS[fault](columns[0][during])
    result = scan(network(columns))
    flags = flagged(result)
    assert flags[during].mean() > 0.95
    assert flags.sum() - flags[during].sum() < 15
    assert result.incidents["kind"].to_list() == [fault.split()[0]]


@pytest.mark.parametrize("fault", ["offset", "stuck"])
def test_faults_that_come_most_days_are_not_taken_for_a_habit(fault):
    columns, faulty = [daily(seed=seed) for seed in range(5)], np.zeros(14 * DAY, bool)
    for start in np.arange(11) * 350 + 100:
        faulty[start : start + 70] = True
        columns[0][start : start + 70] = FAULTS[fault](columns[0][start : start + 70])
    flags = flagged(scan(network(columns)))
    assert flags[: 14 * DAY][faulty].mean() > 0.8
    assert flags.sum() - flags[: 14 * DAY][faulty].sum() < 15


def test_dropping_out_or_dying_to_zero_is_no_rest():
    values = daily() - 9  # 6 to 16
    values[[500, 1500]] = values[-600:] = 0
    flags = scan(log(values)).readings["qc_flag"].to_numpy()
    assert ((flags == 4) == (values == 0)).all()


def test_a_failure_that_covers_a_third_of_the_log_is_not_learnt():
    values = daily(swing=0.5) - 38
    values[-1400:] += 38 * (1 - np.exp(-np.arange(1400) / 150))
    flags = flagged(scan(log(values)))
    assert flags[-1350:].all() and not flags[:-1400].any()


def test_an_error_code_or_an_impossible_value_on_several_nodes_is_no_event():
    columns = [daily(seed=seed) for seed in range(6)]
    for column in columns[:3]:
        column[1000] = -127
        column[2000:2010] += 60
    result = scan(network(columns), config={"x": ChannelFacts(max=60)})
    assert set(result.readings.filter(flagged(result))["qc_flag"]) == {4}
    assert flagged(result).sum() == 33
    assert "physical limit of 60" in result.incidents["explanation"][-1]


@pytest.mark.parametrize("nodes", [2, 3, 6])
def test_neither_a_shared_step_nor_the_end_of_a_fault_blames_a_healthy_node(nodes):
    columns = [daily(seed=seed) for seed in range(nodes)]
    for column in columns:
        column[1000:1040] -= 4
    columns[0][2000:2400] += 4
    incidents = scan(network(columns)).incidents
    assert incidents.filter(pl.col("kind") != "event").select("kind", "node").rows() == [
        ("offset", "n0")
    ]
    assert incidents.filter(kind="event")["end"].max() < incidents.filter(kind="offset")["start"][0]


def test_a_spike_soon_after_an_event_is_an_incident_of_its_own():
    columns = [daily(seed=seed) for seed in range(5)]
    for column in columns:
        column[1000:1020] += 14
    columns[0][1035] += 20
    assert scan(network(columns)).incidents["kind"].to_list() == ["event", "spike"]


@pytest.mark.parametrize("value", [-127, 0, 21.5])
def test_a_node_that_never_moves_among_others_that_do_is_stuck(value):
    result = scan(network([np.full(14 * DAY, value), *(daily(seed=seed) for seed in range(3))]))
    assert result.incidents.select("kind", "node").rows() == [("stuck", "n0")]


def test_a_dry_gauge_among_wet_ones_is_not_stuck():
    assert not flagged(scan(network(rain(showers, 0) for showers in (0, 3, 3, 3)))).any()


def test_refilling_a_tank_is_no_offset():
    level = 100 - np.arange(14 * DAY) % 1000 * 0.08 + random().normal(0, 0.2, 14 * DAY)
    assert set(kinds(scan(log(level)))) <= {"", "spike"}


def test_a_sun_patch_at_the_same_hour_each_day_is_a_habit():
    columns = [daily(seed=seed) for seed in range(5)]
    columns[0] += 4 * np.exp(-(((np.arange(14 * DAY) % DAY - 100) / 8) ** 2))
    assert not flagged(scan(network(columns))).any()


def test_a_jump_back_to_normal_is_not_held():
    values = daily(swing=1)
    values[2000:2200] -= np.linspace(0, 4, 200)
    assert flagged(scan(log(values)))[2200:].sum() <= 1


@pytest.mark.parametrize("nodes", [1, 5])
def test_a_change_of_season_is_followed(nodes):
    season = np.linspace(0, 25, 120 * DAY)
    frame = network(daily(120, seed) + season for seed in range(nodes))
    spring = frame.filter(pl.col("time") < pl.col("time").min() + pl.duration(days=10))
    assert flagged(scan(frame)).mean() < 0.001
    assert flagged(scan(frame, model=scan(spring).model)).mean() < 0.001


@pytest.mark.parametrize(("nodes", "most"), [(1, 0.02), (12, 0.002)])
def test_a_model_of_six_days_takes_the_weather_of_two_months_for_weather(nodes, most):
    shares = []
    for seed in range(20, 24):
        weather = simulate(nodes=nodes, days=60, seed=seed, faults=False, events=False).readings
        model = scan(weather.head(weather.height // 10)).model
        shares.append(flagged(scan(weather, model=model)).mean())
    assert np.mean(shares) < most


def test_a_drift_from_the_neighbours_is_found_within_the_usual_range():
    columns = [daily(seed=seed) + seed for seed in range(6)]
    columns[2][8 * DAY : 10 * DAY] += np.linspace(0, 4, 2 * DAY)
    incident = scan(network(columns)).incidents.row(
        by_predicate=pl.col("readings") > DAY, named=True
    )
    assert (incident["kind"], incident["nodes"]) == ("drift", ["n2"])


@pytest.mark.parametrize("swing", [0, 5])
@pytest.mark.parametrize("ramp", [1, 6])
@pytest.mark.parametrize(("count", "kind"), [(10, "event"), (3, "event"), (1, None)])
def test_a_shared_rise_is_one_event_and_a_lone_one_is_a_fault(count, kind, ramp, swing):
    columns = [daily(seed=seed, swing=swing) for seed in range(10)]
    rise = 14 * np.minimum(1, np.minimum(np.arange(1, 37), np.arange(36, 0, -1)) / ramp)
    for column in columns[:count]:
        column[2000:2036] += rise
    places = pl.DataFrame({"node": [f"n{i}" for i in range(10)], "x": range(10), "y": 0})
    result = scan(network(columns), positions=places)
    (incident,) = result.incidents.to_dicts()
    assert len(incident["nodes"]) == count
    assert (incident["kind"] == "event") == (kind == "event")
    assert set(result.readings["qc_flag"][2006:2030]) == {3 if kind or ramp > 1 else 4}


def test_hundreds_of_channels():
    loads = random().normal(size=(3, 200))
    causes = np.column_stack([smoothed(random(seed).normal(size=2000), 40) for seed in (1, 2, 3)])
    values = causes @ loads + random(4).normal(0, 0.1, (2000, 200))
    values[1200:1300, 7] = values[1200, 7]
    result = scan(log(values[:, 0], **{f"c{i}": values[:, i] for i in range(1, 200)}))
    assert (result.readings["qc_channel"][1220:1300] == "c7").all()
    assert flagged(result).sum() < 130


@pytest.mark.parametrize("years", [-54, 1, 75])
def test_one_wild_time_silences_no_node_and_stretches_no_chart(years):
    frame = network(daily(4, seed=seed) for seed in range(4))
    wild = frame[5:6].with_columns(pl.col("time").dt.offset_by(f"{years}y"))
    plain, result = scan(frame), scan(pl.concat([frame, wild]))
    assert result.incidents.is_empty()
    assert "dated far from" in result.source.findings[-1].understood
    early = pl.concat(
        [frame.filter((pl.col("node") != "n0") | (pl.int_range(pl.len()) < 500)), wild]
    )
    silent = scan(early).incidents.select("kind", "nodes", "start", "end").rows()
    assert silent == [("silent", ["n0"], frame["time"][499], frame["time"].max())]
    assert result.findings.digest.grid == plain.findings.digest.grid
    assert result.findings.digest.by_time.sum() == frame.height + 1


@pytest.mark.parametrize("copied", [slice(None), slice(3000, 9000)])
def test_overlapping_exports_are_judged_as_one(copied):
    frame = simulate(nodes=6, days=14, seed=1).readings
    once, twice = scan(frame), scan(pl.concat([frame, frame[copied]]))
    assert "noise" in once.incidents["kind"]
    assert twice.readings.equals(pl.concat([once.readings, once.readings[copied]]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-310, 1e-200, 1e200, 1.7e308])
def test_a_channel_too_small_or_large_to_square(size):
    frame = network(daily(2, seed=seed) for seed in range(3))
    frame = frame.with_columns(odd=size * random().uniform(-1, 1, frame.height), flat=size)
    assert scan(frame).readings["x_qc"].to_list() == [1] * frame.height
