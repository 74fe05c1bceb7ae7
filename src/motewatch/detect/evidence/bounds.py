"""Bounds: a value lies outside the physical range that the user gave."""

import math
from typing import Any

from motewatch.detect.evidence.fields import Field
from motewatch.detect.evidence.wording import Subject
from motewatch.numerics.jit import embedded

PROFILE = {"least": Field(off=-math.inf), "most": Field(off=math.inf)}

IMPOSSIBLE = 3.0  # the score of such a value, at the least


@embedded
def is_possible(profile: Any, value: float) -> bool:
    return profile.least <= value <= profile.most


def describe(subject: Subject) -> str:
    least, most = subject.profile["least"], subject.profile["most"]
    limit = subject.amount(min(max(subject.facts["value"], least), most))
    beyond = f"{subject.name} was beyond its physical limit of {limit}"
    return f"{beyond} for {subject.long}, reaching {subject.value}"
