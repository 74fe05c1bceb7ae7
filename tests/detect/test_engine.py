"""The engine gives the same verdicts however the readings are cut up, saved and restored."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motewatch
from motewatch.detect.codes import EVENT, SPIKE
from motewatch.detect.engine import END, Engine, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.model_file import (
    model_from_bytes,
    model_to_bytes,
    state_from_bytes,
    state_to_bytes,
)
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.detect.settings import Settings
from motewatch.incidents.grouping import incidents_of
from motewatch.incidents.runs import flagged_runs, merge_runs
from motewatch.simulate import simulate
from motewatch.tables.arrays import to_series


@pytest.fixture(scope="module", params=["jittered", "tied"])
def whole(request):
    log = simulate(nodes=7, days=5, interval=600, seed=3, loss=0.2).readings
    holes = pl.int_range(pl.len()) % 17 == 0
    log = log.with_columns(humidity=pl.when(~holes).then("humidity"))
    if request.param == "tied":
        # Copies are set aside before judging, by `scan` and by `watch` alike; see test_series.py.
        log = log.with_columns(pl.col("time").dt.truncate("15m")).unique(maintain_order=True)
        assert log.n_unique(["node", "time"]) < 0.8 * log.height
    result = motewatch.scan(log, hindsight=False)
    assert {"event", "spike", "noise", "stuck"} <= set(result.readings["qc_kind"])
    return result, to_series(log, result.model.nodes, result.model.channels)


def in_pieces(model, series, cuts, restore=False):
    engine, given = Engine(model), []
    for rows in np.split(np.arange(len(series.time)), cuts):
        following = rows[-1] + 1 if len(rows) else None
        if following is not None:
            until = series.time[rows[-1]] if following < len(series.time) else END
            given.append(engine.advance(series.take(rows), until))
        if restore:
            model = model_from_bytes(model_to_bytes(model))
            engine = Engine(model, state_from_bytes(state_to_bytes(engine.state)))
    return given


def assert_same(result, given):
    tickets = np.concatenate([verdicts.series.ticket for verdicts in given])
    whole = result.verdicts.cells[result.verdicts.series.ticket.argsort()]
    assert sorted(tickets) == list(range(len(whole)))
    for field in whole.dtype.names:
        pieces = np.concatenate([verdicts.cells[field] for verdicts in given])
        np.testing.assert_array_equal(pieces, whole[field][tickets], field)


@settings(max_examples=15)
@given(shares=st.lists(st.floats(0, 1), max_size=12))
def test_any_chunking_with_save_and_restore_gives_the_same_verdicts(whole, shares):
    result, series = whole
    cuts = sorted(int(share * len(series.time)) for share in shares)
    given = in_pieces(result.model, series, cuts, restore=True)
    assert_same(result, given)
    runs = merge_runs(result.model, pl.concat(flagged_runs(result.model, v) for v in given))
    assert runs.equals(result.runs.filter(pl.col("channel") >= 0))


@given(marks=st.lists(st.tuples(st.integers(1, 40), st.booleans(), st.integers(0, 3)), min_size=1))
def test_events_and_faults_make_the_same_incidents_however_they_are_batched(marks):
    model = Model.blank(["a"], ["x"], False, Settings())
    model.intervals[:] = 1
    gaps, events, batches = map(np.array, zip(*marks, strict=True))
    time, cells = gaps.cumsum(), np.zeros((len(marks), 1), VERDICT)
    cells["since"], cells["kind"] = time[:, None], np.where(events, EVENT, SPIKE)[:, None]
    series = Series(np.zeros(len(time), np.int32), time, np.sin(time)[:, None], time)
    parts = (np.flatnonzero(batches.cumsum() // 4 == n) for n in range(batches.sum() // 4 + 1))
    runs = [flagged_runs(model, Verdicts(series.take(rows), cells[rows])) for rows in parts]
    whole = incidents_of(model, flagged_runs(model, Verdicts(series, cells)), {})
    assert incidents_of(model, merge_runs(model, pl.concat(runs)), {}).equals(whole)
    assert whole["readings"].sum() == len(marks)


def test_one_reading_at_a_time_gives_the_same_verdicts_within_two_intervals(whole):
    result, series = whole
    given = in_pieces(result.model, series, np.arange(1, len(series.time)))
    assert_same(result, given)
    for before, verdicts in zip(series.time[:-1], given[1:], strict=True):
        assert (before - verdicts.series.time <= 2 * result.model.intervals.max()).all()


def test_the_state_stays_small(whole):
    result, series = whole
    engine = Engine(result.model)
    for rows in np.array_split(np.arange(len(series.time)), 50):
        engine.advance(series.take(rows), series.time[rows[-1]])
        assert len(engine.state.recent.time) <= 6 * len(result.model.nodes)


def test_a_late_reading_is_not_evaluated_and_changes_nothing(whole):
    result, series = whole
    engine = Engine(result.model)
    engine.advance(series)
    before = state_to_bytes(engine.state)
    assert set(engine.advance(series.take(np.array([5]))).cells["flag"].ravel()) == {2}
    assert state_to_bytes(engine.state) == before


def test_the_score_is_above_one_exactly_where_a_reading_is_flagged(whole):
    judged = whole[0].readings
    assert ((judged["qc_score"] > 1) == judged["qc_flag"].is_in([3, 4])).all()
    assert (judged.filter(qc_kind="event")["qc_flag"] == 3).all()
