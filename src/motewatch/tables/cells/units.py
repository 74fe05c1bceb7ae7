"""Units written in the cells: `976 W` and `1.02 kW` are one channel, °C and °F are not."""

import re

import polars as pl

_POWERS = {"n": -9, "u": -6, "μ": -6, "m": -3, "c": -2, "h": 2, "k": 3, "M": 6, "G": 9}
_PREFIX = f"[{''.join(_POWERS)}]"
_SCALABLE = "Wh?|VA?|A|Pa|bar|Hz|J|Ω|lx"
_SPACED = "m|s|g|L"  # with no space before them, these are more often part of a name or a flag
_OTHERS = "[°%][CF]?|[CFK]|pp[mb]|lux|dBm?|[cm]m|m/s|km/h|mph|%RH"
_SAME = {"°C": "C", "°F": "F", "%RH": "%", "lux": "lx", "mbar": "hPa"}
AFTER_NUMBER = rf"([0-9])( ?(?:{_PREFIX}?(?:{_SCALABLE})|{_OTHERS})| {_PREFIX}?(?:{_SPACED}))$"


def normal(cell: pl.Expr) -> pl.Expr:
    """A cell without padding, and with one spelling for each sign."""
    return cell.str.normalize("NFKC").str.strip_chars(" \t\n\"'")


def written(cells: pl.Series) -> pl.Series:
    """Each cell's unit, or null."""
    unit = normal(pl.first()).str.extract(rf"^[-+−–]?(?:[0-9][eE]|[-+0-9.,'’ ])*?{AFTER_NUMBER}", 2)
    return cells.to_frame().select(unit.str.strip_chars()).to_series()


def usual(cells: pl.Series) -> str:
    """The commonest unit. None where bare numbers leave the scale open: `976`, `1.02 K`."""
    if cells.dtype != pl.String or not cells.str.contains(r"\d.*[^\d\s.,]\s*$").any():
        return ""
    if (found := written(cells).drop_nulls()).is_empty():
        return ""
    unit = found.mode().sort()[0]
    bare = cells.cast(pl.Float64, strict=False).count() > len(found) / 20
    return "" if bare and (unit[0] in "kKM" or found.n_unique() > 1) else unit


def exponents(cells: pl.Series, unit: str) -> pl.Series:
    """What to write after each number to have it in the unit, such as `e3`; null if nothing can."""
    found = written(cells).fill_null(unit)
    shifts = {name: shift(name, unit) for name in found.unique()}
    endings = {name: f"e{by}" if by else "" for name, by in shifts.items() if by is not None}
    return found.replace_strict(endings, default=None, return_dtype=pl.String)


def shift(unit: str, to: str) -> int | None:
    """The power of ten that brings a number in one unit to another, if one does."""
    (base, power), (wanted, their_power) = _split(unit), _split(to)
    return power - their_power if base == wanted else None


def _split(unit: str) -> tuple[str, int]:
    unit = _SAME.get(unit, unit)
    prefixed = re.fullmatch(rf"{_PREFIX}(?:{_SCALABLE}|{_SPACED})", unit)
    return (unit[1:], _POWERS[unit[0]]) if prefixed else (unit, 0)
