"""One reading from a wrong clock silences no node, live or in the report."""

import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from motewatch import Monitor, scan
from motewatch.simulate import simulate

LOG = simulate(nodes=6, days=3, faults=False, events=False).readings


@pytest.mark.parametrize(("row", "time"), [(0, datetime(1970, 1, 1)), (-1, datetime(2025, 10, 1))])
def test_a_wild_time_at_either_end(cli, tmp_path, row, time):
    scan(LOG, out=tmp_path / "learnt")
    wild = pl.int_range(pl.len()) == row % LOG.height
    lines = LOG.with_columns(time=pl.when(wild).then(time).otherwise("time")).write_ndjson()
    state, out = tmp_path / "state.db", tmp_path / "out"
    watched = cli(
        "watch", "-", "--state", state, "--model", tmp_path / "learnt/model.mw", input=lines
    )
    assert watched.returncode == 0
    if row == 0:
        assert not [
            line for line in watched.stdout.splitlines() if json.loads(line)["kind"] == "silent"
        ]
    for format in "csv", "parquet":
        assert cli("report", state, "--out", out, "--format", format).returncode == 0
    assert pl.read_parquet(out / "readings.parquet").height == LOG.height
    assert (out / "readings.csv.stale").exists()
    assert "silent" not in pl.read_csv(out / "incidents.csv")["kind"]
    page = (out / "report.html").read_text().partition("<script")[0]
    assert "2025-04-14" in page
    assert f"{time:%Y-%m-%d}" not in page


@pytest.mark.parametrize("kind", [np.int64, np.float64, np.uint32])
def test_a_time_may_be_a_numpy_number(kind):
    [row] = Monitor().update({"time": kind(1_700_000_000), "node": "a", "temperature": 2.0})
    assert row["time"] == "2023-11-14T22:13:20Z"
