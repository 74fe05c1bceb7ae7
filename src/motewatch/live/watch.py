"""`watch`, put together from its parts."""

import gc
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
from motewatch.live.notes_file import NotesFile
from motewatch.live.outputs import Outputs
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.service import Service
from motewatch.live.serving import metrics
from motewatch.live.serving.routes import Routes
from motewatch.live.sources.broker import Broker
from motewatch.live.sources.stdin import Piped
from motewatch.live.sources.subscriber import Session, Subscriber
from motewatch.live.storage.database import Database
from motewatch.live.storage.facts import client_id, earlier_topics, stored_facts
from motewatch.live.storage.journal import recovered
from motewatch.live.storage.ledger import Ledger
from motewatch.live.stream.judged import Judged
from motewatch.live.stream.stream import Stream
from motewatch.scanning.job import choose_settings
from motewatch.tables.messages.topics import Topics
from motewatch.tables.options import ReadOptions

log = logging.getLogger("motewatch")


def watch(
    broker: Broker | None,
    topics: Topics,
    state: Path,
    model: Model | None,
    judging: Mapping[str, Any],
    reading: ReadOptions,
    outputs: Outputs,
    notes: Path | None = None,
) -> None:
    """Judge a broker's messages, or standard input. `judging` is as for `choose_settings`."""
    notes_file = NotesFile(notes, reading)
    couriers, sinks = outputs.couriers(broker, state.stem)
    with closing(Database(state, writer=True)) as database:
        stream, flushed = _resumed(database, model, judging)
        identity, wanted = client_id(database), topics.subscriptions
        source: Piped | Subscriber
        if broker:
            session = Session(
                identity, stream.tickets > 0, wanted, earlier_topics(database, wanted)
            )
            source = Subscriber(broker, session, outputs.own_topics)
        else:
            source = Piped()
        clock = stream.model.clock if stream.model.nodes else True if broker else None
        time_parser = TimeParser(reading, clock, stream.aware, max(stream.clock.front, 0))
        fixed, facts = stream.given is not None, stored_facts(database)
        parser = MessageParser(reading, time_parser, stream.model, fixed, topics, facts)
        retention = int(min(outputs.retention, 1e6) * DAY)
        ledger = Ledger(database, stream, parser, sinks, retention, notes_file)
        for judged in flushed:  # the service begins with a checkpoint
            ledger.keep(judged)
        service = Service(ledger, source, couriers)
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(service, "stopping", True))
        lookout = Lookout(state)
        if broker and outputs.home_assistant:
            HomeAssistant(broker, lookout, identity)
        with closing(Routes(lookout, ledger.counts, service.trouble)) as routes:
            routes.listen(outputs.serve, outputs.metrics)
            gc.freeze()  # or each full collection would look through all that was imported
            service.run()
        counts = ((ledger.counts[name], name.replace("_", " ")) for name in metrics.COUNTERS)
        log.info("in all: %s", ", ".join(f"{n:,} {name}" for n, name in counts if n) or "nothing")
        if not broker and ledger.counts["messages"] and not stream.tickets:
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
