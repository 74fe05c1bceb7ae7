"""Which channels are batteries, and at what level each is low."""

import math
import re
from functools import lru_cache

_BATTERY = re.compile(
    r"(?:.*[^a-z])?(?:[vu]|volt(?:age)?)?(?:battery|batteries?|batt?|akku)"
    r"(?:[^a-z]*(?:m?v|volts?|voltage|level|percent|percentage|pct|soc|value|avg|min))*[^a-z]*"
)
LOW_PERCENT = 15
LOW_SHARE = 0.83  # of its full voltage, at which a lithium, alkaline or lead battery is near empty
_MOST_VOLTS = 60


@lru_cache(maxsize=4096)
def is_battery(name: str) -> bool:
    """Whether a name is that of a battery's charge or voltage."""
    return bool(_BATTERY.fullmatch(re.sub(r"\(.*?\)|\[.*?\]", "", name).casefold()))


def low_level(name: str, full: float, whole: bool) -> float:
    """The level at which a battery is low, given its highest and whether all are whole numbers."""
    name = name.casefold()
    if full <= 0:
        return -math.inf  # there is none
    in_volts = full > 100 or re.search(r"volt|v(?![a-z])|v_?bat|batt?v", name)
    in_percent = whole or full > _MOST_VOLTS or re.search("percent|pct|soc|%", name)
    return LOW_PERCENT if in_percent and not in_volts else LOW_SHARE * full
