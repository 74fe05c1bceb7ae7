"""Calibrations and replacements, live: the new level is measured, and the model moved to it."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec
import numpy as np

from motewatch.detect import codes
from motewatch.detect.engine import Engine, Verdicts
from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.notes.verdicts import SETTLING

Step = tuple[int, int, float]  # a sensor's row and column, and how much higher it now reads

_MEASURED = 6  # intervals over which a new level is measured: a first reading is often wild
_MATTERS = 0.5  # share of a sensor's tightest limit from which a step does
_FROM_ZERO = 0.05  # a channel whose lowest values are within this share of its highest is an amount
_NOT_OF_LEVEL = (codes.STUCK, codes.NOISE, codes.ABSENT)


class Renewal(msgspec.Struct):
    """A calibration or replacement at `time`, which the stream has `known` of since then or later.

    The new level is measured `until` some readings on. `residuals` are its distances from the old
    one, by node and channel; and `steps` their medians, once it is done, or 0 where they are small.
    """

    node: str | None
    channel: str | None
    time: int
    known: int
    until: int | None = None
    residuals: dict[int, dict[int, list[float]]] = {}
    steps: list[Step] | None = None

    def last_row(self, model: Model, series: Series) -> int | None:
        """The row among these readings before which the measuring ends, if there is one."""
        if not len(rows := self._rows(model, series)):
            return None
        if self.until is None:
            measured = _MEASURED * model.intervals[series.node[rows[0]]]
            self.until = int(series.time[rows[0]]) + int(measured)
        return next(iter(rows[series.time[rows] >= self.until].tolist()), None)

    def measure(self, model: Model, verdicts: Verdicts) -> None:
        """Gather residuals, but not those of a fault that began well after it."""
        if not len(rows := self._rows(model, verdicts.series)):
            return
        series, cells = verdicts.series.take(rows), verdicts.cells[rows]
        begun = np.where(cells["kind"] != 0, cells["since"], series.time[:, None])
        residuals = series.values - cells["expected"]
        usable = begun <= (self.time + SETTLING * model.intervals[series.node])[:, None]
        usable &= np.isfinite(residuals) & ~np.isin(cells["kind"], _NOT_OF_LEVEL)
        usable &= np.array([self.channel in (None, name) for name in model.channels], bool)
        for row, channel in np.argwhere(usable).tolist():
            of_node = self.residuals.setdefault(int(series.node[row]), {})
            of_node.setdefault(channel, []).append(float(residuals[row, channel]))

    def finish(self, engine: Engine) -> list[Step]:
        """Let the sensors that it measured start afresh, and give the steps that matter."""
        self.steps = []
        for node, of_node in self.residuals.items():
            for channel, residuals in of_node.items():
                step, profile = float(np.median(residuals)), engine.model.profiles[node, channel]
                step *= bool(abs(step) > _MATTERS * min(profile["apart"], profile["step"]))
                self.steps.append((node, channel, step))
                engine.state.alone[node, channel] = engine.state.together[node, channel] = 0
        self.residuals = {}
        return [step for step in self.steps if step[2]]

    def ends(self, model: Model, node: int, channel: int, start: int, end: int) -> bool:
        """Whether a run of flags is the trouble that it mended, or the step that it made."""
        return (
            self.node in (None, model.nodes[node])
            and self.channel in (None, model.channels[channel])
            and start <= self.time + SETTLING * model.intervals[node]
            and end <= self.known
        )

    def _rows(self, model: Model, series: Series) -> np.ndarray:
        own = True if self.node is None else series.node == model.index.get(self.node, -1)
        return np.flatnonzero(own & (series.time >= self.known))


def stepped(model: Model, steps: Iterable[Step]) -> Model:
    """The model of sensors that now read higher by a step.

    Their nodes' boundaries no longer fit, and are off until they are learnt again.
    """
    profiles, links, joints = model.profiles.copy(), model.links.copy(), model.joints.copy()
    for node, channel, step in steps:
        profile, own = profiles[node, channel], links[node, :, channel]
        rows, places = np.nonzero(model.neighbours == node)
        others = rows, places, channel
        joints["limit"][node] = np.inf
        if abs(profile["low"]) <= _FROM_ZERO * profile["high"]:
            # Light or flow still goes down to 0, so one step cannot say what has changed.
            profile["high"] += max(step, 0)
            profile["above"] += max(step, 0)
            own["misfit"] = links["misfit"][others] = np.nan
            continue
        for name in "centre", "low", "high":
            profile[name] += step
        own["bias"] += step
        links["bias"][others] -= step * links["gain"][others]
    return replace(model, profiles=profiles, links=links, joints=joints)
