"""The runtime's codes, constants and structs, taken from the engine so that they cannot drift."""

import math
import re
import zlib
from collections import Counter
from functools import cache
from importlib.resources import files

import numpy as np

from motewatch.boundary import heads, waves
from motewatch.detect import codes
from motewatch.detect.evidence import rules
from motewatch.detect.joint import residuals, scoring, strangeness
from motewatch.detect.records import MEMORY, PROFILE
from motewatch.export.literals import LARGEST, single, text
from motewatch.numerics import online

_DECAY_STEPS = 16
# Beside what is learnt: BAND × step, how far rounding may move a value, the size from which a
# jump is held, that up to which an amount is plausible, and that up to which nothing fails.
_DERIVED = ("band", "blur", "held", "plausible", "unsure")


@cache
def runtime() -> dict[str, str]:
    """The fixed files, by name."""
    folder = files("motewatch.export") / "runtime"
    return {file.name: file.read_text("utf-8") for file in sorted(folder.iterdir(), key=str)}


@cache
def constants() -> dict[str, str]:
    """Every code, and each number of the engine that the runtime names, without its MW_."""
    named = set(re.findall(r"\bMW_(\w+)", "".join(runtime().values())))
    modules = (rules, *rules.ON_A_MOTE, residuals, scoring, strangeness, online, heads, waves)
    known = {name: value for module in modules for name, value in vars(module).items()}
    numbers = {name: known[name] for name in sorted(named & set(known) - set(vars(codes)))}
    numbers |= {"LARGEST": LARGEST, "DECAY_RATE": _DECAY_STEPS / math.log(2)}
    parabola = np.polynomial.Chebyshev.interpolate(
        lambda x: 2 ** (-x / _DECAY_STEPS), 2, [-0.5, 0.5]
    )
    powers = parabola.convert(kind=np.polynomial.Polynomial).coef
    numbers |= {f"DECAY_{power}": value for power, value in enumerate(powers)}
    decays = (single(2 ** (-step / _DECAY_STEPS)) for step in range(_DECAY_STEPS))
    return (
        {name: str(code) for name, code in vars(codes).items() if isinstance(code, int)}
        | {"KINDS": "{" + ", ".join(map(text, codes.KINDS)) + "}"}
        | {name: f"({single(value)})" for name, value in numbers.items()}
        | {"DECAY_STEPS": str(_DECAY_STEPS), "DECAYS": "{" + ", ".join(decays) + "}"}
    )


@cache
def records() -> dict[str, dict[str, str]]:
    """The C type of each field that the runtime uses. The neighbours' fields take no room.

    The most used come first, where an AVR reaches them with fewer instructions.
    """
    source = "".join(runtime().values())
    profile = Counter(re.findall(r"(?:PROFILE\(|profile->)(\w+)", source))
    memory = re.findall(r"memory->(\w+)", source)
    known = (*(PROFILE.names or ()), *_DERIVED)
    kept = [name for name in MEMORY.names or () if name in memory]
    return {
        "profile": {name: "float" for name, _ in profile.most_common() if name in known},
        "memory": {name: "float" for name in kept if MEMORY[name].itemsize > 1}
        | {name: "int8_t" for name in kept if MEMORY[name].itemsize == 1},
    }


def edition() -> int:
    """A checksum of the runtime, by which a model left from another release refuses to compile."""
    return zlib.crc32(repr((runtime(), constants(), records())).encode())


def record_size(record: str) -> int:
    """The most bytes that a struct takes."""
    size = sum(4 if kind == "float" else 1 for kind in records()[record].values())
    return size + -size % 4
