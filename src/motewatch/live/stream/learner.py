"""Learning while judging: when to refit, and the refit itself, on a thread of its own.

All is decided at milestones, which are tickets. So the same readings give the same models,
however they were cut into batches.
"""

import logging
from concurrent.futures import Future
from typing import Any

import numpy as np

from motewatch.detect import codes
from motewatch.detect.days import DAY, READINGS_A_DAY
from motewatch.detect.engine import NEVER, Engine, Verdicts
from motewatch.detect.learning.stages import learn
from motewatch.detect.model import Model
from motewatch.detect.packing import pack, unpack
from motewatch.detect.padding import padded
from motewatch.detect.readings.copies import without_copies
from motewatch.detect.readings.series import Series
from motewatch.detect.statistics import median
from motewatch.live.stream import history
from motewatch.live.stream.history import Past
from motewatch.live.stream.holds import Holds
from motewatch.live.stream.modesty import modest
from motewatch.live.stream.noted import Noted
from motewatch.live.stream.pauses import Pauses
from motewatch.live.stream.renewals import Step
from motewatch.live.stream.resizing import final_memory, refitted
from motewatch.numerics.threads import in_background

log = logging.getLogger("motewatch")

WARM_UP = 48  # readings of a channel from which it is first learnt
_GROWTH = 2  # a channel is learnt again when its readings have grown by this factor,
_REFIT_DAYS = 3  # and all of them after this long
_SURE = 200  # readings from which a model is believed about sudden faults,
_SEASONED_DAYS = 2  # and days from which it is believed about slow ones
_FRESH = 0.25  # of the past, from which fresh readings join it, so that it must be stored again
_PIECES = 256  # of history, from which the new ones are joined
_ARRAYS = ("counts", "fitted", "fitting")


class Learner:
    """Keeps the history, and refits an engine's model.

    Attributes
    ----------
    past, fresh
        The history as it was last thinned, and since.
    counts, fitted, fitting
        Each channel's readings: so far, when the model was learnt, and when the last refit began.
    """

    def __init__(self, noted: Noted) -> None:
        self._noted, self.holds, self.pauses = noted, Holds(), Pauses()
        self.past = history.gathered([], 0)
        self.fresh: list[Past] = []
        self.counts, self.fitted, self.fitting = (np.empty((0, 0), np.int64) for _ in range(3))
        self.milestone, self.refits, self._began = WARM_UP, 0, NEVER
        self._counted = 0  # of the fresh readings
        self._refit: Future[Model] | None = None
        self._seasoned = np.empty((0, 0), bool)

    def grow(self, model: Model) -> None:
        shape = model.profiles.shape
        self.counts, self.fitted = padded(self.counts, shape), padded(self.fitted, shape)
        self.fitting = padded(self.fitting, shape)
        self.holds.grow(shape)
        self.pauses.grow(shape[0])
        span = self.fitted * model.profiles["interval"]
        self._seasoned = (self.fitted >= _SURE) & (span >= _SEASONED_DAYS * _day(model))

    def expect(self, series: Series, known: np.ndarray) -> None:
        """Bring the next milestone forward for the nodes that are not yet `known`."""
        new = ~known[series.node]
        if new.any():
            soon = series.ticket[new] + WARM_UP * (series.node[new].astype(np.int64) + 1)
            self.milestone = min(self.milestone, int(soon.min()))

    def remember(self, verdicts: Verdicts) -> None:
        series, kinds = verdicts.series, verdicts.cells["kind"]
        doubted = kinds.astype(bool)
        if doubted.any():
            doubted = self._doubted(kinds, series.node) & ~self.holds.released[series.node]
            rows, channels = np.nonzero(doubted)
            self.holds.scores[series.node[rows], channels] = verdicts.cells["score"][rows, channels]
        self.fresh.append(Past(series, doubted))
        if len(self.fresh) >= _PIECES:
            self.fresh = [history.gathered(self.fresh, kinds.shape[1])]

    def forget(self, steps: list[Step], model: Model) -> None:
        """Learn these sensors anew. A refit under way would bring back their old level."""
        self.fitting = self.fitting.copy()  # which that refit still reads
        for node, channel, _ in steps:
            for counts in self.counts, self.fitted, self.fitting:
                counts[node, channel] = 0
        under_way, self._refit = self._refit, None
        if under_way and self.fitting.any():
            self._begin(model)

    def review(self, engine: Engine, active: np.ndarray, now: int, wait: bool) -> Engine:
        """At a milestone: take the last refit, begin another if one is due, and set the next.

        A refit is taken only if `wait`. It is seldom still running, unless readings come faster
        than real time, as a broker's queue does; and those would all be judged by the old model.
        """
        memory, holds = final_memory(engine), self.holds
        doubted = self._doubted(memory["kind"], slice(None)) & ~memory["shared"]
        doubted &= ~self._noted.accepted(engine.model, engine.state.latest)
        ended = holds.review(doubted, memory, now, _day(engine.model))
        if self._refit and wait:
            if error := self._refit.exception():  # readings must go on being judged and stored
                log.error("a refit failed, so the last model stays", exc_info=error)
            else:
                held = doubted & ~(holds.released & ~ended)
                engine = refitted(engine, self._refit.result(), held)
                model = engine.model
                model.silences[:] = self.pauses.silences(model.silences, model.intervals)
            self._refit, self.fitted, self.refits = None, self.fitting, self.refits + 1
            self.grow(engine.model)
        model = engine.model
        fresh = self._count(_day(model))
        grown = self.counts >= np.maximum(_GROWTH * self.fitted, WARM_UP)
        stale = self.refits and abs(now - self._began) >= _REFIT_DAYS * _day(model)
        due = not self._refit and (grown.any() or stale or ended.any())
        if due or ended.any() or fresh > _FRESH * len(self.past.doubted):
            self._compact(model, ended)
        if due:
            self.fitting, self._began = self.counts.copy(), now
            self._begin(model)

        interval = median(model.intervals[model.intervals > 0])
        heard = int(np.count_nonzero(active))
        most = history.budget(heard, len(model.channels)) // 4
        most = min(most, int(_day(model) / interval)) if interval else most
        counts = self.counts.max(axis=1, initial=0)[active]
        youngest = counts[counts > 0].min() if counts.any() else 0
        self.milestone += heard * int(max(min(youngest // 6, most), 8))
        return engine

    def _doubted(self, kinds: np.ndarray, nodes: np.ndarray | slice) -> np.ndarray:
        """A young model takes the first morning for a drift, so it is not believed about those."""
        slow = np.isin(kinds, (codes.DRIFT, codes.UNUSUAL, codes.STUCK))
        believed = np.where(slow, self._seasoned[nodes], self.fitted[nodes] >= _SURE)
        return believed & ~np.isin(kinds, (codes.HEALTHY, codes.EVENT, codes.ABSENT))

    def _count(self, day: float) -> int:
        """Bring `counts` up to date. Returns how many readings are fresh."""
        nodes, channels = self.counts.shape
        self.fresh = [history.gathered(self.fresh, channels)]
        _, new = self.fresh[0].series.split(self._counted)
        for counts, values in zip(self.counts.T, new.values.T, strict=True):
            counts += np.bincount(new.node[~np.isnan(values)], minlength=nodes)
        self.pauses.note(new, day)
        self._counted += len(new.time)
        return self._counted

    def _compact(self, model: Model, released: np.ndarray) -> None:
        fresh, self.fresh, self._counted = self.fresh, [], 0
        ages = self.counts.max(axis=1, initial=0) * model.intervals
        heard = int(np.flatnonzero(self.counts.any(axis=1)).max(initial=0)) + 1
        past = history.gathered([self.past, *fresh], len(model.channels))
        past.doubted[released[past.series.node]] = False
        past = past.take(np.flatnonzero(past.series.node < heard))
        self.past = history.compacted(past, ages[:heard], model.intervals[:heard], _day(model))

    def _begin(self, model: Model) -> None:
        past, counts = self._noted.taught(model, self.past), self.fitting
        nodes, channels = (int(where.max()) + 1 for where in np.nonzero(self.fitting))
        names = model.nodes[:nodes], model.channels[:channels]

        def fit() -> Model:
            sample = history.lessons(past, _day(model))
            sample = sample._replace(values=np.ascontiguousarray(sample.values[:, :channels]))
            sample = without_copies(sample.take(np.flatnonzero(sample.node < nodes)), nodes)
            learnt = learn(sample, *names, model.clock, model.settings)
            return modest(learnt, sample, counts[:nodes, :channels], _day(learnt))

        self._refit = in_background(fit)

    def to_data(self) -> dict[str, Any]:
        """All but `past`, which changes seldom and is stored apart."""
        return {name: pack(getattr(self, name)) for name in _ARRAYS} | {
            "fresh": history.gathered(self.fresh, self.counts.shape[1]).to_data(),
            "holds": self.holds.to_data(),
            "pauses": self.pauses.to_data(),
            "counted": self._counted,
            "milestone": self.milestone,
            "refits": self.refits,
            "began": self._began,
            "refitting": self._refit is not None,
        }

    def restore(self, data: dict[str, Any], past: Past, model: Model) -> None:
        self.counts, self.fitted, self.fitting = (unpack(data[name], np.int64) for name in _ARRAYS)
        self.past, self.fresh = past, [Past.from_data(data["fresh"])]
        self.milestone, self.refits, self._began = data["milestone"], data["refits"], data["began"]
        self._counted = data.get("counted", 0)
        self.grow(model)
        if "holds" in data:  # format 1 has neither
            self.holds.restore(data["holds"])
            self.pauses.restore(data["pauses"])
        if data["refitting"]:
            self._begin(model)


def _day(model: Model) -> float:
    """In the model's unit of time."""
    return DAY if model.clock else READINGS_A_DAY * max(median(model.intervals), 1)
