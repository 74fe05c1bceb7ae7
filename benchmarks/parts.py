"""`python -m benchmarks.parts`: what each part of the detection adds, by switching it off."""

from dataclasses import replace

import numpy as np
import polars as pl

import motewatch
from benchmarks import accuracy, field, labelled
from motewatch.detect.records import OFF
from motewatch.simulate import signals, simulate

# A kind of evidence is off when these fields of a learnt model are.
EVIDENCE = {
    "stuck": ("run", "calm_run", "low_run", "high_run"),
    "calm told from stuck": ("gentle", "end_band"),
    "flicker": ("linger",),
    "noise": ("rough",),
    "jump": ("step", "hold"),
    "level": ("below", "above"),
    "ratios for amounts": ("ratios_above",),
    "daily cycle": ("excursion",),
    "rise": ("rise",),
    "distance from neighbours": ("apart",),
    "activity": ("lapse",),
    "a node's channels as witnesses": ("witness",),
}
OPTIONS = {"hindsight": {"hindsight": False}, "neighbours": {"neighbours": False}}
INJECTED = ("Intel mixed", "St-Bernard mixed")


def readings_without_each_part(log):
    whole = motewatch.scan(log)
    yield "nothing", whole.readings
    for part, options in OPTIONS.items():
        yield part, motewatch.scan(log, **options).readings
    for part, fields in EVIDENCE.items():
        profiles = whole.model.profiles.copy()
        for name in fields:
            profiles[name] = OFF[name]
        yield part, motewatch.scan(log, model=replace(whole.model, profiles=profiles)).readings


def field_column(name):
    for part, readings in readings_without_each_part(field.log_of(name)):
        figures = field.figures_of(name, readings)
        yield part, f"{figures.f1:.3f}" if figures.f1 else f"{figures.kept_flagged:.2%}"


def labelled_logs():
    """Those that the field sets lack: they have few neighbours, no gauge, and no known event."""
    yield from ((name, labelled.de_bruijn(name)) for name in INJECTED)
    yield "NAB machine", labelled.nab("machine")
    world = simulate(seed=accuracy.HELD_OUT_SEEDS[0], events=False)
    yield "simulated", world.readings.with_columns(label=world.labels.is_not_null().cast(int))
    yield "slow event", slow_event()
    yield "blocked gauge", blocked_gauge()


def slow_event(minutes=15):
    """All nodes of the clean Intel log rise by 14 degrees, and are back after 90 minutes."""
    log = labelled.de_bruijn("Intel clean")
    share = accuracy.risen_share(pl.col("time").min() + pl.duration(hours=146), minutes)
    return log.with_columns(pl.col("temperature") + 14 * share, label=share.ceil())


def blocked_gauge(nodes=5, readings=30 * 144):
    """One of some simulated rain gauges shows nothing in the second half of a month."""
    rain = signals.rain(np.arange(readings) / 144, nodes=nodes).round(2)
    missed = np.zeros(rain.shape, bool)
    missed[readings // 2 :, 0] = rain[readings // 2 :, 0] > 0
    time = pl.Series(np.arange(readings).repeat(nodes) * 600_000_000).cast(pl.Datetime)
    columns = {"node": np.tile(range(nodes), readings), "rain": (rain * ~missed).ravel()}
    return pl.DataFrame({"time": time} | columns | {"label": missed.ravel().astype(int)})


def labelled_column(log):
    wrong = log["label"] != 0
    for part, readings in readings_without_each_part(log.drop("label")):
        found = readings.select(accuracy.FOUND).to_series()
        yield part, f"{2 * (found & wrong).sum() / (found.sum() + wrong.sum()):.3f}"


if __name__ == "__main__":
    columns = {f"`{name}`": dict(field_column(name)) for name in field.SETS}
    columns |= {name: dict(labelled_column(log)) for name, log in labelled_logs()}
    print("| switched off | " + " | ".join(columns) + " |\n" + "|---" * (1 + len(columns)) + "|")
    for part in "nothing", *OPTIONS, *EVIDENCE:
        print(f"| {part} | " + " | ".join(column[part] for column in columns.values()) + " |")
