"""`watch`, put together from its parts."""

import logging
import math
import signal
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live import metrics
from motewatch.live.alerts.outbox import STDOUT, Courier, webhook
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.service import Service
from motewatch.live.sources.broker import Broker, Publisher, check_publishable
from motewatch.live.sources.stdin import Piped
from motewatch.live.sources.subscriber import Subscriber
from motewatch.live.storage.database import Database
from motewatch.live.storage.journal import recovered
from motewatch.live.storage.ledger import Ledger, client_id
from motewatch.live.stream.judged import Judged
from motewatch.live.stream.stream import Stream
from motewatch.scanning.job import choose_settings
from motewatch.tables.options import ReadOptions

log = logging.getLogger("motewatch")


@dataclass(frozen=True)
class Outputs:
    """Where results go, besides the state, and for how many days the state keeps them."""

    emit_readings: bool
    topic: str | None
    webhook: str | None
    metrics: str | None
    retention: float


def watch(
    broker: Broker | None,
    state: Path,
    model: Model | None,
    judging: Mapping[str, Any],
    reading: ReadOptions,
    outputs: Outputs,
) -> None:
    """Judge a broker's messages, or standard input. `judging` is as for `choose_settings`."""
    if not 0 < outputs.retention <= math.inf:
        raise InputError("--retention is a number of days above 0")
    couriers = _couriers(broker, outputs)
    with closing(Database(state, writer=True)) as database:
        stream, flushed = _resumed(database, model, judging)
        stream.wait = broker is None
        clock = stream.model.clock if stream.model.channels else True if broker else None
        time_parser = TimeParser(reading, clock, stream.aware)
        topics = broker.topic if broker else "#"
        parser = MessageParser(reading, time_parser, stream.model, stream.given is not None, topics)
        sinks = [courier.sink for courier in couriers] + [STDOUT] * (not outputs.emit_readings)
        retention = int(min(outputs.retention, 1e6) * DAY)
        readings_sink = STDOUT if outputs.emit_readings else None
        ledger = Ledger(database, stream, parser, sinks, readings_sink, retention)
        source: Piped | Subscriber = (
            Subscriber(broker, client_id(database), stream.tickets > 0, outputs.topic)
            if broker
            else Piped()
        )
        for judged in flushed:
            ledger.keep(judged)
        service = Service(ledger, source, couriers)
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(service, "stopping", True))
        if outputs.metrics:
            metrics.serve(outputs.metrics, lambda: service.figures, service.trouble)
        service.run()
        counts = ((ledger.counts[name], name.replace("_", " ")) for name in metrics.COUNTERS)
        log.info("in all: %s", ", ".join(f"{n:,} {name}" for n, name in counts if n) or "nothing")
        if not broker and ledger.counts["set_aside"] and not stream.tickets:
            raise InputError("no message held a reading")


def _resumed(
    database: Database, model: Model | None, judging: Mapping[str, Any]
) -> tuple[Stream, list[Judged]]:
    """The stored stream or a new one, and the readings that a change of model made it judge."""
    stream = recovered(database)
    if stream is None or not stream.tickets:
        model = model or (stream.given if stream else None)
        return Stream(choose_settings(model, **judging), model), []
    settings = choose_settings(model or stream.model, **judging)
    return stream, stream.change(settings, model)


def _couriers(broker: Broker | None, outputs: Outputs) -> list[Courier]:
    couriers = [Courier("webhook", webhook(outputs.webhook))] if outputs.webhook else []
    if (topic := outputs.topic) is not None:
        if broker is None:
            raise InputError("--alert-topic needs a broker as the source")
        check_publishable(topic)
        publisher = Publisher(broker)
        couriers.append(Courier("topic", lambda body: publisher.publish([(topic, body)])))
    return couriers
