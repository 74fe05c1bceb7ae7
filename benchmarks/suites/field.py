"""The whole default `scan` on the field sets, beside the forest script and SaQC."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks import forest_script
from benchmarks.field_cases import FIELD, log_path
from benchmarks.harness import Row
from benchmarks.suites.scan import SCRIPT, process

SAQC_SCRIPT = Path(forest_script.__file__).with_name("saqc_script.py")
SAQC = "SaQC: range, spike, flat-line and offset tests"


def rows():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        logs = {name: log_path(name) for name in FIELD} | {"river × 10": longer_river(folder)}
        for name, path in logs.items():
            label = f"{name}, {pl.read_parquet(path).height:,} rows"
            ours = process("-m", "motewatch", "scan", path, "--out", folder / "out")
            peers = {SCRIPT: forest_script.__file__} | (
                {SAQC: SAQC_SCRIPT} if name == "river" else {}
            )
            for peer, script in peers.items():
                theirs = process(script, folder / "peer.csv", path)
                yield Row(
                    "scan", label, ours, peer, theirs, "whole processes; ours writes the report too"
                )


def longer_river(folder):
    """`river` for ten years, each a copy of the first."""
    log, path = pl.read_parquet(log_path("river")), folder / "river.parquet"
    years = (log.with_columns(pl.col("time") + pl.duration(days=365 * i)) for i in range(10))
    pl.concat(years).write_parquet(path)
    return path
