"""What a kind of evidence is given to word its part of an incident with."""

import math
from typing import Any, NamedTuple

_ONE_SIDED = 0.2  # a departure is to one side if that to the other is less than this share of it


class Part(NamedTuple):
    """Flagged values of one kind. A `describe` says only what these facts bear out.

    Attributes
    ----------
    long, unbroken
        The time that they span, in words, and whether every value in it is one of them.
    value, expected
        The value furthest from what was expected, and what was.
    low, high
        The least and the greatest value.
    under, over
        The least and the greatest of value − expected.
    """

    kind: str
    readings: int
    long: str
    unbroken: bool
    value: float
    expected: float
    low: float
    high: float
    under: float
    over: float
    unit: str
    profile: Any

    def lasting(self, preposition: str = "for") -> str:
        if self.unbroken:
            return f"{preposition} {self.long}"
        return f"in {self.readings:,} reading{'s' * (self.readings > 1)} over {self.long}"

    @property
    def values(self) -> str:
        low, high = self.reading(self.low), self.reading(self.high)
        return low if low == high else f"values from {low} to {high}"

    @property
    def away(self) -> str:
        """How far the values lay from what was expected: a distance, and never a movement."""
        below, above = max(-self.under, 0), max(self.over, 0)
        if below == above == 0:
            return f"at {self.values}"
        if min(below, above) > _ONE_SIDED * max(below, above):
            sides = f"between {self.amount(below)} below and {self.amount(above)} above"
        else:
            side = "above" if above > below else "below"
            sides = f"{'as much as ' * (self.readings > 1)}{self.amount(max(below, above))} {side}"
        return f"{sides} what was expected"

    def reading(self, value: float) -> str:
        """A value as the sensor gave it."""
        return f"{value + 0.0:.{10 if 1e7 <= abs(value) < 1e10 else 7}g} {self.unit}".rstrip()

    def amount(self, value: float, beside: float = 0.0) -> str:
        """An estimate, with two digits of the step limit and of its distance from `beside`."""
        size = min(self.profile["step"] or math.inf, abs(value - beside) or math.inf)
        if not 1e-9 < size < math.inf or abs(value) > 1e15:
            return self.reading(value)
        return f"{value:z.{max(1 - math.floor(math.log10(size)), 0)}f} {self.unit}".rstrip()
