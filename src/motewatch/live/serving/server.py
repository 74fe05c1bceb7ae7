"""A small HTTP server that only reads."""

import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from motewatch.errors import InputError

log = logging.getLogger("motewatch")


class Response(NamedTuple):
    body: bytes
    type: str = "text/plain; charset=utf-8"
    status: int = HTTPStatus.OK


Routes = Mapping[str, Callable[[], Response]]


def host_and_port(address: str) -> tuple[str, int]:
    """Of `[HOST:]PORT`, where an IPv6 host is in brackets. With no host it is loopback."""
    host, _, port = address.rpartition(":")
    if not (port.isdecimal() and int(port) < 2**16) or (":" in host and host[0] != "["):
        raise InputError(f"{address} is not [HOST:]PORT, such as 8080, 0.0.0.0:8080 or [::1]:8080")
    return host.removeprefix("[").removesuffix("]") or "127.0.0.1", int(port)


def listen(address: str, public: Routes, pages: Routes) -> str:
    """Answer from threads, and return the URL.

    On loopback, `pages` are given only to a browser that asked for this machine by its address
    or as localhost. Any web site could otherwise point its own name here, and read them.
    """
    host, port = host_and_port(address)
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, where = min(found, key=lambda one: one[0] != socket.AF_INET)
        server = _Server(family, where, public, pages)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen at {address}: {error}") from None
    threading.Thread(target=server.serve_forever, name="motewatch-http", daemon=True).start()
    return f"http://{f'[{host}]' if ':' in host else host}:{server.socket.getsockname()[1]}/"


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(self, family: int, where: Any, public: Routes, pages: Routes) -> None:
        self.address_family, self._public, self._pages = family, public, pages
        self._local = ipaddress.ip_address(where[0]).is_loopback
        super().__init__(where, _Handler)

    def answer(self, path: str, host: str) -> Response:
        path = path.partition("?")[0].rstrip("/") or "/"
        if path in self._pages and self._local and not _is_own_name(host):
            return Response(b"ask for localhost or 127.0.0.1\n", status=HTTPStatus.FORBIDDEN)
        if route := self._public.get(path) or self._pages.get(path):
            return route()
        known = ", ".join([*self._pages, *self._public])
        return Response(f"try {known}\n".encode(), status=HTTPStatus.NOT_FOUND)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):  # a tab was closed
            log.exception("a request could not be answered")


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_GET(self) -> None:
        response = self.server.answer(self.path, self.headers.get("Host", "localhost"))
        self.send_response(response.status)
        self.send_header("Content-Type", response.type)
        self.send_header("Content-Length", str(len(response.body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(response.body)

    do_HEAD = do_GET

    def log_message(self, format: str, *arguments: Any) -> None:
        """A request is not worth a line."""


def _is_own_name(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name) is not None
    except ValueError:
        return False
