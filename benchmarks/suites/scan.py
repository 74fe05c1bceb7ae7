"""`scan`, `inspect` and `evaluate`, as processes and from a frame."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from pyod.models.ecod import ECOD

import motewatch
from benchmarks import forest_script
from benchmarks.harness import DATA, Row, seconds
from benchmarks.kernel_cases import synthetic
from benchmarks.tuned_qc import untuned_flags
from motewatch.simulate import CHANNELS, simulate

SCRIPT = "pandas and an IsolationForest for each node"


def process(*arguments):
    """The least time of a Python process, after one run that may compile."""
    command = [sys.executable, *map(str, arguments)]

    def run():
        subprocess.run(command, check=True, capture_output=True)

    first = seconds(run, budget=1e-9)
    return first if first > 20 else seconds(run, budget=3)


def first_run(folder, paths):
    """The lesser time of two scans that each begin with no compiled code."""
    command = [sys.executable, "-m", "motewatch", "scan", *paths, "--out", folder / "out"]

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
        subprocess.run(command, check=True, capture_output=True, env=environment)

    return min(seconds(run, budget=1e-9) for _ in range(2))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from processes(Path(folder))
    for nodes, days in (1, 3.5), (1, 365), (50, 14), (5000, 1):
        yield from frames(nodes, days)
    yield many_channels(5000, 500)


def processes(folder):
    ours, out = ("-m", "motewatch"), folder / "out"
    yield Row(
        "--help", "", process(*ours, "--help"), "import pandas", process("-c", "import pandas")
    )
    small, large = folder / "small.csv", folder / "large.parquet"
    simulate(nodes=2, days=2).readings.head(1000).write_csv(small)
    simulate(nodes=100, days=35).readings.write_parquet(large)
    intel = sorted(DATA.glob("ibrl/Node*.txt"))
    later = process(*ours, "scan", *intel, "--out", out)
    for name, paths, kind in [
        ("1,000 rows, CSV", [small], "csv"),
        ("Intel lab, 422,292 rows", intel, "csv"),
        ("1 million rows, 100 nodes, Parquet", [large], "parquet"),
    ]:
        mine = process(*ours, "scan", *paths, "--out", out, "--format", kind)
        peer = process(forest_script.__file__, folder / f"peer.{kind}", *paths)
        yield Row("scan", name, mine, SCRIPT, peer, "whole processes; ours writes the report too")
    yield Row("scan, first run", "Intel lab", first_run(folder, intel), "a later run", later)
    describe = "import pandas, sys; pandas.concat(pandas.read_csv(p, sep=' ', header=None) "
    describe += "for p in sys.argv[1:]).describe()"
    mine, peer = process(*ours, "inspect", *intel), process("-c", describe, *intel)
    yield Row("inspect", "Intel lab", mine, "pandas describe", peer, "whole processes")
    labelled = sorted(DATA.glob("debruijn-2016/intel/injected_mixed/*"))
    mine = process(*ours, "evaluate", *labelled, "--label", "has_fault_type")
    peer = process("-c", _BASELINES, *labelled)
    remark = "ours runs the same two peers, and our six detectors besides"
    yield Row("evaluate", "Intel mixed", mine, "IsolationForest and OneClassSVM", peer, remark)


_BASELINES = """
import sys, pandas
from sklearn import ensemble, metrics, preprocessing, svm
for path in sys.argv[1:]:
    log = pandas.read_csv(path)
    X = preprocessing.scale(log[["light", "temperature"]])
    for model in ensemble.IsolationForest(), svm.OneClassSVM(nu=0.05):
        metrics.roc_auc_score(log.has_fault_type > 0, -model.fit(X).score_samples(X))
"""


def frames(nodes, days):
    """Peers are timed on at most 50 nodes, and scaled up: they treat each node alone."""
    world = simulate(nodes=nodes, days=days, seed=77, events=False)
    log, faulty = world.readings, world.labels.is_not_null()
    some = log["node"].is_in(log["node"].unique().sort().head(50).implode())
    part, scale = log.filter(some), log.height / some.sum()

    def f1(flags, truth):
        flags, truth = np.asarray(flags), truth.to_numpy()
        return f"{2 * (flags & truth).sum() / (flags.sum() + truth.sum()):.2f}"

    found = f1(motewatch.scan(log).readings["qc_flag"].is_in([3, 4]), faulty)
    mine = seconds(lambda: motewatch.scan(log).readings)
    peers = {
        "IsolationForest": lambda: forest_script.judge(part.to_pandas())["outlier"],
        "PyOD ECOD": lambda: _each_node(part, lambda X: ECOD().fit(X).labels_ > 0),
        "ioos_qc": lambda: untuned_flags(part, CHANNELS),
    }
    for name, job in peers.items():
        remark = f"F1 {found} against {f1(job(), faulty.filter(some))}"
        title = f"{log.height:,} rows, {nodes:,} nodes"
        yield Row("scan, a frame", title, mine, name, seconds(job) * scale, remark)


def _each_node(log, detect):
    flags = np.zeros(log.height, bool)
    for rows in log.with_row_index().partition_by("node"):
        flags[rows["index"]] = detect(rows.select(CHANNELS).to_numpy())
    return flags


def many_channels(count, columns):
    log = pl.DataFrame(synthetic(count, columns), [f"c{i}" for i in range(columns)], orient="row")
    log = log.with_columns(
        time=(pl.int_range(count) * 60_000_000).cast(pl.Datetime), node=pl.lit("a")
    )
    motewatch.scan(log)
    mine, peer = (
        seconds(lambda: motewatch.scan(log).readings),
        seconds(lambda: forest_script.judge(log.to_pandas())),
    )
    return Row(
        "scan, a frame", f"{count:,} rows, {columns} channels", mine, "IsolationForest", peer
    )
