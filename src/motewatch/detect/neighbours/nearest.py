"""The nearest others of each of many points, in n log n time."""

import numpy as np

_LEAF = 256  # points among which every distance is computed
_TREES = 6


def nearest_on_map(places: np.ndarray, count: int) -> np.ndarray:
    """For each place, the indices of up to `count` nearest others, nearest first."""
    from scipy.spatial import KDTree  # importing it takes longer than most scans

    count = min(count, len(places) - 1)
    found = KDTree(places).query(places, count + 1)[1]
    itself = found == np.arange(len(places))[:, None]  # not the first, where places coincide
    return np.take_along_axis(found, itself.argsort(axis=1, kind="stable")[:, :count], 1)


def nearest(points: np.ndarray, count: int) -> np.ndarray:
    """As `nearest_on_map`, in so many dimensions that a k-d tree would visit every point.

    Exact up to `_LEAF` points. Beyond, the best found in the leaves of a few random-projection
    trees.
    """
    total, random = len(points), np.random.default_rng(0)
    count = min(count, total - 1, _LEAF // 2 - 1)
    trees = 1 if total <= _LEAF else _TREES
    found: np.ndarray = np.empty((total, trees, count), np.int64)
    distances: np.ndarray = np.empty(found.shape)
    for tree in range(trees):
        for leaf in _leaves(points, np.arange(total), random):
            near = points[leaf] - points[leaf].mean(axis=0)
            norms = (near**2).sum(axis=1)
            squared = norms[:, None] + norms - 2 * near @ near.T
            np.fill_diagonal(squared, np.inf)
            best = squared.argsort(axis=1, kind="stable")[:, :count]
            found[leaf, tree], distances[leaf, tree] = (
                leaf[best],
                np.take_along_axis(squared, best, 1),
            )
    found, distances = found.reshape(total, -1), distances.reshape(total, -1)
    order = found.argsort(axis=1, kind="stable")
    found, distances = np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)
    distances[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf  # met in more than one tree
    return np.take_along_axis(found, distances.argsort(axis=1, kind="stable")[:, :count], 1)


def _leaves(
    points: np.ndarray, members: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    if len(members) <= _LEAF:
        return [members]
    one, other = points[random.choice(members, 2, replace=False)]
    halves = np.array_split(members[(points[members] @ (one - other)).argsort(kind="stable")], 2)
    return [leaf for half in halves for leaf in _leaves(points, half, random)]
