"""`motewatch watch`: judge live readings."""

import logging
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from motewatch.cli.options import alerting, connecting, judging
from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions

_Field = Annotated[str | None, typer.Option(metavar="FIELD", help="In place of what is inferred.")]


def watch(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="mqtt[s]://[user@]host:port/topic, or - for JSON lines."
        ),
    ],
    state: Annotated[Path, typer.Option(metavar="FILE", help="Where everything is kept.")],
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="FILTER", help="A further topic; {node} and {channel} name levels."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FILTER", help="Topics to pass over.")
    ] = None,
    model: judging.ModelFile = None,
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of notes, read at each change.")
    ] = None,
    emit: Annotated[
        Literal["incidents", "readings"], typer.Option(help="What goes to standard output.")
    ] = "incidents",
    alert_topic: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="Also publish incidents on this topic.")
    ] = None,
    verdict_topic: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="Publish each judged reading on TOPIC/NODE.")
    ] = None,
    home_assistant: Annotated[
        bool, typer.Option("--home-assistant", help="Give Home Assistant a sensor for each node.")
    ] = False,
    notify: alerting.Notify = None,
    notify_file: alerting.NotifyFile = None,
    notify_severity: alerting.NotifySeverity = "medium",
    webhook: alerting.Webhook = None,
    webhook_auth_file: alerting.WebhookAuthFile = None,
    serve: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Serve a live page, /metrics and /health."),
    ] = None,
    metrics: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Serve /metrics and /health; on loopback."),
    ] = None,
    retention: Annotated[float, typer.Option(metavar="DAYS", help="How long readings stay.")] = 90,
    sensitivity: judging.Sensitivity = None,
    detector: judging.Detector = None,
    as_published: judging.AsPublished = False,
    nu: judging.Nu = None,
    no_neighbours: judging.NoNeighbours = False,
    config: judging.Config = None,
    time: _Field = None,
    node: _Field = None,
    channels: Annotated[
        str | None, typer.Option(metavar="A,B", help="The fields to judge.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="A,B", help="Fields never to judge.")] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The zone of times that state none.")
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read 10/03/24.")
    ] = None,
    mqtt: connecting.Version = None,
    password_file: connecting.PasswordFile = None,
    ca_file: connecting.CaFile = None,
    cert_file: connecting.CertFile = None,
    key_file: connecting.KeyFile = None,
) -> None:
    """Judge live readings, from MQTT or standard input."""
    from motewatch.detect.model_file import load_model
    from motewatch.live import watch as watching
    from motewatch.live.outputs import Outputs
    from motewatch.live.sources.broker import Broker
    from motewatch.tables.messages.topics import Topics

    logging.basicConfig(format="motewatch: %(message)s")
    logging.getLogger("motewatch").setLevel(logging.INFO)
    neighbours = False if no_neighbours else None
    access = mqtt, password_file, ca_file, cert_file, key_file
    broker = None if source == "-" else Broker.at(source, *access)
    wanted = ([broker.topic] if broker and broker.topic else []) + (topic or [])
    if broker and not wanted:
        raise InputError("give a topic: mqtt://host:port/topic, or --topic")
    watching.watch(
        broker,
        Topics(wanted or ["#"], exclude or []),
        state,
        load_model(model) if model else None,
        {
            "sensitivity": sensitivity,
            "detector": detector,
            "as_published": as_published,
            "nu": nu,
            "neighbours": neighbours,
            "config": config,
        },
        ReadOptions(time, node, channels, label, date_order, timezone),
        Outputs(
            emit_readings=emit == "readings",
            alert_topic=alert_topic,
            verdict_topic=verdict_topic,
            home_assistant=home_assistant,
            webhook=webhook,
            webhook_auth=alerting.authorization(webhook_auth_file),
            notify=alerting.addresses(notify, notify_file),
            notify_severity=notify_severity,
            metrics=metrics,
            serve=serve,
            retention=retention,
        ),
        notes,
    )
    os._exit(0)  # all is stored and flushed; a refit under way begins again at the next start
