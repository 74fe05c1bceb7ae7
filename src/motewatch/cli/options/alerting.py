"""The options on where alerts go, which `watch` and `notify` share."""

import os
from pathlib import Path

from motewatch.cli.options.declaring import file, option, together
from motewatch.errors import InputError

_AUTH = "MOTEWATCH_WEBHOOK_AUTH"

receivers = together(
    option(
        "--notify",
        "URL",
        "Tell people, through Apprise: ntfys://, slack://, mailtos:// and others. Repeatable.",
        multiple=True,
        envvar="MOTEWATCH_NOTIFY",
        show_envvar=True,
    ),
    file("--notify-file", "Holds such addresses, one to a line."),
    option(
        "--webhook",
        "URL",
        "POST incidents here, as JSON.",
        envvar="MOTEWATCH_WEBHOOK",
        show_envvar=True,
    ),
    file("--webhook-auth-file", f"Holds the webhook's Authorization header; or set {_AUTH}."),
)


def addresses(notify: tuple[str, ...], file: Path | None) -> list[str]:
    """Those of `--notify` and then of `--notify-file`, each once."""
    listed = _secret(file, "--notify-file").splitlines() if file else []
    listed = [line for line in map(str.strip, listed) if line and not line.startswith("#")]
    if file and not listed:
        raise InputError("--notify-file holds no address")
    return list(dict.fromkeys([*notify, *listed]))


def authorization(file: Path | None) -> str | None:
    """The header's value, though its name be given too."""
    header = _secret(file, "--webhook-auth-file") if file else os.getenv(_AUTH) or None
    if header is None:
        return None
    name, _, value = header.partition(":")
    return (value if name.strip().lower() == "authorization" else header).strip()


def _secret(file: Path, option: str) -> str:
    """No error names the file: the secret itself may have been given in its place."""
    try:
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {option}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"cannot read {option}: save it as UTF-8") from None
