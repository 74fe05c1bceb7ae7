"""Keeping the couriers supplied, and waiting for them at the end."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence

from motewatch.live.alerts.outbox import Courier
from motewatch.live.alerts.printing import Printer
from motewatch.live.storage.database import Database

log = logging.getLogger("motewatch")

_LOOK = 0.1  # seconds between looks at a courier that is waited for
# At the end, the seconds for which a sink that takes nothing is waited for:
_FAILING, _SLOW = 3.0, 15.0
_AFTER_SIGNAL = 5.0  # in all, since service managers soon kill


class Delivery:
    """`stopping` says whether a signal has come. Refusals are added to `counts`."""

    def __init__(
        self,
        database: Database,
        couriers: Sequence[Courier],
        counts: Counter[str],
        stopping: Callable[[], bool],
    ) -> None:
        self._database, self._counts, self._stopping = database, counts, stopping
        self._printer = Printer()
        self._couriers = [self._printer, *couriers]

    def turn(self, patient: bool) -> None:
        """Hand on what has been committed. If `patient`, wait for standard output's reader."""
        self._exchange()
        while self._printer.busy:
            self._printer.wait(_LOOK)
            self._exchange()
            if self._stopping() or not patient:
                break

    def finish(self, commit: Callable[[], None]) -> None:
        """Send what can be sent, and say what could not."""
        self.turn(patient=True)
        ended = time.monotonic()
        for courier in self._couriers:
            courier.hurry()
        while waited := [c for c in self._couriers if self._is_worth_waiting_for(c, ended)]:
            commit()
            waited[0].wait(_LOOK)
            self._exchange()
        commit()
        for sink, count in unsent(self._database).items():
            log.warning(
                "%s has not taken all: %s left in the outbox, for the next start to send",
                *(sink, f"{count:,} row{' is' if count == 1 else 's are'}"),
            )

    def trouble(self) -> str | None:
        """Why alerts are stuck, if they are. Any thread may ask."""
        return next(filter(None, (courier.trouble() for courier in self._couriers)), None)

    def _exchange(self) -> None:
        if self._printer.error:
            raise self._printer.error
        if refused := sum(courier.exchange(self._database) for courier in self._couriers):
            self._counts["refused"] += refused
            store = "INSERT OR REPLACE INTO totals VALUES ('refused', ?)"
            self._database.change(store, self._counts["refused"])

    def _is_worth_waiting_for(self, courier: Courier, ended: float) -> bool:
        now = time.monotonic()
        if not courier.busy or (self._stopping() and now - ended > _AFTER_SIGNAL):
            return False
        return now - max(ended, courier.progressed) < (_FAILING if courier.failure else _SLOW)


def unsent(database: Database) -> dict[str, int]:
    """How many rows wait for each sink."""
    return dict(database.rows("SELECT sink, count(*) FROM outbox GROUP BY sink"))
