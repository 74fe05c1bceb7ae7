"""When a log begins and ends, but for the few readings whose clocks were far out.

One reading dated 2099 must not make every other node silent for the last 75 years.
"""

import numpy as np

_STRAYS = 1000  # at either end, at the most; and a hundredth of the readings
_FAR = 10  # lengths of the rest of the log


def ends_of(times: np.ndarray) -> np.ndarray:
    """The earliest and latest times, in order. The ends of several parts' ends are the whole's."""
    if len(times) > 2 * _STRAYS:
        times = times.copy()
        times.partition(_STRAYS)
        times[_STRAYS:].partition(-_STRAYS)
        times = np.append(times[:_STRAYS], times[-_STRAYS:])
    return np.sort(times)


def span_of(ends: np.ndarray, count: int) -> tuple[int, int]:
    """The first and last believable time, of so many readings with these ends."""
    strays = min(count // 100, _STRAYS - 1)
    first, last = float(ends[strays]), float(ends[-1 - strays])
    reach = _FAR * (last - first)
    believed = ends[(ends >= first - reach) & (ends <= last + reach)]
    return int(believed[0]), int(believed[-1])
