"""Sixteen real lanes: the width at which kernels and layers are computed."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from motewatch.numerics.lanes import REAL, LanesType, call, compare, instruction, loader, shuffle

WIDTH = 16
_WIDE = LanesType(REAL, WIDTH)
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)

_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves the nearest integer, biased, in the low bits
# 2**f on [-1/2, 1/2], interpolated at Chebyshev points, highest power first.
_EXP2 = (
    7.072585949269224e-09,
    1.0208690299958306e-07,
    1.321544258792169e-06,
    1.5252657260200837e-05,
    0.0001540353044173605,
    0.0013333558230164974,
    0.009618129107606888,
    0.05550410866444772,
    0.24022650695910097,
    0.69314718055995,
    1.0,
)


def _of_one(gives: Any, emit: Callable[..., Any]) -> Any:
    """Make a Numba function of `emit(builder, lanes)`, which writes LLVM instructions."""
    return instruction(lambda _, a: (gives(_WIDE), lambda _, b, __, given: emit(b, *given)))


def _constant(value: float) -> Any:
    return _FLOATS([value] * WIDTH)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(compare(builder, ">", a, b), a, b)


def _fold(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    while half := lanes.type.count // 2:
        halves = (shuffle(builder, lanes, list(range(at, at + half))) for at in (0, half))
        lanes = combine(builder, *halves)
    return builder.extract_element(lanes, ir.IntType(32)(0))


def _exp2(builder: Any, power: Any) -> Any:
    """2**power for power <= 0, to 1e-15. It stops at 2**-800: subnormal products are slow."""
    power = _larger(builder, power, _constant(-800.0))
    rounded = builder.fadd(power, _constant(_ROUNDER))
    fraction = builder.fsub(power, builder.fsub(rounded, _constant(_ROUNDER)))
    value = _constant(_EXP2[0])
    for coefficient in _EXP2[1:]:
        value = call(builder, "fmuladd", value, fraction, _constant(coefficient))
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS([52] * WIDTH))
    return builder.fmul(value, builder.bitcast(exponent, _FLOATS))


@instruction
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c."""
    return _WIDE(*[_WIDE] * 3), lambda _, builder, __, given: call(builder, "fmuladd", *given)


load = loader(WIDTH)
splat = _of_one(_WIDE, lambda builder, a: a)  # one value in every lane
exp2 = _of_one(_WIDE, _exp2)
largest = _of_one(REAL, lambda builder, a: _fold(builder, a, _larger))
total = _of_one(REAL, lambda builder, a: _fold(builder, a, ir.IRBuilder.fadd))
