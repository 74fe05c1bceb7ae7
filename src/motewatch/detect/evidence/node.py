"""A node's channels as witnesses: all of them freeze together, or several of them fail."""

import math
from typing import Any

from motewatch.detect.codes import FAIL, HEALTHY, IMPLICATED, NOISE, PASS, STUCK, SUSPECT
from motewatch.detect.evidence.shared.fields import TRUTH
from motewatch.detect.evidence.shared.wording import Part
from motewatch.numerics.jit import embedded

KINDS = ("implicated",)
PROFILE = {"witness": TRUTH}  # whether it speaks for the node's other channels, and they for it

_LEAST_REPEATS = 4  # of a whole row, which may always come by chance
_OTHERS = 0.5  # the evidence that the channels but the most telling must add up to
_ROUGH = 2.0  # the roughness from which noise counts as garbled, though it does not fail
_FAILING = 3  # one channel in this many, and two at the least, put the others in doubt


@embedded
def _is_heard(profile: Any, verdict: Any) -> bool:
    return profile.witness & (verdict.score == verdict.score)


@embedded
def _is_garbled(profile: Any, verdict: Any) -> bool:
    """An instrument that has merely stopped says nothing of those that go on."""
    if verdict.kind == NOISE and profile.ratios_above == math.inf and verdict.roughness > _ROUGH:
        return True
    return (verdict.flag == FAIL) & (verdict.kind != STUCK)


@embedded
def find_frozen(profiles: Any, memories: Any, verdicts: Any) -> None:
    """A row that repeats is a frozen logger. Chances multiply, so the channels' evidence adds."""
    repeats, total, most, lively, since = 2**30, 0.0, 0.0, 0, -(2**63)
    for channel in range(len(profiles)):
        memory = memories[channel]
        if _is_heard(profiles[channel], verdicts[channel]):
            repeats, since = min(repeats, memory.repeats), max(since, memory.repeating_since)
            if repeats < _LEAST_REPEATS:
                return
            total, most = total + 1 / memory.run_limit, max(most, 1 / memory.run_limit)
            lively += memory.mid_move
    if repeats * total <= 1 or repeats * (total - most) < _OTHERS:
        return
    for channel in range(len(profiles)):
        verdict = verdicts[channel]
        if _is_heard(profiles[channel], verdict):
            if verdict.flag != FAIL:
                verdict.flag, verdict.since = FAIL if lively > 1 else SUSPECT, since
            verdict.score = max(verdict.score, repeats * total)
            verdict.kind = memories[channel].kind = STUCK


@embedded
def implicate(profiles: Any, verdicts: Any, time: int) -> None:
    """Several channels that fail at once show a fault of the node, as when a sonde is flooded."""
    heard = failing = 0
    for channel in range(len(profiles)):
        witness = _is_heard(profiles[channel], verdicts[channel])
        heard += witness
        failing += witness & _is_garbled(profiles[channel], verdicts[channel])
    in_doubt = failing >= 2 and _FAILING * failing >= heard
    for channel in range(len(profiles)):
        verdict = verdicts[channel]
        if verdict.kind == IMPLICATED:
            verdict.flag, verdict.kind, verdict.score = PASS, HEALTHY, 1.0
        if in_doubt and verdict.flag == PASS and profiles[channel].witness:
            verdict.flag, verdict.kind, verdict.since = SUSPECT, IMPLICATED, time
            verdict.score = 1 + failing / heard


def describe(part: Part) -> str:
    return f"was in doubt {part.lasting()}, as other channels of its node went wrong"
