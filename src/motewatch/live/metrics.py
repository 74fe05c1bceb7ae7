"""Prometheus metrics at /metrics, and a health check at /health."""

import threading
from collections.abc import Callable, Iterator, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import Any

from motewatch.errors import InputError, require

COUNTERS = {
    "messages": "Messages received",
    "readings": "Readings stored",
    "judged": "Readings whose verdict is final",
    "flagged": "Readings with flag 3 or 4",
    "repeats": "Repeats dropped",
    "late": "Readings older than their node's last",
    "future": "Readings from the far future",
    "set_aside": "Bad messages set aside",
    "incidents": "Incidents opened",
    "refits": "Models learnt",
}
GAUGES = {
    "nodes": "Nodes known",
    "open_incidents": "Incidents open",
    "outbox": "Alerts not yet sent",
}


def serve(
    address: str, figures: Callable[[], Mapping[str, int]], trouble: Callable[[], str | None]
) -> ThreadingHTTPServer:
    """Listen at `[HOST:]PORT`, on loopback unless a host is given."""
    prometheus, core = (require(f"prometheus_client{m}", "metrics") for m in ("", ".core"))

    def collect() -> Iterator[Any]:
        now = figures()
        for names, family in (COUNTERS, core.CounterMetricFamily), (GAUGES, core.GaugeMetricFamily):
            for name, meaning in names.items():
                yield family(f"motewatch_{name}", meaning, now.get(name, 0))

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = 404, b"try /metrics or /health\n"
            if self.path.startswith("/metrics"):
                status, body = 200, prometheus.generate_latest(SimpleNamespace(collect=collect))
            elif self.path.startswith("/health"):
                why = trouble()
                status, body = 503 if why else 200, f"{why or 'ok'}\n".encode()
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: Any) -> None:
            """A scrape is not worth a line."""

    host, _, port = address.rpartition(":")
    try:
        server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"--metrics: cannot listen at {address}: {error}") from None
    threading.Thread(target=server.serve_forever, name="motewatch-metrics", daemon=True).start()
    return server
