"""The records that the compiled engine reads and writes, one for each sensor."""

from types import ModuleType

import numpy as np

from motewatch.detect.evidence.rules import EVIDENCE, ON_A_MOTE
from motewatch.detect.evidence.shared.fields import Field


def _record(**types: str) -> np.dtype:
    return np.dtype(list(types.items()), align=True)


def _declared(record: str, kinds: tuple[ModuleType, ...] = EVIDENCE) -> dict[str, Field]:
    fields = {name: f for kind in kinds for name, f in getattr(kind, record, {}).items()}
    return dict(sorted(fields.items(), key=lambda item: -np.dtype(item[1].type).base.itemsize))


_PROFILE, _MEMORY = _declared("PROFILE"), _declared("MEMORY")
LIMITS = [name for name, field in _PROFILE.items() if field.is_limit]
NOT_ON_A_MOTE = [name for name in _PROFILE if name not in _declared("PROFILE", ON_A_MOTE)]
OFF = {name: field.off for name, field in (_MEMORY | _PROFILE).items()}

# What is learnt; and what is remembered from one reading to the next, all zeros before the first.
PROFILE = _record(**{name: field.type for name, field in _PROFILE.items()})
MEMORY = _record(**{name: field.type for name, field in _MEMORY.items()})


def blank_profiles(*shape: int) -> np.ndarray:
    """With all evidence off."""
    profiles = np.empty(shape, PROFILE)
    profiles[...] = tuple(OFF[name] for name in _PROFILE)
    return profiles


# How a distance from a node's joint boundary becomes evidence; see `joint/strangeness.py`.
# If `by_blame`, how far the blamed channel stands out takes the place of the distance.
JOINT = _record(ceiling="f8", typical="f8", limit="f8", by_blame="?")

# What a neighbour's value says of this node's: bias + gain × value.
# The misfit is relative to the best neighbour's; NaN says nothing.
LINK = _record(bias="f8", gain="f8", misfit="f8")

# What is said of one channel of one reading.
VERDICT = _record(
    expected="f8",
    since="i8",  # the likely onset of its run of flags
    score="f4",
    roughness="f4",
    departure="f4",  # from what its own past leads to expect, whether it passes or not
    repeats="i1",
    flag="i1",
    kind="i1",
    only_jumped="?",  # whether it would pass if its jump were believed
)


def opaque(cells: np.ndarray) -> np.ndarray:
    """VERDICT records as plain bytes, for copying: NumPy copies records field by field."""
    return cells.view(f"V{VERDICT.itemsize}")
