"""What a device says of itself in words: that it is offline, or that its battery is low."""

import re
from typing import NamedTuple

from motewatch.live.payloads.decoding import Message
from motewatch.tables import names
from motewatch.tables.messages.flat import Record

OFFLINE, BATTERY = "offline", "battery"

_WORDS = {"offline": True, "lost": True, "disconnected": True, "unavailable": True}
_WORDS |= {"online": False, "connected": False}
_TRUTHS = {"false": True, "0": True, "true": False, "1": False}  # on a topic that asks "online?"
_STATES = ("state", "status", "availability", "connection")
_SHORT = re.compile(rb'\s*(?:\{\s*"(?:%b)"\s*:\s*)?"?(\w+)"?\s*\}?\s*' % "|".join(_STATES).encode())


class Notice(NamedTuple):
    """That a node is in trouble, or out of it. It came after so many of a batch's readings."""

    after: int
    node: str
    kind: str
    troubled: bool


def says_offline(message: Message) -> bool | None:
    """Whether a last will, or the like, says "offline" or "online". None for any other message."""
    if not (
        message.topic and len(message.payload) < 50 and (found := _SHORT.fullmatch(message.payload))
    ):
        return None
    asks = message.topic.endswith(("/online", "/connected"))
    word = found[1].decode().casefold()
    return _WORDS.get(word, _TRUTHS.get(word) if asks else None)


def record_says_offline(record: Record) -> bool | None:
    said = (_WORDS.get(str(record.get(key)).casefold()) for key in _STATES)
    return next((word for word in said if word is not None), None)


def battery_alarm(keys: tuple[str, ...]) -> tuple[str, bool] | None:
    """The field by which a device says whether its battery is low, and its value if so."""
    for key in keys:
        if names.says(key, "(battery|batt?) (ok|low)|low (battery|batt?)"):
            return key, "ok" not in names.words(key)
    return None
