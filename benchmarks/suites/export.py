"""`export_c`, and the C that it writes, beside m2cgen's C for scikit-learn's OneClassSVM."""

import tempfile
from functools import partial
from pathlib import Path

import m2cgen
import numpy as np
from sklearn.svm import OneClassSVM

from benchmarks import boards
from benchmarks.harness import Row, seconds
from motewatch import SVDD, export_c

NU, GAMMA = 0.05, 0.2
PEER = "m2cgen of OneClassSVM"
TIMER = """
#include <stdio.h>
int main(void) {
    double row[3];
    long outside = 0;
    while (fread(row, sizeof row, 1, stdin) == 1) outside += OUTSIDE;
    printf("%ld", outside);
}
"""


def rows(fitted=4000, scored=200_000):
    X = np.random.default_rng(0).normal(size=(fitted + scored, 3))
    train, test = X[:fitted], X[fitted:].tobytes()
    ours = SVDD(nu=NU, gamma=GAMMA).fit(train)
    peer = OneClassSVM(nu=NU, gamma=GAMMA).fit(train)
    with tempfile.TemporaryDirectory() as folder:
        theirs = Path(folder, "peer.c")
        jobs = partial(export_c, ours, folder), lambda: theirs.write_text(m2cgen.export_to_c(peer))
        mine, peers = map(seconds, jobs)
        vectors = f"{len(peer.support_)} support vectors"
        yield Row("export", f"{fitted:,} × 3, {vectors}", mine, PEER, peers)

        peer_run = scorer(folder, "peer", '#include "peer.c"', "score(row) < 0", test)
        for flash in None, 4096:
            export = export_c(ours, folder, flash=flash)
            head = '#include "detector_model.c"\nstatic detector_state state;'
            run = scorer(folder, "ours", head, "detector_judge(&state, 0, row) != 1", test)
            remark = f"{export.centres} centres; {int(run()):,} outside, to {int(peer_run()):,}"
            door = "exported C" + (f", `flash={flash}`" if flash else "")
            yield Row(door, f"{scored:,} × 3", seconds(run), PEER, seconds(peer_run), remark)


def scorer(folder, name, head, outside, test):
    """A job that runs some generated C on the test rows, and gives the count of outliers."""
    source, program = Path(folder, f"time_{name}.c"), Path(folder, name)
    source.write_text(head + TIMER.replace("OUTSIDE", outside))
    boards.call("gcc", "-O2", source, "-lm", "-o", program)
    return partial(boards.call, program, input=test)
