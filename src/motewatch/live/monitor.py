"""`Monitor`: what `watch` does, for a Python program that has the readings."""

import time
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from motewatch.detect.model import Model
from motewatch.detect.model_file import load_model
from motewatch.detect.settings import ChannelFacts
from motewatch.live.alerts.tracker import Alert
from motewatch.live.payloads.parser import PREVIEW, MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.stream.judged import Judged, as_dicts
from motewatch.live.stream.preview import Preview
from motewatch.live.stream.stream import Stream
from motewatch.scanning.job import choose_settings
from motewatch.tables.options import ReadOptions


class Monitor:
    """Judges readings as they come. It stores nothing, and gives a copy its original's verdict.

    Parameters
    ----------
    model
        A model, or the path of a `model.mw`, to judge with. Without one it learns as it goes.
    sensitivity, detector, neighbours, config, as_published, nu
        As for `scan`.
    **reading
        `time`, `node`, `channels`, `label`, `timezone` and `date_order`, as for `scan`.

    Examples
    --------
    >>> monitor = Monitor()
    >>> [row["qc_flag"] for row in monitor.update({"time": 1, "node": "a", "temperature": 21.5})]
    [2]
    """

    def __init__(
        self,
        model: Model | str | Path | None = None,
        *,
        sensitivity: float | None = None,
        detector: str | None = None,
        as_published: bool = False,
        nu: float | None = None,
        neighbours: bool | None = None,
        config: str | Path | Mapping[str, ChannelFacts] | None = None,
        **reading: Any,
    ) -> None:
        if isinstance(model, str | Path):
            model = load_model(model)
        options = ReadOptions(**reading)
        self._stream = Stream(
            choose_settings(model, sensitivity, detector, neighbours, config, as_published, nu),
            model,
        )
        time_parser = TimeParser(options, model.clock if model else None, None)
        self._parser = MessageParser(
            options, time_parser, self._stream.model, fixed=model is not None
        )
        self._preview: Preview | None = None

    @property
    def model(self) -> Model:
        """The model that judges now."""
        return self._stream.model

    def update(self, reading: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Take one reading, and give the readings whose verdicts are now final.

        Each has the fields of `readings.csv`. A model without neighbours gives each verdict at
        once. In a network, verdicts come from later calls, once a round of the nodes has been
        heard. A reading that cannot be understood raises `InputError`, and changes nothing.
        """
        self._parser.add(dict(reading), time.time_ns() // 1000)
        readings, preview = self._parser.readings, self._preview
        if preview and len(readings) == preview.given + 1 and (row := preview.judge(*readings[-1])):
            return [row]
        # Verdicts wait for a round of the network anyway, so the engine runs once a round.
        if self.model.neighbours.size and len(readings) < len(self.model.nodes):
            return []
        return self._judge()

    def update_many(self, readings: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """As `update` for each reading in turn, but faster."""
        readings = iter(readings)
        self._parser.preview(first := list(islice(readings, PREVIEW)))
        for reading in chain(first, readings):
            self._parser.add(dict(reading), time.time_ns() // 1000)
        return self._judge()

    def flush(self) -> list[dict[str, Any]]:
        """Judge the readings that still wait for neighbours, without them."""
        rows, stream = self._judge(), self._stream
        return rows + as_dicts(stream.model, stream.flush(), bool(stream.aware))

    def incidents(self) -> list[Alert]:
        """The incidents that have opened, worsened or closed since the last call."""
        if self._preview and self._preview.given == len(self._parser.readings) > 0:
            self._take()
        return self._stream.changes()

    def _judge(self) -> list[dict[str, Any]]:
        stream = self._stream
        judged = self._take()
        return as_dicts(stream.model, judged, bool(stream.aware))

    def _take(self) -> Judged:
        """The verdicts that have not been given ahead."""
        stream, parser, preview = self._stream, self._parser, self._preview
        stream.aware = parser.time_parser.aware
        stream.grow(parser.nodes, parser.channels, bool(parser.time_parser.clock))
        (series, cells, carried), given = (
            stream.take(parser.batch()),
            preview.given if preview else 0,
        )
        if preview and preview.model is stream.model:
            preview.reset()
        else:
            self._preview = Preview(stream) if Preview.suits(stream) else None
        return Judged(series.split(given)[1], cells[given:], carried[given:])
