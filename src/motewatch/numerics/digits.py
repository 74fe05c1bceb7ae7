"""How finely a sensor reports, so that an estimate claims no more."""

import numpy as np

_MOST = 7  # significant digits, as in a 32-bit float
_TRIED = 200  # values


def decimals_of(values: np.ndarray) -> int:
    """The fewest decimals that hold some finite values."""
    values = values[:: len(values) // _TRIED + 1]
    largest = np.abs(values).max(initial=0)
    most = max(_MOST - 1 - int(np.floor(np.log10(largest))), 0) if largest else 0
    return next((n for n in range(min(most, 20)) if (values.round(n) == values).all()), most)
