"""`motewatch watch`: judge live readings."""

import logging
import os
from pathlib import Path
from typing import Any

import click

from motewatch.cli.options import alerting, connecting, judging
from motewatch.cli.options.declaring import choice, command, file, flag, option, path
from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions

_SETTINGS = ("sensitivity", "detector", "as_published", "nu", "neighbours", "config")
_READING = ("time", "node", "channels", "label", "date_order", "timezone")


@command
@click.argument("source", help="mqtt[s]://[user@]host:port/topic, or - for JSON lines.")
@option("--state", "FILE", "Where everything is kept.", type=path, required=True)
@option("--topic", "FILTER", "A further topic; {node} and {channel} name levels.", multiple=True)
@option("--exclude", "FILTER", "Topics to pass over.", multiple=True)
@judging.model
@file("--notes", "A table of notes, read at each change.")
@choice("--emit", ["incidents", "readings"], "What goes to standard output.", "incidents")
@option("--alert-topic", "TOPIC", "Also publish incidents on this topic.")
@option("--verdict-topic", "TOPIC", "Publish each judged reading on TOPIC/NODE.")
@flag("--home-assistant", "Give Home Assistant a sensor for each node.")
@alerting.receivers
@choice(
    "--notify-severity", ["low", "medium", "high"], "The least that people are told of.", "medium"
)
@option("--serve", "[HOST:]PORT", "Serve a live page, /metrics and /health.")
@option("--metrics", "[HOST:]PORT", "Serve /metrics and /health; on loopback.")
@option("--retention", "DAYS", "How long readings stay.", type=float, default=90)
@judging.settings
@option("--time", "FIELD", "In place of what is inferred.")
@option("--node", "FIELD", "In place of what is inferred.")
@option("--channels", "A,B", "The fields to judge.")
@option("--label", "A,B", "Fields never to judge.")
@option("--timezone", "ZONE", "The zone of times that state none.")
@option("--date-order", "dmy|mdy|ymd", "How to read 10/03/24.")
@connecting.access
def watch(
    source: str,
    state: Path,
    topic: tuple[str, ...],
    exclude: tuple[str, ...],
    model: Path | None,
    notes: Path | None,
    **given: Any,
) -> None:
    """Judge live readings, from MQTT or standard input."""
    from motewatch.detect.model_file import load_model
    from motewatch.live import watch as watching
    from motewatch.live.outputs import Outputs
    from motewatch.live.sources.broker import Broker
    from motewatch.tables.messages.topics import Topics

    logging.basicConfig(format="motewatch: %(message)s")
    logging.getLogger("motewatch").setLevel(logging.INFO)
    access = [given.pop(name) for name in connecting.ACCESS]
    broker = None if source == "-" else Broker.at(source, *access)
    wanted = [broker.topic, *topic] if broker and broker.topic else [*topic]
    if broker and not wanted:
        raise InputError("give a topic: mqtt://host:port/topic, or --topic")
    topics, judged_by = Topics(wanted or ["#"], [*exclude]), load_model(model) if model else None
    settings = {name: given.pop(name) for name in _SETTINGS}
    options = ReadOptions(**{name: given.pop(name) for name in _READING})
    outputs = Outputs(
        emit_readings=given.pop("emit") == "readings",
        webhook_auth=alerting.authorization(given.pop("webhook_auth_file")),
        notify=alerting.addresses(given.pop("notify"), given.pop("notify_file")),
        **given,
    )
    watching.watch(broker, topics, state, judged_by, settings, options, outputs, notes)
    os._exit(0)  # all is stored and flushed; a refit under way begins again at the next start
