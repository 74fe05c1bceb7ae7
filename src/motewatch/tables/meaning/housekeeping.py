"""Numbers that a device sends about itself, or that it was set to: no measurements.

These are told by name. `detect/channels/housekeeping.py` tells others by how they behave.
"""

import re
from collections.abc import Collection

from motewatch.detect.channels.batteries import is_battery
from motewatch.tables import names

_ENDINGS = r"( (db|d bm|dbm|percent|pct|s|sec|secs|seconds|ms|bytes|kb|mb|value|sensor|\d+))*"
_BY_NAME = {
    "the radio link": (
        r"(.* )?(rssi|lqi|snr|rsrp|rsrq|sinr|csq|link ?quality|link margin)"
        r"|(.* )?signal (strength|quality)"
        r"|(.* )?(wi ?fi|wlan|mqtt) (signal|strength|quality|channel|count)"
        r"|tx power|spreading factor|data ?rate|f port|endpoint"
        r"|network address|(.* )?(retries|reconnects|hops|hop count)"
    ),
    "the device's own state": (
        r"(.* )?(up ?time|heap|load ?avg|load average|loop time|date code|boots|reboots|restarts)"
        r"|(.* )?(boot|reboot|restart|reset|outage|wake ?up|trigger) (count|counter|reason)"
        r"|(.* )?heap .*|(free|used) (mem|memory|ram)|(mem|memory|ram|fs) (free|used|size)"
        r"|sleep|elapsed|undecoded|unixtime"
        r"|(.* )?minute ts|(.* )?(battery|bat|batt) (ok|low)|low (battery|bat|batt)"
    ),
    "a setting": (
        r"(.* )?(set ?point|calibration|sensitivity|threshold|hysteresis|timeout|transition)( .*)?"
        r"|(.* )?(set|desired|comfort|eco|away|preset) (t|temp|temperature|humidity)( .*)?"
        r"|(.* )?(heating|cooling) demand|(.* )?(report|reporting|sample|send|uplink) interval"
        r"|interval|dimmer|colou?r (x|y|h|s|hue|saturation)|valve position"
    ),
    "the satellite fix": (
        r"(.* )?((sats|satellites)( (used|in view|visible|count))?|[hvpg]dop|fix( (type|quality))?)"
        r"|(gps|gnss|num|n|no) (sat|sv)|(sat|satellite) count|numsats?"
    ),
    "worked out from another channel": r"energy (today|yesterday|period)( .*)?",
}
_OWN_PARTS = ("wifi", "sys", "mqtt", "eth", "ws", "update", "berry")  # as in `Wifi.Channel`
# A name that is housekeeping only beside another field: the name, that field, and the reason.
_BESIDE = (
    (r"(.* )?t f", r"(.* )?t c", "worked out from another channel"),
    (r"(.* )?(brightness|colou?r temp)( .*)?", "(.* )?(state|output|color mode)", "a setting"),
    (
        r"(.* )?target (t|temp|temperature)( .*)?",
        r"(.* )?(mode|state|current temp\w*)",
        "a setting",
    ),
    (r"ct|channel \d*", "dimmer", "a setting"),
    (r"position|tilt", "state", "a setting"),
    (r"(.* )?(alt|altitude)", r"(.* )?(lat|latitude)", "a position"),
)
_MILLIVOLTS = 1_500, 4_400  # of a cell or two


def housekeeping(name: str, beside: Collection[str], typical: float) -> str | None:
    """Why a field is no measurement, if it is none. `beside` are all the fields' names."""
    if not {*_OWN_PARTS}.isdisjoint(name.casefold().split(".")[:-1]):
        return "the device's own state"
    for reason, pattern in _BY_NAME.items():
        if names.says(name, f"(?:{pattern}){_ENDINGS}"):
            return reason
    for pattern, other, reason in _BESIDE:
        if names.says(name, pattern) and any(re.fullmatch(other, names.words(n)) for n in beside):
            return reason
    least, most = _MILLIVOLTS
    if names.says(name, "voltage") and least <= typical <= most and any(map(is_battery, beside)):
        return "the battery, a second time"
    return None
