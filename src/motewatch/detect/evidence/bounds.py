"""Bounds: a value lies outside the physical range that the user gave."""

import math
from typing import Any

from motewatch.detect.evidence.shared.fields import Field
from motewatch.detect.evidence.shared.wording import Part
from motewatch.numerics.jit import embedded

PROFILE = {"least": Field(off=-math.inf), "most": Field(off=math.inf)}

IMPOSSIBLE = 3.0  # the score of such a value, at the least


@embedded
def is_possible(profile: Any, value: float) -> bool:
    return profile.least <= value <= profile.most


def describe(part: Part) -> str:
    above = part.high > part.profile["most"]
    limit = part.reading(part.profile["most" if above else "least"])
    furthest = part.reading(part.high if above else part.low)
    return f"was beyond its physical limit of {limit} {part.lasting()}, reaching {furthest}"
