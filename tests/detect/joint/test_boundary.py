"""Faults in which each channel looks ordinary, and only the others give it away."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from detect.joint.stations import (
    DURING,
    ROWS,
    channels,
    departed,
    many_channels,
    station,
    wandering,
)
from detect.logs import DAY, flagged, kinds, scan

from motewatch import InputError
from motewatch.detect.codes import UNUSUAL
from motewatch.detect.engine import Engine
from motewatch.detect.joint.residuals import ResidualBoundary
from motewatch.detect.model_file import (
    model_from_bytes,
    model_to_bytes,
    state_from_bytes,
    state_to_bytes,
)
from motewatch.detect.settings import PAPERS
from motewatch.simulate import simulate


@pytest.mark.parametrize(("channel", "sign"), [("x", 1), ("humidity", -1), ("soil", -1)])
def test_a_smooth_departure_is_blamed_on_its_channel_with_the_value_expected(channel, sign):
    true = channels()
    frame = station(departed(true, channel, sign))
    assert (kinds(scan(frame))[DURING] == "unusual").mean() > 0.6
    judged = scan(frame, hindsight=False).readings[DURING].with_columns(true=true[channel][DURING])
    found = judged.filter(qc_kind="unusual")
    assert found.height > 0.4 * judged.height
    assert set(found["qc_flag"]) == {3} and set(found["qc_channel"]) == {channel}
    wrong, missed = ((found[c] - found["true"]).abs().mean() for c in (channel, "qc_expected"))
    assert missed < wrong / 3
    assert flagged(scan(frame, detector="none"))[DURING].mean() < 0.2


def test_flags_that_reach_back_have_an_expected_value_too():
    true = channels()
    frame = station(departed(true, "x"))
    judged = scan(frame).readings.with_columns(true=true["x"])
    earlier = judged.filter(~flagged(scan(frame, hindsight=False)), qc_kind="unusual")
    wrong, missed = ((earlier[c] - earlier["true"]).abs().mean() for c in ("x", "qc_expected"))
    assert missed < 2 * wrong / 3


def test_hindsight_clears_an_alarm_that_only_brushed_the_limit():
    healthy = simulate(nodes=1, days=8, interval=600, faults=False, events=False, seed=6).readings
    assert "unusual" in kinds(scan(healthy, hindsight=False))
    assert "unusual" not in kinds(scan(healthy))


def test_a_detector_is_named_in_any_letter_case():
    assert scan(station(channels()), detector="SVDD").model.settings.detector == "svdd"


@pytest.mark.parametrize("detector", PAPERS)
def test_every_detector_finds_it_and_little_else(detector):
    result = scan(station(departed(channels(1), "x")), detector=detector)
    unusual = kinds(result) == "unusual"
    assert unusual[DURING].mean() > 0.5
    assert unusual.sum() - unusual[DURING].sum() < 0.005 * ROWS


@pytest.mark.parametrize("seed", range(6))
def test_healthy_channels_are_left_alone(seed):
    result = scan(station(channels(seed)))
    assert result.model.alarming.all() and "unusual" not in kinds(result)


def test_channels_that_do_not_go_together_get_no_boundary():
    result = scan(station({"x": wandering(1, 40), "y": wandering(2, 40)}))
    assert result.model.boundaries == (None,)


def test_a_probe_that_drifts_for_a_fifth_of_the_log_does_not_teach_the_boundary():
    values = channels()
    values["soil"][-4 * DAY :] -= 7 * np.minimum(np.linspace(0, 2, 4 * DAY), 1)
    judged = scan(station(values)).readings
    assert (judged["soil_qc"][-2 * DAY :] > 2).mean() > 0.8
    assert (judged["qc_flag"][: -4 * DAY] > 2).mean() < 0.005


def test_under_a_saved_model_a_probe_that_was_wrong_from_the_start_stays_flagged():
    model, later = scan(station(channels())).model, channels(3)
    later["x"] = 20 + 0.3 * (later["x"] - 20)  # mis-scaled, and so never out of range
    frame = station(later)
    assert flagged(scan(frame, model=model))[-5 * DAY :].mean() > 0.3
    blind = scan(station(channels()), detector="none").model
    assert flagged(scan(frame, model=blind))[-5 * DAY :].mean() < 0.05


def test_columns_that_were_swapped_before_the_log_began_are_found():
    def pair(seed):
        values = channels(seed)
        return values["x"], 20 + 0.5 * (values["soil"] - 20)

    model = scan(station(dict(zip("xy", pair(0), strict=True)))).model
    swapped = station(dict(zip("xy", pair(4)[::-1], strict=True)))
    assert (kinds(scan(swapped, model=model)) == "unusual").mean() > 0.3


def test_nothing_is_inferred_in_a_season_that_was_not_seen():
    model, later = scan(station(channels())).model, channels(5)
    warmer = np.minimum(np.arange(ROWS) / (5 * DAY), 1)
    later["x"], later["soil"] = later["x"] + 16 * warmer, later["soil"] + 9 * warmer
    assert (kinds(scan(station(later), model=model))[8 * DAY :] == "unusual").mean() < 0.01


def test_readings_pass_as_soon_as_the_probe_is_right_again():
    values = channels()
    values["x"][DURING] += np.linspace(0, 8, ROWS // 60)
    unusual = kinds(scan(station(values))) == "unusual"
    assert not unusual[DURING.stop : DURING.stop + 12].any()


@pytest.mark.parametrize(("departing", "least", "most"), [(1, 0.5, 1), (5, 0, 0.1)])
def test_what_the_neighbours_share_is_weather(departing, least, most):
    def node(number):
        noise = np.random.default_rng(number).normal(0, 0.05, ROWS)
        values = {name: column + noise for name, column in channels().items()}
        return station(departed(values, "x") if number < departing else values, f"n{number}")

    result = scan(pl.concat(map(node, range(5))))
    assert least <= np.isin(kinds(result)[DURING], ["unusual", "drift", "offset"]).mean() <= most


def test_many_channels_get_the_deep_detector_which_blames_the_right_one():
    result = scan(station(departed(true := many_channels(), "c7")))
    assert len(result.model.boundaries[0].layers) == 3
    judged = result.readings[DURING].with_columns(true=true["c7"][DURING])
    found = judged.filter(qc_kind="unusual", qc_channel="c7")
    assert found.height > 0.5 * judged.height
    wrong, missed = ((found[c] - found["true"]).abs().mean() for c in ("c7", "qc_expected"))
    assert missed < wrong / 3
    assert (kinds(result) == "unusual").sum() - found.height < 0.005 * ROWS


@pytest.mark.parametrize("detector", ["auto", "svdd"])
def test_verdicts_are_the_same_however_the_readings_are_cut_and_stored(detector):
    frame = pl.concat([station(departed(channels(), "x")), station(channels(1), "b")])
    result = scan(frame.filter(pl.int_range(pl.len()) % 97 > 8), detector=detector)
    series = result.verdicts.series
    whole = Engine(result.model).advance(series).cells
    assert (whole["kind"] == UNUSUAL).sum() > 30

    model, state = model_from_bytes(model_to_bytes(result.model)), None
    order, pieces = series.time.argsort(kind="stable"), []
    cuts = np.unique(np.r_[0, np.random.default_rng(0).integers(len(order), size=150), len(order)])
    for start, end in pairwise(cuts):
        engine = Engine(model, state)
        until = series.time[order[end]] if end < len(order) else 2**63 - 1
        pieces.append(engine.advance(series.take(order[start:end]), until))
        state = state_from_bytes(state_to_bytes(engine.state))
    tickets = np.concatenate([piece.series.ticket for piece in pieces])
    for field in "flag", "kind", "expected", "since", "score":
        cut = np.concatenate([piece.cells[field] for piece in pieces])[tickets.argsort()]
        np.testing.assert_array_equal(cut, whole[field][series.ticket.argsort()])


def plain_residuals(relations, times, rows):
    """Each channel's residual by explicit regression, where the rows come without a gap."""
    (short, long), width = relations.spans, rows.shape[1]
    ages = (times[-1] - times) / (times[1] - times[0])
    decays = 1 - (times[1] - times[0]) / np.array([short, long])
    averages = np.concatenate([np.average(rows, 0, decay**ages) for decay in decays])
    z, found = (averages - relations.means) / relations.scales, np.zeros((2, width))
    for view, size in enumerate([width, 2 * width]):
        covariance = np.linalg.inv(relations.precisions[view, :size, :size])
        for channel in range(width):
            rest = np.delete(np.arange(size), channel)
            solved = np.linalg.solve(covariance[np.ix_(rest, rest)], z[rest])
            spread = np.sqrt((4 + z[rest] @ solved) / (4 + size))
            found[view, channel] = (z[channel] - covariance[channel, rest] @ solved) / spread
    found *= relations.weights
    return found[np.abs(found).argmax(axis=0), np.arange(width)]


@pytest.mark.parametrize("detector", ["auto", "online", "quarter-sphere"])
def test_the_score_is_the_detectors_own_distance_of_plain_residuals(detector):
    result = scan(station(departed(channels(), "x")), detector=detector)
    series, (boundary,) = result.verdicts.series, result.model.boundaries
    (joint,) = result.model.joints
    cells, last = Engine(result.model).advance(series).cells, DURING.start + 45
    assert np.isin(cells["kind"][:last], [0, UNUSUAL]).all() and cells[last, 0]["kind"] == UNUSUAL
    rows = slice(last + 1)
    residuals = plain_residuals(boundary.relations, series.time[rows], series.values[rows])
    (depth,) = boundary.distance(residuals[None])
    if joint["ceiling"]:
        depth = -np.log(max((joint["ceiling"] - depth) / 2, 1e-5))
    score = np.sqrt((depth - joint["typical"]) / joint["limit"])
    assert cells[last, 0]["score"] == pytest.approx(score, rel=1e-4)


def test_a_model_whose_boundary_does_not_fit_its_channels_is_refused():
    model = scan(station(channels())).model
    assert isinstance(model.boundaries[0], ResidualBoundary)
    profiles = model.profiles.copy()
    profiles["joined"][0, 1] = False
    with pytest.raises(InputError, match="damaged"):
        model_from_bytes(model_to_bytes(replace(model, profiles=profiles)))


@pytest.mark.parametrize(
    "third",
    [
        lambda x: 0 * x,
        lambda x: 1.0 * (np.arange(ROWS) % 997 == 0),  # a gauge that is nearly always dry
        lambda x: x,
        lambda x: 1e200 * x,
        lambda x: np.where(np.arange(ROWS) < 0.6 * ROWS, np.nan, x),
        lambda x: np.cumsum(np.abs(x)),
    ],
)
def test_an_awkward_channel_does_not_blind_the_others(third):
    values = departed(channels(), "humidity")
    frame = station(values).with_columns(third=third(values["soil"]))
    assert (kinds(scan(frame))[DURING] == "unusual").mean() > 0.5
