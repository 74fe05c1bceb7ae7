"""Missing: a sensor that worked has long had no value, while its node goes on reporting."""

from typing import Any

from motewatch.detect.days import DAY
from motewatch.detect.evidence.fields import COUNT
from motewatch.detect.evidence.wording import Part
from motewatch.numerics.jit import embedded

KINDS = ("missing",)
MEMORY = {"absences": COUNT}  # the node's readings in a row that lacked this channel

_LONG = 30  # intervals; and half a day


@embedded
def update(profile: Any, memory: Any, interval: float) -> bool:
    """Take in a reading that lacks the value. `interval` is the node's."""
    memory.absences = min(memory.absences + memory.started, 2**30)
    return memory.absences * interval > max(_LONG * profile.interval, DAY / 2)


def describe(part: Part) -> str:
    return f"had no value for {part.long}"
