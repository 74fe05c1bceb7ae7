"""RBF sums over many columns by float32 matrix products, with a proven bound on the error.

The exponent is 2x·y − ‖x‖² − ‖y‖², in units where γ = 1. Those terms cancel, so rounding moves it
by up to (d + 6) u (‖x‖ + ‖y‖)², for the unit roundoff u. Only centres within `_REACH` of a row
matter, which bounds ‖y‖, and so the sum's relative error.
"""

import numpy as np

_ROUNDOFF = 2.0**-24
_TILE = 768  # a square of this side stays in the cache between the product and the exponential
_REACH = 6.0
_LEAST_EXPONENT = -35.0  # what a centre beyond reach may count for; subnormal numbers are slow
_LOOSEST = 0.01


def products_pay(rows: int, centres: int, columns: int) -> bool:
    """Whether BLAS is quicker than rows × centres kernel evaluations."""
    return columns >= 64 and min(rows, centres) >= 256


def product_sums(
    gamma: float, rows: np.ndarray, centres: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sums and bounds on their errors. The bound is infinite for a row too far out to trust."""
    origin = np.median(centres[:: len(centres) // 16], axis=0)
    left, row_norms = _lifted(gamma, rows, origin)
    right, norms = (left, row_norms) if rows is centres else _lifted(gamma, centres, origin)
    right = np.c_[2 * right[:, :-2], right[:, -1], right[:, -2]]
    total = weights.sum()
    mix, sums = (weights / total).astype(np.float32), np.zeros(len(rows))
    for i in range(0, len(rows), _TILE):
        for j in range(i if rows is centres else 0, len(centres), _TILE):
            tile = left[i : i + _TILE] @ right[j : j + _TILE].T
            np.exp(tile.clip(_LEAST_EXPONENT, 1, out=tile), out=tile)
            sums[i : i + _TILE] += tile @ mix[j : j + _TILE]
            if rows is centres and j > i:
                sums[j : j + _TILE] += mix[i : i + _TILE] @ tile
    span = row_norms + np.minimum(norms.max(), row_norms + _REACH)
    drift = _ROUNDOFF * ((rows.shape[1] + 6) * span**2 + _TILE + 8)
    error = np.where(drift < _LOOSEST, 1.02 * drift * sums + np.exp(_LEAST_EXPONENT + 1), np.inf)
    return sums * total, error * total


def _lifted(gamma: float, points: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (x, −‖x‖², 1) in float32, and ‖x‖. Wild values are clipped, yet out of reach."""
    lifted = np.ones((len(points), points.shape[1] + 2), np.float32)
    with np.errstate(over="ignore"):
        scaled = ((points - origin) * np.sqrt(gamma)).clip(-1e6, 1e6)
    squares = np.einsum("ij,ij->i", scaled, scaled)
    lifted[:, :-2], lifted[:, -2] = scaled, -squares
    return lifted, np.sqrt(squares)
