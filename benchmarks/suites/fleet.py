"""A fleet from Parquet to Parquet: against a pandas script, and on one worker against two."""

import os
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from distributed import Client, LocalCluster
from sklearn.ensemble import IsolationForest

from benchmarks.fleets import scan_cost, warm_up, write_fleet
from benchmarks.harness import Row, seconds
from motewatch import scan

CHANNELS = ["temperature", "humidity", "pressure"]
EVERY = 10  # the peer fits one node in so many, and that time is scaled to all


def forests(logs, out):
    """Seconds for a script that reads, fits an IsolationForest for each node, and writes."""
    start, fitting = time.perf_counter(), []
    frame = pd.read_parquet(logs).assign(score=0.0)
    nodes, values = list(frame.groupby("node").indices.values()), frame[CHANNELS].to_numpy()
    scores = frame["score"].to_numpy(copy=True)
    for rows in nodes[::EVERY]:
        begun = time.perf_counter()
        scores[rows] = (
            IsolationForest(random_state=0).fit(values[rows]).decision_function(values[rows])
        )
        fitting.append(time.perf_counter() - begun)
    frame.assign(score=scores, flag=scores < 0).to_parquet(out)
    return time.perf_counter() - start + sum(fitting) * (len(nodes) / len(fitting) - 1)


def on_workers(count, logs, scratch):
    """Seconds for the quicker of two scans on single-threaded workers. The first loads the code."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(scratch)}
    with (
        patch.dict(os.environ, POLARS_MAX_THREADS="1"),  # workers read it as they start
        LocalCluster(n_workers=count, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        job = partial(scan, logs, out=scratch / "out", format="parquet", client=client)
        return min(seconds(job, budget=1e-9) for _ in range(2))


def rows():
    for nodes in 5000, 500:
        yield from fleet_rows(nodes)


def fleet_rows(nodes, readings=10_000_000):
    with TemporaryDirectory() as folder:
        scratch, logs = Path(folder), Path(folder, "logs")
        warm_up(scratch)
        fleet = f"{write_fleet(logs, nodes, readings):,} readings, {nodes:,} nodes, Parquet"
        ours = scan_cost(logs, scratch / "out")
        peer = forests(logs, scratch / "forests.parquet")
        remark = f"{ours.peak_bytes / 1e9:.1f} GB; the peer's fits timed on 1 node in {EVERY}"
        yield Row("scan", fleet, ours.seconds, "pandas, IsolationForest by node", peer, remark)
        two, one = (on_workers(count, logs, scratch) for count in (2, 1))
        yield Row("scan on two Dask workers", fleet, two, "one worker", one, "a thread each")
