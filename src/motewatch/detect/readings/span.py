"""When a log begins and ends, but for the few readings whose clocks were far out.

One reading dated 2099 must not make every other node silent for the last 75 years.
"""

import numpy as np

_STRAYS = 1000  # at either end, at the most; and a hundredth of the readings
_FAR = 10  # lengths of the rest of the log
_SLOWEST = 24 * 3600 * 10**6  # microseconds between a real node's readings
_STEADY = 5  # steps that show a node's interval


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
    # A fast node outnumbers a slow one, whose longer log is then the measure of what is far.
    reach = max(reach, _FAR * _logged(ends[(ends < first - reach) | (ends > last + reach)]))
    believed = ends[(ends >= first - reach) & (ends <= last + reach)]
    return int(believed[0]), int(believed[-1])


def _logged(times: np.ndarray) -> float:
    """How long some times run on as a log's do. Garbled dates lie months or years apart."""
    steps = np.diff(np.unique(times).astype(float))
    if len(steps) < _STEADY or (usual := np.median(steps)) > _SLOWEST:
        return 0.0
    return float(steps[steps <= _FAR * usual].sum())
