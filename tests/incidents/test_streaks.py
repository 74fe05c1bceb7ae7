"""Gathering flags into streaks first gives the runs that merging each flag by itself does."""

import numpy as np
import polars as pl
import pytest

from motewatch.detect.codes import ABSENT, FAIL, KINDS, STUCK, SUSPECT
from motewatch.detect.engine import Verdicts
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.detect.records import VERDICT
from motewatch.detect.settings import Settings
from motewatch.incidents.runs import flagged_runs, merge_runs

LEAST, MOST = 1, 3


def plain_runs(model, verdicts):
    (node, time, values, _), flags = verdicts.series, []
    for row, channel in np.argwhere(verdicts.cells["kind"] != 0):
        cell, value = verdicts.cells[row, channel], np.nan_to_num(values[row, channel])
        absent, level = cell["kind"] == ABSENT, value if cell["kind"] == STUCK else 0.0
        if not absent and not LEAST <= value <= MOST:
            level = np.inf if value > MOST else -np.inf
        expected = value if absent or np.isnan(cell["expected"]) else cell["expected"]
        flags.append(
            {"node": node[row], "channel": channel, "code": cell["kind"], "level": level}
            | {"readings": 1, "failed": int(cell["flag"] == FAIL), "expected": expected}
            | {"score": float(np.nan_to_num(cell["score"]))}
            | {kind: int(code == cell["kind"]) for code, kind in enumerate(KINDS) if code}
            | dict.fromkeys(["start", "resumed"], cell["since"])
            | dict.fromkeys(["first", "end"], time[row])
            | dict.fromkeys(["value", "low", "high"], value)
            | dict.fromkeys(["under", "over"], value - expected)
        )
    return merge_runs(model, pl.DataFrame(flags))


@pytest.mark.parametrize("seed", range(6))
def test_runs_are_those_of_single_flags(seed):
    rng, shape = np.random.default_rng(seed), (600, 2)
    model = Model.blank(["a", "b"], ["x", "y"], False, Settings())
    model.intervals[:], model.profiles["least"], model.profiles["most"] = 1, LEAST, MOST

    def lasting(choices):
        return rng.choice(choices, (shape[0] // 6, shape[1])).repeat(6, axis=0)

    time = rng.choice([0, 1, 30, 31], shape[0], p=[0.05, 0.85, 0.05, 0.05]).cumsum()
    node = np.arange(shape[0], dtype=np.int32) * 2 // shape[0]
    cells = np.zeros(shape, VERDICT)
    cells["kind"], cells["flag"] = (
        lasting([0, 1, STUCK, ABSENT]),
        rng.choice([SUSPECT, FAIL], shape),
    )
    cells["since"] = time[:, None] - rng.integers(0, 9, shape)
    cells["score"], cells["expected"] = np.where(
        rng.random((2, *shape)) < 0.1, np.nan, rng.random((2, *shape))
    )
    verdicts = Verdicts(Series(node, time, lasting([0, 1, 2, 3, 4, np.nan]), time), cells)
    if seed % 2:
        verdicts = verdicts.take(rng.permutation(shape[0]))
    assert flagged_runs(model, verdicts).equals(plain_runs(model, verdicts))
