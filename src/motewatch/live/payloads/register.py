"""The nodes and channels that are known, whose each name is, and the unit of each channel."""

import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.tables.cells import units
from motewatch.tables.names import some, tidy

log = logging.getLogger("motewatch")

_FACTS = 10 * limits.NODES
_WARNINGS = 200


class Register:
    """Numbers nodes and channels in order of first appearance, from those of `model`.

    `facts` are what was settled earlier and must stay so. Those settled since are also in `fresh`,
    until the caller has stored them.
    """

    def __init__(self, model: Model, facts: Mapping[str, str]) -> None:
        self.nodes, self.channels, self.rows = (
            list(model.nodes),
            list(model.channels),
            dict(model.index),
        )
        self.columns = {name.casefold(): column for column, name in enumerate(self.channels)}
        self.facts, self.fresh = dict(facts), dict[str, str]()
        self._brought = Counter(node for key, node in facts.items() if key.startswith("channel "))
        self._warned: set[str] = set()

    def settle(self, key: str, value: str) -> str:
        """The value that was first given for the key."""
        if key not in self.facts and len(self.facts) < _FACTS:
            self.facts[key] = self.fresh[key] = value
        return self.facts.get(key, value)

    def claim(self, device: str, name: str, other_name: str) -> str:
        """A device's name for good: the other, if a different device has the first."""
        if f"device {device}" not in self.facts and self.settle(f"name {name}", device) != device:
            self.warn(f"two devices are called {name}, so the second is node {other_name}")
            name = other_name
        return self.settle(f"device {device}", name)

    def devices_under(self, topic: str) -> list[str]:
        """The nodes that are named after this topic, or else after those below it."""
        if node := self.facts.get(f"device {topic}"):
            return [node]
        return [node for key, node in self.facts.items() if key.startswith(f"device {topic}/")]

    def row(self, name: str) -> int:
        """A node's number. It is added if the limits allow."""
        name = unicodedata.normalize("NFC", name.strip())
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise InputError(
                f"its node's name is empty or over {limits.NAME_CHARACTERS} characters"
            )
        if name not in self.rows:
            if len(self.nodes) >= limits.NODES:
                raise InputError(f"it would pass the limit of {limits.NODES:,} nodes")
            if (len(self.nodes) + 1) * len(self.channels) > limits.SENSORS:
                raise InputError(f"it would pass the limit of {limits.SENSORS:,} nodes × channels")
            self.rows[name] = len(self.nodes)
            self.nodes.append(name)
        return self.rows[name]

    def layout(self, row: int, keys: Sequence[str], asked: bool) -> list[int | None]:
        """The columns of a node's fields, with None for one that there is no room for.

        No node brings more channels than it leaves room for, unless they were `asked` for by name.
        """
        node, spelt = self.nodes[row], tidy("it", keys)
        most = min(math.inf if asked else limits.CHANNELS, limits.SENSORS // len(self.nodes))
        for name in spelt:
            left = most - len(self.channels)
            if name.casefold() not in self.columns and left > self._brought[node] * (not asked):
                self.columns[name.casefold()] = len(self.channels)
                self.channels.append(name)
                self._brought[self.settle(f"channel {name}", node)] += 1
        if left_out := [name for name in spelt if name.casefold() not in self.columns]:
            self.warn(
                f"node {node} has brought its share of the channels: any more are carried and not "
                f"judged, unless --channels names them",
                f" (such as {some(left_out, 3)})",
            )
        return [self.columns.get(name.casefold()) for name in spelt]

    def in_unit(self, row: int, column: int, number: float, unit: str) -> float:
        """In the unit that the channel was first written in. NaN if a sensor's own has changed."""
        node, channel = self.nodes[row], self.channels[column]
        usual = self.settle(f"unit {channel}", unit)
        own = self.settle(
            f"unit {channel} of {node}", unit if units.shift(unit, usual) is None else usual
        )
        if (shift := units.shift(unit, own)) is None:
            self.warn(f"{channel} of node {node} was in {own}, so a value in {unit} is missing")
            return math.nan
        return (
            float(f"{number!r}e{shift}")
            if shift and 0.001 < abs(number) < 1e15
            else number * 10.0**shift
        )

    def warn(self, text: str, more: str = "") -> None:
        """Each text once."""
        if text not in self._warned and len(self._warned) < _WARNINGS:
            self._warned.add(text)
            log.warning("%s%s", text, more)
