"""Numba values that hold several numbers, or truths, in SIMD registers.

Left to itself LLVM vectorises one plain loop at a time, through memory. With lanes a whole
calculation stays in registers, and the order of its arithmetic is fixed. LLVM splits them to fit
the processor at hand. Operators, `abs`, `min` and `max` work lane by lane, and give
the bits that they give for one number. A plain number stands for itself in every lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

Lanes = Any  # in annotations
# Each kind widens to the next.
TRUTH, WHOLE, SINGLE, REAL = _KINDS = types.boolean, types.int64, types.float32, types.float64


class LanesType(types.Type):
    def __init__(self, kind: Any, width: int) -> None:
        self.kind, self.width = kind_of(kind), width
        super().__init__(f"Lanes({self.kind}, {width})")

    def unify(self, context: Any, other: Any) -> Any:
        return common(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return context.can_convert(TRUTH, WHOLE) if common(self, other) == self else None


def kind_of(numba_type: Any) -> Any:
    """What lanes hold of a number of this type, or None."""
    if isinstance(numba_type, LanesType):
        return numba_type.kind
    if numba_type == SINGLE:
        return SINGLE
    families = (types.Boolean, TRUTH), (types.Integer, WHOLE), (types.Float, REAL)
    return next((kind for family, kind in families if isinstance(numba_type, family)), None)


def common(*operands: Any, least: Any = TRUTH) -> LanesType | None:
    """The lanes that can hold all the operands, if one of them is lanes."""
    widths = {operand.width for operand in operands if isinstance(operand, LanesType)}
    kinds = [least, *map(kind_of, operands)]
    if len(widths) != 1 or None in kinds:
        return None
    return LanesType(max(kinds, key=_KINDS.index), *widths)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.kind).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def instruction(definition: Callable[..., Any]) -> Any:
    """`intrinsic`, untyped: callers do not pass the definition's first argument."""
    return intrinsic(definition)


def shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), len(order))(order))


def call(builder: Any, name: str, *operands: Any) -> Any:
    """One of LLVM's functions of real lanes."""
    vector = operands[0].type
    kind, name = (
        ir.FunctionType(vector, [vector] * len(operands)),
        f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}",
    )
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@lower_cast(types.Boolean, LanesType)
@lower_cast(types.Number, LanesType)
def _spread(context: Any, builder: Any, source: Any, lanes: LanesType, value: Any) -> Any:
    empty = context.get_value_type(lanes)(None)
    value = context.cast(builder, value, source, lanes.kind)
    return shuffle(
        builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * lanes.width
    )


@lower_cast(LanesType, LanesType)
def _widen(context: Any, builder: Any, source: LanesType, lanes: LanesType, value: Any) -> Any:
    if source.kind == TRUTH:
        value = builder.zext(value, ir.VectorType(ir.IntType(64), lanes.width))
    return builder.sitofp(value, context.get_value_type(lanes)) if lanes.kind == REAL else value


def _define(
    symbol: Any, emit: Callable[..., Any], count: int = 2, least: Any = WHOLE, gives: Any = None
) -> None:
    """Make `symbol` work on lanes, by `emit(builder, *operands)`, which writes LLVM's code."""

    def signature(*operands: Any) -> Any:
        lanes = common(*operands, least=least)
        return lanes and LanesType(gives or lanes.kind, lanes.width)(*[lanes] * count)

    typer = (lambda a: signature(a)) if count == 1 else (lambda a, b: signature(a, b))
    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, *[LanesType] * count)(lambda _, builder, __, given: emit(builder, *given))


def _is_real(lanes: Any) -> bool:
    return not isinstance(lanes.type.element, ir.IntType)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, *b: getattr(builder, "f" * _is_real(a) + name)(a, *b)


def compare(builder: Any, sign: str, a: Any, b: Any) -> Any:
    if not _is_real(a):
        return builder.icmp_signed(sign, a, b)
    return (builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered)(sign, a, b)


for _name in "add", "sub", "mul":
    _define(getattr(operator, _name), _arithmetic(_name))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_name))
for _name, _sign in dict(lt="<", le="<=", gt=">", ge=">=", eq="==", ne="!=").items():  # noqa: C408
    _define(getattr(operator, _name), lambda b, x, y, s=_sign: compare(b, s, x, y), gives=TRUTH)
_define(operator.neg, _arithmetic("neg"), 1)
_define(operator.truediv, ir.IRBuilder.fdiv, least=REAL)
_define(min, lambda builder, a, b: builder.select(compare(builder, "<", b, a), b, a))
_define(max, lambda builder, a, b: builder.select(compare(builder, ">", b, a), b, a))
_define(abs, lambda builder, a: call(builder, "fabs", a), 1, REAL)


@instruction
def where(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    lanes: Any = common(test, then, otherwise)
    return lanes(test, lanes, lanes), lambda _, builder, __, operands: builder.select(*operands)


def _address(context: Any, builder: Any, array_type: Any, array: Any, *place: Any) -> Any:
    offset, to = place
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), to.as_pointer())


def spreader(kind: Any, width: int) -> Any:
    """`splat(value)`: one value in so many lanes."""
    lanes = LanesType(kind, width)
    return instruction(lambda _, value: (lanes(lanes), lambda _, builder, __, given: given[0]))


def loader(width: int) -> Any:
    """`load(array, offset)`: so many values from a flat offset into a C-ordered array."""

    def load(_: Any, array: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            vector = context.get_value_type(signature.return_type)
            address = _address(context, builder, array, *operands, vector)
            return builder.load(address, align=8, typ=vector)

        return LanesType(array.dtype, width)(array, WHOLE), generate

    return instruction(load)


@instruction
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at a flat offset, which may lie beyond the array."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> None:
        address, flag = _address(context, builder, array, *operands, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(2), flag(1)])  # to read, into level 2, data

    return types.void(array, WHOLE), generate


@instruction
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> None:
        *place, vector = operands
        builder.store(vector, _address(context, builder, array, *place, vector.type), align=8)

    return types.void(array, WHOLE, LanesType(array.dtype, lanes.width)), generate
