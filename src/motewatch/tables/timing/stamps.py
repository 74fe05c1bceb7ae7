"""Dates and times written as text.

One pattern reads every spelling. Since that is slow, a column is first read by the `strptime`
format of a typical cell, and the pattern gets only the cells that this leaves.
"""

import re
from datetime import datetime

import polars as pl

from motewatch.tables.cells.numbers import evaluate

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NUMBERS = {name: number for number, name in enumerate(_MONTHS, 1)}
_MONTH_NUMBERS |= {"mär": 3, "mrz": 3, "mai": 5, "okt": 10, "dez": 12}  # German
_MONTH_NUMBERS |= {"ene": 1, "abr": 4, "ago": 8, "dic": 12, "mrt": 3, "mei": 5}  # Spanish, Dutch
_MONTH = f"(?:{'|'.join(_MONTH_NUMBERS)})[a-z]{{0,6}}"
# Only abbreviations with one meaning: CST, IST and BST each have several.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
_ZONES |= {"mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12}
_ZONES |= {"nzdt": 13, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    rf"(?P<a>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?[-/._ 年]{{1,2}}"
    rf"(?P<b>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/._, 月]{{1,2}}(?P<c>[0-9]{{1,4}})[.日]?"
)
_CLOCK = (
    r"(?P<hour>[0-9]{1,2})[-:.h_](?P<minute>[0-9]{1,2})"
    r"(?:[-:._](?P<second>[0-9]{1,2})(?P<fraction>[.,:][0-9]{1,9})?)?"
    r"\s?(?P<half>[ap]\.? ?m\.?|[ap]$)? ?(?P<zone>[a-z]{1,4})? ?"
    r"(?P<offset>[-+][0-9]{1,2}(?::?[0-9]{2})?)?(?: [a-z]{3,4}| ?\([a-z ]+\)|\[[a-z/_]+\])?"
)
STAMP = rf"(?i)^{_DATE}(?:(?:[-t_,/ ]{{1,3}}| at ){_CLOCK})?$"
TIME_OF_DAY = (
    r"(?i)^[0-9]{1,2}(?::[0-9]{1,2}(?::[0-9]{1,2}(?:[.,:][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2})"
    r"\s?(?:[ap]\.?m?\.?)? ?(?:z|utc|[-+][0-9:]{2,5})?$"
)
COMPACT = r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])"
ENDING = rf"(?i)^([ap]m|{'|'.join(_ZONES)}|[-+][0-9]{{2}}:[0-9]{{2}})$"
_BELOW_A_NANOSECOND = 1e-4  # in microseconds: it makes up for the rounding of a float
_REWRITES = (
    (r"^([0-9]+/[A-Za-z]+/[0-9]{4}):", "$1 "),  # web servers
    (COMPACT + r"[T_ -]?([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-$3 $4:$5:$6"),
    (COMPACT + r"[T_ -]?([0-9]{2})([0-9]{2})(Z?)$", "$1-$2-$3 $4:$5$6"),
    (COMPACT + r"([0-9]{2})$", "$1-$2-$3 $4:00"),
    (COMPACT + r"($|[T ])", "$1-$2-$3$4"),
    (r"^(.* [0-9]{1,2}) ([0-9]+:[0-9:.]+(?: [A-Z]+)?) ([0-9]{4})$", "$1 $3 $2"),  # ctime
    (r"^([0-9]{1,2}:[0-9:]+(?: [AP]M)?),? ([0-9]+[-/.][0-9]+[-/.][0-9]+)$", "$2 $1"),
)


def joined(cells: pl.DataFrame, columns: tuple[str, ...]) -> pl.Series:
    """The text of a date and of the columns that complete it."""
    date, *rest = (cells[name].cast(pl.String) for name in columns)
    if not rest:
        return date
    if (date.str.len_bytes() > len("dd/mm/yyyy")).any():
        # A spreadsheet's date comes with a midnight of its own.
        date = date.str.strip_suffix(".000000").str.strip_suffix(" 00:00:00")
    return pl.select(pl.concat_str(date, *rest, separator=" ")).to_series()


def fields(text: pl.Series) -> pl.DataFrame:
    """The parts of each cell, as text; all null where it is no date."""
    cell = pl.first().str.strip_chars(" \t\n\"'[]").str.replace_all(r"\s+", " ")
    for pattern, replacement in _REWRITES:
        cell = cell.str.replace(pattern, replacement)
    runs = text.rle_id()  # nodes that report together share their times
    firsts = text.filter(runs.diff().fill_null(1) > 0)
    return evaluate(firsts, cell.str.to_lowercase().str.extract_groups(STAMP)).struct.unnest()[runs]


def assemble(parts: pl.DataFrame, order: str) -> pl.DataFrame:
    """`time`, and `aware`: whether the cell gave its offset, so that the time is in UTC."""
    hour, minute, second = (_whole(pl.col(n)).fill_null(0) for n in ("hour", "minute", "second"))
    half = pl.col("half").str.head(1)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    micros = _whole(pl.col("fraction").str.slice(1, 6).str.pad_end(6, "0")).fill_null(0)
    digits = _whole(pl.col("offset").str.replace_all("[^0-9]", ""))
    minutes = pl.when(pl.col("offset").str.len_bytes() > 3).then(digits // 100 * 60 + digits % 100)
    sign = pl.when(pl.col("offset").str.starts_with("-")).then(-1).otherwise(1)
    named = pl.col("zone").replace_strict(_ZONES, default=None, return_dtype=pl.Int64)
    offset = pl.coalesce(sign * minutes.otherwise(digits * 60), named * 60)
    since = ((hour * 60 + minute - offset.fill_null(0)) * 60 + second) * 1_000_000 + micros
    valid = (hour * 60 + minute <= 24 * 60) & (minute < 60) & (second <= 60)
    time = pl.when(valid).then(_date(order).dt.epoch("us") + since).cast(pl.Datetime("us"))
    return parts.lazy().select(time=time, aware=offset.is_not_null()).collect(engine="in-memory")


def parse(text: pl.Series, order: str, format: str | None) -> pl.DataFrame:
    """As `assemble`, for a whole column, most of which has the given format."""
    if format is None:
        return assemble(fields(text), order)
    micros = _by_format(text, format)
    aware = pl.repeat(format.endswith(("z", "Z", "UTC")), len(text), eager=True)
    early = -(10**16)  # 1653: %Y also takes a year of two digits, literally
    if micros.null_count() or (len(micros) and micros.min() < early):  # type: ignore[operator]
        left = (micros < early).fill_null(True).arg_true()
        rest = assemble(fields(text.gather(left)), order)
        micros = micros.scatter(left, rest["time"].to_physical())
        aware = aware.scatter(left, rest["aware"])
    return pl.DataFrame({"time": micros.cast(pl.Datetime("us")), "aware": aware})


def _by_format(text: pl.Series, format: str) -> pl.Series:
    """Microseconds, or null for a cell that has another format."""
    shared = text.head(256).n_unique() < 64  # by nodes that report together
    seconds = format.removesuffix("%.f")
    width = len(datetime(2000, 1, 1).strftime(seconds))
    if seconds == format or not set(text.head(256).str.slice(width, 1)) <= {".", "", None}:
        time = pl.first().str.to_datetime(format, time_unit="us", strict=False, cache=shared)
        return evaluate(text, time).to_physical()
    # Polars is eight times as quick where every field has its width, which a fraction has not.
    rest = text.str.slice(width)
    micros = rest.cast(pl.Float64, strict=False) * 1e6 + _BELOW_A_NANOSECOND
    plain = rest.str.starts_with(".") & (micros < 1e6)
    fraction = pl.when(plain).then(micros).when(rest == "").then(0).cast(pl.Int64)
    return _by_format(text.str.head(width), seconds) + pl.select(fraction).to_series()


def time_of_day(cells: pl.Series) -> pl.Series:
    """Times with no date, as times on 1 January 1970."""
    text = "1970-01-01 " + cells.cast(pl.String)
    return parse(text, "ymd", "%Y-%m-%d %H:%M:%S%.f")["time"]


def format_of(cell: str, order: str) -> str | None:
    """The `strptime` format of a cell, if it has one that means the same as the pattern does."""
    match = re.match(STAMP, cell)
    if not match or not (match["a"] + match["b"]).isdigit():
        return None
    order = "ymd" if len(match["a"]) == 4 else order
    year = "%Y" if len(match["a" if order == "ymd" else "c"]) == 4 else "%y"
    codes = {g: {"y": year, "m": "%m", "d": "%d"}[p] for g, p in zip("abc", order, strict=True)}
    codes |= {"hour": "%I" if match["half"] else "%H", "minute": "%M", "second": "%S"}
    codes |= {"fraction": "%.f", "half": "%p", "offset": "%#z"}
    if match["zone"] not in (None, "Z", "UTC") or (match["fraction"] or ".")[0] != ".":
        return None
    if match["offset"] and match.end("offset") < len(cell):
        return None
    for group in reversed(codes):
        if match[group]:
            cell = cell[: match.start(group)] + codes[group] + cell[match.end(group) :]
    return cell


def _whole(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Int64, strict=False)


def _date(order: str) -> pl.Expr:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    named_a, named_b = _whole(a).is_null(), _whole(b).is_null()
    year_first = ~named_a & ((a.str.len_bytes() == 4) | (~named_b & (order == "ymd")))
    month_first = named_a | (~year_first & ~named_b & (order == "mdy"))
    written = pl.when(year_first).then(a).otherwise(c)
    year = (
        pl.when(written.str.len_bytes() == 2)
        .then((_whole(written) + 30) % 100 + 1970)
        .when(_whole(written).is_between(1700, 2200))
        .then(_whole(written))
    )
    month = pl.when(month_first).then(a).otherwise(b)
    named = month.str.head(3).replace_strict(_MONTH_NUMBERS, default=None, return_dtype=pl.Int64)
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    text = pl.concat_str(year, pl.coalesce(_whole(month), named), day, separator="-")
    return text.str.to_date("%Y-%m-%d", strict=False)
