"""A log that learning has judged is not judged alone again, and no verdict shows it."""

import polars as pl
import pytest

import motewatch
from motewatch.detect.learning.trial import Trial
from motewatch.simulate import simulate


@pytest.mark.parametrize("nodes", [1, 6])
@pytest.mark.parametrize(
    ("copied", "options", "reused"),
    [
        (0.0, {}, True),
        (0.3, {}, True),
        (0.3, {"sensitivity": 2}, False),
        (0.0, {"config": {"humidity": {"max": 60}}}, True),
        (0.0, {"detector": "svdd", "as_published": True}, True),
    ],
)
def test_the_verdicts_are_those_of_a_fresh_engine(monkeypatch, nodes, copied, options, reused):
    log = simulate(nodes=nodes, days=9, seed=5).readings
    log = pl.concat([log, log.sample(fraction=copied, seed=0)])
    given, real = [], Trial.of
    monkeypatch.setattr(Trial, "of", lambda *a: given.append(real(*a)) or given[-1])
    learnt = motewatch.scan(log, **options)
    assert [swept is not None for swept in given] == [reused]
    plain = motewatch.scan(log, model=learnt.model)
    assert learnt.readings.equals(plain.readings) and learnt.incidents.equals(plain.incidents)
    assert (learnt.readings["qc_flag"] > 2).any()
