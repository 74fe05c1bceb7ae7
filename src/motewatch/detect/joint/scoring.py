"""The engine's stage for readings whose channels each pass, but do not fit each other."""

import numpy as np

from motewatch.boundary import Boundary
from motewatch.detect.codes import PASS, UNUSUAL
from motewatch.detect.joint.blame import blame
from motewatch.detect.joint.residuals import Measures, measure, room_to_measure
from motewatch.detect.joint.strangeness import depth_at, flag_strange
from motewatch.detect.model import Model
from motewatch.detect.sweep import Work
from motewatch.numerics.threads import in_parts

ODD_SHARE = 1 / 16  # of the channels may be outside their usual range, in a reading that is judged
_SECONDED = 0.8  # the share of a channel's error that its neighbours must find too
_JUDGING = 400  # multiplications that take as long as judging one row


def judge_jointly(model: Model, work: Work) -> None:
    """Amend the verdicts of the pass alone."""
    nodes = np.flatnonzero(model.alarming & (work.end > work.first))
    if not len(nodes):
        return
    stack, count = model.stack, len(work.times)
    measures = Measures(np.empty(count), np.empty(count, np.int32), np.empty(count))
    balls = stack.is_ball[nodes]
    residuals = np.empty((0 if balls.all() else count, stack.columns.shape[1]))

    def judge(part: slice) -> None:
        own = nodes[part]
        measure(
            work, own[stack.widths[own] > 0], stack, measures, residuals, room_to_measure(stack)
        )
        for node in own[~balls[part]].tolist():
            boundary, rows = model.boundaries[node], slice(work.first[node], work.end[node])
            assert boundary
            distances = measures.distances[rows]
            if width := stack.widths[node]:
                judged = ~np.isnan(distances)
                distances[judged] = boundary.distance(residuals[rows, :width][judged])
            else:
                _measure_readings(
                    boundary, model.joints["by_blame"][node], work, node, rows, measures
                )
            distances[:] = depth_at(model.joints["ceiling"][node], distances)
        flag_strange(work, own, model.joints, stack.widths, measures)

    in_parts(judge, len(nodes), _JUDGING * count // len(work.first))


def _measure_readings(
    boundary: Boundary, by_blame: bool, work: Work, node: int, rows: slice, out: Measures
) -> None:
    """For a boundary around the readings themselves, which cannot allow for a new season."""
    columns = np.flatnonzero(work.profiles["joined"][node])
    profiles, values = work.profiles[node, columns], work.values[rows, columns]
    odd = np.count_nonzero((values < profiles["low"]) | (values > profiles["high"]), axis=1)
    passed = (work.out["flag"][rows, columns] == PASS).all(axis=1)
    out.distances[rows] = np.where(passed, -np.inf, np.nan)
    ordinary = np.flatnonzero(passed & (odd <= ODD_SHARE * len(columns)))
    values, places = values[ordinary], rows.start + ordinary
    blamed, out.expected[places], standing_out = blame(boundary, profiles, values)
    out.distances[places] = standing_out if by_blame else boundary.distance(values)
    out.blamed[places] = columns[blamed]


def keep_unusual(work: Work, nodes: np.ndarray) -> None:
    """Carry those verdicts into the pass with neighbours, given each row's node.

    It is the weather unless the neighbours, if they have a say, find much the same error.
    """
    rows, channels = np.divmod(np.flatnonzero(work.alone["kind"] == UNUSUAL), work.out.shape[1])
    due = (rows >= work.first[nodes[rows]]) & (rows < work.end[nodes[rows]])
    if not due.any():
        return
    rows, channels = rows[due], channels[due]
    places, values = rows + work.shifts[nodes[rows]], work.values[rows, channels]
    alone, together = work.alone[rows, channels], work.out[places, channels]
    weather = (values - together["expected"]) / (values - alone["expected"]) < _SECONDED
    weather &= np.isfinite(work.profiles["apart"][nodes[rows], channels])
    kept = (together["flag"] == PASS) & ~weather
    work.out[places[kept], channels[kept]] = alone[kept]
