"""`motewatch notify`: send a test to wherever `watch` would send alerts."""

import sys
from pathlib import Path

from motewatch.cli.options import alerting
from motewatch.cli.options.declaring import command


@command
@alerting.receivers
def notify(
    notify: tuple[str, ...],
    notify_file: Path | None,
    webhook: str | None,
    webhook_auth_file: Path | None,
) -> None:
    """Send a test message to each address, and say whether it was taken."""
    from motewatch.live.alerts.trial import send_tests

    addresses = alerting.addresses(notify, notify_file)
    failed = False
    for name, why in send_tests(addresses, webhook, alerting.authorization(webhook_auth_file)):
        print(f"{name}: {f'failed ({why})' if why else 'sent'}")
        failed |= bool(why)
    sys.exit(int(failed))
