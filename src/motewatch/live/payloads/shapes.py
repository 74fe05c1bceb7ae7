"""The shapes of record that have been seen, each with what its fields mean."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec import json

from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.live.payloads.fields import Layout, Shape, shape_of
from motewatch.live.payloads.notices import battery_alarm
from motewatch.live.payloads.register import Register
from motewatch.live.payloads.survey import Survey
from motewatch.tables.messages.flat import OWN, Record
from motewatch.tables.messages.systems import ZIGBEE
from motewatch.tables.messages.topics import TEMPLATE, Origin
from motewatch.tables.messages.unpacking import is_packed
from motewatch.tables.options import ReadOptions

_REMEMBERED = 1_000


@dataclass(slots=True)
class Form:
    """A shape, and what is kept at hand to read its records quickly."""

    shape: Shape
    pivots: Layout | None  # if a field says what its value is of
    alarm: tuple[str, bool] | None
    is_surveyed: bool
    rows: dict[tuple[Origin, Any], int] = field(default_factory=dict)  # by origin and name

    @property
    def is_plain(self) -> bool:
        """Whether it has one time, one node, numbers, and nothing else."""
        shape = self.shape
        more = shape.texts or shape.carried or self.pivots or self.is_surveyed
        return not more and len(shape.time) == len(shape.node) == 1

    def pivoted(self, record: Record) -> Record:
        """With the value under the name of its quantity."""
        assert self.pivots
        quantity, value = self.pivots.quantity, self.pivots.value
        rest = {key: one for key, one in record.items() if key not in (quantity, value)}
        name = str(record[quantity])
        return rest | {OWN * (name in rest) + name: record[value]}


class Shapes:
    """`judged` lists the only channels that there may be, if a model settles that."""

    def __init__(
        self, options: ReadOptions, judged: Sequence[str] | None, register: Register
    ) -> None:
        self._options, self._judged, self._register = options, judged, register
        self._survey = Survey(options)
        self._documents: dict[tuple[Any, ...], Form | None] = {}
        self._records: dict[tuple[Any, ...], Form] = {}

    def of(self, document: Record, origin: Origin) -> Form | None:
        """None for one that must first be unpacked."""
        key = (
            *document,
            *map(type, document.values()),
            origin.system,
            origin.part,
            not origin.node,
        )
        if key not in self._documents:
            nested = any(isinstance(value, dict | list) for value in document.values())
            plain = origin.system in ("", ZIGBEE, TEMPLATE) and not origin.part
            packed = nested or not plain or is_packed(document)
            form = None if packed else self.of_flat(document, origin)
            _remember(self._documents, key, form)
        return self._documents[key]

    def of_flat(self, record: Record, origin: Origin) -> Form:
        key = (*record, *map(type, record.values()), origin.system, not origin.node)
        if key not in self._records:
            _remember(self._records, key, self._form(record, origin))
        return self._records[key]

    def surveyed(self, record: Record, form: Form, origin: Origin, look: bool = True) -> Form:
        """The form of a record, now that the survey has it too."""
        form.is_surveyed = self._survey.is_open(record, form.shape)
        if form.is_surveyed:
            self._adopt(record, self._survey.add(record, form.shape, origin.node, look))
        return self.of_flat(record, origin)

    def preview(self, records: Iterable[tuple[Record, Origin]]) -> None:
        seen = {}
        for record, origin in records:
            with suppress(InputError):
                if (form := self.of_flat(record, origin)).is_surveyed:
                    seen[(*record,)] = record, form.shape
                    self.surveyed(record, form, origin, look=False)
        for record, shape in seen.values():
            self._adopt(record, self._survey.conclude(record, shape))

    def _adopt(self, record: Record, layout: Layout | None) -> None:
        if layout:
            self._register.settle(_fact(record), json.encode(layout).decode())
            if layout.quantity:  # its pivoted records have the same time and node
                self._register.settle("layout", json.encode(layout[:2]).decode())
            self._documents.clear()
            self._records.clear()

    def _form(self, record: Record, origin: Origin) -> Form:
        most = limits.MESSAGE_CHANNELS
        if len(record) > 2 * most or not all(type(name) is str for name in record):
            raise InputError(f"it has over {2 * most} fields, or one with no name")
        if any(len(name) > limits.NAME_CHARACTERS for name in record):
            raise InputError(f"a name is past the limit of {limits.NAME_CHARACTERS} characters")
        layout = self._layout(record)
        shape = shape_of(record, origin, layout, self._options, self._judged)
        if len(shape.channels) > most and not self._options.channels:
            raise InputError(f"it is past the limit of {most} channels in one message")
        is_open = not (any(layout) or origin.system) and self._survey.is_open(record, shape)
        return Form(
            shape, layout if layout.quantity else None, battery_alarm(shape.carried), is_open
        )

    def _layout(self, record: Record) -> Layout:
        facts = self._register.facts
        layout = json.decode(facts.get(_fact(record)) or facts.get("layout", "[]"), type=Layout)
        return layout if {*layout.time, *layout.node} <= {*record, "topic"} else Layout()


def _fact(record: Record) -> str:
    return f"layout {json.encode(sorted(record)).decode()}"


def _remember(forms: dict[tuple[Any, ...], Any], key: tuple[Any, ...], form: Form | None) -> None:
    if len(forms) >= _REMEMBERED:
        forms.clear()
    forms[key] = form
