"""`motewatch replay`: send logs, or a simulated network, as live readings."""

from pathlib import Path
from typing import Any

import click

from motewatch.cli.options import connecting, reading
from motewatch.cli.options.declaring import command, option, path
from motewatch.tables.options import ReadOptions


@command
@click.argument(
    "paths",
    type=path,
    nargs=-1,
    metavar="[PATH]...",
    help="Logs. With none, a network is simulated.",
)
@option("--to", "TARGET", "mqtt[s]://host:port/topic, or - for JSON lines.", default="-")
@option("--speed", "X", "Times real time.  [default: no pause]", type=float)
@connecting.access
@reading.reads_logs
def replay(
    paths: tuple[Path, ...], options: ReadOptions, to: str, speed: float | None, **access: Any
) -> None:
    """Send logs, or a simulated network, as live readings."""
    from motewatch.live import replay as replaying
    from motewatch.live.sources.broker import Broker
    from motewatch.simulate import simulate
    from motewatch.tables.read import read

    broker = None if to == "-" else Broker.at(to, *map(access.pop, connecting.ACCESS))
    table = replaying.messages_of(read(paths, options)) if paths else simulate().readings
    replaying.replay(table, broker, speed)
