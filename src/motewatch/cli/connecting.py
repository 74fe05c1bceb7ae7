"""The options on reaching an MQTT broker, which `watch` and `replay` share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Version = Annotated[Literal["5", "3.1.1"], typer.Option(help="The version of MQTT.")]
PasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Holds the user's password; or set MOTEWATCH_MQTT_PASSWORD."),
]
CaFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The authority to trust for mqtts://, not the system's."),
]
