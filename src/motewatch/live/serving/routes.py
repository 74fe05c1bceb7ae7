"""The addresses of `--metrics` and `--serve`."""

import logging
from collections.abc import Callable, Mapping
from http import HTTPStatus

from msgspec import json

from motewatch.errors import InputError
from motewatch.live.fleet.lookout import Lookout
from motewatch.live.serving import metrics, now
from motewatch.live.serving.reports import Reports
from motewatch.live.serving.server import Response, host_and_port, listen

log = logging.getLogger("motewatch")

_JSON = "application/json"


class Routes:
    """`trouble` says why the service is not healthy, if it is not."""

    def __init__(
        self, lookout: Lookout, counts: Mapping[str, int], trouble: Callable[[], str | None]
    ) -> None:
        self._lookout, self._counts, self._trouble = lookout, counts, trouble
        self._reports = Reports(lookout.state)

    def listen(self, page: str | None, metrics_only: str | None) -> None:
        """At each `[HOST:]PORT` that is given."""
        public = {"/metrics": self._metrics, "/health": self._health}
        if metrics_only:
            metrics.client()
            if not page or host_and_port(page) != host_and_port(metrics_only):
                listen(metrics_only, public, {})
        if page:
            pages = {"/": self._page, "/now": self._now, "/status": self._status}
            log.info("the page is at %s", listen(page, public, pages))

    def close(self) -> None:
        self._reports.close()

    def _health(self) -> Response:
        why = self._trouble()
        status = HTTPStatus.SERVICE_UNAVAILABLE if why else HTTPStatus.OK
        return Response(f"{why or 'ok'}\n".encode(), status=status)

    def _metrics(self) -> Response:
        try:
            text = metrics.exposition(self._counts, self._lookout.fleet())
        except InputError as error:
            return Response(f"{error}\n".encode(), status=HTTPStatus.NOT_IMPLEMENTED)
        return Response(text, metrics.CONTENT_TYPE)

    def _status(self) -> Response:
        return Response(json.encode(self._lookout.fleet().to_data()), _JSON)

    def _page(self) -> Response:
        report = self._reports.latest(self._lookout.fleet(), wait=True)
        page = now.page(report, self._lookout.fleet(), self._trouble())
        return Response(page, "text/html; charset=utf-8")

    def _now(self) -> Response:
        fleet = self._lookout.fleet()
        news = now.news(self._reports.latest(fleet, wait=False), fleet, self._trouble())
        return Response(json.encode(news), _JSON)
