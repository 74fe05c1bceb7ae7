"""Column names: tidying them, what their words suggest, and matching those a user gives."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.options import Names, listed

# In long form, the column that says what was measured, and the one that says how much.
QUANTITY = (
    r"(variable|parameter|param|measurement|measure|metric|quantity|field|property|key|channel"
    r"|sensor|type|kind|signal|tag|element|pollutant)( (name|type|code|id))?|(reading|data) type"
)
VALUE = r"value|val|state|reading|result|measurement|(measured|sensor|numeric) value|wert|valeur"

_TIME = re.compile(
    r"\b(date|time|datetime|timestamps?|stamp|ts|epoch|unix|unixtime|utc|gmt|clock|created|updated"
    r"|seen|changed|received|recorded|zeit|zeitstempel|uhrzeit|datum|fecha|hora|heure|horodatage|tijd"
    r"|yyyymmdd[hms]*|millis|micros|uptime|elapsed)\b| at$"
)
_UNIT = re.compile(
    r"[°º] ?[CFK]?|℃|(?:deg(?:rees?)?[ _]?)[CFKT]?|[CFK]|celsius|fahrenheit|%(?: ?RH)?|‰|[hkM]?Pa"
    r"|m?bar|mb|psi|(?:mm|in)Hg|[kmµμu]?[VAWsmgL]|k?Wh|[kM]?Hz|cm|ft|in|pp[mbt]|lux|lx|dB[mA]?"
    r"|rpm|mph|kph|kts?|knots|NTU|PSU|volts?|[µμa-z]{1,4}[23²³]?/[a-z]{1,3}\^?[23²³]?(?:/s)?",
    re.I,
)


def tidy(name: str, raw: Iterable[str]) -> list[str]:
    """Distinct printable names. A column with none is `column_N`, counting from 1."""
    names: dict[str, str] = {}
    for number, given in enumerate(raw, 1):
        if number > limits.COLUMNS:
            raise InputError(f"{name} has more than the limit of {limits.COLUMNS:,} columns")
        if len(given) > limits.NAME_CHARACTERS:
            raise InputError(
                f"{name}: the name of column {number} is longer than the limit of "
                f"{limits.NAME_CHARACTERS:,} characters"
            )
        base = re.sub(r"[\x00-\x20\x7f\xa0]+", " ", unicodedata.normalize("NFC", given)).strip()
        if base == "*" or (base.startswith("^") and base.endswith("$")):
            base += "_"  # Polars would take the name for a pattern
        column = base = base or f"column_{number}"
        copy = 1
        while column.casefold() in names:
            copy += 1
            column = f"{base}_{copy}"
        names[column.casefold()] = column
    return list(names.values())


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column_\d+|Unnamed: \d+", name))


@lru_cache(maxsize=4 * limits.COLUMNS)
def words(name: str) -> str:
    """A name as lower-case words, less any bracketed remark: `moteID (hex)` is `mote id`."""
    bare = re.sub(r"\([^()]*\)|\[[^][]*\]", " ", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", bare)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|#", spaced)).casefold()


def says(name: str, pattern: str) -> bool:
    """Whether the name's words are the pattern. Of a nested name, the last part is enough."""
    last = re.split(r"\.(?=[^\W\d])", name)[-1]
    return any(re.fullmatch(pattern, words(part)) for part in (name, last))


def speaks_of_time(name: str) -> bool:
    return bool(_TIME.search(words(name)))


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text.strip("()[] ")))


def unit_in(name: str) -> str | None:
    """The unit in a name such as `Temp (°C)`, `Temp [°C]`, `Temp, °C` or `temp_degC`."""
    if square := re.search(r"\[([^][]*[^][\d][^][]*)\]", name):
        return square[1].strip()
    parts = [part.strip() for part in re.split(r"[(),]", name)[1:]]
    ending = re.findall(r"[ _](\S{2,}|[CF%])$", name.replace("_", " "))
    return next((part for part in parts + ending if is_unit(part) and part != "in"), None)


def resolve(given: Names, columns: Mapping[str, str], option: str) -> list[str]:
    """The columns that an option names. `columns` maps each known spelling to its column."""
    found: list[str] = []
    for text in listed(given):
        parts = text.split(",")
        while parts:
            # A name may hold commas itself, so the longest run of parts is tried first.
            for count in range(len(parts), 0, -1):
                if column := _lookup(",".join(parts[:count]), columns):
                    break
            else:
                known = some(columns.values(), 30)
                raise InputError(f"{option}: no column is named {parts[0]!r}; there are {known}")
            found.append(column)
            parts = parts[count:]
    return list(dict.fromkeys(found))


def _lookup(text: str, columns: Mapping[str, str]) -> str | None:
    wanted = unicodedata.normalize("NFC", text).strip()
    exact = [column for name, column in columns.items() if name.casefold() == wanted.casefold()]
    loose = {column for name, column in columns.items() if words(name) == wanted.casefold()}
    return exact[0] if exact else loose.pop() if len(loose) == 1 and wanted else None


def some(names: Iterable[str], most: int = 8) -> str:
    """The distinct names for a message, as in "a, b, c and 4 more"."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)
