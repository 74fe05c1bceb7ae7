"""Alerts for people, through Apprise. Its addresses hold secrets, so none is ever repeated."""

import logging
import re
import time
from typing import Any

from msgspec import json

from motewatch.errors import InputError, require
from motewatch.live.alerts.outbox import Courier, Refused, Row
from motewatch.live.alerts.wording import Message, message

_LULL = 3.0  # seconds without an alert that end a burst,
_LONGEST_BURST = 30.0  # which is cut off after this long
# Seconds between messages. The spacing doubles for as long as alerts keep coming.
_LEAST_SPACING, _MOST_SPACING = 5.0, 300.0
_MOST_ALERTS = 20_000  # in one message
_TYPES = {"high": "failure", "medium": "warning", "low": "info", None: "success"}
_BAD_MESSAGE = ("400", "413", "422")  # statuses that blame the message, and not the address
_TRIES = 5  # of a message that is so blamed


class Recipient:
    """One Apprise address. It goes by its `number` among them."""

    def __init__(self, url: str, number: int) -> None:
        apprise = require("apprise", "notify")
        for name in "apprise", "urllib3", "requests":  # their logs quote addresses
            logging.getLogger(name).propagate = False
            logging.getLogger(name).addHandler(logging.NullHandler())
        self.name, self._apprise = f"notify {number}", apprise.Apprise()
        service = apprise.Apprise.instantiate(url)
        if not (service and self._apprise.add(service)):
            raise InputError(
                f"--notify: Apprise cannot use address {number}; "
                "its documentation gives the form for each service, such as ntfys://HOST/TOPIC"
            )
        self.service, self.room = str(service.service_name), int(service.body_maxlen)
        self._blamed = 0

    def send(self, message: Message) -> None:
        kind = _TYPES[message.severity]
        result = self._apprise.notify(message.body, message.title, kind, body_format="text")
        status = None if result else _status(result)
        self._blamed = self._blamed + 1 if status in _BAD_MESSAGE else 0
        if self._blamed == _TRIES:
            self._blamed = 0
            raise Refused(f"HTTP status {status}")
        if not result:
            why = f"HTTP status {status}" if status else "no connection, or a refusal"
            raise ConnectionError(why)


def _status(result: Any) -> str | None:
    """Apprise gives an HTTP status only in its log, as "error=404"."""
    found = re.search(r"\berror=([1-5]\d\d)\b", " ".join(e.message for e in result.logs()))
    return found[1] if found else None


class Notifier(Courier):
    """Sends a burst of alerts as one message, whose title names the `site`."""

    def __init__(self, recipient: Recipient, site: str) -> None:
        self._recipient, self._site = recipient, site
        self._hurried, self._spacing = False, 0.0
        super().__init__(recipient.name, self._tell, _MOST_ALERTS)

    def hurry(self) -> None:
        self._hurried = True

    def _tell(self, bodies: list[bytes]) -> None:
        self._recipient.send(message(map(json.decode, bodies), self._site, self._recipient.room))

    def _next(self) -> list[Row]:
        rows, began = super()._next(), time.monotonic()
        if began - self.progressed > _MOST_SPACING:
            self._spacing = 0
        earliest, last = self.progressed + self._spacing, began
        self._spacing = min(max(2 * self._spacing, _LEAST_SPACING), _MOST_SPACING)
        while True:
            more, now = self._gather(rows), time.monotonic()
            last = now if more else last
            due = max(min(last + _LULL, began + _LONGEST_BURST), earliest)
            if now >= due or (self._hurried and not more):
                return rows
            time.sleep(0.2)
