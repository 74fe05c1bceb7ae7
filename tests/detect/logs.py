"""Small made-up logs for the tests of the network."""

from datetime import datetime

import numpy as np
import polars as pl

import motewatch

START = int(datetime(2024, 3, 4).timestamp()) // 86_400 * 86_400
DAY = 288  # readings, five minutes apart


def daily(days=14, seed=0, noise=0.1, swing=5.0, a_day=DAY):
    steps = np.arange(int(days * a_day))
    wave = swing * np.sin(2 * np.pi * steps / a_day)
    return (20 + wave + np.random.default_rng(seed).normal(0, noise, len(steps))).round(2)


def log(values, seconds=None, node="a", interval=300, **more):
    seconds = np.arange(len(values)) * interval if seconds is None else np.asarray(seconds)
    time = pl.Series((START + seconds) * 1_000_000).cast(pl.Datetime("us"))
    return pl.DataFrame({"time": time, "node": node, "x": np.asarray(values, float), **more})


def network(columns, **options):
    return pl.concat(log(values, node=f"n{i}", **options) for i, values in enumerate(columns))


def scan(frame, **options):
    return motewatch.scan(frame, channels=frame.columns[2:], **options)


def flagged(result):
    return result.readings["qc_flag"].is_in([3, 4]).to_numpy()


def kinds(result):
    return np.array(result.readings["qc_kind"].fill_null("").to_list())
