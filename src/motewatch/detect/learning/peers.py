"""What a sensor's peers, the same channel on other nodes, say of its limits.

A fault that fills most of a sensor's history is, to that sensor alone, a habit.
"""

import math

import numpy as np

from motewatch.detect.records import LIMITS
from motewatch.detect.statistics import median

_PEERS = 5  # that show what is usual for a channel
_ALIKE = 2  # the ratio of the quartiles of their limits, up to which they are alike
_LEEWAY = 2.5  # times its peers' limit that a sensor's may be, and more for each day seen
_RANGES = 2  # from its peers' level, beyond which a sensor measures something else
_RESTING = 5  # times longer than elsewhere, a stay at an end of the range is a rest


@np.errstate(all="ignore")
def doubt_flat_lines(profiles: np.ndarray) -> None:
    """Make a sensor stuck that has only lain flat, where its many peers never come to rest."""
    for channel in profiles.T:
        known = channel["interval"] > 0
        flat = known & (channel["low"] == channel["high"])
        peers = channel[known & ~flat]
        if not flat.any() or len(peers) < 2 * np.count_nonzero(flat):
            continue
        longest = np.maximum(peers["low_run"], peers["high_run"])
        resting = 2 * np.count_nonzero(~(longest < _RESTING * peers["run"])) >= len(peers)
        rests = np.concatenate([peers["rest_low"], peers["rest_high"]])
        dead = flat & ~np.isin(channel["centre"], rests) & (not resting)
        channel["run"][dead] = median(peers["calm_run"])
        channel["rest_low"][dead] = channel["rest_high"][dead] = math.nan
        channel["end_band"][dead] = channel["gentle"][dead] = -1


@np.errstate(all="ignore")
def cap_limits(profiles: np.ndarray, days: np.ndarray) -> None:
    """Keep limits near those of alike peers, the nearer the fewer `days` each node has seen."""
    leeway = _LEEWAY + days**2
    for channel in profiles.T:
        peers = channel[channel["interval"] > 0]
        if len(peers) < _PEERS:
            continue
        reach = _RANGES * median(peers["high"] - peers["low"]) + np.ptp(_quartiles(peers["centre"]))
        near = (channel["interval"] > 0) & (
            abs(channel["centre"] - median(peers["centre"])) <= reach
        )
        for limit in LIMITS:
            lower, upper = _quartiles(peers[limit])
            if upper <= _ALIKE * lower:
                channel[limit][near] = np.minimum(channel[limit], leeway * upper)[near]


def _quartiles(values: np.ndarray) -> np.ndarray:
    return np.quantile(values, [0.25, 0.75], method="nearest")
