"""A test message for each receiver."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec import json

from motewatch.errors import InputError
from motewatch.live.alerts.notify import Recipient
from motewatch.live.alerts.outbox import reason
from motewatch.live.alerts.webhook import webhook
from motewatch.live.alerts.wording import Message

_SAID = "This is a test. Alerts from motewatch will arrive here."


def send_tests(
    addresses: Sequence[str], url: str | None, authorization: str | None
) -> Iterator[tuple[str, str | None]]:
    """Each receiver's name, and why it did not take the test, if it did not."""
    tests: dict[str, Callable[[], None]] = {}
    for number, address in enumerate(addresses, 1):
        recipient = Recipient(address, number)
        test = partial(recipient.send, Message("motewatch: a test", _SAID, "low"))
        tests[f"{recipient.name}, {recipient.service}"] = test
    if url:
        tests["webhook"] = partial(webhook(url, authorization), [_alert()])
    if not tests:
        raise InputError("give --notify, --notify-file or --webhook")
    for name, send in tests.items():
        try:
            send()
            yield name, None
        except Exception as error:
            yield name, reason(error)


def _alert() -> bytes:
    """It has an alert's fields, and is closed, so that it leaves nothing open at the receiver."""
    now = datetime.now(UTC).replace(microsecond=0)
    alert = {"id": "test", "status": "closed", "start": now, "end": now, "kind": "test"}
    alert |= {"severity": "low", "node": "test", "nodes": ["test"], "channel": None, "readings": 0}
    return json.encode(
        alert | dict.fromkeys(("score", "value", "expected")) | {"explanation": _SAID}
    )
