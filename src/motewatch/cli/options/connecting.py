"""The options on reaching an MQTT broker, which `watch` and `replay` share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Version = Annotated[
    Literal["5", "3.1.1"] | None,
    typer.Option(help="The version of MQTT.  [default: 5, or else 3.1.1]"),
]
PasswordFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Holds the user's password; or set MOTEWATCH_MQTT_PASSWORD."),
]
CaFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The authority to trust for mqtts://, not the system's."),
]
CertFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A client certificate to show the broker.")
]
KeyFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Its key, if that is in a file of its own.")
]
