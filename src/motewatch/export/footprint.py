"""The most flash and RAM that an export takes, worked out with no cross compiler."""

from typing import NamedTuple

from motewatch.export.device import Device
from motewatch.export.records import record_size
from motewatch.export.scorer import scorer_of
from motewatch.export.sources import parts_of


class Footprint(NamedTuple):
    flash: int
    ram: int  # the state, the caller's values and the deepest stack


class _Target(NamedTuple):
    double: int  # bytes
    code: dict[
        str, int
    ]  # of each part or rule at -Os, with the library functions that it brings in
    stack: dict[str, int]  # the deepest that a call to each part goes, besides its arrays


# The tests hold these against the real toolchains. "input" carries the arithmetic that all share.
# For a Cortex-M they are those of an M0, whose code is the longest.
TARGETS = {
    "avr": _Target(
        double=4,
        code={"input": 1780, "evidence": 4930, "node": 420, "together": 900, "boundary": 0}
        | {"rbf": 830, "polynomial": 100, "waves": 620, "deep": 800, "online": 1400}
        | {"residuals": 2400, "ANGLES": 250, "RATIOS": 300, "COUNTERS": 100, "RANGES": 90},
        stack={"input": 110, "evidence": 180},
    ),
    "cortex-m": _Target(
        double=8,
        code={"input": 6500, "evidence": 4400, "node": 500, "together": 500, "boundary": 0}
        | {"rbf": 3100, "polynomial": 200, "waves": 5200, "deep": 900, "online": 2700}
        | {"residuals": 1500, "ANGLES": 130, "RATIOS": 220, "COUNTERS": 50, "RANGES": 90},
        stack={"input": 260, "evidence": 340},
    ),
}
_LAYER = 80  # code that calls one layer
_VERDICT = 8
_JOINT, _JOINED = 20, 8  # RAM for a node's boundary, and for each channel that it takes
_RESIDUAL = 44  # more for each, where it is around residuals
_PICK = 24  # code that copies one channel, where a boundary takes only some


def footprint(device: Device, target: str) -> Footprint:
    """Upper estimates, in bytes, of what the export adds to a firmware."""
    chip, scorer, channels = TARGETS[target], scorer_of(device), len(device.channels)
    parts = parts_of(device, scorer)
    flash = sum(chip.code[part] for part in parts) + channels * chip.double
    ram = max(chip.stack.get(part, 0) for part in parts) + channels * (chip.double + 4)
    if device.node:
        flash += sum(chip.code[rule] for rule, needed in device.node.features.items() if needed)
        flash += channels * record_size("profile")
        ram += channels * (_VERDICT + record_size("memory"))
    if scorer:
        flash += 4 * sum(map(len, scorer.tables.values())) + _LAYER * len(scorer.rows)
        width = len(device.columns)
        flash += _PICK * width * (width < channels and not device.node)
        if device.node:
            ram += _JOINT + width * (_JOINED + _RESIDUAL * bool(device.relations))
        ram += 4 * sum(scorer.rows.values()) + (20 + 8 * scorer.width) * bool(device.learning)
    return Footprint(flash, ram)
