"""A Numba value of 16 float64 lanes, held in SIMD registers.

Left to itself LLVM vectorises one loop at a time, through memory. With `Lanes` a whole kernel
evaluation stays in registers for any number of columns, and the order of arithmetic is fixed.
LLVM splits the vector to fit the processor at hand. ``+``, ``-`` and ``*`` work lane by lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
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


class _Lanes(types.Type):
    pass


Lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _intrinsic(definition: Callable[..., Any]) -> Any:
    """`intrinsic`, untyped: callers do not pass the definition's first argument."""
    return intrinsic(definition)


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a Numba function of `emit(builder, *operands)`, which writes LLVM instructions."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, operands: Any) -> Any:
            return emit(builder, *operands)

        by_count: list[Any] = [
            lambda _, a: (signature, generate),
            lambda _, a, b: (signature, generate),
            lambda _, a, b, c: (signature, generate),
        ]
        return _intrinsic(by_count[len(signature.args) - 1])

    return define


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


@_intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 16 values from a flat offset into a C-ordered float64 array."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, array, *operands), align=8, typ=_FLOATS)

    return Lanes(array, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, array, *operands[:2]), align=8)

    return types.void(array, types.intp, Lanes), generate


def _shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(lanes, lanes, mask)


def _constant(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * WIDTH)


def _fma(builder: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    name = f"llvm.fmuladd.v{WIDTH}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    while half := lanes.type.count // 2:
        halves = (_shuffle(builder, lanes, list(range(at, at + half))) for at in (0, half))
        lanes = combine(builder, *halves)
    return builder.extract_element(lanes, ir.IntType(32)(0))


@_instruction(Lanes(types.float64))
def splat(builder: Any, value: Any) -> Any:
    """One value in every lane."""
    first = builder.insert_element(_constant(0.0), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * WIDTH)


@_instruction(Lanes(Lanes))
def exp2(builder: Any, power: Any) -> Any:
    """2**power for power <= 0, to 1e-15. It stops at 2**-800: subnormal products are slow."""
    power = _larger(builder, power, _constant(-800.0))
    rounded = builder.fadd(power, _constant(_ROUNDER))
    fraction = builder.fsub(power, builder.fsub(rounded, _constant(_ROUNDER)))
    value = _constant(_EXP2[0])
    for coefficient in _EXP2[1:]:
        value = _fma(builder, value, fraction, _constant(coefficient))
    exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _INTEGERS([52] * WIDTH))
    return builder.fmul(value, builder.bitcast(exponent, _FLOATS))


@_instruction(Lanes(Lanes, Lanes, Lanes))
def where_positive(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, _constant(0.0)), then, otherwise)


fma = _instruction(Lanes(Lanes, Lanes, Lanes))(_fma)
larger = _instruction(Lanes(Lanes, Lanes))(_larger)
largest = _instruction(types.float64(Lanes))(lambda builder, a: _fold(builder, a, _larger))
total = _instruction(types.float64(Lanes))(lambda builder, a: _fold(builder, a, ir.IRBuilder.fadd))


def _define_operator(symbol: Callable[..., Any], emit: Callable[..., Any]) -> None:
    apply = _instruction(Lanes(Lanes, Lanes))(emit)
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == Lanes else None)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
