"""Numbers and users' text, spelt for C."""

import math
import re
import zlib

import numpy as np

from motewatch.errors import InputError

LARGEST = 1e18  # a float can hold the product of two of these


def single(value: float) -> str:
    """The shortest literal that reads back as the nearest float."""
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    _check_range(value)
    return f"{np.float32(value)!s}f"


def double(value: float) -> str:
    """The shortest literal that reads back as the same double, where doubles have 64 bits."""
    _check_range(value)
    return repr(float(value))


def _check_range(value: float) -> None:
    if abs(value) > float(np.finfo(np.float32).max):
        raise InputError(f"the model holds {value:g}, which no float can: use other units")


def text(value: str) -> str:
    """A string literal in which no character can end it, or make a trigraph or a comment."""
    plain = b" #%&()+,-.:;<=>[]^_|~"
    spelt = (
        chr(byte) if bytes([byte]).isalnum() or byte in plain else f"\\{byte:03o}"
        for byte in value.encode(errors="replace")
    )
    return f'"{"".join(spelt)}"'


def identifier(node: str) -> str:
    """A C name for a node. Nodes whose ids differ only in case or signs get different ones."""
    plain = "_".join(re.findall("[a-z0-9]+", node.lower()[:24]))
    if plain == node:
        return f"node_{plain}"
    return "_".join(filter(None, ["node", plain, f"{zlib.crc32(text(node).encode()):08x}"]))


def checked_name(name: str) -> str:
    """The prefix of a model's files and C names."""
    if not re.fullmatch("(?!mw(_|$))[a-z][a-z0-9_]{0,39}", name):
        raise InputError(
            f"{name!r} cannot name a model in C: use up to 40 small letters, digits and "
            "underscores, beginning with a letter and not with the runtime's mw_"
        )
    return name
