"""`motewatch notify`: send a test to wherever `watch` would send alerts."""

import typer

from motewatch.cli.options import alerting


def notify(
    notify: alerting.Notify = None,
    notify_file: alerting.NotifyFile = None,
    webhook: alerting.Webhook = None,
    webhook_auth_file: alerting.WebhookAuthFile = None,
) -> None:
    """Send a test message to each address, and say whether it was taken."""
    from motewatch.live.alerts.trial import send_tests

    addresses = alerting.addresses(notify, notify_file)
    failed = False
    for name, why in send_tests(addresses, webhook, alerting.authorization(webhook_auth_file)):
        print(f"{name}: {f'failed ({why})' if why else 'sent'}")
        failed |= bool(why)
    raise typer.Exit(failed)
