"""A sphere that follows a stream: one scalar recurrence, with 2d + 5 numbers of state."""

import numpy as np

from motewatch.numerics.jit import compiled

RADIUS2, COUNT, ASTRAY, STRAYS, HABIT = range(5)  # the places in `tally`
FAR = 2.25  # in squared radii: half as far again as the boundary
USUAL_HABIT = 0.1
LEAST_RADIUS2 = 1e-3  # the radius moves by factors, so it could never leave zero
LONGEST_STEP = 0.25
AT_REST = 1e-3  # in scales


@compiled
def squared_reach(radius2: float, columns: int) -> float:
    """Where far begins. Ordinary rows are never far, however small a large ν makes the ball."""
    return FAR * max(radius2, columns + 3.0)


@compiled
def follow(
    X: np.ndarray,
    center: np.ndarray,
    scale: np.ndarray,
    tally: np.ndarray,
    nu: float,
    forgetting: float,
) -> None:
    """Learn from the rows of X in order, updating `center`, `scale` and `tally` in place."""
    radius2, count = tally[RADIUS2], tally[COUNT]
    astray, strays, habit = tally[ASTRAY] > 0, tally[STRAYS], tally[HABIT]
    for x in X:
        distance2 = 0.0
        for j in range(len(x)):
            z = (x[j] - center[j]) / scale[j]
            distance2 += z * z
        outside = distance2 > radius2
        count += 1
        rate = max(1 / count, forgetting)

        # A burst begins with a far row and ends with an inlier. It teaches nothing, unless
        # straying is a habit. Averaged twice, their share is small after one burst, and full
        # when they recur or last.
        reach2 = squared_reach(radius2, len(x))
        astray = outside and (astray or distance2 > reach2)
        strays += rate * (astray - strays)
        habit += rate * (strays - habit)
        if astray and habit < USUAL_HABIT:
            continue

        # Robbins–Monro on log R², at rest when a share ν is outside. Near outliers push it out,
        # which is why it cannot shrink onto its inliers. (2 + a) / (2 − a) stands for exp a.
        if not astray:
            step = min(rate / (2 * nu), LONGEST_STEP) * (outside - nu)
            radius2 *= (2 + step) / (2 - step)
            radius2 = max(radius2, LEAST_RADIUS2)

        # Running mean and variance, with far rows pulled in along their direction.
        pull = np.sqrt(reach2 / distance2) if distance2 > reach2 else 1.0
        for j in range(len(x)):
            z = pull * (x[j] - center[j]) / scale[j]
            center[j] += rate * z * scale[j]
            if abs(z) > AT_REST:  # or a constant column's scale would decay to zero
                scale[j] *= np.sqrt(1 + rate * (z * z - 1))
    tally[RADIUS2], tally[COUNT] = radius2, count
    tally[ASTRAY], tally[STRAYS], tally[HABIT] = astray, strays, habit
