"""Which channel puts a reading outside a boundary that was fitted to the readings themselves."""

import numpy as np

from motewatch.boundary import Boundary, Residual


@np.errstate(all="ignore")
def blame(boundary: Boundary, profiles: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row, a column and the value expected in it.

    A deep boundary rebuilds each channel from all of them, and blames the one that it misses most.
    Any other can only blame the channel that is furthest from its usual value.
    """
    if boundary.layers and isinstance(boundary.layers[-1], Residual):
        errors = boundary.features(rows)
        expected = rows + errors * boundary.scale
    else:
        errors = (rows - profiles["centre"]) / (profiles["above"] + profiles["below"])
        expected = np.broadcast_to(profiles["centre"], rows.shape)
    blamed = np.fmax(np.abs(errors), 0).argmax(axis=1)
    return blamed, expected[np.arange(len(rows)), blamed]
