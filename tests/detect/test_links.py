"""The compiled fit of a link, beside the same in NumPy."""

import numpy as np

from motewatch.detect.neighbours.links import fit_links


def middle(values):
    return np.sort(values)[(len(values) - 1) // 2]


def plain_line(mine, theirs):
    both = ~np.isnan(mine + theirs)
    mine, theirs = mine[both], theirs[both]
    y, x = mine - middle(mine), theirs - middle(theirs)
    spread = middle(abs(y))
    guesses = (abs(z - middle(z)) for z in (y - x, y - x * spread / middle(abs(x))))
    sizes = min(guesses, key=middle)
    y, x = (z[sizes <= 3 * middle(sizes)] for z in (y, x))
    gain = y.std() / x.std() if np.corrcoef(x, y)[0, 1] > 0.8 else 1.0
    bias = middle(mine - gain * theirs)
    return bias, gain, max(middle(abs(mine - gain * theirs - bias)), 0.01 * spread)


def test_the_best_candidates_and_their_lines():
    random = np.random.default_rng(0)
    gains, noise = random.uniform(0.5, 2, (2, 12, 3, 1))
    grid = gains * random.normal(size=(3, 100)) + noise**2 * random.standard_t(2, (12, 3, 100)) / 5
    grid[random.random(grid.shape) < 0.1] = np.nan
    grid[11, :, 5:] = np.nan  # too little overlap to be anyone's neighbour
    [neighbours], [links] = fit_links(grid, np.array([0]), np.array([[*range(1, 12), -1]]))

    lines = np.array([list(map(plain_line, grid[0], grid[other])) for other in range(1, 11)])
    lines[..., 2] /= lines[..., 2].min(axis=0)
    best = np.median(lines[..., 2], axis=1).argsort(kind="stable")[:8]
    assert neighbours.tolist() == (best + 1).tolist()
    assert 0 < (lines[best, :, 1] == 1).mean() < 1
    np.testing.assert_allclose(links.tolist(), lines[best])
