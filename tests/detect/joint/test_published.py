"""`--as-published` flags what the estimator flags, wherever it runs."""

import numpy as np
import polars as pl
import pytest
from detect.logs import daily, flagged, kinds, log, scan

import motewatch
from motewatch import InputError

ESTIMATORS = {
    "quarter-sphere": "QuarterSphere",
    "svdd": "SVDD",
    "toeplitz": "ToeplitzSVDD",
    "online": "OnlineQuarterSphere",
    "deep": "DeepQuarterSphere",
}


def station(node="a", seed=0):
    temperature = daily(3, seed) + 5 * seed
    humidity = 100 - 2 * temperature + np.random.default_rng(seed + 9).normal(0, 1, 3 * 288)
    temperature[500:530] = temperature[500]  # which only a rule would call stuck
    return log(temperature, node=node, humidity=humidity.round(1))


def rows_of(frame):
    return frame.select("x", "humidity").to_numpy()


@pytest.mark.parametrize("detector", ESTIMATORS)
def test_each_node_gets_the_flags_of_its_own_estimator(detector):
    nodes, later = [station(), station("b", 1)], station("b", 2)
    result = scan(pl.concat(nodes), as_published=True, detector=detector, nu=0.1)
    fitted = [getattr(motewatch, ESTIMATORS[detector])(nu=0.1).fit(rows_of(n)) for n in nodes]
    outside = np.concatenate(
        [f.predict(rows_of(n)) < 0 for f, n in zip(fitted, nodes, strict=True)]
    )
    assert 0.05 < outside.mean() <= 0.1
    assert (flagged(result) == outside).all()
    assert set(kinds(result)) == {"", "unusual"} and set(result.readings["qc_flag"]) == {1, 3}
    scores = result.readings["qc_score"].to_numpy()
    assert scores[outside].min() >= 1 >= scores[~outside].max()
    assert (
        flagged(scan(later, model=result.model)) == (fitted[1].predict(rows_of(later)) < 0)
    ).all()


def test_a_reading_that_lacks_a_value_is_not_evaluated():
    frame = station().with_columns(pl.col("x").shift(3))
    judged = scan(frame, as_published=True, detector="svdd").readings
    assert judged.select("x_qc", "humidity_qc").rows()[:3] == [(9, 2)] * 3
    assert set(judged["qc_flag"][3:]) == {1, 3}


def test_the_command_line_writes_the_usual_outputs_and_watch_agrees(cli, tmp_path):
    station().write_csv(tmp_path / "log.csv")
    options = "--as-published", "--detector", "svdd", "--nu", 0.02
    run = cli("scan", tmp_path / "log.csv", "--out", tmp_path / "out", *options)
    assert run.returncode == 0, run.stderr
    assert "as published" in (tmp_path / "out/report.html").read_text()
    flags = pl.read_csv(tmp_path / "out/readings.csv")["qc_flag"].to_list()
    assert 5 < flags.count(3) <= 0.02 * len(flags)

    watch = "watch", "-", "--emit", "readings", "--state"
    given = "--model", tmp_path / "out/model.mw"
    run = cli(*watch, tmp_path / "given.db", *given, input=station().write_ndjson())
    assert pl.read_ndjson(run.stdout.encode())["qc_flag"].to_list() == flags, run.stderr

    run = cli(*watch, tmp_path / "learnt.db", *options, input=station().write_ndjson())
    learnt = pl.read_ndjson(run.stdout.encode(), infer_schema_length=None)
    assert set(learnt["qc_kind"].drop_nulls()) == {"unusual"}
    assert (learnt["qc_flag"][-288:] == 1).mean() > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"as_published": True}, "needs --detector"),
        ({"as_published": True, "detector": "none"}, "needs --detector"),
        ({"as_published": True, "detector": "svdd", "nu": 0}, "above 0"),
        ({"as_published": True, "detector": "svdd", "sensitivity": 2}, "no sensitivity"),
        ({"nu": 0.1}, "needs --as-published"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        scan(station(), **options)


def test_a_model_keeps_the_way_it_was_learnt():
    usual = scan(station(), detector="svdd").model
    with pytest.raises(InputError, match="without --as-published"):
        scan(station(), model=usual, as_published=True)
    published = scan(station(), as_published=True, detector="svdd").model
    with pytest.raises(InputError, match="with the nu"):
        scan(station(), model=published, nu=0.1)


def test_a_node_that_has_lost_a_channel_is_not_called_healthy():
    options = {"as_published": True, "detector": "svdd", "nu": 0.001}
    model = scan(station(), **options).model
    lost = station().with_columns(pl.when(pl.int_range(pl.len()) < 100).then("humidity"))
    [standing] = scan(lost, model=model).findings.ranking
    assert standing.need == "incomplete" and "88.4% of its last readings" in standing.reason
