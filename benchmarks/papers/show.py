"""Tables and small plots for the docs."""

import numpy as np
from matplotlib.figure import Figure


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def milliseconds(seconds):
    return np.format_float_positional(1000 * seconds, 2, fractional=False, trim="-")


def panels(count, columns=None):
    """A figure and its axes, in one row unless `columns` is given."""
    columns = columns or count
    rows = -(-count // columns)
    figure = Figure((3.4 * columns, 2.9 * rows), dpi=80, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def boundaries(detectors, rows, columns):
    """Each detector's inside, shaded, over the rows that it is fitted to."""
    figure, axes = panels(len(detectors), columns)
    low, high = rows.min(axis=0), rows.max(axis=0)
    x, y = np.meshgrid(*np.linspace(low - (high - low) / 4, high + (high - low) / 4, 250).T)
    for axis, (name, detector) in zip(axes, detectors.items(), strict=True):
        decisions = detector.fit(rows).decision_function(np.c_[x.ravel(), y.ravel()])
        axis.contourf(x, y, decisions.reshape(x.shape), [0, np.inf], colors="#cfe3f5")
        axis.contour(x, y, decisions.reshape(x.shape), [0], colors="#1f6fb4", linewidths=1)
        axis.scatter(*rows.T, s=3, lw=0, c=np.where(detector.predict(rows) > 0, "#333", "#d62728"))
        axis.set(xticks=[], yticks=[])
        axis.set_title(name, fontsize=10)
    return figure
