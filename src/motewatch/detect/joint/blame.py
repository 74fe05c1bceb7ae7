"""Which channel puts a reading outside a boundary that was fitted to the readings themselves."""

import numpy as np

from motewatch.boundary import Boundary, Residual


def rebuilds(boundary: Boundary) -> bool:
    """Whether its features are the errors in rebuilding each channel."""
    return bool(boundary.layers) and isinstance(boundary.layers[-1], Residual)


@np.errstate(all="ignore")
def blame(boundary: Boundary, profiles: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row: a column, the value expected in it, and how far its error stands out.

    A deep boundary rebuilds each channel from all of them, and blames the one that it misses most.
    Any other can only blame the channel that is furthest from its usual value.
    """
    if rebuilds(boundary):
        errors = boundary.features(rows)
        expected = rows + errors * boundary.scale
    else:
        errors = (rows - profiles["centre"]) / (profiles["above"] + profiles["below"])
        expected = np.broadcast_to(profiles["centre"], rows.shape)
    squares = np.fmax(errors * errors, 0)
    blamed = np.arange(len(rows)), squares.argmax(axis=1)
    # A row that is unlike those learnt from is rebuilt badly in all channels, and a fault in one.
    rest = (squares.sum(axis=1) - squares[blamed]) / max(rows.shape[1] - 1, 1)
    return blamed[1], expected[blamed], squares[blamed] / (1 + rest)
