"""`motewatch replay`: send logs, or a simulated network, as live readings."""

from pathlib import Path
from typing import Annotated

import typer

from motewatch.cli.options import connecting
from motewatch.cli.options.reading import reads_logs
from motewatch.tables.options import ReadOptions


@reads_logs
def replay(
    options: ReadOptions,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Logs. With none, a network is simulated."),
    ] = None,
    to: Annotated[
        str, typer.Option(metavar="TARGET", help="mqtt[s]://host:port/topic, or - for JSON lines.")
    ] = "-",
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="Times real time.  [default: no pause]")
    ] = None,
    mqtt: connecting.Version = None,
    password_file: connecting.PasswordFile = None,
    ca_file: connecting.CaFile = None,
    cert_file: connecting.CertFile = None,
    key_file: connecting.KeyFile = None,
) -> None:
    """Send logs, or a simulated network, as live readings."""
    from motewatch.live import replay as replaying
    from motewatch.live.sources.broker import Broker
    from motewatch.simulate import simulate
    from motewatch.tables.read import read

    broker = None if to == "-" else Broker.at(to, mqtt, password_file, ca_file, cert_file, key_file)
    table = replaying.messages_of(read(paths, options)) if paths else simulate().readings
    replaying.replay(table, broker, speed)
