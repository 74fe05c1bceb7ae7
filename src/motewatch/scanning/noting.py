"""The passes over a log that notes call for. A scan without such notes makes none of them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from motewatch.detect.model import Model
from motewatch.detect.readings.series import Series
from motewatch.notes.account import findings_on, matches_in
from motewatch.notes.steps import STEPS, reach_of_steps, steps_in
from motewatch.notes.table import ACCEPT, RENEWING, Notes, Scope, node_slices
from motewatch.notes.verdicts import Overruling
from motewatch.tables.readings import Finding

# From sorted readings to a table. Its `node`, if it has one, is a row of the given model.
Task = Callable[[Model, Series, Scope], pl.DataFrame]
Pass = Callable[[str, Task, np.ndarray], pl.DataFrame]  # see `Scan._over_time`


def accepting(
    notes: Notes, model: Model, history: Series, firsts: dict[str, int], over_time: Pass
) -> Model:
    """The model, once it has learnt from what is accepted in the log and in the history."""
    if not notes.has(ACCEPT):
        return model
    from motewatch.scanning.accepted import reach_of_accepted, widened, widenings_in

    found = over_time("accepted", partial(widenings_in, notes, firsts), reach_of_accepted(model))
    firsts = {model.nodes[n]: int(history.time[own.start]) for n, own in node_slices(history.node)}
    earlier = widenings_in(notes, firsts, model, history, Scope(len(model.nodes)))
    return widened(model, pl.concat([found, earlier]))


def steps(notes: Notes, model: Model, over_time: Pass) -> pl.DataFrame:
    if not notes.has(*RENEWING):
        return STEPS.to_frame()
    return over_time("steps", partial(steps_in, notes), reach_of_steps(notes, model))


def overruling(notes: Notes, model: Model, over_time: Pass) -> Overruling:
    sizes = {
        (model.nodes[node], model.channels[channel], notes.rows[row].renewed): size
        for node, channel, row, size, _ in steps(notes, model, over_time).sort("row").rows()
    }
    return Overruling(notes, sizes)


def account(
    notes: Notes, model: Model, ends: tuple[int, int], over_time: Pass
) -> Iterator[Finding]:
    if notes:
        matched = over_time("matches", partial(matches_in, notes), np.zeros(len(model.nodes)))
        yield from findings_on(notes, model, set(matched["row"]), ends)
