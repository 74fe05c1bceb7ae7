"""Alerts as one message for a person."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from motewatch.live.fleet.incidents import rank, when

_REST = 80  # characters kept free for the line that counts what did not fit
_MENTION = re.compile(r"@(?=(everyone|here|channel|all|room)\b)|(?<=<)@")


class Message(NamedTuple):
    """`severity` is the worst of the incidents that are open, or None if all have closed."""

    title: str
    body: str
    severity: str | None


def message(alerts: Iterable[dict[str, Any]], site: str, room: int) -> Message:
    """The last word on each incident, worst first, in up to `room` characters."""
    last = {alert["id"]: alert for alert in alerts}.values()
    told = sorted(last, key=lambda alert: (alert["status"] == "closed", -rank(alert)))
    lines: list[str] = []
    for alert in told:
        line = _text(_sentence(alert))
        room -= len(line.encode()) + 1
        if lines and room < _REST:
            lines.append(f"And {len(told) - len(lines):,} more: see motewatch status.")
            break
        lines.append(line)
    worst = None if told[0]["status"] == "closed" else told[0]["severity"]
    return Message(_text(f"{site}: {_headline(told)}"), "\n".join(lines), worst)


def _headline(told: list[dict[str, Any]]) -> str:
    closed = sum(alert["status"] == "closed" for alert in told)
    if len(told) == 1:
        nodes, channel, kind = (told[0][name] for name in ("nodes", "channel", "kind"))
        who = f"node {nodes[0]}" if len(nodes) == 1 else f"{len(nodes):,} nodes"
        return f"{who}, {f'{channel} ' if channel else ''}{kind}{' (closed)' * closed}"
    if closed in (0, len(told)):
        return f"{len(told):,} incidents {'closed' if closed else 'open'}"
    return f"{len(told):,} incidents, {len(told) - closed:,} still open"


def _sentence(alert: dict[str, Any]) -> str:
    said, start = alert["explanation"].rstrip("."), when(alert["start"])
    if alert["status"] == "closed":
        return f"Closed: {said}. It began at {start}."
    return f"{alert['severity'].capitalize()}: {said}. It began at {start}."


def _text(words: str) -> str:
    """Names come from the network: none may start a line of its own, or call a whole chat room."""
    return _MENTION.sub("@\N{ZERO WIDTH SPACE}", " ".join(words.split()))
