"""`python -m benchmarks.accuracy [SECTION...]` prints a Markdown table of accuracy.

motewatch runs at its defaults, through the public `scan`. Flags 3 and 4 count as found.
"""

import argparse
from datetime import datetime, timedelta
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import polars as pl

import motewatch
from benchmarks import field, labelled
from benchmarks.harness import DATA
from motewatch.evaluation.baselines import BASELINES, run_baseline
from motewatch.evaluation.metrics import Counts
from motewatch.simulate import CHANNELS, FAULTS, simulate

FOUND = pl.col("qc_flag").is_in([3, 4])
F1_TARGETS = {"Suthaharan": 0.95, "Intel mixed": 0.97, "St-Bernard mixed": 0.92}
SKAB_TRAINING_ROWS = 400
HELD_OUT_SEEDS = range(9001, 9006)  # develop on others


def scan(log, **options):
    return motewatch.scan(log.drop("label"), channels=labelled.channels(log), **options)


def found(log, **options):
    return scan(log, **options).readings.select(FOUND).to_series().to_numpy()


def pooled(logs, flags):
    faulty = np.concatenate([(log["label"] != 0).to_numpy() for log in logs])
    return Counts.of(faulty, np.concatenate(flags))


def collection(name, **options):
    """Our counts on a collection named in `F1_TARGETS` or `labelled.DE_BRUIJN`."""
    logs = labelled.collection(name)
    return pooled(logs, [found(log, **options) for log in logs])


def peers(name):
    """The baselines' counts on a collection, and those of ioos_qc where it is installed."""
    logs = labelled.collection(name)
    counts = {
        peer: pooled(logs, [run_baseline(job, log, labelled.channels(log))[0] for log in logs])
        for peer, job in BASELINES.items()
    }
    if find_spec("ioos_qc"):
        from benchmarks.tuned_qc import tuned_flags

        counts["ioos_qc tuned on the labels"] = pooled(logs, [tuned_flags(logs)])
    return counts


class RawIntel(NamedTuple):
    rows: int
    nodes: int
    impossible_flagged: float
    early_flagged: float


def raw_intel():
    """The raw Intel lab files, with no option. Their batteries hold until after 14 March."""
    judged = motewatch.scan(sorted(DATA.glob("ibrl/Node*.txt"))).readings
    names = [name.removesuffix("_qc") for name in judged.columns if name.endswith("_qc")]
    temperature, humidity = map(pl.col, names[:2])  # the files have no header
    shares = judged.select(
        impossible=FOUND.filter((temperature > 60) | (humidity < 0)).mean(),
        early=FOUND.filter(pl.col("time").dt.date() < datetime(2004, 3, 14).date()).mean(),
    )
    return RawIntel(judged.height, judged["node"].n_unique(), *shares.row(0))


def skab(**options):
    """SKAB's protocol: learn from the start of each run, judge the rest, pool all points."""
    runs = labelled.skab()
    models = [scan(run[:SKAB_TRAINING_ROWS], **options).model for run in runs]
    tests = [run[SKAB_TRAINING_ROWS:] for run in runs]
    return pooled(tests, [found(t, model=m) for t, m in zip(tests, models, strict=True)])


def nab(series, **options):
    """Counts on the "ambient" or "machine" series, the windows with a flag, and all windows."""
    log = labelled.nab(series)
    flags = found(log, **options)
    return pooled([log], [flags]), len(set(log["label"].filter(flags)) - {0}), log["label"].max()


def risen_share(onset, minutes):
    """Of a rise of 90 minutes, which takes so many of them to come, and as many to go."""
    since = (pl.col("time") - onset).dt.total_seconds() / 60
    return (pl.min_horizontal(since, 90 - since) / minutes).clip(0, 1)


def rise(count, positions=False, minutes=0, **options):
    """Add 14 degrees for 90 minutes to `count` neighbouring nodes of the clean Intel log (of 10).

    They take so many `minutes` of those to rise, and as many to fall.
    Returns the shares of those readings called an event, and a fault, over three trials at
    different places and times of day.
    """
    log = labelled.de_bruijn("Intel clean")
    places = labelled.intel_positions().join(log, on="node", how="semi")
    if positions:
        options["positions"] = places
    risen = []
    for centre, hours in [("33", 34), ("4", 87), ("22", 146)]:
        _, x, y = places.row(by_predicate=pl.col("node") == centre)
        nodes = places.sort((pl.col("x") - x) ** 2 + (pl.col("y") - y) ** 2)["node"][:count]
        onset = log["time"].min() + timedelta(hours=hours)
        during = pl.col("time").is_between(onset, onset + timedelta(minutes=90), "left")
        inside = during & pl.col("node").is_in(nodes.to_list())
        share = risen_share(onset, minutes) if minutes else 1
        result = scan(log.with_columns(pl.col("temperature") + 14 * inside * share), **options)
        risen.append(result.readings.filter(log.select(inside).to_series()))
    event = pl.col("qc_kind").eq_missing("event")
    shares = {"event": (FOUND & event).mean(), "fault": (FOUND & ~event).mean()}
    return pl.concat(risen).select(**shares).row(0)


class Diagnoses(NamedTuple):
    right: float  # of the incidents that overlap a true fault, the share with its kind and channel
    faults_found: float
    events_found: float  # and called events
    false_incidents: int  # which overlap nothing true
    incidents: int


def diagnoses(seeds=HELD_OUT_SEEDS, **options):
    """How the incidents reported on simulated networks compare with what was simulated."""
    reported, true = [], []
    for seed in seeds:
        world = simulate(seed=seed)
        result = motewatch.scan(
            world.readings, channels=list(CHANNELS), positions=world.positions, **options
        )
        incidents, truth = result.incidents.to_dicts(), world.truth.to_dicts()
        reported += [(one, [t for t in truth if _overlap(one, t)]) for one in incidents]
        true += [(t["kind"], [one["kind"] for one in incidents if _overlap(one, t)]) for t in truth]
    right = [
        any((one["kind"], one["channel"]) == (t["kind"], t["channel"]) for t in causes)
        for one, causes in reported
        if any(t["kind"] in FAULTS for t in causes)
    ]
    return Diagnoses(
        right=np.mean(right),
        faults_found=np.mean([bool(calls) for kind, calls in true if kind in FAULTS]),
        events_found=np.mean(["event" in calls for kind, calls in true if kind == "event"]),
        false_incidents=sum(not causes for _, causes in reported),
        incidents=len(reported),
    )


def _overlap(incident, truth):
    together = incident["start"] < truth["end"] and truth["start"] <= incident["end"]
    return together and not set(incident["nodes"]).isdisjoint(truth["nodes"].split())


def collection_rows():
    for name, target in F1_TARGETS.items():
        yield name, "F1", _summary(collection(name)), f"≥ {target}"


def peer_rows():
    for name in F1_TARGETS:
        for peer, counts in peers(name).items():
            yield name, f"F1 of {peer}", _summary(counts), ""


def clean_rows():
    for name in ("Intel clean", "St-Bernard clean"):
        yield name, "flagged", f"{collection(name).false_alarm_rate:.2%}", "≤ 0.5%"


def raw_rows():
    raw = raw_intel()
    yield "Intel raw", "rows, nodes", f"{raw.rows:,}, {raw.nodes}", "422,292, 9"
    yield "Intel raw", "impossible readings flagged", f"{raw.impossible_flagged:.2%}", "≥ 97%"
    yield "Intel raw", "flagged before 14 March", f"{raw.early_flagged:.2%}", "≤ 2%"


def field_rows():
    for name in field.SETS:
        figures = field.figures(name)
        if name in field.F1_TARGETS:
            yield f"`{name}`", "F1", f"{figures.f1:.3f}", f"≥ {field.F1_TARGETS[name]:.2f}"
        yield f"`{name}`", "kept failed", f"{figures.kept_failed:.2%}", "≤ 0.2%"
        yield f"`{name}`", "kept flagged", f"{figures.kept_flagged:.2%}", "≤ 1.5%"


def skab_rows():
    counts = skab()
    yield "SKAB", "F1", _summary(counts), "≥ 0.78"
    yield "SKAB", "false alarms", f"{counts.false_alarm_rate:.2%}", "≤ 13.5%"


def nab_rows():
    for series in ("ambient", "machine"):
        counts, hit, windows = nab(series)
        yield f"NAB {series}", "F1", _summary(counts), ""
        yield f"NAB {series}", "windows found", f"{hit} of {windows}", ""
        yield f"NAB {series}", "false alarms", f"{counts.false_alarm_rate:.2%}", ""


def rise_rows():
    for count, nodes in [(10, "all nodes"), (4, "four nodes"), (1, "one node")]:
        for positions, how in [(False, "neighbours learnt"), (True, "positions given")]:
            event, fault = rise(count, positions)
            kind, share = ("an event", event) if count > 1 else ("a fault", fault)
            yield f"14° rise on {nodes}, {how}", f"called {kind}", f"{share:.1%}", "≥ 90%"
    for minutes in 4, 15:
        event, _ = rise(10, minutes=minutes)
        yield (
            f"14° rise on all nodes, over {minutes} minutes",
            "called an event",
            f"{event:.1%}",
            "≥ 90%",
        )


def simulated_rows():
    result = diagnoses()
    yield "simulated", "kind and channel right", f"{result.right:.1%}", "≥ 90%"
    yield "simulated", "faults found", f"{result.faults_found:.1%}", ""
    yield "simulated", "events called events", f"{result.events_found:.1%}", ""
    yield "simulated", "false incidents", f"{result.false_incidents} of {result.incidents}", ""


def _summary(counts):
    return f"{counts.f1:.3f} (precision {counts.precision or 0:.3f}, recall {counts.recall:.3f})"


SECTIONS = {
    "field": field_rows,
    "collections": collection_rows,
    "peers": peer_rows,
    "clean": clean_rows,
    "raw": raw_rows,
    "skab": skab_rows,
    "nab": nab_rows,
    "rise": rise_rows,
    "simulated": simulated_rows,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(unknown)}")
    print("| data | measure | result | target |\n" + "|---" * 4 + "|")
    for section in sections:
        for row in SECTIONS[section]():
            print("| " + " | ".join(row) + " |", flush=True)
