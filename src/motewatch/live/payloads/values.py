"""The number in one field, read as a log's cells are."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from motewatch.tables.cells import units
from motewatch.tables.cells.numbers import MARKERS, to_numbers

LEAST_UNMARKED = max(MARKERS) + 0.01
_WITH_UNIT = re.compile(units.AFTER_NUMBER)
_SPELT = re.compile(r"[-+−–(]?[0-9][0-9.,'’ ]*[-)]?")  # as spreadsheets write numbers


def measure(value: Any) -> tuple[float, str]:
    """The number, or NaN, and the unit that is written after it."""
    try:
        return float(value), ""
    except (TypeError, ValueError, OverflowError):
        return _written(value) if type(value) is str and len(value) < 50 else (math.nan, "")


def is_marker(values: np.ndarray) -> np.ndarray:
    """Whether each value is one of the usual marks for "no value", such as -9999."""
    low = values <= LEAST_UNMARKED
    return np.isin(values.clip(-1e9, 0).round(2), MARKERS) if low.any() else low


@lru_cache(maxsize=1 << 14)
def _written(text: str) -> tuple[float, str]:
    text, unit = unicodedata.normalize("NFKC", text).strip(), ""
    if found := _WITH_UNIT.search(text):
        text, unit = text[: found.end(1)], found[2].strip()
    try:
        return float(text), unit
    except ValueError:
        number = to_numbers(pl.Series([text]))[0] if _SPELT.fullmatch(text) else None
        return math.nan if number is None else number, unit
