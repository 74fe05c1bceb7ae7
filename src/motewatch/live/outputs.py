"""Where the results of `watch` go, besides the state."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from motewatch.detect.codes import SEVERITIES
from motewatch.errors import InputError
from motewatch.live.alerts import home_assistant
from motewatch.live.alerts.dispatch import Sinks
from motewatch.live.alerts.notify import Notifier, Recipient
from motewatch.live.alerts.outbox import Courier
from motewatch.live.alerts.printing import STDOUT
from motewatch.live.alerts.topics import alert_courier, verdict_courier
from motewatch.live.alerts.webhook import webhook
from motewatch.live.sources.broker import Broker, check_publishable


@dataclass(frozen=True)
class Outputs:
    """The options of that name. `retention` is the days for which the state keeps results."""

    emit_readings: bool = False
    alert_topic: str | None = None
    verdict_topic: str | None = None
    home_assistant: bool = False
    webhook: str | None = field(default=None, repr=False)
    webhook_auth: str | None = field(default=None, repr=False)
    notify: Sequence[str] = field(default=(), repr=False)
    notify_severity: str = "medium"
    metrics: str | None = None
    serve: str | None = None
    retention: float = 90

    def __post_init__(self) -> None:
        if not 0 < self.retention <= math.inf:
            raise InputError("--retention is a number of days above 0")
        for topic in self.alert_topic, self.verdict_topic:
            if topic is not None:
                check_publishable(topic)

    @property
    def own_topics(self) -> list[str]:
        """Filters of all that is published, which must not be taken for readings."""
        topics = [self.alert_topic, self.verdict_topic and f"{self.verdict_topic}/+"]
        return [*filter(None, topics), *home_assistant.TOPICS * self.home_assistant]

    def couriers(self, broker: Broker | None, site: str) -> tuple[list[Courier], Sinks]:
        """Those of all sinks but standard output. Messages to people name the `site`."""
        if self.own_topics and not broker:
            raise InputError(
                "--alert-topic, --verdict-topic and --home-assistant need a broker as the source"
            )
        people = [Notifier(Recipient(url, n), site) for n, url in enumerate(self.notify, 1)]
        programs, verdicts = [], []
        if self.webhook:
            programs.append(Courier("webhook", webhook(self.webhook, self.webhook_auth)))
        if broker and self.alert_topic:
            programs.append(alert_courier(broker, self.alert_topic))
        if broker and self.verdict_topic:
            verdicts.append(verdict_courier(broker, self.verdict_topic))
        alerts = {courier.sink: SEVERITIES.index(self.notify_severity) for courier in people}
        alerts |= {courier.sink: 0 for courier in programs}
        readings = [courier.sink for courier in verdicts]
        if self.emit_readings:
            readings.append(STDOUT)
        else:
            alerts[STDOUT] = 0
        return [*people, *programs, *verdicts], Sinks(alerts, readings)
