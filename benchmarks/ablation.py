"""`python -m benchmarks.ablation [SECTION...]`: what each `--detector` adds, and at what cost."""

import argparse
import time
from collections import defaultdict

import numpy as np

import motewatch
from benchmarks import accuracy, field, trials
from benchmarks.harness import DATA
from motewatch.detect.settings import PAPERS

DETECTORS = ("none", "auto", *PAPERS)


def departures_found(detector, shape="half sine", sets=trials.SETS):
    """By set, and for "all": the mean share of a departure's readings that are flagged.

    Beside it is the share that are flagged in the channel that departed.
    """
    shares = defaultdict(list)
    for trial in trials.departures(shape, sets):
        shares[trial.set].append(trial.flags(detector=detector).mean(axis=0))
    shares["all"] = [share for own in shares.values() for share in own]
    return {name: (*np.mean(own, axis=0), len(own)) for name, own in shares.items()}


def swaps_found(detector, sets=trials.SETS):
    """The share of swaps that bring a flag on either channel, that of their readings, and trials.

    A flag that the log has without the swap does not count.
    """
    new = [
        (trial.flags(detector=detector) & ~trial.flags(trial.clean, detector=detector))[:, 1]
        for trial in trials.swaps(sets)
    ]
    return np.mean([each.any() for each in new]), np.mean([each.mean() for each in new]), len(new)


def departure_rows(detectors):
    for shape in trials.SHAPES:
        found = [departures_found(detector, shape) for detector in detectors]
        for name, (*_, count) in found[0].items():
            if shape == "half sine" or name == "all":
                label = f"{shape}, {name if name == 'all' else f'`{name}`'} ({count}): found"
                yield label, [f"{each[name][0]:.0%}" for each in found]
        yield f"{shape}, all: in the right channel", [f"{each['all'][1]:.0%}" for each in found]


def swap_rows(detectors):
    found = [swaps_found(detector) for detector in detectors]
    yield f"swaps ({found[0][2]}): found", [f"{each[0]:.0%}" for each in found]
    yield "swaps: their readings flagged", [f"{each[1]:.0%}" for each in found]


def field_rows(detectors):
    for name in trials.SETS:
        found = [field.figures(name, detector=detector) for detector in detectors]
        if name in field.F1_TARGETS:
            yield f"`{name}`: F1", [f"{each.f1:.3f}" for each in found]
        yield f"`{name}`: kept flagged", [f"{each.kept_flagged:.2%}" for each in found]


def skab_rows(detectors):
    found = [accuracy.skab(detector=detector) for detector in detectors]
    yield "SKAB: F1", [f"{each.f1:.3f}" for each in found]
    yield "SKAB: false alarms", [f"{each.false_alarm_rate:.1%}" for each in found]


def cost_rows(detectors):
    log = motewatch.scan(sorted(DATA.glob("ibrl/Node*.txt"))).source
    log = log.table.select("time", "node", *log.channels)

    def cpu(detector):
        start = time.process_time()
        motewatch.scan(log, detector=detector)
        return time.process_time() - start

    least = np.min([[cpu(detector) for detector in detectors] for _ in range(9)], axis=0)
    yield "Intel, 422,292 readings in a frame: CPU", [f"{1000 * each:.0f} ms" for each in least]


SECTIONS = {
    "departures": departure_rows,
    "swaps": swap_rows,
    "field": field_rows,
    "skab": skab_rows,
    "cost": cost_rows,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--detectors", default=",".join(DETECTORS), metavar="A,B")
    asked = parser.parse_args()
    if unknown := set(asked.sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(unknown)}")
    detectors = asked.detectors.split(",")
    print("| | " + " | ".join(f"`{name}`" for name in detectors) + " |")
    print("|---" * (1 + len(detectors)) + "|")
    for section in asked.sections or SECTIONS:
        for label, cells in SECTIONS[section](detectors):
            print(f"| {label} | " + " | ".join(cells) + " |", flush=True)
