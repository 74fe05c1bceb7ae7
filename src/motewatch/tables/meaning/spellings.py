"""One name for a column that several files spell differently."""

import re
from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher

from motewatch.tables import limits
from motewatch.tables.names import is_unnamed, tidy, words

_SERIAL = re.compile(r"[\s,]*(?:(?:\w+ )?(?:S/N|serial)\W*\d+|#\d{5,})", re.I)
_PORT = re.compile(r"\b(port|channel|ch|input)\W{0,2}\d", re.I)
_FROM_SERIAL = re.compile(r"[\s,(]*(?:\w+ )?(?:S/N|serial)\W*\d.*", re.I)


def common_spellings(headers: Mapping[tuple[str, ...], int]) -> dict[str, str]:
    """Map every name to the one it goes by, given the headers and how many files have each.

    Names that differ in letter case, punctuation or a logger's serial number are one. So are
    names a slip of the hand apart that stand in the same place. Names in one header never are.
    """
    files: Counter[str] = Counter()
    homes: dict[str, set[int]] = {}
    places: dict[str, set[tuple[int, int]]] = {}
    bare: dict[str, str] = {}
    for number, (header, count) in enumerate(headers.items()):
        bare |= _without_serials(header)
        for index, name in enumerate(header):
            files[name] += count
            homes.setdefault(name, set()).add(number)
            places.setdefault(name, set()).add((len(header), index))

    common: dict[str, str] = {}
    by_letters: dict[str, list[str]] = {}
    by_place: dict[tuple[int, int], list[str]] = {}
    for name, _ in files.most_common():
        neighbours = [other for place in places[name] for other in by_place.get(place, [])[:20]]
        alike = by_letters.get(_letters(bare[name]), []) + [n for n in neighbours if _slip(name, n)]
        common[name] = next((n for n in alike if homes[n].isdisjoint(homes[name])), name)
        homes[common[name]] |= homes[name]
        if common[name] == name:
            by_letters.setdefault(_letters(bare[name]), []).append(name)
            for place in places[name]:
                by_place.setdefault(place, []).append(name)

    # A name that now stands for several loggers must not keep the serial number of one.
    shared = {to for name, to in common.items() if name != to}
    short = {name: bare[name] for name in shared}
    uses = Counter([*short.values(), *(set(common.values()) - shared)])
    return {
        n: short[to] if short.get(to) and uses[short[to]] == 1 else to for n, to in common.items()
    }


def changes_columns(row: list[str], header: list[str]) -> bool:
    """Whether a row below the header is another header, which names other columns."""
    said, named = ([n for n in line if n and not is_unnamed(n)] for line in (row, header))
    if len(said) < 2 or not all(re.search(r"[^\W\d]|#", name) for name in said):
        return False
    if max(map(len, said)) > limits.NAME_CHARACTERS or _letters(said[0]) not in map(
        _letters, named
    ):
        return False
    alike = (
        _letters(a) == _letters(b) or _slip(a, b)
        for a, b in zip(tidy("", said), named, strict=False)
    )
    # A header that was cut short differs only in its last name.
    return len(said) > len(named) or not all(list(alike)[: None if len(said) == len(named) else -1])


def _without_serials(header: tuple[str, ...]) -> dict[str, str]:
    """Names less their serial numbers. What follows those stays if it tells of a port."""
    cut = {name: _FROM_SERIAL.sub("", name) for name in header}
    uses = Counter(cut.values())
    return {
        name: re.sub(r"\([\s,]+", "(", _SERIAL.sub("", name)).replace("()", "").strip()
        if uses[short] > 1 or _PORT.search(name, len(short))
        else short
        for name, short in cut.items()
    }


def _letters(name: str) -> str:
    return re.sub(r"[\s_()\[\],]|[-.](?!\d)", "", _SERIAL.sub("", name)).casefold()


def _slip(name: str, other: str) -> bool:
    """`Tepmrature` is a slip for `Temperature`. `temp_min` and `nitrite` are no slips."""
    ours, theirs = words(name).split(), words(other).split()
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    remarks = [re.findall(r"[(\[].*", text) for text in (name, other)]
    if len(ours) != len(theirs) or len(differing) != 1 or remarks[0] != remarks[1]:
        return False
    a, b = differing[0]
    changed = (Counter(a) - Counter(b)).total() + (Counter(b) - Counter(a)).total()
    allowed = 2 if min(len(a), len(b)) >= 9 else 1
    return (
        min(len(a), len(b)) >= 6
        and a.isalpha()
        and (a[0], a[-1]) == (b[0], b[-1])
        and changed <= allowed
        and SequenceMatcher(None, a, b).ratio() >= 0.8
    )
