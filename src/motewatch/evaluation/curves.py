"""ROC and precision-recall curves, drawn."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from motewatch.errors import InputError, require
from motewatch.evaluation.metrics import Curve, Metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours and three darker ones, with dashes as a second cue.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS += ["#882255", "#332288", "#888888"]
DASHES = ("-", "--", "-.", ":")


def draw_curves(rows: list[Metrics], curves: dict[str, Curve]) -> "Figure":
    """Both curves of each detector, with a dot where its own flags put it."""
    if not curves:
        raise InputError("a curve needs both healthy and faulty readings")
    figure = require("matplotlib.figure", "plot").Figure((11, 5.6), dpi=120, layout="constrained")
    roc, pr = figure.subplots(1, 2)
    for row, colour, dash in zip(rows, cycle(COLOURS), cycle(DASHES)):
        recall, precision, alarms = curves[row.detector]
        style = {"color": colour, "linestyle": dash}
        name = f"{row.detector} (AUC {row.roc_auc:.2f}, AP {row.average_precision:.2f})"
        roc.plot(np.r_[0, alarms], np.r_[0, recall], label=name, **style)
        pr.step(np.r_[0, recall], np.r_[precision[0], precision], where="pre", **style)
        roc.plot([row.false_alarm_rate], [row.recall], "o", color=colour)
        pr.plot([row.recall], [row.precision], "o", color=colour)
    roc.set(title="ROC", xlabel="false-alarm rate", ylabel="recall")
    pr.set(title="Precision and recall", xlabel="recall", ylabel="precision")
    for axes in (roc, pr):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.grid(alpha=0.25)
    figure.legend(
        loc="outside lower center", ncols=3, frameon=False, title="Dots mark what each one flags"
    )
    return figure
