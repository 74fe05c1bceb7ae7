"""Matplotlib figures of one node: its channels over time, and its boundary."""

import io
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from motewatch.detect.engine import Verdicts
from motewatch.detect.joint.relations import steady_residuals
from motewatch.detect.joint.residuals import ResidualBoundary
from motewatch.detect.joint.strangeness import alarming_distance
from motewatch.detect.model import Model
from motewatch.errors import InputError, require
from motewatch.report.charts.bands import leeways, usual_ranges
from motewatch.report.charts.thinning import EVENT, FAIL, PASS, STATES, SUSPECT, states_of
from motewatch.tables.names import some

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# As in web/page.css.
_INK, _BAND, _HEALTHY = "#1c2733", "#d9ece5", "#3a9c82"
_MARKS = {EVENT: ("#1f7fc9", "o"), SUSPECT: ("#eda712", "^"), FAIL: ("#b8310a", "D")}
_MOST_CHANNELS = 8
_GRID = 200


def plot_node(model: Model, verdicts: Verdicts, channels: Sequence[str] | None) -> "Figure":
    """A chart for each channel of the one node whose sorted verdicts these are."""
    (nodes, times, values, _), cells = verdicts
    row, columns = nodes[0], _columns(model, channels or model.channels[:_MOST_CHANNELS])
    # A point of no value breaks the lines at each silence.
    gaps = np.flatnonzero(np.diff(times) > model.silences[row]) + 1
    times = times.astype("datetime64[us]") if model.clock else times
    broken = np.insert(times, gaps, times[gaps])
    figure = _figure((10, 1 + 1.9 * len(columns)), f"Node {model.nodes[row]}")
    charts = figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0]
    for chart, column in zip(charts, columns, strict=True):
        leeway, usual = leeways(model)[row, column], usual_ranges(model)[row, column]
        if np.isfinite(leeway):
            middle = np.insert(cells["expected"][:, column], gaps, np.nan)
            chart.fill_between(broken, middle - leeway, middle + leeway, fc=_BAND, label="expected")
        elif np.isfinite(usual).all():
            chart.axhspan(*usual, fc=_BAND, label="usual range")
        line = np.insert(values[:, column], gaps, np.nan)
        chart.plot(broken, line, color=_INK, lw=0.7, label="value")
        _mark(chart, times, values[:, column], states_of(cells[:, column]))
        name = model.settings.name_of(model.channels[column], model.nodes[row])
        chart.set_title(name, loc="left", size="medium", parse_math=False)
        chart.margins(x=0.005)
    if model.clock:
        axis = charts[-1].xaxis
        dates = require("matplotlib.dates", "plot")
        axis.set_major_formatter(dates.ConciseDateFormatter(axis.get_major_locator()))
    return _finished(figure)


def plot_boundary(model: Model, verdicts: Verdicts, channels: Sequence[str] | None) -> "Figure":
    """One node's readings in the plane of two channels, within its joint boundary."""
    row, values = verdicts.series.node[0], verdicts.series.values
    boundary, joined = model.boundaries[row], np.flatnonzero(model.profiles["joined"][row])
    if boundary is None or len(joined) < 2:
        raise InputError(f"node {model.nodes[row]} has no two channels that are judged together")
    pair = _columns(model, channels) if channels else joined[:2].tolist()
    if len(pair) != 2 or len(set(pair) & set(joined)) != 2:
        raise InputError(f"choose two of {some((model.channels[c] for c in joined), 12)}")
    states = states_of(verdicts.cells)
    healthy = values[(states[:, joined] == PASS).all(axis=1)]
    if len(healthy) < 3:
        raise InputError(f"node {model.nodes[row]} has too few healthy readings to draw")

    lows, highs = healthy[:, pair].min(axis=0), healthy[:, pair].max(axis=0)
    across, up = np.meshgrid(*np.linspace(2 * lows - highs, 2 * highs - lows, _GRID).T)
    plane = np.column_stack([across.ravel(), up.ravel()])
    rows = _completed(plane, healthy[:, pair], healthy[:, joined])
    if isinstance(boundary, ResidualBoundary):
        rows = steady_residuals(boundary.relations, rows)
    distances = boundary.distance(rows)
    figure = _figure((7, 6), f"Node {model.nodes[row]}")
    chart = figure.subplots()
    chart.plot(*healthy[:, pair].T, ".", ms=2, color=_HEALTHY, alpha=0.5, label="pass")
    _mark(chart, values[:, pair[0]], values[:, pair[1]], states[:, pair].max(axis=1))
    alarm = alarming_distance(model.joints[row]) if model.alarming[row] else np.inf
    levels = {"boundary": boundary.squared_radius, "unusual beyond": alarm}
    for (name, level), dash in zip(levels.items(), ("-", "--"), strict=True):
        if distances.min() < level < distances.max():
            surface = distances.reshape(across.shape)
            chart.contour(across, up, surface, [level], colors=_INK, linestyles=dash, linewidths=1)
            chart.plot([], [], dash, color=_INK, lw=1, label=name)
    chart.set_xlabel(model.channels[pair[0]], parse_math=False)
    chart.set_ylabel(model.channels[pair[1]], parse_math=False)
    return _finished(figure)


def _completed(plane: np.ndarray, pairs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Whole rows for points of the plane: the other channels as the two best predict them."""
    middle, mean = pairs.mean(axis=0), rows.mean(axis=0)
    return mean + (plane - middle) @ np.linalg.lstsq(pairs - middle, rows - mean)[0]


def _columns(model: Model, channels: Sequence[str]) -> list[int]:
    names = [channels] if isinstance(channels, str) else channels
    for name in names:
        if name not in model.channels:
            raise InputError(f"no channel {name!r}: there are {some(model.channels, 12)}")
    return [model.channels.index(name) for name in names]


def _mark(chart: Any, across: np.ndarray, up: np.ndarray, states: np.ndarray) -> None:
    for state, (colour, marker) in _MARKS.items():
        if (rows := states == state).any():
            chart.plot(across[rows], up[rows], marker, ms=3, color=colour, label=STATES[state])


def _figure(size: tuple[float, float], title: str) -> Any:
    figure = _figure_class()(size, dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


@cache
def _figure_class() -> Any:
    """A figure that shows itself in a notebook, with no need of pyplot and its global state."""

    def png(figure: "Figure") -> bytes:
        figure.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()

    return type("Figure", (require("matplotlib.figure", "plot").Figure,), {"_repr_png_": png})


def _finished(figure: "Figure") -> "Figure":
    keys: dict[str, Any] = {}
    for chart in figure.axes:
        chart.grid(alpha=0.25)
        chart.spines[["top", "right"]].set_visible(False)
        keys |= {name: key for key, name in zip(*chart.get_legend_handles_labels(), strict=True)}
    figure.legend(
        keys.values(),
        keys,
        loc="outside lower center",
        ncols=6,
        frameon=False,
        columnspacing=1,
        handletextpad=0.4,
    )
    return figure
