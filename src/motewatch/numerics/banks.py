"""Eight records at once, so that a loop with a memory can follow eight series side by side.

Each field of a bank is lanes. Where a plain loop would say `if test: record.field = value`, this
says `only(bank, test).field = value`. A bank is true if it has any lane left.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from motewatch.numerics.lanes import TRUTH, WHOLE, LanesType, instruction, loader, some

LANES = 8
Bank = Any  # in annotations
_TRUTHS, _PLACES = LanesType(TRUTH, LANES), LanesType(WHOLE, LANES)
_NUMBERS = [ir.IntType(32)(lane) for lane in range(LANES)]

load = loader(LANES)


class _BankType(types.Type):
    def __init__(self, record: Any) -> None:
        self.fields = {name: LanesType(record.typeof(name), LANES) for name in record.fields}
        super().__init__(f"Bank({record})")

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return "Bank", (self._code,)


@register_model(_BankType)
class _Model(models.PrimitiveModel):
    """Where the fields lie on the stack, and the lanes that may be written."""

    def __init__(self, manager: Any, bank: _BankType) -> None:
        *fields, truths = (
            manager.lookup(lanes).get_value_type() for lanes in (*bank.fields.values(), _TRUTHS)
        )
        parts = [ir.LiteralStructType(fields).as_pointer(), truths]
        super().__init__(manager, bank, ir.LiteralStructType(parts))


@infer_getattr
class _Fields(AttributeTemplate):
    key = _BankType

    def generic_resolve(self, bank: _BankType, name: str) -> Any:
        return bank.fields.get(name)


def _field(builder: Any, kind: _BankType, bank: Any, name: str) -> Any:
    place = list(kind.fields).index(name)
    return cgutils.gep_inbounds(builder, builder.extract_value(bank, 0), 0, place)


@lower_getattr_generic(_BankType)
def _get(context: Any, builder: Any, kind: _BankType, bank: Any, name: str) -> Any:
    return builder.load(_field(builder, kind, bank, name))


@lower_setattr_generic(_BankType)
def _set(context: Any, builder: Any, signature: Any, operands: Any, name: str) -> None:
    (kind, given), (bank, value) = signature.args, operands
    field = _field(builder, kind, bank, name)
    value = context.cast(builder, value, given, kind.fields[name])
    builder.store(builder.select(builder.extract_value(bank, 1), value, builder.load(field)), field)


type_callable(bool)(lambda _: lambda bank: TRUTH if isinstance(bank, _BankType) else None)
lower_builtin(bool, _BankType)(lambda _, b, __, banks: some(b, b.extract_value(banks[0], 1)))


@instruction
def only(_: Any, bank: Any, test: Any) -> Any:
    """The same records, of which only those that pass the test can be changed."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> Any:
        open_ = builder.and_(builder.extract_value(operands[0], 1), operands[1])
        return builder.insert_value(operands[0], open_, 1)

    return bank(bank, _TRUTHS), generate


@instruction
def each(_: Any, number: Any) -> Any:
    """One number in every lane."""
    lanes = LanesType(number, LANES)
    return lanes(lanes), lambda _, __, ___, operands: operands[0]


@instruction
def lane_numbers(_: Any) -> Any:
    return _PLACES(), lambda context, *_: context.get_value_type(_PLACES)(list(range(LANES)))


def _items(context: Any, builder: Any, kind: Any, array: Any, places: Any) -> list[Any]:
    """Where each lane's item of a C-ordered array is."""
    assert kind.layout == "C"
    start = context.make_array(kind)(context, builder, array).data
    return [builder.gep(start, [builder.extract_element(places, lane)]) for lane in _NUMBERS]


def _part(context: Any, builder: Any, kind: Any, item: Any, name: str | None) -> Any:
    """The address of a record's field, or of a number itself."""
    if name is None:
        return item
    stored = context.get_data_type(kind.dtype.typeof(name))
    return cgutils.get_record_member(builder, item, kind.dtype.offset(name), stored)


def _resized(builder: Any, vector: Any, element: Any) -> Any:
    """Between the types that records store and the widest ones, which lanes hold."""
    given, wanted = vector.type.element, ir.VectorType(element, LANES)
    if not isinstance(given, ir.IntType):
        return (builder.fpext if given == ir.FloatType() else builder.fptrunc)(vector, wanted)
    widen = builder.zext if given.width == 1 else builder.sext
    return (widen if given.width < element.width else builder.trunc)(vector, wanted)


@instruction
def gather(_: Any, array: Any, places: Any) -> Any:
    """`array.flat[places]`: lanes of its numbers, or a bank of copies of its records.

    Fields that are never used are never read. Plain loads beat the processors' own gathers.
    """
    records = isinstance(array.dtype, types.Record)
    result = _BankType(array.dtype) if records else LanesType(array.dtype, LANES)

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> Any:
        items = _items(context, builder, array, *operands)

        def column(lanes: Any, name: str | None = None) -> Any:
            values = [builder.load(_part(context, builder, array, p, name), align=1) for p in items]
            vector = ir.VectorType(values[0].type, LANES)(None)
            for lane, value in zip(_NUMBERS, values, strict=True):
                vector = builder.insert_element(vector, value, lane)
            return _resized(builder, vector, context.get_value_type(lanes).element)

        if not isinstance(result, _BankType):
            return column(result)
        layout = context.get_value_type(result)
        fields = cgutils.alloca_once(builder, layout.elements[0].pointee)
        bank = builder.insert_value(layout([None, [True] * LANES]), fields, 0)
        for name, lanes in result.fields.items():
            builder.store(column(lanes, name), _field(builder, result, bank, name))
        return bank

    return result(array, _PLACES), generate


@instruction
def scatter(_: Any, array: Any, places: Any, bank: Any) -> Any:
    """The reverse of `gather`, for the lanes that a bank has left."""

    def generate(context: Any, builder: Any, _: Any, operands: Any) -> None:
        records, columns = operands[2], {}
        for name in bank.fields:
            stored = context.get_data_type(array.dtype.typeof(name))
            columns[name] = _resized(builder, _get(context, builder, bank, records, name), stored)
        open_, items = (
            builder.extract_value(records, 1),
            _items(context, builder, array, *operands[:2]),
        )
        for lane, item in zip(_NUMBERS, items, strict=True):
            with builder.if_then(builder.extract_element(open_, lane), likely=True):
                for name, column in columns.items():
                    address = _part(context, builder, array, item, name)
                    builder.store(builder.extract_element(column, lane), address, align=1)

    return types.void(array, _PLACES, bank), generate
