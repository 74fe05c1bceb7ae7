"""What names do not tell of a shape of record: a log's own rules, on the first such records.

So a field that tells apart the records of one time is found to be the node, whatever it is called.
"""

import logging

from motewatch.errors import InputError
from motewatch.live.payloads.fields import TOPIC, Layout, Shape
from motewatch.tables import names
from motewatch.tables.cells.block import counting, placed
from motewatch.tables.formats.records import as_cells
from motewatch.tables.meaning.excerpt import examine
from motewatch.tables.meaning.find_node import LIKELY, NODE_NAMES
from motewatch.tables.meaning.layout import Asked, lay_out
from motewatch.tables.messages.flat import Record
from motewatch.tables.messages.lorawan import EUI
from motewatch.tables.options import ReadOptions

log = logging.getLogger("motewatch")

SIZES = 12, 48, 200  # records after which a shape is surveyed, until something is found
_SHAPES = 50  # surveyed, at the most
_NAMING = "|".join([LIKELY, *NODE_NAMES])


class Survey:
    """Gathers the first records of each shape."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._gathered: dict[tuple[str, ...], list[Record]] = {}

    def is_open(self, record: Record, shape: Shape) -> bool:
        """Whether more records of this shape could show anything."""
        gathered = self._gathered.get(tuple(record))
        if gathered is not None:
            return len(gathered) < SIZES[-1]
        if len(self._gathered) >= _SHAPES or EUI in record:
            return False
        return any(
            type(record[key]) is str
            or (type(record[key]) is int and (not shape.node or names.says(key, _NAMING)))
            for key in (*shape.channels, *shape.texts, *shape.carried)
        )

    def add(
        self, record: Record, shape: Shape, topic_node: str, look: bool = True
    ) -> Layout | None:
        gathered = self._gathered.setdefault(tuple(record), [])
        gathered.append(({TOPIC: topic_node} if topic_node else {}) | record)
        if len(gathered) == SIZES[-1] or (look and len(gathered) in SIZES):
            return self._found(gathered, shape)
        return None

    def conclude(self, record: Record, shape: Shape) -> Layout | None:
        """Survey what has been gathered ahead of reading it, which is then gathered anew."""
        gathered = self._gathered[tuple(record)]
        if len(gathered) >= SIZES[-1]:
            return None
        del self._gathered[tuple(record)]
        return self._found(gathered, shape) if len(gathered) > 3 else None

    def _found(self, records: list[Record], shape: Shape) -> Layout | None:
        texts = [{key: None if v is None else str(v) for key, v in one.items()} for one in records]
        asked = Asked([], list(shape.node) if self._options.node else [], [], [])
        try:
            cells = placed(as_cells("-", texts), 0, counting(1, len(texts)))
            layout = lay_out(examine("-", cells, None), asked, self._options, ["-"])
        except InputError:  # what names tell stands
            return None

        def count(keys: tuple[str, ...]) -> int:
            return len({tuple(one.get(key) for key in keys) for one in texts})

        dated = layout.clock.kind in ("stamp", "epoch") and count(layout.clock.sources) > 1
        known = shape.node or (TOPIC,)
        found = Layout(
            layout.clock.sources if dated and not shape.time else (),
            layout.node if count(layout.node) == count(known + layout.node) > count(known) else (),
            *((layout.quantity, *layout.channels) if layout.quantity else ()),
        )
        if not any(found) or not {*found.time, *found.node, *found[2:]} <= {*texts[0], ""}:
            return None
        roles = {"time": found.time, "node": found.node, "channel": (found.quantity,)}
        for role, keys in roles.items():
            if any(keys):
                log.info("%s is taken for the %s, by its values", " + ".join(keys), role)
        return found
