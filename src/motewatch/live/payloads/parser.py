"""From messages to a batch of readings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np

from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live.payloads import decoding, notices
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.fields import Shape
from motewatch.live.payloads.naming import Namer
from motewatch.live.payloads.notices import Notice
from motewatch.live.payloads.register import Register
from motewatch.live.payloads.shapes import Form, Shapes
from motewatch.live.payloads.times import TimeParser
from motewatch.live.payloads.values import measure
from motewatch.tables.messages.flat import Record, enveloped
from motewatch.tables.messages.systems import PassedOver
from motewatch.tables.messages.topics import Origin, Topics
from motewatch.tables.messages.unpacking import records_of
from motewatch.tables.names import some
from motewatch.tables.options import ReadOptions, listed

_NOWHERE = Origin()
_RETAINED = "it is retained and states no time, so its age is unknown"
PREVIEW = 1_000  # of the first messages, surveyed before any is read
_LAYOUTS = 1_000  # remembered at once
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Arrivals(NamedTuple):
    """Readings in order of arrival. `carried` holds each one's other fields as JSON, or b""."""

    node: np.ndarray
    time: np.ndarray
    values: np.ndarray
    carried: list[bytes]
    notices: Sequence[Notice] = ()

    def take(self, rows: np.ndarray) -> "Arrivals":
        """Of rows that are in order."""
        carried = [self.carried[row] for row in rows.tolist()]
        moved = [one._replace(after=int(rows.searchsorted(one.after))) for one in self.notices]
        return Arrivals(self.node[rows], self.time[rows], self.values[rows], carried, moved)


class MessageParser:
    """Gathers readings. It goes on from `model`, whose channels are the only ones if it is `fixed`.

    `facts` are those that an earlier parser's `register` settled.
    """

    def __init__(
        self,
        options: ReadOptions,
        time_parser: TimeParser,
        model: Model,
        fixed: bool,
        topics: Topics | None = None,
        facts: Mapping[str, str] | None = None,
    ) -> None:
        self.time_parser, self.register = time_parser, Register(model, facts or {})
        self.nodes, self.channels = self.register.nodes, self.register.channels
        self.readings: list[tuple[int, int, list[int], Sequence[Any], bytes]] = []
        self._options, self._topics = options, topics or Topics()
        self._judged = model.channels if fixed else None
        self._shapes = Shapes(options, self._judged, self.register)
        self._namer = Namer(self.register, self._topics, bool(options.node), fixed)
        self._layouts: dict[tuple[str, ...], list[int]] = {}
        self._notices: list[Notice] = []
        self._batteries: dict[int, bool] = {}
        self._arrival, self._previewed = 0, False

    def preview(self, messages: Iterable[Message | Mapping[str, Any]]) -> None:
        """Look at the first batch as a whole, so that even its first records are understood."""
        if not self._previewed:
            self._previewed = True
            self._shapes.preview(chain.from_iterable(map(self._peek, islice(messages, PREVIEW))))

    def add_message(self, message: Message, arrival: int) -> bool:
        """Take all of a message or raise `InputError`. Returns whether it stated its time."""
        if (offline := notices.says_offline(message)) is not None:
            if message.retained:
                raise PassedOver(_RETAINED)
            self._notice(self._namer.speakers(message), notices.OFFLINE, offline)
            return False
        document, origin = self._opened(message)
        return self.add(document, arrival, message, origin)

    def add_alike(self, messages: Sequence[Message]) -> bool:
        """Take all the messages column by column, as `add_message` would each, or else none.

        That is twice as quick, and is the usual case: flat records with the same fields, each
        with its time, a known node and only numbers.
        """
        try:
            records, topics = decoding.decoded_each(messages), [one.topic for one in messages]
            origins = {topic: self._origin(topic, False) for topic in {*topics}}
            if {*map(type, records)} != {dict} or len({*map(tuple, records)}) > 1:
                return False
            form = self._shapes.of(records[0], origins[topics[0]])
            if not (form and form.is_plain and len({*map(bool, origins)}) == 1):
                return False
            shape, fields = form.shape, zip(*map(dict.values, records), strict=True)
            columns = dict(zip(records[0], fields, strict=True))
            values, layout = [columns[key] for key in shape.channels], self._layouts[shape.channels]
            if not {*map(type, chain(*values))} <= {int, float}:
                return False
            values = [tuple(map(float, column)) for column in values]
            named = zip(map(origins.__getitem__, topics), columns[shape.node[0]], strict=True)
            rows = list(map(form.rows.__getitem__, named))
            times = self.time_parser.read_each(columns[shape.time[0]])
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            return False
        self.readings += zip(rows, times, repeat(layout), zip(*values, strict=True), repeat(b""))
        return True

    def add(
        self, document: Any, arrival: int, message: Message | None = None, origin: Origin = _NOWHERE
    ) -> bool:
        """As `add_message`, for one that has been decoded."""
        if type(document) is dict and (form := self._shapes.of(document, origin)):
            keys = form.shape.node
            if message and keys and type(document.get(keys[0])) is float:
                spelt = decoding.decoded_as_spelt(message.payload)  # node 1.10 is not node 1.1
                document |= {key: spelt[key] for key in keys if key in spelt}
            return self._add(document, form, arrival, message, origin)
        before = len(self.readings), len(self._notices)
        try:
            records = records_of(document, origin, arrival / 1e6)
            if not records:
                raise InputError("it has no channel")
            forms = (self._shapes.of_flat(record, origin) for record in records)
            stated = [
                self._add(*pair, arrival, message, origin)
                for pair in zip(records, forms, strict=True)
            ]
        except InputError:
            del self.readings[before[0] :], self._notices[before[1] :]
            raise
        return all(stated)

    def batch(self) -> Arrivals:
        """The readings gathered since the last batch."""
        readings, said, self.readings, self._notices = self.readings, self._notices, [], []
        nodes, times, layouts, rows, carried = zip(*readings, strict=True) if readings else [()] * 5
        values = np.full((len(rows), len(self.channels)), np.nan)
        if rows and layouts.count(layouts[0]) == len(rows):
            values[:, layouts[0]] = rows
        else:
            owners = np.arange(len(rows)).repeat([len(layout) for layout in layouts])
            values[owners, [c for one in layouts for c in one]] = [v for row in rows for v in row]
        values[~np.isfinite(values)] = np.nan
        return Arrivals(
            np.array(nodes, np.int32), np.array(times, np.int64), values, list(carried), said
        )

    def _origin(self, topic: str, bare: bool) -> Origin:
        return self._topics.origin(topic, bare) if topic else _NOWHERE

    def _opened(self, message: Message) -> tuple[Any, Origin]:
        origin = self._origin(message.topic, bare := decoding.is_bare(message))
        if not bare:
            return decoding.decoded(message.payload), origin
        if not (text := decoding.bare_text(message.payload)):
            raise PassedOver("it is empty")
        number, unit = measure(text)
        if math.isnan(number) and origin.part.casefold() not in self.register.columns:
            raise InputError("it is not a number")
        value = text if unit else number if math.isfinite(number) else None
        record = enveloped({"node": None, "time": None}, {origin.part: value})
        return record, origin._replace(part="")

    def _peek(self, message: Message | Mapping[str, Any]) -> list[tuple[Record, Origin]]:
        with suppress(InputError):
            document, origin = (
                self._opened(message) if isinstance(message, Message) else (dict(message), _NOWHERE)
            )
            return [(record, origin) for record in records_of(document, origin)]
        return []

    def _add(
        self, record: Record, form: Form, arrival: int, message: Message | None, origin: Origin
    ) -> bool:
        if form.is_surveyed:
            form = self._shapes.surveyed(record, form, origin)
        if form.pivots:
            record = form.pivoted(record)
            form = self._shapes.of_flat(record, origin)
        shape = form.shape
        channels, carried = shape.channels, shape.carried
        for key in shape.texts:
            if key.casefold() in self.register.columns or math.isfinite(measure(record[key])[0]):
                channels += (key,)
            else:
                carried += (key,)
        if not channels and self._is_only_notice(record, shape, origin):
            return False
        time, stated = self._time(record, shape, arrival, message)
        row = self._namer.row(record, form, origin)
        if (layout := self._layouts.get(channels)) is None:
            channels, layout, left_out = self._lay_out(row, channels)
            carried += left_out
        values = [record[key] for key in channels]
        for place, value in enumerate(values):
            if type(value) is not float:
                number, unit = measure(value)
                values[place] = (
                    self.register.in_unit(row, layout[place], number, unit) if unit else number
                )
        others = _encode({key: record[key] for key in carried}) if carried else b""
        self.readings.append((row, time, layout, values, others))
        if form.alarm and (said := record[form.alarm[0]]) in (0, 1):
            low = said == form.alarm[1]
            if self._batteries.get(row) != low:
                self._notice([self.nodes[row]], notices.BATTERY, low)
            self._batteries[row] = low
        return stated

    def _is_only_notice(self, record: Record, shape: Shape, origin: Origin) -> bool:
        """Of a record with no channel. One that is neither a notice nor housekeeping is refused."""
        if (offline := notices.record_says_offline(record)) is not None:
            self._notice(self._namer.speakers_of(record, shape, origin), notices.OFFLINE, offline)
            return True
        if not shape.upkeep:
            wanted = self._judged or listed(self._options.channels)
            raise InputError("it has no channel" + (f" of {some(wanted)}" if wanted else ""))
        return False

    def _time(
        self, record: Record, shape: Shape, arrival: int, message: Message | None
    ) -> tuple[int, bool]:
        """And whether the record states it."""
        if len(shape.time) > 1:
            return self.time_parser.read(" ".join(str(record[key]) for key in shape.time)), True
        if shape.time and (stated := record[shape.time[0]]) is not None:
            return self.time_parser.read(stated), True
        if self._options.time and not shape.time:
            raise InputError("it lacks the field that --time names")
        if message and message.retained:
            raise PassedOver(_RETAINED)
        self._arrival = self.time_parser.dated(max(arrival, self._arrival + 1))
        return self._arrival, False

    def _lay_out(
        self, row: int, keys: tuple[str, ...]
    ) -> tuple[tuple[str, ...], list[int], tuple[str, ...]]:
        """The fields that have a column, those columns, and the fields that have none."""
        if self._judged:
            columns = [self.register.columns.get(key.casefold()) for key in keys]
        else:
            columns = self.register.layout(row, keys, bool(self._options.channels))
        placed = {key: at for key, at in zip(keys, columns, strict=True) if at is not None}
        if len(self._layouts) >= _LAYOUTS:
            self._layouts = {}
        layout = self._layouts[(*placed,)] = [*placed.values()]
        return (*placed,), layout, tuple(key for key in keys if key not in placed)

    def _notice(self, nodes: Iterable[str], kind: str, troubled: bool) -> None:
        self._notices += [Notice(len(self.readings), node, kind, troubled) for node in nodes]
