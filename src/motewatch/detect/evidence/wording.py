"""What a kind of evidence is given to word an incident with."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple


class Subject(NamedTuple):
    """`facts` is the incident's row of combined runs, and `long` its length in words."""

    node: str
    channel: str
    long: str
    unit: str
    facts: Mapping[str, Any]
    profile: Any

    @property
    def name(self) -> str:
        return f"{self.channel} on node {self.node}"

    @property
    def gap(self) -> float:
        return self.facts["value"] - self.facts["expected"]

    @property
    def value(self) -> str:
        return self.amount(self.facts["value"])

    @property
    def away(self) -> str:
        side = "above" if self.gap > 0 else "below"
        return f"as much as {self.amount(abs(self.gap))} {side} what was expected"

    def amount(self, value: float) -> str:
        """With its unit, and the digits that matter beside the sensor's step limit."""
        step, unit = self.profile["step"], self.unit and f" {self.unit}"
        if not 1e-12 < step < math.inf or abs(value) > 1e15:
            return f"{value:.6g}{unit}"
        return f"{value:.{max(1 - math.floor(math.log10(step)), 0)}f}{unit}"
