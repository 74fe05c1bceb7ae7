"""How far each of a node's channels is from what the others make of it.

Each channel is averaged over a short and a long span. With z those averages, standardised, and P
the inverse of their covariance, (Pz)ⱼ / Pⱼⱼ is what is left of zⱼ after regression on all the rest.
There are two such views. The *level* view has the short averages alone, and sees a disagreement
however slowly it came. The *change* view has the long ones too, so it allows for the season, and
sees a far smaller disagreement while it is new.

Where the rest are themselves far from the usual, as in a flood, less can be inferred from them. So
a residual is divided by the spread that a multivariate t distribution would give it there. And
nothing is inferred in a season that has not been seen: no average may be beyond its learnt bounds,
but for the short one of the channel in question.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from motewatch.boundary import Boundary, Centre
from motewatch.detect.codes import PASS
from motewatch.detect.sweep import Work
from motewatch.numerics.jit import borrowing, embedded

VIEWS = 2  # level and change; view v takes the first v + 1 sets of averages
FREEDOM = 4.0  # degrees of the t distribution: a usual choice for heavy tails
LONGEST_SHARE = 1 / 3  # of the short span: the most that one reading stands for
FILLED = 0.75  # the share of the short span that readings must fill to count in full
QUIET = 0.4  # a residual below this gathers no blame, and a reading with one is not flagged
DRAGGING = 1.0  # the blame from which a channel is taken to drag its own long average
LEVEL_BLAME = 0.1  # the level view counts for little in it, since it cannot tell which one moved


class Relations(NamedTuple):
    """What is learnt of d channels. Stacked, each array has a row for each node, padded with 0."""

    spans: np.ndarray  # short and long, in the model's unit of time
    means: np.ndarray  # (2d,): of the short averages, then of the long ones
    scales: np.ndarray  # (2d,)
    precisions: np.ndarray  # (VIEWS, 2d, 2d)
    weights: np.ndarray  # (VIEWS, d): 1 / the limit of a residual; 0 where the others cannot tell
    bounds: np.ndarray  # (2, 2d): the least and the most of each standardised average


@dataclass(frozen=True, eq=False)
class ResidualBoundary(Boundary):
    """A boundary around the residuals of readings, each in units of its limit."""

    relations: Relations

    def __post_init__(self) -> None:
        super().__post_init__()
        if [part.shape for part in self.relations] != _shapes(len(self.shift)):
            raise ValueError("the relations do not fit the boundary's columns")

    @classmethod
    def of(cls, boundary: Boundary, relations: Relations) -> Self:
        parts = boundary.shift, boundary.scale, boundary.layers, boundary.head
        return cls(*parts, boundary.squared_radius, relations)

    def to_data(self) -> dict[str, Any]:
        return super().to_data() | {"relations": [part.tolist() for part in self.relations]}


def boundary_from_data(data: dict[str, Any]) -> Boundary:
    """The reverse of `to_data`, for either sort of boundary."""
    boundary = Boundary.from_data(data)
    if "relations" not in data:
        return boundary
    parts = (np.array(part, np.float64) for part in data["relations"])
    return ResidualBoundary.of(boundary, Relations(*parts))


def _shapes(width: int) -> list[tuple[int, ...]]:
    return [
        (2,),
        (2 * width,),
        (2 * width,),
        (VIEWS, 2 * width, 2 * width),
        (VIEWS, width),
        (2, 2 * width),
    ]


class Stack(NamedTuple):
    """All nodes' relations, so that one compiled call serves a whole network."""

    widths: np.ndarray  # 0 for a node that has none
    columns: np.ndarray  # the channels that they are of
    is_ball: np.ndarray  # whether the boundary around their residuals is a plain one
    balls: np.ndarray  # if so, its centre and its scale
    relations: Relations

    @classmethod
    def of(cls, boundaries: Sequence[Boundary | None], joined: np.ndarray) -> "Stack":
        own = {n: each for n, each in enumerate(boundaries) if isinstance(each, ResidualBoundary)}
        count, most = len(boundaries), max((len(each.shift) for each in own.values()), default=0)
        widths, balls = np.zeros(count, np.int64), np.zeros((count, 2, most))
        relations = Relations(*(np.zeros((count, *shape)) for shape in _shapes(most)))
        is_ball = np.zeros(count, bool)
        for node, boundary in own.items():
            head = boundary.head
            is_ball[node] = (
                not boundary.layers and isinstance(head, Centre) and not head.centre.any()
            )
            widths[node] = width = len(boundary.shift)
            balls[node, :, :width] = boundary.shift, boundary.scale
            for whole, part in zip(relations, boundary.relations, strict=True):
                whole[node][tuple(map(slice, part.shape))] = part
        columns = np.ascontiguousarray(np.argsort(~joined, axis=1, kind="stable")[:, :most])
        return cls(widths, columns, is_ball, balls, relations)


class Measures(NamedTuple):
    """What a boundary makes of each row of a batch."""

    distances: np.ndarray  # NaN if the row is not judged
    blamed: np.ndarray  # a channel
    expected: np.ndarray  # in that channel; NaN if the reading itself looks right


@embedded
def average(memories: Any, columns: np.ndarray, values: np.ndarray, time: int, spans: Any) -> float:
    """Take a reading into the averages. Returns how far they can be trusted, from 0 to 1.

    They are weighted by time, and so start afresh after a gap; also if a channel has lost its own.
    """
    node = memories[0]
    passed = (time - node.averaged_at) / spans[0] if node.short_weight > 0 else math.inf
    for channel in columns:
        if memories[channel].averaged_at != node.averaged_at:
            passed = math.inf
    step, ratio = min(passed, LONGEST_SHARE), spans[0] / spans[1]
    node.short_weight = node.short_weight * max(1 - passed, 0.0) + step
    node.long_weight = node.long_weight * max(1 - passed * ratio, 0.0) + step
    short, long = step / node.short_weight, step / node.long_weight
    for channel in columns:
        memory, value = memories[channel], values[channel]
        memory.short_mean = (1 - short) * memory.short_mean + short * value
        memory.long_mean = (1 - long) * memory.long_mean + long * value
        memory.averaged_at = time
    node.averaged_at = time
    return min(node.short_weight / FILLED, 1.0)


def room_to_measure(stack: Stack) -> np.ndarray:
    return np.empty((6, stack.relations.means.shape[1]))


@borrowing
def measure(
    work: Work, nodes: np.ndarray, stack: Stack, out: Measures, kept: np.ndarray, room: np.ndarray
) -> None:
    """Measure the rows whose channels have each passed, as if every boundary were a ball.

    If `kept` has rows, the residuals are left in it for the boundaries that are not.
    """
    z, pulls = room[0], room[1]
    residuals, gaps, views, blames = room[2], room[3], room[4], room[5]
    spans, means, scales, precisions, weights, bounds = stack.relations
    for node in nodes:
        width, memories = stack.widths[node], work.memories[node]
        columns, precision = stack.columns[node, :width], precisions[node]
        for row in range(work.first[node], work.end[node]):
            judged, values = not work.copied[row], work.values[row]
            for channel in columns:
                judged &= work.out[row, channel].flag == PASS
            if not judged:
                out.distances[row] = math.nan
                continue
            trust = average(memories, columns, values, work.times[row], spans[node])
            for j in range(width):
                memory, k = memories[columns[j]], width + j
                z[j] = (memory.short_mean - means[node, j]) / scales[node, j]
                z[k] = (memory.long_mean - means[node, k]) / scales[node, k]
                residuals[j] = gaps[j] = views[j] = blames[j] = 0.0
            strays, stray = 0, 0
            for j in range(2 * width):
                # A long average that a fault has dragged out of bounds is no new season.
                dragged = j >= width and memories[columns[j - width]].blame > DRAGGING
                if not (dragged or bounds[node, 0, j] <= z[j] <= bounds[node, 1, j]):
                    strays, stray = strays + 1, j

            for view in range(VIEWS):
                size, squared = width * (view + 1), FREEDOM
                for j in range(size):
                    pulls[j] = _dot(precision[view, j], z, size)
                    squared += pulls[j] * z[j]
                for j in range(width):
                    if weights[node, view, j] > 0 and strays <= (stray == j):
                        gap = pulls[j] / precision[view, j, j]
                        spread = max(squared - gap * pulls[j], FREEDOM) / (FREEDOM + size)
                        residual = trust * weights[node, view, j] * gap / math.sqrt(spread)
                        blames[j] += residual**2 * (1.0 if view else LEVEL_BLAME)
                        if abs(residual) > abs(residuals[j]):
                            residuals[j], gaps[j], views[j] = residual, gap, view

            distance, stirred, worst = 0.0, False, 0
            for j in range(width):
                distance += (
                    (residuals[j] - stack.balls[node, 0, j]) / stack.balls[node, 1, j]
                ) ** 2
                stirred |= abs(residuals[j]) > QUIET
                if len(kept):
                    kept[row, j] = residuals[j]
            for j in range(width):
                memory = memories[columns[j]]
                memory.blame = (memory.blame if stirred else 0.0) + blames[j]
                worst = j if memory.blame > memories[columns[worst]].blame else worst

            # The averages lag, so the reading itself says whether the channel is still away.
            for j in range(width):
                z[j] = (values[columns[j]] - means[node, j]) / scales[node, j]
            view = int(views[worst])
            gap = (
                _dot(precision[view, worst], z, width * (view + 1)) / precision[view, worst, worst]
            )
            away = gap / gaps[worst] * abs(residuals[worst]) > QUIET
            out.distances[row], out.blamed[row] = distance, columns[worst]
            out.expected[row] = (
                values[columns[worst]] - gap * scales[node, worst] if away else np.nan
            )


@embedded
def _dot(one: np.ndarray, other: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += one[i] * other[i]
    return total
