"""From messages to a batch of readings."""

import math
import unicodedata
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np

from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live import limits
from motewatch.live.payloads import decoding
from motewatch.live.payloads.decoding import Message, Record
from motewatch.live.payloads.fields import Shape, number, shape_of
from motewatch.live.payloads.times import TimeParser
from motewatch.tables.names import some, tidy
from motewatch.tables.options import ReadOptions, listed

_SHAPES = 1_000  # remembered at once
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Arrivals(NamedTuple):
    """Readings in order of arrival. `carried` holds each one's other fields as JSON, or b""."""

    node: np.ndarray
    time: np.ndarray
    values: np.ndarray
    carried: list[bytes]

    def take(self, rows: np.ndarray) -> "Arrivals":
        carried = [self.carried[row] for row in rows.tolist()]
        return Arrivals(self.node[rows], self.time[rows], self.values[rows], carried)


class MessageParser:
    """Gathers readings, and numbers their nodes and channels in order of first appearance.

    It goes on from the names of `model`, whose channels are the only ones if it is `fixed`.
    """

    def __init__(
        self,
        options: ReadOptions,
        time_parser: TimeParser,
        model: Model,
        fixed: bool,
        topics: str = "#",
    ) -> None:
        self.time_parser, self.nodes, self.channels = (
            time_parser,
            list(model.nodes),
            list(model.channels),
        )
        self._options, self._topics = options, topics
        self._judged = model.channels if fixed else None
        self._rows = dict(model.index)
        self._columns = {name.casefold(): column for column, name in enumerate(self.channels)}
        self._shapes: dict[tuple[Any, ...], Shape | None] = {}
        self._layouts: dict[tuple[str, ...], list[int]] = {}
        self._arrival = 0
        self._readings: list[tuple[int, int, list[int], Sequence[Any], bytes]] = []

    def __len__(self) -> int:
        return len(self._readings)

    def add_message(self, message: Message, arrival: int) -> bool:
        """Take all of a message or raise `InputError`. Returns whether it stated its time."""
        document = decoding.decoded(message.payload)
        if message.topic and type(document) not in (dict, list):
            parent, _, channel = message.topic.rpartition("/")
            if math.isnan(number(document)) and channel.casefold() not in self._columns:
                raise InputError("it is not a number")
            document = {channel: number(document)}
            message = message._replace(topic=parent or channel)
        return self.add(document, arrival, message)

    def add_alike(self, messages: Sequence[Message]) -> bool:
        """Take all the messages column by column, as `add_message` would each, or else none.

        That is twice as quick, and is the usual case: flat records with the same fields, each
        with its time, a known node and only numbers.
        """
        try:
            records = decoding.decoded_each(messages)
            if {*map(type, records)} != {dict} or len({*map(tuple, records)}) > 1:
                return False
            shape = self._shape(records[0])
            if (
                not shape
                or shape.texts
                or shape.carried
                or {len(shape.time), len(shape.node)} != {1}
            ):
                return False
            columns = dict(
                zip(records[0], zip(*map(dict.values, records), strict=True), strict=True)
            )
            values, layout = [columns[key] for key in shape.channels], self._layouts[shape.channels]
            if not {*map(type, chain(*values))} <= {int, float}:
                return False
            values = [tuple(map(float, column)) for column in values]
            rows = list(map(self._rows.__getitem__, columns[shape.node[0]]))
            times = self.time_parser.read_each(columns[shape.time[0]])
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            return False
        self._readings += zip(rows, times, repeat(layout), zip(*values, strict=True), repeat(b""))
        return True

    def add(self, document: Any, arrival: int, message: Message | None = None) -> bool:
        """As `add_message`, for one that has been decoded."""
        if type(document) is dict and (shape := self._shape(document)):
            if message and shape.node and type(document[shape.node[0]]) is float:
                spelt = decoding.decoded_as_spelt(message.payload)  # node 1.10 is not node 1.1
                document |= {key: spelt[key] for key in shape.node if key in spelt}
            return self._add(document, shape, arrival, message)
        before = len(self._readings)
        try:
            records = decoding.records(document, arrival)
            if not records:
                raise InputError("it has no channel")
            stated = [self._add(r, self._flat_shape(r), arrival, message) for r in records]
        except (InputError, RecursionError) as error:
            del self._readings[before:]
            raise InputError(str(error)) from None
        return all(stated)

    def batch(self) -> Arrivals:
        """The readings gathered since the last batch."""
        readings, self._readings = self._readings, []
        nodes, times, layouts, rows, carried = zip(*readings, strict=True) if readings else [()] * 5
        values = np.full((len(rows), len(self.channels)), np.nan)
        if rows and layouts.count(layouts[0]) == len(rows):
            values[:, layouts[0]] = rows
        else:
            owners = np.arange(len(rows)).repeat([len(layout) for layout in layouts])
            values[owners, [c for one in layouts for c in one]] = [v for row in rows for v in row]
        values[~np.isfinite(values)] = np.nan
        return Arrivals(np.array(nodes, np.int32), np.array(times, np.int64), values, list(carried))

    def _shape(self, record: Record) -> Shape | None:
        """None for a record that is not flat."""
        key = (*record, *map(type, record.values()))
        if shape := self._shapes.get(key):
            return shape
        if key not in self._shapes:
            if len(self._shapes) >= _SHAPES or len(self._layouts) >= _SHAPES:
                self._shapes, self._layouts = {}, {}
            if len(record) > 2 * limits.CHANNELS or not all(type(name) is str for name in record):
                raise InputError(f"it has over {2 * limits.CHANNELS} fields, or one with no name")
            if any(len(name) > limits.NAME_CHARACTERS for name in record):
                raise InputError(f"a name is past the limit of {limits.NAME_CHARACTERS} characters")
            nested = any(isinstance(value, dict | list) for value in record.values())
            self._shapes[key] = None if nested else shape_of(record, self._options, self._judged)
        return self._shapes[key]

    def _flat_shape(self, record: Record) -> Shape:
        shape = self._shape(record)
        assert shape
        return shape

    def _add(self, record: Record, shape: Shape, arrival: int, message: Message | None) -> bool:
        when, who, channels, texts, carried = shape
        for key in texts:
            if key.casefold() in self._columns or math.isfinite(number(record[key])):
                channels += (key,)
            else:
                carried += (key,)
        if not channels:
            wanted = self._judged or listed(self._options.channels)
            raise InputError("it has no channel" + (f" of {some(wanted)}" if wanted else ""))
        if len(when) == 1:
            time = self.time_parser.read(record[when[0]])
        elif when:
            time = self.time_parser.read(" ".join(str(record[key]) for key in when))
        elif self._options.time:
            raise InputError("it lacks the field that --time names")
        elif message and message.retained:
            return False  # of unknown age, and sent again at every subscription
        else:
            time = self._arrival = self.time_parser.dated(max(arrival, self._arrival + 1))

        name = record[who[0]] if len(who) == 1 else self._name(record, who, message)
        row = self._rows.get(name) if type(name) is str else None
        layout = self._layouts.get(channels)
        if row is None or layout is None:
            row, layout = self._enrol(name, channels)
        values = [v if type(v := record[key]) is float else number(v) for key in channels]
        others = _encode({key: record[key] for key in carried}) if carried else b""
        self._readings.append((row, time, layout, values, others))
        return bool(when)

    def _name(self, record: Record, keys: Sequence[str], message: Message | None) -> str:
        if keys:
            return "/".join(str(record[key]) for key in keys)
        if self._options.node:
            raise InputError("it lacks the field that --node names")
        if message and message.topic:
            return decoding.topic_node(message.topic, self._topics)
        return self.nodes[0] if self._judged and len(self.nodes) == 1 else "node"

    def _enrol(self, name: Any, channels: tuple[str, ...]) -> tuple[int, list[int]]:
        """The row of a node and the columns of its channels, added if the limits allow."""
        name = "" if name is None else unicodedata.normalize("NFC", str(name).strip())
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise InputError(
                f"its node's name is empty or over {limits.NAME_CHARACTERS} characters"
            )
        if name in self._rows and channels in self._layouts:
            return self._rows[name], self._layouts[channels]
        spelt = tidy("it", channels)
        new = [channel for channel in spelt if channel.casefold() not in self._columns]
        height, width = len(self.nodes) + (name not in self._rows), len(self.channels) + len(new)
        if new or name not in self._rows:
            # Channels that were asked for by name have room, whatever else has filled the state.
            _check_size(height, width if new and not self._options.channels else 0, height * width)
        if new and self._judged:
            raise InputError("it has a channel that the model lacks")
        if name not in self._rows:
            self._rows[name] = len(self.nodes)
            self.nodes.append(name)
        for channel in new:
            self._columns[channel.casefold()] = len(self.channels)
            self.channels.append(channel)
        layout = self._layouts[channels] = [self._columns[one.casefold()] for one in spelt]
        return self._rows[name], layout


def _check_size(nodes: int, channels: int, sensors: int) -> None:
    for count, limit, what in [
        (nodes, limits.NODES, "nodes"),
        (channels, limits.CHANNELS, "channels"),
        (sensors, limits.SENSORS, "nodes × channels"),
    ]:
        if count > limit:
            raise InputError(f"it would pass the limit of {limit:,} {what}")
