"""Names and units as the Climate and Forecast (CF) conventions want them."""

import re
import unicodedata
from collections.abc import Iterable

from motewatch.errors import require

_LONGEST = 200  # characters in a name

# What loggers write, where UDUNITS does not know it or takes it for something else: C is a coulomb.
_UNITS = {
    r"(?:[°º] ?|deg(?:rees?)?[ _]?)?C|℃|celsius": "degree_Celsius",
    r"(?:[°º] ?|deg(?:rees?)?[ _]?)?F|℉|fahrenheit": "degree_Fahrenheit",
    r"[°º]|deg(?:rees?)?(?:[ _]?T)?": "degree",
    r"% ?(?:RH|sat)?": "percent",
    r"(?-i:mb)": "mbar",
    r"mph": "mile/hour",
    r"kph|km/h": "km/hour",
    r"kts?|kn": "knot",
    r"wh": "W h",
    r"kwh": "kW h",
    r"ph|psu|ntu|fnu|ppt": "",  # scales of their own, and parts per thousand or per trillion
}


def cf_unit(unit: str) -> str | None:
    """The unit as UDUNITS spells it, if it has one of that meaning."""
    known = (name for pattern, name in _UNITS.items() if re.fullmatch(pattern, unit, re.I))
    spelt = next(known, unicodedata.normalize("NFKC", unit).replace("μ", "u"))
    units = require("cf_units", "netcdf")
    try:
        with units.suppress_errors():
            parsed = units.Unit(spelt)
    except ValueError:
        return None
    return spelt if parsed.is_udunits() and not parsed.is_time_reference() else None


def cf_names(names: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """A name of letters, digits and underscores for each, distinct in any letter case."""
    used, found = {name.lower() for name in taken}, {}
    for name in names:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        base = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:_LONGEST]
        spelt = base = base if base[:1].isalpha() else f"column_{base}".rstrip("_")
        copy = 1
        while spelt.lower() in used:
            spelt = f"{base}_{(copy := copy + 1)}"
        used.add(spelt.lower())
        found[name] = spelt
    return found
