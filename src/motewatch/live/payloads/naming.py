"""Which node a record is from: by its fields or its topic, and never two devices as one unseen."""

import re

from motewatch.errors import InputError
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.fields import Shape
from motewatch.live.payloads.register import Register
from motewatch.live.payloads.shapes import Form
from motewatch.tables.messages.flat import Record
from motewatch.tables.messages.lorawan import EUI
from motewatch.tables.messages.systems import PassedOver
from motewatch.tables.messages.topics import TEMPLATE, Origin, Topics

_REMEMBERED = 100_000


class Namer:
    """`asked` says that an option names the field. A `fixed` model's lone node is the default."""

    def __init__(self, register: Register, topics: Topics, asked: bool, fixed: bool) -> None:
        self._register, self._topics, self._asked = register, topics, asked
        self._lone = register.nodes[0] if fixed and len(register.nodes) == 1 else "node"

    def row(self, record: Record, form: Form, origin: Origin) -> int:
        keys = form.shape.node
        if len(keys) == 1 and EUI not in record and type(name := record.get(keys[0])) is not bool:
            known = origin, name
        else:
            known = origin, tuple(str(record.get(key)) for key in (*keys, EUI))
        if (row := form.rows.get(known)) is None:
            if len(form.rows) >= _REMEMBERED:
                form.rows.clear()
            row = form.rows[known] = self._register.row(self._name(record, form.shape, origin))
        return row

    def speakers(self, message: Message) -> list[str]:
        """The nodes that a last will speaks for: its topic's, or those of the topic above."""
        own, above = (self._topics.origin(message.topic, bare, True) for bare in (False, True))
        if re.search("/bridge/state$", message.topic):
            return [above.device]
        for origin in above, own:
            if origin.system == TEMPLATE or f"device {origin.device}" in self._register.facts:
                return self._known(
                    [self._register.facts.get(f"device {origin.device}", origin.node)]
                )
        names = [
            name
            for name in (above.node, *message.topic.split("/")[::-1])
            if name in self._register.rows
        ]
        deep = (
            "/" in above.device
        )  # a system's own will, such as `homeassistant/status`, is no node's
        return self._known(names[:1] or self._register.devices_under(above.device) * deep)

    def speakers_of(self, record: Record, shape: Shape, origin: Origin) -> list[str]:
        """Likewise, of one that is a record."""
        if shape.node:
            return self._known([_spelt(record, shape.node, origin)])
        return self.speakers(Message(b"", origin.device)) if origin.device else [self._lone]

    def _known(self, names: list[str]) -> list[str]:
        if not (known := [name for name in names if name in self._register.rows]):
            raise PassedOver("it says that a node is online or offline which has sent no reading")
        return known

    def _name(self, record: Record, shape: Shape, origin: Origin) -> str:
        register = self._register
        if not shape.node:
            if self._asked:
                raise InputError("it lacks the field that --node names")
            if not origin.node or origin.system == TEMPLATE:
                return origin.node or self._lone
            return register.claim(origin.device, origin.node, origin.device)
        name = _spelt(record, shape.node, origin)
        if self._asked or not name:
            return name
        if eui := str(record.get(EUI) or "").casefold():
            return register.claim(f"{eui} {name}", name, f"{name}/{eui}")
        if not origin.node or name in origin.device.split("/"):
            return name
        first = register.settle(f"topic of {name} {sorted(shape.channels)}", origin.device)
        if first != origin.device:
            same = f"{first} and {origin.device} both send the same channels as {name}"
            if shape.weak:
                name = f"{origin.node}/{name}"
                register.warn(
                    f"{same}, so the second is node {name}; --node {shape.node[0]} makes them one"
                )
            else:
                register.warn(f"{same}, and are one node; {{node}} in --topic tells them apart")
        return name


def _spelt(record: Record, keys: tuple[str, ...], origin: Origin) -> str:
    parts = (record.get(key, origin.node) for key in keys)
    return "/".join("" if part is None else str(part).strip() for part in parts)
