"""Alerts as JSON, POSTed to an address."""

import http.client
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from urllib.parse import urlsplit

from motewatch.errors import InputError
from motewatch.live.alerts.outbox import Busy, Refused

_TIMEOUT = 10  # seconds
_LONGEST_WAIT = 3_600  # seconds, whatever Retry-After says
# The errors of a client that time can mend.
_PASSING = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS


def webhook(url: str, authorization: str | None = None) -> Callable[[list[bytes]], None]:
    """A function that POSTs each alert there. It follows no redirect, which would lose the body."""
    kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
    try:
        parts = urlsplit(url)
        kind, host, port = kinds[parts.scheme], parts.hostname or "", parts.port
    except (KeyError, ValueError):
        host = ""
    if not host or parts.username or not _is_plain(url) or " " in url:
        raise InputError("a webhook is an http:// or https:// address, with no user or space in it")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    headers = {"Content-Type": "application/json"}
    if authorization is not None:
        if not (authorization and _is_plain(authorization)):
            raise InputError("a webhook's authorisation is one line, such as: Bearer TOKEN")
        headers["Authorization"] = authorization

    def send(bodies: list[bytes]) -> None:
        for body in bodies:
            connection = kind(
                host, port or (443 if parts.scheme == "https" else 80), timeout=_TIMEOUT
            )
            try:
                connection.request("POST", path, body.rstrip(b"\n"), headers)
                _check(connection.getresponse())
            finally:
                connection.close()

    return send


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _check(response: http.client.HTTPResponse) -> None:
    status, later = response.status, response.getheader("Retry-After")
    if 200 <= status < 300:
        return
    why = f"HTTP status {status}"
    if 400 <= status < 500 and status not in _PASSING and later is None:
        raise Refused(why)
    raise Busy(why, retry_after(later or "", time.time()))


def retry_after(header: str, now: float) -> float:
    """The seconds that it asks for, as a number or by a date (RFC 9110, 10.2.3); else 0."""
    try:
        date = parsedate_tz(header)
        seconds = mktime_tz(date) - now if date else int(header)
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _LONGEST_WAIT)
