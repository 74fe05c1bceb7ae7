"""`watch`, put together from its parts."""

import logging
import signal
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from motewatch.detect.days import DAY
from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live.alerts.home_assistant import HomeAssistant
from motewatch.live.fleet.lookout import Lookout
from motewatch.live.outputs import Outputs
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.service import Service
from motewatch.live.serving import metrics
from motewatch.live.serving.routes import Routes
from motewatch.live.sources.broker import Broker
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


def watch(
    broker: Broker | None,
    state: Path,
    model: Model | None,
    judging: Mapping[str, Any],
    reading: ReadOptions,
    outputs: Outputs,
) -> None:
    """Judge a broker's messages, or standard input. `judging` is as for `choose_settings`."""
    couriers, sinks = outputs.couriers(broker, state.stem)
    with closing(Database(state, writer=True)) as database:
        stream, flushed = _resumed(database, model, judging)
        stream.wait = broker is None
        clock = stream.model.clock if stream.model.channels else True if broker else None
        time_parser = TimeParser(reading, clock, stream.aware)
        topics = broker.topic if broker else "#"
        parser = MessageParser(reading, time_parser, stream.model, stream.given is not None, topics)
        retention = int(min(outputs.retention, 1e6) * DAY)
        ledger = Ledger(database, stream, parser, sinks, retention)
        source: Piped | Subscriber = (
            Subscriber(broker, client_id(database), stream.tickets > 0, outputs.own_topics)
            if broker
            else Piped()
        )
        for judged in flushed:
            ledger.keep(judged)
        service = Service(ledger, source, couriers)
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(service, "stopping", True))
        lookout = Lookout(state)
        if broker and outputs.home_assistant:
            HomeAssistant(broker, lookout, client_id(database))
        with closing(Routes(lookout, ledger.counts, service.trouble)) as routes:
            routes.listen(outputs.serve, outputs.metrics)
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
