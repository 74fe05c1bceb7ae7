"""The open incidents, as the state has them."""

from typing import Any, NamedTuple

from msgspec import json

from motewatch.detect.codes import SEVERITIES
from motewatch.live.storage.database import Database

UNTOLD = -1


class Incident(NamedTuple):
    """An alert's fields as they are now.

    `told` is the rank of the worst severity that was sent, and `muted` has the reason for each of
    its nodes that is muted.
    """

    alert: dict[str, Any]
    told: int
    muted: dict[str, str]


def open_incidents(database: Database) -> list[Incident]:
    columns = "told, muted" if database.version > 1 else "NULL, NULL"
    rows = database.rows(f"SELECT alert, {columns} FROM incidents WHERE status != 'closed'")
    return [
        Incident(alert, rank(alert) if told is None else told, json.decode(muted or "{}"))
        for text, told, muted in rows
        for alert in [json.decode(text)]
    ]


def rank(alert: dict[str, Any]) -> int:
    return SEVERITIES.index(alert["severity"])


def when(time: str | int) -> str:
    """An alert's time, to the minute, for a sentence."""
    if isinstance(time, int):
        return f"reading {time:,}"
    return time[:16].replace("T", " ") + " UTC" * time.endswith("Z")
