"""The parts in which an incident is told: one for each kind of flag, and each value that stuck."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from motewatch.detect.codes import ABSENT, KINDS, STUCK
from motewatch.incidents.runs import MOVING

_NAMES = dict(enumerate(KINDS)) | {MOVING: "moving"}
_MOST = 3  # parts in a sentence
_TELLING = 0.1  # share of the flags from which a part is worth telling
_MANY = 100  # flags that are worth telling, however small their share
_MOSTLY = 0.8  # share of a part's stuck values from which one value stands for it
_DENSE = 0.95  # share of the readings that were due, which leaves room for lost packets
_STRAY = 0.02  # share of other flags that does not break a part


class Run(NamedTuple):
    """A row of `runs.RUN`."""

    code: int
    level: float
    start: int
    first: int
    resumed: int
    end: int
    readings: int
    value: float
    expected: float
    low: float
    high: float
    under: float
    over: float

    @property
    def kind(self) -> str:
        return "bounds" if math.isinf(self.level) else _NAMES[self.code]


class Member(NamedTuple):
    """An incident's stretch on one channel of one node, and the runs that it is made of.

    It is `interleaved` if another member of its sensor has flags in its time, and `sure` unless
    it is possibly real.
    """

    runs: list[Run]
    kind: str
    node: int
    channel: int
    start: int
    end: int
    failed: int
    score: float
    sure: bool
    interleaved: bool


def parts_of(member: Member, step: float) -> list[Run]:
    """The runs worth telling, pooled by kind, in order of time.

    Stuck values are one part unless they lie more than the sensor's `step` limit apart.
    """
    if len(member.runs) == 1:
        return member.runs
    least = min(_TELLING * sum(run.readings for run in member.runs), _MANY)
    alike = defaultdict(list)
    for run in member.runs:
        alike[run.kind, math.isinf(run.level) and run.level].append(run)
    if moving := alike.get(("moving", False)):  # it pauses on the way, and that is no sticking
        stuck = alike.pop(("stuck", False), [])
        counts = _by_level(stuck)
        moving += [run._replace(code=MOVING) for run in stuck if counts[run.level] < least]
        if stuck := [run for run in stuck if counts[run.level] >= least]:
            alike["stuck", False] = stuck
    parts = []
    for (kind, _), runs in alike.items():
        parts += _stuck_parts(runs, step, least) if kind == "stuck" else [pooled(runs)]
    # The largest part of the incident's own kind is told, however small it is.
    parts.sort(key=lambda part: -part.readings)
    own = next((part for part in parts if _NAMES[part.code] == member.kind), parts[0])
    told = [own, *(part for part in parts if part is not own and part.readings >= least)]
    return sorted(told[:_MOST], key=lambda part: _middle(part, member))


def _middle(part: Run, member: Member) -> float:
    """About the mean time of a part's flags: a few early or late ones must not place it."""
    runs = [
        run for run in member.runs if run.code == part.code and part.low <= run.value <= part.high
    ]
    return sum(run.readings * (run.first + run.end) for run in runs) / sum(r.readings for r in runs)


def _by_level(runs: list[Run]) -> Counter[float]:
    counts: Counter[float] = Counter()
    for run in runs:
        counts[run.level] += run.readings
    return counts


def _stuck_parts(runs: list[Run], step: float, least: float) -> list[Run]:
    counts = _by_level(runs)
    levels = sorted(counts)
    groups = [levels[:1]]
    for below, level in pairwise(levels):
        if level - below > step:
            groups.append([])
        groups[-1].append(level)
    sizes = sorted((sum(counts[level] for level in group) for group in groups), reverse=True)
    if sum(size for size in sizes[: _MOST - 1] if size >= least) < _MOSTLY * counts.total():
        groups = [levels]  # it stuck again and again, wherever it happened to be
    parts = []
    for group in groups:
        commonest = max(group, key=counts.__getitem__)
        mostly = counts[commonest] >= _MOSTLY * sum(counts[level] for level in group)
        kept = {commonest} if mostly else set(group)
        parts.append(pooled([run for run in runs if run.level in kept]))
    return parts


def pooled(runs: Sequence[Run]) -> Run:
    """As `runs.combined`."""
    each = dict(zip(Run._fields, zip(*runs, strict=True), strict=True))
    least = {name: min(each[name]) for name in ("start", "first", "low", "under")}
    most = {name: max(each[name]) for name in ("resumed", "end", "high", "over")}
    worst = max(runs, key=lambda run: abs(run.value - run.expected))
    return worst._replace(**least, **most, readings=sum(each["readings"]))


def onset(part: Run, member: Member) -> int:
    """A value has stuck, or gone, for a while before that can be told."""
    leads = part.first == min(run.first for run in member.runs)
    late = part.code in (STUCK, ABSENT) and not math.isinf(part.level)
    return part.start if leads and late else part.first


def is_unbroken(part: Run, member: Member, interval: float) -> bool:
    """Whether next to no value in its time passed, or was flagged otherwise.

    One value that repeats has one onset. Other onsets are guesses, so the flags are counted too.
    """
    within = (run for run in member.runs if run.first <= part.end and run.end >= part.first)
    alone = sum(run.readings for run in within) <= (1 + _STRAY) * part.readings
    repeats = part.code == STUCK and part.low == part.high
    dense = part.readings >= _DENSE * ((part.end - part.first) / interval + 1) if interval else True
    return alone and not member.interleaved and part.resumed <= part.first and (repeats or dense)
