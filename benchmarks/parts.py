"""`python -m benchmarks.parts`: what each part of the detection adds, by switching it off."""

from dataclasses import replace

import motewatch
from benchmarks import accuracy, field, labelled
from motewatch.detect.records import OFF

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


def injected_column(name):
    log = labelled.de_bruijn(name)
    wrong = log["label"] != 0
    for part, readings in readings_without_each_part(log.drop("label")):
        found = readings.select(accuracy.FOUND).to_series()
        yield part, f"{2 * (found & wrong).sum() / (found.sum() + wrong.sum()):.3f}"


if __name__ == "__main__":
    columns = {f"`{name}`": dict(field_column(name)) for name in field.SETS}
    columns |= {name: dict(injected_column(name)) for name in INJECTED}
    print("| switched off | " + " | ".join(columns) + " |\n" + "|---" * (1 + len(columns)) + "|")
    for part in "nothing", *OPTIONS, *EVIDENCE:
        print(f"| {part} | " + " | ".join(column[part] for column in columns.values()) + " |")
