"""How a kind of evidence declares the fields of a record."""

import math
from typing import NamedTuple


class Field(NamedTuple):
    """`off` is its value in a file that was stored before it existed."""

    type: str = "f8"
    off: float = 0
    is_limit: bool = False


NUMBER, TIME, COUNT, CODE, TRUTH = map(Field, ("f8", "i8", "i4", "i1", "?"))
# The size at which some evidence reaches 1. `--sensitivity` divides it, and infinity turns it off.
LIMIT = Field(off=math.inf, is_limit=True)
