"""The lengths of time by which a network's clock is judged, and time that leaves jumps out."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from motewatch.detect.days import DAY, READINGS_A_DAY
from motewatch.detect.engine import NEVER
from motewatch.incidents.runs import PATIENCE

HOUR = 3_600_000_000
_NUMBERED_HOUR = 1_000  # where times are reading numbers


class Pace(NamedTuple):
    """What a network's usual interval implies.

    Attributes
    ----------
    leap
        A reading further ahead than this is not believed at once.
    skew
        A node that stays further than this from the others has a wrong clock.
    step
        The most that one step of the clock counts for in the age of stored readings.
    dated, local
        Whether times are dates, and whether they are of no known zone.
    """

    leap: int
    skew: int
    step: int
    day: int
    dated: bool
    local: bool

    @classmethod
    def of(cls, interval: float, dated: bool, aware: bool) -> "Pace":
        hour = HOUR if dated else _NUMBERED_HOUR
        least = (PATIENCE, hour), (2, hour // 2), (3, hour)
        leap, skew, step = (max(int(count * interval), time) for count, time in least)
        return cls(leap, skew, step, DAY if dated else READINGS_A_DAY, dated, dated and not aware)


@dataclass
class Age:
    """A time that follows a clock but not its jumps, so that none of them makes old data expire."""

    time: int = 0
    mark: int = NEVER  # the latest that the clock has said

    def advance(self, now: int, most: int) -> int:
        """By `most` at the most."""
        if self.mark == NEVER:
            self.time = min(max(now, 0), time.time_ns() // 1000)
        else:
            self.time += min(max(now - self.mark, 0), most)
        self.mark = now if now < self.mark - DAY else max(self.mark, now)
        return self.time

    def to_data(self) -> list[int]:
        return [self.time, self.mark]
