"""The records that the compiled engine reads and writes, one for each sensor."""

import numpy as np

from motewatch.detect.evidence.fields import Field
from motewatch.detect.evidence.rules import EVIDENCE


def _record(**types: str) -> np.dtype:
    return np.dtype(list(types.items()), align=True)


def _declared(record: str) -> dict[str, Field]:
    fields = {name: f for kind in EVIDENCE for name, f in getattr(kind, record, {}).items()}
    return dict(sorted(fields.items(), key=lambda item: -np.dtype(item[1].type).itemsize))


_PROFILE, _MEMORY = _declared("PROFILE"), _declared("MEMORY")
LIMITS = [name for name, field in _PROFILE.items() if field.is_limit]
OFF = {name: field.off for name, field in (_PROFILE | _MEMORY).items()}

# What is learnt; and what is remembered from one reading to the next, all zeros before the first.
PROFILE = _record(**{name: field.type for name, field in _PROFILE.items()})
MEMORY = _record(**{name: field.type for name, field in _MEMORY.items()})

# How a distance from a node's joint boundary becomes evidence; see `joint/scoring.py`.
JOINT = _record(ceiling="f8", typical="f8", limit="f8")

# What a neighbour's value says of this node's: bias + gain × value.
# The misfit is relative to the best neighbour's; NaN says nothing.
LINK = _record(bias="f8", gain="f8", misfit="f8")

# What is said of one channel of one reading.
VERDICT = _record(expected="f8", since="i8", score="f4", roughness="f4", flag="i1", kind="i1")
