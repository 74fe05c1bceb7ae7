"""Groups of neighbouring nodes.

A node's verdicts depend on its direct neighbours and no others. So a group that also follows the
outside neighbours of its nodes, its halo, gives its own nodes the verdicts of the whole network.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from motewatch.numerics.jit import compiled

_SMOOTHINGS = 300
_WORTHWHILE = 0.9  # the most of the whole that a group may cost, if it is only to share the work


class Group(NamedTuple):
    """Rows of the model: the group's `own` nodes first, and then its halo."""

    rows: np.ndarray
    own: int

    def without_halo(self) -> "Group":
        return Group(self.rows[: self.own], self.own)


def split(
    neighbours: np.ndarray, costs: np.ndarray, sizes: np.ndarray, limit: int, workers: int
) -> list[Group]:
    """Groups of like cost, enough for all `workers`, that with their halos are within the limit.

    A single node with its halo may be over the limit.
    """
    nodes, costs = np.arange(len(neighbours)), costs + 1

    def fitting(part: np.ndarray, count: int) -> Iterator[Group]:
        for own in _halved(part, neighbours, costs, count):
            group = _with_halo(own, neighbours)
            parts = -(-int(sizes[group.rows].sum()) // limit)
            yield from [group] if parts < 2 or len(own) == 1 else fitting(own, parts)

    count = max(-(-int(sizes.sum()) // limit), 1)
    groups = list(fitting(nodes, count + -count % workers))
    wasteful = max(costs[group.rows].sum() for group in groups) > _WORTHWHILE * costs.sum()
    return [Group(nodes, len(nodes))] if wasteful and sizes.sum() <= limit else groups


def _halved(
    nodes: np.ndarray, neighbours: np.ndarray, costs: np.ndarray, count: int
) -> Iterator[np.ndarray]:
    """The nodes in `count` parts of equal cost. Without neighbours, they keep their order."""
    if count == 1 or len(nodes) == 1:
        yield np.sort(nodes)
        return
    if neighbours.size:
        nodes = nodes[_places(nodes, neighbours).argsort(kind="stable")]
    totals = costs[nodes].cumsum()
    cut = np.abs(totals[:-1] - totals[-1] * (count // 2 / count)).argmin() + 1
    yield from _halved(nodes[:cut], neighbours, costs, count // 2)
    yield from _halved(nodes[cut:], neighbours, costs, count - count // 2)


def _places(nodes: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Places on a line where neighbours lie close.

    Noise, averaged over neighbours again and again, tends to the graph's Fiedler vector.
    """
    around = renumbering(nodes, len(neighbours))[neighbours[nodes]]
    mine, theirs = np.nonzero(around >= 0)[0], around[around >= 0]
    places = np.random.default_rng(0).standard_normal(len(nodes))
    degrees = np.bincount(np.append(mine, theirs), minlength=len(nodes)) + 1.0
    _smooth(places, mine.astype(np.uint32), theirs.astype(np.uint32), degrees, np.zeros(len(nodes)))
    return places


@compiled
def _smooth(
    places: np.ndarray, one: np.ndarray, other: np.ndarray, degrees: np.ndarray, sums: np.ndarray
) -> None:
    for _ in range(_SMOOTHINGS):
        for edge in range(len(one)):
            sums[one[edge]] += places[other[edge]]
            sums[other[edge]] += places[one[edge]]
        total = weight = 0.0
        for node in range(len(places)):
            total, weight = total + places[node] + sums[node], weight + degrees[node]
        for node in range(len(places)):
            places[node] = (places[node] + sums[node]) / degrees[node] - total / weight
            sums[node] = 0.0


def renumbering(rows: np.ndarray, nodes: int) -> np.ndarray:
    """Each node's place among `rows`, or -1. A neighbour of -1 picks the extra -1 at the end."""
    numbers = np.full(nodes + 1, -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    return numbers


def _with_halo(own: np.ndarray, neighbours: np.ndarray) -> Group:
    halo = np.setdiff1d(neighbours[own], own)
    return Group(np.concatenate([own, halo[halo >= 0]]), len(own))
