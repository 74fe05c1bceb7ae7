"""Reading and typing logs, against parsers that are told nothing and check nothing."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import Row, seconds
from motewatch.tables.read import read
from motewatch.tables.write import write_table


def log(count, nodes=100):
    """Three channels from a number of nodes, once a minute."""
    random, row = np.random.default_rng(0), np.arange(count)
    return pl.DataFrame(
        {
            "time": np.datetime64("2024-03-01", "us") + row // nodes * np.timedelta64(1, "m"),
            "node": "n" + pl.Series(row % nodes).cast(pl.String),
            **{
                name: random.normal(20, 3, count).round(2)
                for name in ("temperature", "humidity", "voltage")
            },
        }
    )


def rows(count=2_000_000, files=2_000):
    with tempfile.TemporaryDirectory() as folder:
        yield from _one_file(Path(folder), log(count))
        yield _long_file(Path(folder, "long.csv"), log(5 * count))
        yield _many_files(Path(folder, "many"), files)


def _one_file(folder, frame):
    text, parquet, lines = folder / "log.csv", folder / "log.parquet", folder / "log.jsonl"
    frame.write_csv(text, datetime_format="%Y-%m-%d %H:%M:%S")
    frame.write_parquet(parquet)
    frame.head(frame.height // 4).write_ndjson(lines)
    peers = {
        text: {
            "polars.read_csv": lambda: pl.read_csv(text, try_parse_dates=True),
            "pandas.read_csv": lambda: pd.read_csv(text, parse_dates=["time"]),
        },
        parquet: {"polars.read_parquet": lambda: pl.read_parquet(parquet)},
        lines: {"pandas.read_json": lambda: pd.read_json(lines, lines=True)},
    }
    for path, jobs in peers.items():
        table = read(path).table
        remark = _agreement(table, frame.head(table.height))
        ours = seconds(lambda path=path: read(path))
        for name, job in jobs.items():
            yield Row(
                "read", f"{table.height:,} rows, {path.suffix}", ours, name, seconds(job), remark
            )
    ours = seconds(lambda: write_table(frame, text))
    peer = seconds(lambda: frame.write_csv(text))
    yield Row("write", f"{frame.height:,} rows, .csv", ours, "polars write_csv", peer)


def _long_file(path, frame):
    frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
    ours = seconds(lambda: read(path), budget=3)
    peer = seconds(lambda: pd.read_csv(path, parse_dates=["time"]), budget=3)
    remark = _agreement(read(path).table, frame)
    return Row("read", f"{frame.height:,} rows, .csv", ours, "pandas.read_csv", peer, remark)


def _many_files(folder, files):
    folder.mkdir()
    frame = log(100, nodes=1).drop("node")
    for number in range(files):
        frame.write_csv(folder / f"{number}.csv")
    remark = _agreement(read(folder).table.drop("node"), pl.concat([frame] * files))
    ours = seconds(lambda: read(folder))
    peer = seconds(lambda: pl.read_csv(folder / "*.csv", try_parse_dates=True))
    return Row("read", f"{files:,} files of 100 rows", ours, "polars.read_csv", peer, remark)


def _agreement(table, written):
    return "every value as written" if table.equals(written) else "VALUES DIFFER"
