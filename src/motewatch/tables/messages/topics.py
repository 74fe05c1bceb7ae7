"""Which topics are wanted, and the node and channel that each names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from motewatch.errors import InputError
from motewatch.tables.messages.systems import PassedOver, Place, check_readings, place_of

NODE, CHANNEL = "{node}", "{channel}"
TEMPLATE = "template"  # in place of a system
_LEVEL = r"[^/+#{}\0]*|\+|\{node\}|\{channel\}"
_FILTER = re.compile(rf"(?:(?:{_LEVEL})/)*(?:{_LEVEL}|#)")
_REMEMBERED = 1 << 16  # topics
_TOPIC_CHARACTERS = 1_000


class Origin(NamedTuple):
    """What a topic says of a message.

    Attributes
    ----------
    node, device
        The device's name, and the same with the levels that the subscription has in common.
    part
        The channel of a bare value, or what comes before the names of an object's fields.
    system
        Whose form the topic has, if it is known. The payload then names no other node.
    """

    node: str = ""
    device: str = ""
    part: str = ""
    system: str = ""


class Topics:
    """MQTT filters, in which `{node}` and `{channel}` may stand for whole levels, as + does."""

    def __init__(self, wanted: Sequence[str] = ("#",), excluded: Sequence[str] = ()) -> None:
        for text in *wanted, *excluded:
            check_filter(text)
        templates_first = sorted(wanted, key=lambda text: "{" not in text)
        self._wanted = [text.split("/") for text in templates_first]
        self._excluded = [text.split("/") for text in excluded]
        self.origin = lru_cache(_REMEMBERED)(self._origin)

    @property
    def subscriptions(self) -> list[str]:
        """Plain filters, none within another: a broker may send a message once for each."""
        plain = [*dict.fromkeys(tuple(map(_plain, levels)) for levels in self._wanted)]
        within = [any(_covers(other, one) for other in plain if other != one) for one in plain]
        return ["/".join(one) for one, inner in zip(plain, within, strict=True) if not inner]

    def _origin(self, topic: str, bare: bool, any_kind: bool = False) -> Origin:
        """Raises `PassedOver` for a topic that is not wanted, or has no readings by its kind."""
        if len(topic) > _TOPIC_CHARACTERS:
            raise InputError(f"its topic is past the limit of {_TOPIC_CHARACTERS:,} characters")
        levels = topic.split("/")
        if any(_covers(signs, levels) for signs in self._excluded):
            raise PassedOver("its topic is excluded")
        signs = next((signs for signs in self._wanted if _covers(signs, levels)), None)
        if signs is None:
            raise PassedOver("its topic is not among those asked for")
        if not any_kind and _plain(signs[-1]) in ("+", "#"):  # what is asked for by name is read
            check_readings(topic)
        signs = signs + ["#"] * (len(levels) - len(signs))
        place = _templated(signs, levels) or place_of(topic, bare)
        device = "/".join(levels[i] for i in place.levels)
        free = "/".join(levels[i] for i in place.levels if _plain(signs[i]) in ("+", "#"))
        part = place.part or levels[-1] * bare
        return Origin(free or device, device, part, place.system)


def check_filter(text: str) -> None:
    if not text or not _FILTER.fullmatch(text):
        raise InputError(
            "in a topic, +, {node} and {channel} each stand for one whole level, "
            "and # for all the last ones"
        )
    if text.startswith("$share/"):
        raise InputError("a shared subscription would split a node's readings: split by topic")


def _templated(signs: list[str], levels: list[str]) -> Place | None:
    if NODE not in signs and CHANNEL not in signs:
        return None
    signs = signs[: len(levels)]
    node = tuple(i for i, sign in enumerate(signs) if sign == NODE)
    others = tuple(i for i, sign in enumerate(signs) if sign != CHANNEL)
    part = ".".join(level for level, sign in zip(levels, signs, strict=True) if sign == CHANNEL)
    return Place(node or others or (0,), part, TEMPLATE if node else "")


def _plain(sign: str) -> str:
    return "+" if sign in (NODE, CHANNEL) else sign


def _covers(signs: Sequence[str], levels: Sequence[str]) -> bool:
    """Whether a filter takes in a topic, or all that another filter does."""
    if signs[-1] == "#":
        signs, levels = signs[:-1], levels[: len(signs) - 1]
    return len(signs) == len(levels) and all(
        sign == level or (_plain(sign) == "+" and level != "#")
        for sign, level in zip(signs, levels, strict=True)
    )
