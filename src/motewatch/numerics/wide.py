"""Sixteen real lanes: the width at which kernels and layers are computed.

`fma`, `exp2` and `total` take lanes of any width, in single precision too.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

from motewatch.numerics.lanes import (
    REAL,
    call,
    common,
    compare,
    instruction,
    loader,
    shuffle,
    spreader,
)

WIDTH = 16


class _Precision(NamedTuple):
    bits: int
    mantissa: int  # bits
    least_power: float  # `exp2` stops here, since products with subnormal numbers are slow
    powers: tuple[float, ...]  # 2**f on [-1/2, 1/2], interpolated at Chebyshev points


_DOUBLE = _Precision(
    64,
    52,
    -800.0,
    (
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
    ),
)
_SINGLE = _Precision(
    32, 23, -80.0, (0.0013390863, 0.009676032, 0.05550357, 0.24022107, 0.6931472, 1.0000001)
)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(compare(builder, ">", a, b), a, b)


def _folding(combine: Callable[..., Any]) -> Any:
    """A Numba function that makes one number of all lanes, by `combine(builder, a, b)`."""

    def emit(_: Any, builder: Any, __: Any, given: Any) -> Any:
        (lanes,) = given
        while half := lanes.type.count // 2:
            halves = (shuffle(builder, lanes, list(range(at, at + half))) for at in (0, half))
            lanes = combine(builder, *halves)
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return instruction(lambda _, lanes: (lanes.kind(lanes), emit))


@instruction
def exp2(_: Any, lanes: Any) -> Any:
    """2**power for power <= 0: to 1e-15, or in single precision to 4e-7."""
    bits, mantissa, least, powers = _DOUBLE if lanes.kind == REAL else _SINGLE
    integers = ir.VectorType(ir.IntType(bits), lanes.width)
    bias = 2 ** (bits - mantissa - 2) - 1

    def emit(_: Any, builder: Any, __: Any, given: Any) -> Any:
        reals = given[0].type
        # Adding the rounder leaves the nearest integer, biased, in the low bits.
        rounder, floor, value, *coefficients = (
            reals([each] * lanes.width) for each in (1.5 * 2**mantissa + bias, least, *powers)
        )
        power = _larger(builder, given[0], floor)
        rounded = builder.fadd(power, rounder)
        fraction = builder.fsub(power, builder.fsub(rounded, rounder))
        for coefficient in coefficients:
            value = call(builder, "fmuladd", value, fraction, coefficient)
        whole = builder.shl(builder.bitcast(rounded, integers), integers([mantissa] * lanes.width))
        return builder.fmul(value, builder.bitcast(whole, reals))

    return lanes(lanes), emit


@instruction
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c."""
    lanes: Any = common(a, b, c)
    return lanes(*[lanes] * 3), lambda _, builder, __, given: call(builder, "fmuladd", *given)


splat = spreader(REAL, WIDTH)
load = loader(WIDTH)
largest = _folding(_larger)
total = _folding(ir.IRBuilder.fadd)
