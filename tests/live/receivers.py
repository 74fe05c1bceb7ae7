"""Mock receivers of alerts, on loopback."""

import json
import threading
import time
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller


class Receiver:
    """An HTTP server. `answer` gives the status, or the status and headers, for a JSON body."""

    def __init__(self):
        self.requests, self.answer = [], lambda body: 200
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                answer = receiver.answer(body)
                status, headers = answer if isinstance(answer, tuple) else (answer, {})
                request = {"body": body, "headers": self.headers, "time": time.monotonic()}
                receiver.requests.append(SimpleNamespace(status=status, **request))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *words):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def taken(self):
        return [request.body for request in self.requests if request.status == 200]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Mailbox:
    """An SMTP server, which gives `answer` to each mail."""

    def __init__(self, port):
        self.taken, self.refused, self.answer = [], 0, "250 OK"
        self.url = f"mailto://127.0.0.1:{port}?from=watch@example.org&to=s3cret@example.org"
        self._server = Controller(self, "127.0.0.1", port, server_hostname="test", ready_timeout=60)
        self._server.start()

    async def handle_DATA(self, server, session, envelope):
        answer = self.answer
        if answer.startswith("250"):
            self.taken.append(message_from_bytes(envelope.content, policy=policy.default))
        else:
            self.refused += 1
        return answer

    @property
    def text(self):
        return "\n".join(mail.get_body(["plain"]).get_content() for mail in self.taken)

    def close(self):
        self._server.stop()
