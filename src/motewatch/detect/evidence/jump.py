"""Jumps: a move larger than the sensor makes in that time is not believed.

The baseline follows every other move. A small jump is flagged once, as a spike, and then believed.
One past the `hold` limit is held, as an offset, until it is mostly undone, or time could account
for it, or it has long looked like a return to normal.
"""

import math
from typing import Any

import numpy as np

from motewatch.detect.days import DAY, habitual
from motewatch.detect.evidence.shared.common import BAND, SETTLED, SMOOTHING, clip, growth, is_lost
from motewatch.detect.evidence.shared.fields import LIMIT, NUMBER, TRUTH, Field
from motewatch.detect.evidence.shared.history import History
from motewatch.detect.evidence.shared.wording import Part
from motewatch.detect.statistics import picked, quantile, tail_limit
from motewatch.numerics.jit import compiled, embedded

KINDS = ("spike", "offset")
PROFILE = {
    "step": LIMIT,  # of a move in one interval
    "slope": NUMBER,  # what each further interval adds to it
    "rate": NUMBER,  # the usual change in an interval
    "hold": LIMIT,  # of a jump that lasts
    "patience": Field(off=math.inf),  # intervals for which a held jump may look the more normal
    "jumps_by_nature": TRUTH,  # as a tank does that is refilled; then no jump is held
    "restart": Field(off=-math.inf),  # a counter that falls to here has started again
    "fall": LIMIT,  # of any other fall of a counter
    "switches_off": TRUTH,  # whether it goes to zero now and then, as an appliance does
}
MEMORY = {
    "baseline": NUMBER,  # the last value, less the jumps that are not believed
    "anchor": NUMBER,  # the baseline before this run of flags
    "peak": NUMBER,  # the most that those jumps have added up to
    "normal_for": NUMBER,  # intervals for which the value has looked more normal than the baseline
    "recent": NUMBER,  # the mean of the last healthy values
    "liveliness": NUMBER,  # the mean size of the last moves that are believed
    "sheer": TRUTH,  # whether this jump was one clean step, and has held
}

IMPLAUSIBLE = 8.0  # times its limit, a level is beyond all nature
SURE_FOR = 2  # spans of patience, after which a jump that holds may be a new normal
LIVELY = 6.0  # times the liveliness is a step limit too; for Gaussian noise, that is 5σ
QUICKENING = 3.0  # one move raises the liveliness as if it were at most this many times that
SHEER = 2.0  # step limits from which a jump may be sheer
ONWARD = 0.25  # the share of a jump by which the moves beside it go the same way, if it is nature's
STRAYED = 1.5  # hold limits from the centre, beyond which recent values are no guide
_OVER_TAIL, _OVER_SWITCH = 1.1, 1.51  # margins over ordinary moves, and over daily switches
_DIGITS = 3.5  # a floor in least moves; no whole number, so that no move ties with it
_OF_SPREAD = 0.25  # and one as a share of the spread
_OF_SWING, _STEPS_HELD = 0.6, 1.5  # a jump is held from this share of a day's swing, and of a step
_PATIENCE, _LEAST_PATIENCE = 200, 6  # intervals: where no day is seen, and at the least


@compiled
def learn(profile: Any, history: History, spread: float) -> float:
    """Also gives the size of switches: lasting jumps that come most days, or that leave a rest."""
    good, resting, steady, moves = history.good, history.resting, history.steady, history.moves
    lasting, ordinary, leaving = np.zeros(len(good)), good.copy(), good.copy()
    ordinary[0], leaving[0] = good[0] and not resting[0], False
    for i in range(1, len(good)):
        pair = good[i - 1] & good[i]
        lasting[i] = abs(steady[i] - steady[i - 1]) if pair else 0.0
        ordinary[i] = pair & (not resting[i]) & (history.intervals[i] < 2)
        leaving[i] = resting[i - 1] != resting[i]
    switch = max(habitual(history.days, lasting), quantile(picked(moves, leaving), 0.9))
    step = max(_OVER_TAIL * tail_limit(picked(moves, ordinary)), _OVER_SWITCH * switch)
    profile.step = max(step, max(_DIGITS * history.resolution, _OF_SPREAD * spread))
    return switch


@compiled
def learn_holding(profile: Any, values: np.ndarray, swings: np.ndarray, daily: bool) -> None:
    """A jump is held if it is most of a day's swing, or all the range of a shorter history."""
    low, high = quantile(values, 0.002), quantile(values, 0.998)
    profile.low, profile.high = profile.centre + low, profile.centre + high
    hold, profile.patience = high - low, _PATIENCE
    if daily:
        middle_half = quantile(values, 0.75) - quantile(values, 0.25)
        hold = _OF_SWING * max(quantile(swings, 0.5), middle_half)
        # On a daily cycle, a true offset looks the more normal for less than half of each day.
        profile.patience = max(DAY / 2 / profile.interval, float(_LEAST_PATIENCE))
    profile.hold = max(hold, _STEPS_HELD * profile.step)


@embedded
def step_limit(profile: Any, memory: Any, value: float, widening: float) -> float:
    """It widens across a gap, grows with an amount, and follows the present liveliness."""
    if value < memory.last and profile.fall < math.inf:
        if value > profile.restart:
            return profile.fall
        memory.last = memory.baseline = memory.recent = value
    step = (profile.step + widening) * growth(profile, memory.baseline, memory.baseline)
    return max(step, LIVELY * memory.liveliness)


@embedded
def follow(profile: Any, memory: Any, value: float, step: float) -> None:
    """Note the kind of move that this is, before `update` moves the baseline."""
    move, jump = value - memory.last, value - memory.baseline
    if abs(move) > SHEER * step and abs(jump) > SHEER * step:
        memory.sheer = memory.move / move < ONWARD and (memory.sheer or memory.peak == 0)
    elif move / jump > ONWARD or abs(jump) < (1 - ONWARD) * memory.peak or memory.peak == 0:
        memory.sheer = False
    # A spike counts for little, and its return for nothing.
    size = min(min(abs(move), abs(jump)), QUICKENING * memory.liveliness + profile.step / LIVELY)
    memory.liveliness += SMOOTHING * (size - memory.liveliness)


def could_be_real(profile: Any, value: float, before: float) -> bool:
    """Whether nature or a switch could make such a jump, however sheer."""
    surge = profile.ratios_above < math.inf and abs(before) < abs(value)
    plausible = abs(value) < IMPLAUSIBLE * (abs(profile.centre) + profile.above)
    return (surge and plausible) or (value == 0 and profile.switches_off)


_could_be_real = embedded(could_be_real)


@embedded
def is_sure(profile: Any, memory: Any, time: int, value: float, beyond: float) -> bool:
    """Whether no real process could make the present jump, to so many times the level's limit."""
    fresh = time - memory.since <= SURE_FOR * profile.patience * profile.interval
    unreal = memory.sheer and not _could_be_real(profile, value, memory.baseline)
    return unreal and beyond > (1.0 if fresh else IMPLAUSIBLE)


@embedded
def update(
    profile: Any, memory: Any, time: int, value: float, abrupt: bool, step: float, predicted: float
) -> float:
    """`abrupt` says that the move was past `step`. `predicted` is other evidence's, or NaN."""
    centre, usual, alone = profile.centre + memory.season, predicted, math.isnan(predicted)
    if alone:
        usual = centre if abs(memory.baseline - centre) > STRAYED * profile.hold else memory.recent
    if abs(value - usual) < 0.5 * abs(memory.baseline - usual) and (abrupt or not alone):
        memory.baseline, memory.peak = value, 0.0  # it has recovered
        return 0.0
    if memory.baseline == memory.last and not abrupt and not is_lost(memory.kind):
        memory.baseline = value
        return 0.0

    # The truth behind a jump moves no faster than the sensor usually does.
    age, baseline = (time - memory.since) / profile.interval, memory.baseline
    if is_lost(memory.kind):
        reach = profile.step + profile.slope * age
        baseline = clip(value, memory.anchor - reach, memory.anchor + reach)
    elif not abrupt:
        reach, followed = BAND * profile.step + profile.rate * age, baseline + (value - memory.last)
        baseline = clip(followed, memory.anchor - reach, memory.anchor + reach)
    low, high = profile.low + memory.season, profile.high + memory.season
    memory.baseline = baseline = clip(baseline, min(low, value), max(high, value))

    hold = math.inf if profile.jumps_by_nature else profile.hold
    size, limit = abs(value - baseline), step if abrupt else hold
    if memory.peak > hold:
        by_time = min(2 * profile.rate * age, math.inf if memory.shared else profile.hold)
        limit = max(max(profile.step, SETTLED * memory.peak), by_time)
        intervals = (time - memory.time) / profile.interval
        normal = abs(value - centre) < abs(baseline - centre)
        memory.normal_for = max(memory.normal_for + (intervals if normal else -intervals), 0.0)
        if memory.normal_for > profile.patience:
            size = 0.0
    if size <= limit:
        memory.baseline, memory.peak = value, 0.0
    else:
        memory.peak = max(memory.peak, size)
    return size / limit


def describe(part: Part) -> str:
    if part.kind == "offset":
        return f"was offset {part.away} {part.lasting()}"
    value, expected = part.reading(part.value), part.amount(part.expected, part.value)
    where = f"{value} where {expected} was expected" if part.value != part.expected else value
    if part.readings == 1:
        return f"jumped to {where}"
    return f"was far off in {part.readings:,} readings over {part.long}, at worst {where}"
