"""The time that one message states."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions
from motewatch.tables.timing import stamps
from motewatch.tables.timing.times import EPOCH_UNITS, EPOCH_YEARS, check_zone, fixed_offset

_NAIVE_1970, _UTC_1970 = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_RANGE = range(-62 * 10**15, 253 * 10**15)  # the years that have four digits
_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]*)?")


class TimeParser:
    """Reads times as microseconds, or as reading numbers.

    Attributes
    ----------
    clock
        Whether times are microseconds. If None, the first reading settles it.
    aware
        Whether they are known to be in UTC, which the first reading settles too.
    last
        The last time read, which tells the two passes of autumn's repeated hour apart.
    """

    def __init__(
        self, options: ReadOptions, clock: bool | None, aware: bool | None, last: int = 0
    ) -> None:
        check_zone(options.timezone)
        self.clock, self.aware = clock, aware
        self._order, self._zone = options.date_order, _zone(options.timezone)
        self.last, self._time = last, 0
        self._stated: Any = None

    def read(self, stated: Any) -> int:
        if stated != self._stated or type(stated) is not str:  # nodes often share a time
            self._time, self._stated = self._parse(stated), stated
        return self._time

    def read_each(self, column: Sequence[Any]) -> list[int]:
        """As `read` on each, but quicker for ISO times that are all like the first."""
        first = self.read(column[0])
        with suppress(TypeError, ValueError):
            if not self._zone and all(":" in text for text in column):
                dates = list(map(datetime.fromisoformat, column))
                times = [first + (date - dates[0]) // _MICROSECOND for date in dates]
                if min(times) in _RANGE and max(times) in _RANGE:
                    return times
        return list(map(self.read, column))

    def _parse(self, stated: Any) -> int:
        if type(stated) is str and (":" in stated or not _NUMBER.fullmatch(stated)):
            return self._of_date(self._date(stated))
        if isinstance(stated, np.datetime64):
            stated = stated.astype("M8[us]").item()
        if isinstance(stated, np.number | np.str_):
            return self._parse(stated.item())
        if isinstance(stated, datetime):
            return self._of_date(stated)
        if type(stated) is str:
            stated = float(stated) if "." in stated else int(stated)
        if type(stated) not in (int, float) or not abs(stated) < 2**63:
            raise InputError("its time is neither a date nor a number")
        first, last = EPOCH_YEARS
        if self.clock is False or (self.clock is None and stated < first):
            self.clock = self.aware = False
            return _checked(round(stated))
        unit = next((unit for unit in EPOCH_UNITS.values() if stated < 10 * last * unit), 10**9)
        whole = type(stated) is int
        return self.dated(stated * 10**6 // unit if whole else round(stated * (1e6 / unit)))

    def dated(self, time: int, aware: bool = True) -> int:
        """Accept a time in microseconds."""
        if self.clock is False:
            raise InputError("it has no reading number, which these readings have for a time")
        self.last = _checked(time)
        if self.aware is None:
            self.clock, self.aware = True, aware
        return time

    def _date(self, text: str) -> datetime:
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return _spelt(text[:100], self._order)

    def _of_date(self, date: datetime) -> int:
        if date.tzinfo:
            return self.dated((date - _UTC_1970) // _MICROSECOND)
        if not self._zone:
            return self.dated((date - _NAIVE_1970) // _MICROSECOND, aware=False)
        # In the hour that autumn repeats, the message before tells which of the two it is.
        both = (date.replace(tzinfo=self._zone, fold=fold) - _UTC_1970 for fold in (0, 1))
        return self.dated(min((t // _MICROSECOND for t in both), key=lambda t: abs(t - self.last)))


def _checked(time: int) -> int:
    if not _RANGE.start <= time < _RANGE.stop:  # also the NaN that pandas makes of NaT
        raise InputError("its time is out of range")
    return time


def _zone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    offset = fixed_offset(name)
    return ZoneInfo(name) if offset is None else timezone(offset * _MICROSECOND)


@lru_cache(maxsize=64)
def _spelt(text: str, order: str | None) -> datetime:
    """A date in any spelling that logs have."""
    if not order and re.match(r"\s*\d\d?[-/.]\d\d?[-/.]", text):
        raise InputError("its date needs --date-order")
    date = aware = None
    if re.search(r"\d", text):
        date, aware = stamps.parse(pl.Series([text]), order or "ymd", None).row(0)
    if date is None:
        raise InputError("its time cannot be read")
    return date.replace(tzinfo=UTC) if aware else date
