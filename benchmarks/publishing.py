"""`python -m benchmarks.publishing`: drift, gaps, periods and NetCDF, on field logs."""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import motewatch
from benchmarks.harness import DATA

DRIFT_TARGETS = {"cond": 0.35, "ph": 0.45}
GAP_TARGET = 0.55
_GAP, _APART = 6, 60  # hours that a gap lasts, and from one to the next on average


def table_of(name, table="log"):
    return pl.read_parquet(DATA / "field" / name / f"{table}.parquet")


def drift_gains():
    """By how much the distance from the technicians' corrected series falls, over kept values.

    A value that the filled table lacks counts as uncorrected.
    """
    log, labels, right = (table_of("river", table) for table in ("log", "labels", "corrected"))
    filled = motewatch.scan(log, notes=DATA / "field/river/notes.csv").filled
    filled = log.select("time", "node").join(
        filled, ["time", "node"], "left", maintain_order="left"
    )
    gains = {}
    for name in DRIFT_TARGETS:
        before, after = (
            (values - right[name]).abs().filter(labels[name] == 0).mean()
            for values in (log[name], filled[name].fill_null(log[name]))
        )
        gains[name] = 1 - after / before
    return gains


def gap_ratio(name, whole_rows=False, seed=0):
    """The error in six-hour gaps of temperature over a straight line's, and the share filled.

    Gaps are cut at random where no value is rejected, and a value left empty counts as the line.
    """
    log = table_of(name).with_columns(
        kept=table_of(name, "labels")["temperature"].fill_null(0) == 0
    )
    log = log.unique(["node", "time"], keep="first").sort("node", "time")
    hours, rng = log["time"].dt.epoch("s").to_numpy() / 3600, np.random.default_rng(seed)
    truth, kept = log["temperature"].to_numpy(), log["kept"].to_numpy()
    line, counts = np.full(len(truth), np.nan), log["node"].rle().struct.field("len").to_numpy()
    for end, count in zip(counts.cumsum().tolist(), counts.tolist(), strict=True):
        own = hours[end - count : end]
        for start in np.arange(own[0] + 1, own[-1] - _APART, _APART):
            start += rng.uniform(0, _APART - 2 * _GAP)
            left, right = end - count + own.searchsorted([start, start + _GAP]) - [1, 0]
            rows, sides = slice(left + 1, right), [left, right]
            if kept[left : right + 1].all() and hours[right] - hours[left] < _GAP + 1:
                line[rows] = np.interp(hours[rows], hours[sides], truth[sides])
    cut, log = pl.Series(~np.isnan(line + truth)), log.drop("kept")
    spoilt = log.with_columns(log["temperature"].set(cut, None))
    filled = motewatch.scan(log.filter(~cut) if whole_rows else spoilt).filled
    gaps = log.select("time", "node", truth="temperature", line=line).filter(cut)
    gaps = gaps.join(filled.select("time", "node", "temperature"), ["time", "node"], "left")
    ours, theirs = (
        (values - gaps["truth"]).abs().mean()
        for values in (gaps["temperature"].fill_null(gaps["line"]), gaps["line"])
    )
    return ours / theirs, gaps["temperature"].is_not_null().mean()


def river_scores(readings):
    """F1 with flags 3 and 4 as found, and the share of kept values that fail."""
    labels = table_of("river", "labels")
    channels, rows = labels.columns, table_of("river").select("time", "node").hstack(labels)
    both = rows.join(readings.drop(channels), ["time", "node"], validate="1:1")
    truth = both.select(channels).fill_null(-1).to_numpy()
    flags = both.select(f"{channel}_qc" for channel in channels).to_numpy()
    found = np.isin(flags, (3, 4)) & (truth >= 0)
    f1 = 2 * (found & (truth == 1)).sum() / (found.sum() + (truth == 1).sum())
    return f1, (flags[truth == 0] == 4).mean()


def quarters():
    """The scores of `river` as four quarters with a state, and as one scan."""
    log = table_of("river")
    with tempfile.TemporaryDirectory() as folder:
        options = {"state": Path(folder, "state.mw"), "out": folder, "format": "parquet"}
        parts = [
            pl.read_parquet(motewatch.scan(part, **options).paths[0])
            for part in (log.filter(pl.col("time").dt.quarter() == n) for n in range(1, 5))
        ]
    return river_scores(pl.concat(parts)), river_scores(motewatch.scan(log).readings)


def cf_messages(path, ragged=False):
    """The errors and the warnings of the IOOS compliance-checker, for CF 1.11.

    In version 6.1, its check of domain variables breaks on any ragged array.
    """
    from compliance_checker.runner import CheckSuite, ComplianceChecker

    CheckSuite.load_all_available_checkers()
    report = Path(path).with_suffix(".json")
    _, broke = ComplianceChecker.run_checker(
        str(path), ["cf:1.11"], 0, "normal", output_filename=str(report), output_format="json"
    )
    found = json.loads(report.read_text())["cf:1.11"]
    assert found["possible_points"] > 50 and (ragged or not broke), "the checks did not all run"
    levels = found["high_priorities"], found["medium_priorities"]
    return tuple([message for check in level for message in check["msgs"]] for level in levels)


def netcdf(name, **options):
    """The checker's messages on a set's readings.nc, and how many numbers xarray reads wrongly."""
    import xarray

    result = motewatch.scan(table_of(name), **options)
    with tempfile.TemporaryDirectory() as folder:
        path = result.write(folder, "netcdf")[0]
        messages, dataset = cf_messages(path), xarray.load_dataset(path)
    return *messages, misread(result.readings, dataset)


def misread(table, dataset):
    """How many times and numbers of a table differ in what xarray read, whatever its layout."""
    import xarray

    node = dataset.node_name[dataset.node_index] if "node_index" in dataset else dataset.node_name
    named = {v.attrs.get("original_name", name): v for name, v in dataset.items()}
    numbers = {name: named[name] for name in table.select(pl.selectors.numeric()).columns}
    arrays = {"node": node.astype(str), "time": dataset.time} | numbers
    flat = (array.values.ravel() for array in xarray.broadcast(*arrays.values()))
    read = pl.DataFrame(dict(zip(arrays, flat, strict=True)), nan_to_null=True)
    table = table.select(*arrays).with_columns(pl.col("time").dt.replace_time_zone(None))
    read = read.filter(pl.any_horizontal(pl.col(*numbers).is_not_null())).cast(table.schema)
    pairs = zip(*(t.sort("node", "time", maintain_order=True) for t in (table, read)), strict=True)
    return sum(one.ne_missing(other).sum() for one, other in pairs)


if __name__ == "__main__":
    print("| measure | figure |\n|---|---|")
    for channel, gain in drift_gains().items():
        print(f"| `river`: fall in the difference from the corrected `{channel}` | {gain:.1%} |")
    for name in ("city", "dust"):
        for whole_rows, what in (False, "temperature"), (True, "whole rows"):
            ratio, share = gap_ratio(name, whole_rows)
            told = f"{ratio:.2f} of a line's error; {share:.1%} filled"
            print(f"| `{name}`: six-hour gaps in {what} | {told} |", flush=True)
    for what, (f1, failed) in zip(("four quarters", "one scan"), quarters(), strict=True):
        print(f"| `river` as {what} | F1 {f1:.3f}; {failed:.2%} of kept values fail |", flush=True)
    for name, options in ("city", {"positions": DATA / "field/city/positions.csv"}), ("river", {}):
        errors, warnings, wrong = netcdf(name, **options)
        told = f"{len(errors)} CF errors, {len(warnings)} warnings; {wrong} numbers read back wrong"
        print(f"| `{name}` as NetCDF | {told} |", *errors, *warnings, sep="\n", flush=True)
