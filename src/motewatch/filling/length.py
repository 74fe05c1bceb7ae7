"""The longest gap that is filled, as a user states it."""

import re
from datetime import timedelta

from motewatch.errors import InputError

DEFAULT, DEFAULT_READINGS = "12h", 30

_SECONDS = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86_400}
_MOST = 2**60


def gap_length(stated: str | int | timedelta | None, clock: bool) -> int:
    """In microseconds or, for a log with no clock, in readings."""
    if stated is None:
        return gap_length(DEFAULT, True) if clock else DEFAULT_READINGS
    text = f"{stated.total_seconds():f}s" if isinstance(stated, timedelta) else str(stated)
    if found := re.fullmatch(r"(\d{1,15}(?:\.\d*)?) *([a-z]*)", text.strip().lower()):
        number, unit = float(found[1]), found[2]
        if not number or not (clock or unit):
            return int(number)
        for pattern, seconds in _SECONDS.items() if clock else ():
            if re.fullmatch(pattern, unit):
                return min(round(number * seconds * 1e6), _MOST)
    form = (
        "a time such as 90min, 6h or 2d"
        if clock
        else "a number of readings, as the log has no times"
    )
    raise InputError(f"--max-gap is {form}, not {text!r}")
