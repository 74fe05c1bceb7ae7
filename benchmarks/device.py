"""`python -m benchmarks.device` prints the tables of docs/device.md. All figures are counts."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import motewatch
from benchmarks import boards
from benchmarks.boards.logs import readings_of
from benchmarks.harness import DATA
from motewatch import SVDD, DeepQuarterSphere, OnlineQuarterSphere, QuarterSphere, ToeplitzSVDD
from motewatch.incidents.runs import PATIENCE

CHANNELS = "column_5,column_8,column_6"  # temperature, voltage and humidity
EMULATED = 1000  # readings on the ATmega
HEARTBEAT = 3600  # seconds
BATTERIES_FAIL = pl.datetime(2004, 3, 18)


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def scan(paths, **options):
    return motewatch.scan(paths, as_mote=True, **options)


def measure(label, detector, times, values, **options):
    with tempfile.TemporaryDirectory() as folder:
        export = motewatch.export_c(detector, folder, **options)
        avr = boards.on_avr(export, times[:EMULATED], values[:EMULATED])
        arm = boards.on_cortex(export, times, values)
    cycles = int(avr.cycles.mean()), avr.cycles.max()
    line(label, *(f"{count:,}" for count in (avr.flash, avr.ram, *cycles, arm.flash, arm.ram)))


def sizes():
    heading("detector", "flash", "RAM", "mean cycles", "most cycles", "M3 flash", "M3 RAM")
    log = DATA / "ibrl" / "Node01.txt"
    for count in 1, 2, 3:
        result = scan(log, channels=CHANNELS.split(",")[:count])
        _, times, values = readings_of(result, "1")
        measure(f"node, default, {count} channel{'s' * (count > 1)}", result.model, times, values)
    for detector in "none", "svdd", "toeplitz", "deep", "online":
        model = scan(log, channels=CHANNELS, detector=detector).model
        measure(f"node, `--detector {detector}`", model, times, values)
    measure("the same with `--learn`", model, times, values, learn=True)

    complete = np.isfinite(values).all(axis=1)
    times, values = times[complete][:20_000], values[complete][:20_000]
    online = OnlineQuarterSphere()
    estimators = QuarterSphere(n_centers=16), SVDD(n_centers=16), SVDD(n_centers=1)
    for estimator in *estimators, ToeplitzSVDD(), DeepQuarterSphere(), online:
        measure(f"`{estimator}`", estimator.fit(values[::4]), times, values)
    measure("the same with `learn=True`", online, times, values, learn=True)


def agreement():
    heading("log", "channels", "readings", "flags that differ: host", "Cortex-M3", "ATmega328P")
    for path in (
        "ibrl/Node01.txt",
        "sensorscope-stbernard/stbernard-meteo-12.txt",
        "suthaharan-2010/multihop-indoor-moteid3-data.txt",
        "uci-air-quality",
    ):
        result = scan(DATA / path)
        rows, times, values = readings_of(result, result.model.nodes[0])
        with tempfile.TemporaryDirectory() as folder:
            export = motewatch.export_c(result.model, folder)
            runs = [
                board(export, times, values).flags for board in (boards.on_cortex, boards.on_avr)
            ]
            runs.insert(0, boards.on_host(export, times, values))
        differing = [np.count_nonzero(flags != rows["qc_flag"].to_numpy()) for flags in runs]
        line(f"`{Path(path).name}`", values.shape[1], f"{len(times):,}", *differing)


def messages(times, flags):
    """One when an incident opens, one when it has been quiet for a while, and heartbeats."""
    sent, last_sent, last_flagged = 0, -np.inf, None
    patience = PATIENCE * np.median(np.diff(times))
    for time, flagged in zip(times.tolist(), np.isin(flags, (3, 4)).tolist(), strict=True):
        news = flagged and last_flagged is None
        if flagged:
            last_flagged = time
        elif last_flagged is not None and time - last_flagged > patience:
            news, last_flagged = True, None
        if news or time - last_sent >= HEARTBEAT:
            sent, last_sent = sent + 1, time
    return sent


def radio():
    """The motes learn from the first week, and then judge the rest by themselves."""
    heading("period", "readings", "messages", "saved", "saved if each flagged reading is sent too")
    result = scan(sorted((DATA / "ibrl").glob("Node*.txt")))
    table = result.readings.select("time", "node", *result.model.channels)
    week = pl.col("time") < table["time"].min() + pl.duration(days=7)
    model = scan(table.filter(week)).model
    later = table.filter(~week)
    periods = {"until 18 March": later.filter(pl.col("time") < BATTERIES_FAIL), "all": later}
    for period, rows in periods.items():
        judged, sent, flagged = scan(rows, model=model), 0, 0
        for node in model.nodes:
            _, times, values = readings_of(judged, node)
            with tempfile.TemporaryDirectory() as folder:
                flags = boards.on_host(motewatch.export_c(model, folder, node=node), times, values)
            sent, flagged = sent + messages(times, flags), flagged + np.isin(flags, (3, 4)).sum()
        shares = (f"{1 - count / len(rows):.1%}" for count in (sent, sent + flagged))
        line(period, f"{len(rows):,}", f"{sent:,}", *shares)


if __name__ == "__main__":
    sizes()
    radio()
    agreement()
