"""Where a log fits among the periods that a state has seen, and what it leaves to the next.

A log is the next period, or it holds the last ones again and takes their place, or it is an
earlier period. That is judged as it was then, and leaves the state as it is.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path

import msgspec
import numpy as np

from motewatch.detect.engine import NEVER, State, restart_nodes
from motewatch.detect.model import Model
from motewatch.detect.model_file import (
    model_from_bytes,
    model_to_bytes,
    state_from_bytes,
    state_to_bytes,
)
from motewatch.detect.padding import padded
from motewatch.detect.readings.series import Series
from motewatch.errors import InputError
from motewatch.scanning.inventory import Inventory
from motewatch.scanning.periods.history import (
    Thinning,
    history_from_bytes,
    history_to_bytes,
    joined,
)
from motewatch.scanning.periods.state_file import Checkpoint, Period, StateFile, mark_of
from motewatch.tables.names import some
from motewatch.tables.readings import Finding

_NAMED = 16  # nodes by which a period is known


class Past:
    """What came before a log.

    Attributes
    ----------
    start
        The checkpoint to carry on from, if there is one.
    is_earlier
        Whether the log is a period that later ones have followed.
    """

    def __init__(
        self, path: Path, stored: StateFile | None, log: Inventory, clock: bool, zoned: bool
    ) -> None:
        if stored and stored.clock not in (None, clock):
            has, lacks = ("log", path) if clock else (path, "the log")
            raise InputError(f"{has} has times, but {lacks} only numbers its readings")
        self.path, self._name, self._stored, self._log = path, str(path), stored, log
        first, last = (int(np.sort(times)[len(times) // 2]) for times in (log.first, log.last))
        few = tuple(log.nodes[:: len(log.nodes) // _NAMED + 1])
        self._period = Period(first, last, int(log.counts.sum()), few, None, b"", zoned)
        periods = stored.periods if stored else []
        held = [n for n, period in enumerate(periods) if self._holds(period)]
        self._again = periods[held[0]] if held else None
        self._before = periods[: held[0]] if held else periods
        self.is_earlier = bool(held) and held[-1] < len(periods) - 1
        self.start: Checkpoint | None = self._again.start if self._again else stored

    def _holds(self, period: Period) -> bool:
        own, shared = self._period, set(period.nodes).intersection(self._log.nodes)
        within = own.first <= period.first and period.last <= own.last
        return within and own.readings >= period.readings and 2 * len(shared) > len(period.nodes)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.start.nodes if self.start else ()

    def model_then(self) -> Model | None:
        """What was learnt for an earlier period. The history has moved on since."""
        if not (self.is_earlier and self._again):
            return None
        if not self._again.learnt:
            raise InputError("these logs were scanned with --model: give it again")
        return model_from_bytes(self._again.learnt, self._name)

    def check(self, model: Model) -> None:
        """Refuse a given model that is not the one which left the checkpoint."""
        count, channels = len(self.nodes), len(model.channels)
        if self.start and (
            model.nodes[:count] != self.nodes
            or mark_of(model, count) != self.start.model
            or self._left.alone.shape != (count, channels)
        ):
            raise InputError(
                f"{self._name} was left by another model: leave out --model to go on learning, "
                "or delete it to start afresh"
            )

    def check_nodes(self) -> None:
        """Refuse to mix two networks in one history."""
        if self.nodes and set(self.nodes).isdisjoint(self._log.nodes):
            raise InputError(
                f"{self._name} is the state of {some(self.nodes, 3)}, but these logs are of "
                f"{some(self._log.nodes, 3)}: give another --state"
            )

    def first_state(self, model: Model) -> State:
        """The state to start from, with fresh rows for new nodes."""
        fresh = State.fresh(*model.profiles.shape)
        if not self.start:
            return fresh
        state = state_from_bytes(self.start.state, self._name)
        names = [name.casefold() for name in model.channels]
        theirs = [name.casefold() for name in self.start.channels] or names
        if theirs != names or state.alone.shape != (len(self.nodes), len(names)):
            state = replace(fresh, latest=state.latest)  # the memory is of other channels
        state = state.grown(*model.profiles.shape)
        rows = [model.index[node] for node in self._log.nodes]
        if self._overlapping(state.latest[rows]):
            self._check_zone()
        if not (self._log.last > state.latest[rows]).any():
            raise InputError(
                "the state is already past every reading of these logs, and they are no period "
                "that it remembers: to judge them again, leave out --state"
            )
        # Others have moved on, so only a wrong clock can have sent a node past all these logs.
        restart_nodes(state, np.flatnonzero(state.latest > self._log.ends[1]))
        return state

    def _overlapping(self, latest: np.ndarray) -> list[str]:
        """The log's nodes that begin before their `latest` time in the state."""
        return list(compress(self._log.nodes, self._log.first.clip(*self._log.span) < latest))

    def _check_zone(self) -> None:
        """Refuse logs that may overlap the last period only because their times have moved."""
        if self._before and self._before[-1].zoned not in (None, self._period.zoned):
            ours, theirs = ("in UTC", "as written")[:: 1 if self._period.zoned else -1]
            raise InputError(
                f"these logs have their times {ours}, but overlap those that {self._name} has "
                f"{theirs}: give --timezone to every period or to none, or begin another --state"
            )

    def overlap(self, model: Model, state: State) -> Iterator[Finding]:
        """What to tell of readings that the `first_state` is already past."""
        rows = [model.index[node] for node in self._log.nodes]
        if nodes := self._overlapping(state.latest[rows]):
            understood = (
                f"the logs of {some(nodes, 3)} begin before the last scan ended. Readings up to "
                "there get flag 2, and none of them is cleaned: take them from that scan, or scan "
                "all of its logs together with these"
            )
            yield Finding("state", understood, option="--state", notable=True)

    def history(self, model: Model) -> Series:
        """The readings from before the log that are still remembered."""
        stored = self._stored.history if self._stored else b""
        series = history_from_bytes(stored, len(self.nodes), model.channels, self._name)
        before = series.take(np.flatnonzero(series.time <= self._cuts(model)[series.node]))
        return self.thinning(model).of(before)

    def thinning(self, model: Model) -> Thinning:
        return Thinning.at(self._log, model.profiles.size)

    def leaving(self, model: Model, state: State, sample: Series | None) -> StateFile:
        """What to store after the scan. There is a thinned `sample` if the model was learnt."""
        start = self.start and Checkpoint(
            self.start.nodes, self.start.model, self.start.state, self.start.channels
        )
        learnt = b"" if sample is None else model_to_bytes(model)
        period = msgspec.structs.replace(self._period, start=start, learnt=learnt)
        remembered = self._stored.history if self._stored else b""
        if sample is not None:
            span = self._log.span
            new = (sample.time > self._cuts(model)[sample.node]) & (sample.time >= span[0])
            sample = sample.take(np.flatnonzero(new & (sample.time <= span[1])))
            both = joined(self.history(model), sample)
            remembered = history_to_bytes(both, model.channels)
        return StateFile(
            model.nodes,
            mark_of(model, len(model.nodes)),
            state_to_bytes(state),
            model.channels,
            clock=model.clock,
            periods=[*self._before, period],
            history=remembered,
        )

    @cached_property
    def _left(self) -> State:
        return state_from_bytes(self.start.state, self._name) if self.start else State.fresh(0, 0)

    def _cuts(self, model: Model) -> np.ndarray:
        """Each node's last time before the log. One with a wrong clock has its history to there."""
        latest = padded(self._left.latest, (len(model.nodes),), NEVER)
        return np.where(latest > self._log.ends[1], self._period.first - 1, latest)
