"""Numbers that loggers write for "no value", such as -9999, or 99 for a wave's height.

Each could also be a real value. It is a mark only in a column where it stands far from the others.
"""

from collections.abc import Iterable, Mapping
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from motewatch.tables.cells.numbers import MARKERS

_NINES = (99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999)
MARKS = np.array(sorted([*MARKERS, *_NINES, 32767]))

# Values within these shares of a mark are near it. Most channels are positive, so a positive mark
# must stand further off.
_NEAR = MARKS * np.where(MARKS < 0, 0.75, 0.5), MARKS * np.where(MARKS < 0, 1.25, 2)
# A column that often reaches past this is one in which the mark is an ordinary value.
_REACH = np.where(MARKS == -200, -50, _NEAR[0])  # -200 looks like any other number
_OFTEN = np.select([MARKS > 0, MARKS > -999], [0.001, 0.01], np.inf)  # a share of its other values
_MARKS_FOR_A_STRAY = 50  # a failing sensor also leaves a few wild values
_PERCENT = 100  # below this, a column that never changes may well be a humidity or a charge
_ROUNDING = 1e-7  # of a mark that was stored in single precision


class Tally(NamedTuple):
    """How often a column has each of the `MARKS`; and other values near, in reach, and in all."""

    marks: np.ndarray
    near: np.ndarray
    reaching: np.ndarray
    others: int

    @classmethod
    def of(cls, column: pl.Series) -> "Tally":
        marks, near, reaching = np.zeros((3, len(MARKS)), np.int64)
        low, high = np.array([column.min() or 0, column.max() or 0], float)
        reached = np.flatnonzero(np.where(MARKS < 0, low <= _REACH, high >= _REACH))
        values = column.to_numpy() if len(reached) else np.empty(0)
        for place in reached:
            if (
                low - 1 < MARKS[place] < high + 1
                and (found := _is_mark(values, MARKS[place])).any()
            ):
                marks[place], values = np.count_nonzero(found), values[~found]
        for place in reached:
            past = np.less_equal if MARKS[place] < 0 else np.greater_equal
            reaching[place], inner, outer = (
                np.count_nonzero(past(values, bound[place])) for bound in (_REACH, *_NEAR)
            )
            near[place] = inner - outer
        return cls(marks, near, reaching, column.count() - int(marks.sum()))


def marks_in(tallies: Iterable[Mapping[str, Tally]]) -> dict[str, tuple[float, ...]]:
    """The marks of each column that has any, given the tallies of all parts of a log."""
    whole: dict[str, Tally] = {}
    for name, tally in (item for part in tallies for item in part.items()):
        whole[name] = Tally(*map(add, whole[name], tally)) if name in whole else tally
    far = {name: _stands_off(tally) for name, tally in whole.items() if tally.marks.any()}
    # A column of nothing but 99 is empty only in a log that marks other gaps with nines.
    percent = (MARKS > 0) & (MARKS < _PERCENT)
    sure = {name: marks & ~(percent & (whole[name].others == 0)) for name, marks in far.items()}
    found = far if any(marks[MARKS > 0].any() for marks in sure.values()) else sure
    return {name: tuple(MARKS[marks].tolist()) for name, marks in found.items() if marks.any()}


def without(column: pl.Series, marks: Iterable[float]) -> pl.Series:
    """The column with no value in place of the marks."""
    for mark in marks:
        column = column.set(pl.Series(_is_mark(column.to_numpy(), mark)), None)
    return column


def without_negative_marks(column: pl.Series) -> pl.Series:
    """For a part of a column, which is too little to tell a positive mark by."""
    if (column.min() or 0) > _REACH[MARKS < 0].max():
        return column
    return without(column, MARKS[_stands_off(Tally.of(column)) & (MARKS < 0)])


def _stands_off(tally: Tally) -> np.ndarray:
    repeated = tally.marks > (MARKS > 0)  # one wild positive value is better judged as a fault
    apart = tally.near < np.maximum(1, tally.marks / _MARKS_FOR_A_STRAY)
    return repeated & apart & (tally.reaching < np.maximum(1, _OFTEN * max(1, tally.others)))


def _is_mark(values: np.ndarray, mark: float) -> np.ndarray:
    slack = abs(mark) * _ROUNDING * (mark % 1 != 0)
    return (values >= mark - slack) & (values <= mark + slack) if slack else values == mark
