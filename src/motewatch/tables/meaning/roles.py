"""Which numeric columns are measurements, and why the others are only carried along."""

from collections.abc import Collection, Sequence

import polars as pl

from motewatch.tables import names
from motewatch.tables.cells import numbers
from motewatch.tables.meaning.excerpt import Excerpt, share
from motewatch.tables.meaning.housekeeping import housekeeping
from motewatch.tables.timing import calendar, day_parts, stamps

NO_VALUES = "no values"  # the reason for a column that may be a dead sensor's
COUNTER = (
    r"#|(row|line|record|rec|reading|sample|entry|packet|frame|scan|seq|sequence|step|tick|obs)"
    r" (#|id|no|nr|num|number|index|count|counter)|row|record|seq|sequence|index|idx|f cnt|fcnt"
)
LATITUDE = r"(gps )?(lat|latitude)( deg| dd| n)?"
LONGITUDE = r"(gps )?(lon|long|lng|longitude)( deg| dd| e)?"
EAST = r"(pos |position )?x( m)?|easting"
NORTH = r"(pos |position )?y( m)?|northing"
_PLACE = "alt|altitude|elev|elevation|location|site|floor"
IDENTIFIER = r"(.* )?(id|uid|eui|serial|version|firmware)|(serial|model|part) (no|number)"
LABEL = (
    r"(.* )?(labels?|anomaly|anomalous|outlier|fault|faulty|changepoint|flags?|qc|qa|status"
    r"|truth|injected)( .*)?|class|target|attack|error|err|error code|event|quality|valid"
)
_SWITCH = r"(.* )?(ok|qos|retain|dup|alarm|alert|enabled|active|online|mode|test)|(is|has) .*"
CALENDAR = (
    "year|month|day|hour|minute|second|week|weekday|doy|day of (week|year)|time ?zone|tz|utc offset"
)


def carried(sample: Excerpt, free: Sequence[str], nodes: pl.Series | None) -> dict[str, str]:
    """The free columns that are not to be judged, each with its reason."""
    parts = calendar.find_parts(sample, free).values()
    axes = coordinates(sample, nodes)
    reasons = {}
    for name in free:
        if name not in sample.numbers:
            reasons[name] = NO_VALUES if _is_empty(sample.cells[name]) else "no numbers"
        elif name in parts:
            reasons[name] = "part of a time"
        elif axes and (
            name in axes[:2] or (names.says(name, "z") and _is_fixed(sample, name, nodes))
        ):
            reasons[name] = "a position"
        elif reason := _by_name(sample, name, nodes):
            reasons[name] = reason
    rest = [name for name in free if name not in reasons]
    guesses = {name: reason for name in rest if (reason := _by_values(sample, name, nodes))}
    # What is only a guess does not take away the last channel.
    return reasons | guesses if len(guesses) < len(rest) else reasons


def _is_empty(cells: pl.Series) -> bool:
    """Of a column in which no numbers were found, whether it has no words either."""
    if cells.dtype == pl.String:
        return numbers.unread(cells, numbers.to_numbers(cells, ".")).is_empty()
    return cells.dtype.is_numeric() or not cells.count()


def coordinates(sample: Excerpt, nodes: pl.Series | None) -> tuple[str, str, bool] | None:
    """The columns that place a node, east then north, and whether they are in degrees."""
    for east, north in ((LONGITUDE, LATITUDE), (EAST, NORTH)):
        x, y = (next((n for n in sample.numbers if names.says(n, p)), None) for p in (east, north))
        if x and y and east == LONGITUDE and (sample.numbers[y].abs() <= 90).all():
            return x, y, True
        if x and y and _is_fixed(sample, x, nodes) and _is_fixed(sample, y, nodes):
            return x, y, False
    return None


def _is_fixed(sample: Excerpt, name: str, nodes: pl.Series | None) -> bool:
    steps = sample.steps(name, nodes)
    return len(steps) > 0 and share(steps != 0) < 0.01


def named_role(name: str, beside: Collection[str], typical: float) -> str | None:
    """Why a field is not judged, if its name, the others' and one of its values can say."""
    if name.casefold().startswith(("qc_", "input_qc_")) or names.says(name, LABEL):
        return "a label or status"
    if names.says(name, COUNTER):
        return "a counter"
    if names.says(name, IDENTIFIER):
        return "an identifier"
    if names.says(name, f"{LATITUDE}|{LONGITUDE}"):
        return "a position"
    if names.says(name, f"{CALENDAR}|(input )?time|timestamp|epoch|date|uptime|millis"):
        return "a time"
    return "an identifier" if name == "input_node" else housekeeping(name, beside, typical)


def _by_name(sample: Excerpt, name: str, nodes: pl.Series | None) -> str | None:
    if reason := named_role(name, sample.names, sample.numbers[name].drop_nulls()[0]):
        return reason
    if names.says(name, _PLACE) and _is_fixed(sample, name, nodes):
        return "a position"
    if names.speaks_of_time(name) or names.says(
        name, "(minutes|seconds|hours|days) (in|of|since) .*"
    ):
        return "a time" if share(sample.steps(name, nodes) >= 0) > 0.95 else None
    return None


def _by_values(sample: Excerpt, name: str, nodes: pl.Series | None) -> str | None:
    if not sample.is_whole(name):
        return None
    values = set(sample.numbers[name].drop_nulls().unique())
    pointed = "." in sample.text(name).drop_nulls()[0]
    # Nothing but 0 is also what a dry rain gauge or a dead sensor writes.
    switch = names.says(name, _SWITCH)
    if values == {0, 1} or (values < {0, 1} and switch) or (values == {1} and not pointed):
        return "only 0 and 1"
    before = sample.names[max(0, sample.names.index(name) - 1)]
    dated = [sample.mostly_text(n, f"{stamps.COMPACT}$") for n in (name, before)]
    if (dated[0] and names.is_unnamed(name)) or (dated[1] and day_parts.is_clock(sample, name)):
        return "a time"
    steps = sample.steps(name, nodes)
    if names.is_unnamed(name) or names.says(
        name, "no|nr|n|i|num|number|count|counter|sample|reading"
    ):
        if len(steps) > 1 and share(steps > 0) > 0.8 and share(steps < 0) < 0.1:
            return "a counter"
        if names.is_unnamed(name) and len(values) == 1 and not pointed:
            return "one whole number throughout"
    return "a counter" if len(steps) >= 50 and share(steps == 1) > 0.98 else None
