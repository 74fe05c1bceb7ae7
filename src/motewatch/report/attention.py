"""Which nodes need a visit, why, and since when."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from motewatch.detect.channels.housekeeping import is_unjudged
from motewatch.detect.days import DAY
from motewatch.detect.engine import NEVER
from motewatch.detect.model import Model
from motewatch.incidents.runs import PATIENCE, SILENCE
from motewatch.incidents.sentences import duration
from motewatch.notes.table import MUTE, RETIRED, Note, Notes
from motewatch.report.battery import battery_advice
from motewatch.report.charts.thinning import FAIL, NOT_EVALUATED, PASS
from motewatch.report.digest import Digest
from motewatch.report.words import count, moment, percent
from motewatch.tables.names import some

NEEDS = ("visit", "watch", "incomplete", "unjudged", "healthy", "retired")
_STATES = {"missing": "without a value", "battery": "low"}  # and else a channel is faulty
_PASSED = "visit, though well now"  # it ranks after trouble that goes on
_LATELY = 7 * DAY  # or, with no clock, a quarter of the log
_OFTEN = 0.05  # share of failed readings lately from which a node needs a visit, though well now


class Standing(NamedTuple):
    """How a node is doing. `row` is its row in the model, and `need` one of `NEEDS`.

    `since` is when its present trouble began or, if it has none, when its last trouble ended.
    `battery` is advice, or empty.
    """

    row: int
    need: str
    reason: str
    since: int | None
    battery: str
    readings: int
    failed: int


class _Trouble(NamedTuple):
    """A member of an incident. It is `sure` unless it is possibly real."""

    incident: int
    start: int
    end: int
    kind: str
    channel: int
    serious: bool
    sure: bool


def ranking(
    model: Model, digest: Digest, members: pl.DataFrame, notes: Notes, now: Sequence[int]
) -> list[Standing]:
    """Every node, those in most need of attention first. The arguments are those of `Findings`."""
    if not digest.by_time.any():
        return []
    troubles: list[list[_Trouble]] = [[] for _ in model.nodes]
    listed = members.filter(pl.col("kind") != "event").with_columns(serious=pl.col("severity") > 0)
    for row, *trouble in listed.select("node", *_Trouble._fields).rows():
        troubles[row].append(_Trouble(*trouble))
    review, ranked = _Review(model, digest, notes, now), []
    for row, states in enumerate(digest.by_time.sum(axis=1, dtype=np.int64).tolist()):
        readings, failed = sum(states), states[FAIL]
        need, reasons, since = review.of(row, troubles[row], any(states[PASS:]))
        passed, need = need == _PASSED, "visit" if need == _PASSED else need
        battery = battery_advice(model, digest.points, row) if need == "visit" else ""
        reason = "; ".join(filter(None, [*reasons, battery]))
        serious = sum(trouble.serious for trouble in troubles[row])
        order = NEEDS.index(need), passed, -failed / max(readings, 1), -serious
        ranked.append((order, Standing(row, need, reason, since, battery, readings, failed)))
    return [standing for _, standing in sorted(ranked, key=lambda each: each[0])]


def lacking(digest: Digest) -> np.ndarray:
    """For each node, which channels never had a value, though most nodes' have or none has."""
    present = digest.by_channel[..., NOT_EVALUATED:].any(axis=2)
    heard = digest.by_channel.sum(axis=(1, 2))[:, None] > 0
    having = present.sum(axis=0)
    return heard & ~present & ((2 * having >= heard.sum()) | (having == 0))


class _Review:
    def __init__(self, model: Model, digest: Digest, notes: Notes, now: Sequence[int]) -> None:
        self.now = now or [digest.grid.end]
        self.model, self.digest, self.notes, self.end = model, digest, notes, digest.grid.end
        self.names = [model.settings.name_of(channel) for channel in model.channels]
        grid, states = digest.grid, digest.by_channel
        lately = _LATELY if model.clock else (grid.end - grid.start) // 4
        column = max(grid.end - lately - grid.start, 0) // grid.column
        self.lately = grid.start + column * grid.column
        self.recent = digest.by_time[:, column:].sum(axis=1, dtype=np.int64).tolist()
        judged, present = states[..., PASS:].any(axis=2), states[..., NOT_EVALUATED:].any(axis=2)
        absent = lacking(digest)
        self.gaps: list[tuple[str, Any]] = [
            ("never had a value of {}", absent.tolist()),
            ("{} could not be judged", (present & ~judged & ~is_unjudged(model.profiles)).tolist()),
            ("has no {}", (~present & ~absent).tolist()),
        ]

    def of(
        self, row: int, found: list[_Trouble], judged: bool
    ) -> tuple[str, list[str], int | None]:
        """A node's need, the reasons for it, and its `since`."""
        if note := self._mute(self.model.nodes[row], None):
            return "retired", ["retired" if note.action == RETIRED else "muted", note.reason], None
        troubles = [trouble for trouble in found if not self._is_muted(row, trouble)]
        serious = [trouble for trouble in troubles if trouble.serious]
        history, latest = self._history(troubles), int(self.digest.latest[row])
        if latest == NEVER:
            return self._unheard(row, troubles)
        absent, unjudged, unfitted = (self._named(text, rows[row]) for text, rows in self.gaps)
        reach = latest - PATIENCE * self.model.intervals[row]
        ongoing = [t for t in serious if t.kind != "silent" and t.end >= reach]
        faulty, silent = (
            [t for t in ongoing if t.sure],
            self.end - latest > self.model.silences[row],
        )
        if silent:
            length = duration(self.end - latest, self.model.clock)
            now = [f"silent for {length}, since {self._moment(latest)}"]
            earlier = [t for t in troubles if t.end < self.end]
            now += self._states(faulty, "from") or self._history(earlier)
            return "visit", [*now, absent], min([latest, *(t.start for t in faulty)])
        if faulty:
            return "visit", [*self._states(faulty, "since"), absent], min(t.start for t in faulty)
        readings, failed = sum(self.recent[row]), self.recent[row][FAIL]
        if failed > _OFTEN * readings and any(t.end >= self.lately for t in serious):
            share = f"{percent(failed, readings)} of its readings"
            share += f" since {self._moment(self.lately)}" * (self.lately > self.digest.grid.start)
            history.append(f"no serious trouble since {self._moment(max(t.end for t in serious))}")
            since = min(t.start for t in serious if t.end >= self.lately)
            return _PASSED, [f"{share} failed", *history, absent], since
        if ongoing:
            now = self._since(ongoing, "out of the ordinary, possibly for real, since")
            return "watch", [*now, absent], min(t.start for t in ongoing)
        if serious:
            last = max(t.end for t in serious)
            return (
                "watch",
                [*history, f"no serious trouble since {self._moment(last)}", absent],
                last,
            )
        if len(troubles) < len(found):
            return "retired", ["its trouble is muted", *history], None
        if not judged:
            return "unjudged", ["too few values to learn from", absent], None
        if 2 * (passed_over := self.recent[row][NOT_EVALUATED]) > readings:
            unjudged = f"{percent(passed_over, readings)} of its last readings could not be judged"
        need = "incomplete" if absent or unjudged else "healthy"
        return need, [absent, unjudged, *history, unfitted], None

    def _unheard(self, row: int, troubles: list[_Trouble]) -> tuple[str, list[str], int | None]:
        since = min([self.digest.grid.start, *(t.start for t in troubles if t.kind == "silent")])
        if self.end - since > self.model.silences[row]:
            return "visit", [f"silent throughout, since {self._moment(since)} at least"], since
        return "unjudged", ["no readings in this log"], None

    def _is_muted(self, row: int, trouble: _Trouble) -> bool:
        if not self.notes or trouble.channel == SILENCE:
            return False
        sensor = self.model.nodes[row], self.model.channels[trouble.channel]
        return bool(self._mute(*sensor))

    def _mute(self, node: str, channel: str | None) -> Note | None:
        found = (self.notes.covering(node, channel, time, (RETIRED, MUTE)) for time in self.now)
        return next(filter(None, found), None)

    def _states(self, troubles: list[_Trouble], since: str) -> list[str]:
        states: dict[str, list[_Trouble]] = {}
        for trouble in troubles:
            states.setdefault(_STATES.get(trouble.kind, "faulty"), []).append(trouble)
        return [
            said for name, its in states.items() for said in self._since(its, f"{name} {since}")
        ]

    def _since(self, troubles: list[_Trouble], state: str) -> list[str]:
        """The channels in some state, each with its own time."""
        firsts = sorted({t.channel: t.start for t in troubles}.items(), key=lambda item: item[1])
        times: dict[str, list[str]] = {}
        for channel, start in firsts:
            times.setdefault(self._moment(start), []).append(self.names[channel])
        said = [f"{some(names, 3)} {state} {time}" for time, names in times.items()]
        later = sum(len(names) for names in list(times.values())[2:])
        return [", ".join(said[:2]) + f", and {later:,} more" * bool(later)] if said else []

    def _history(self, troubles: list[_Trouble]) -> list[str]:
        faults = sorted((t for t in troubles if t.kind != "silent"), key=lambda t: not t.serious)
        number, names = len({t.incident for t in faults}), self.names
        noun = "fault" if all(t.sure for t in faults) else "incident"
        kinds = Counter((names[t.channel], t.kind) for t in faults)
        history = []
        if faults and not faults[0].serious:
            history.append(count(number, f"minor {noun}"))
        elif len(kinds) > 2:
            history.append(f"{count(number, noun)} in {some((name for name, _ in kinds), 3)}")
        elif kinds:
            named = (
                f"{c} {'low' if kind == 'battery' else kind}{f' ×{n:,}' if n > 1 else ''}"
                for (c, kind), n in kinds.items()
            )
            history.append(", ".join(named))
        silences = len(troubles) - len(faults)
        return history + ([count(silences, "silence")] if silences else [])

    def _named(self, text: str, which: Sequence[bool]) -> str:
        names = (name for name, it in zip(self.names, which, strict=True) if it)
        return text.format(some(names, 3)) if any(which) else ""

    def _moment(self, time: int) -> str:
        return moment(time, self.model.clock)
