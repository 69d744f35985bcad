"""Loopback stand-ins for chat and paging services, and for a server that never finishes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from requests.adapters import HTTPAdapter

from tests.support.webhook import serving


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        #: The JSON body of each request, accepted or not.
        self.received = []
        #: The size of each on the wire.
        self.sizes = []
        self.status, self.reply = 200, b"ok"
        #: Given a request's JSON, another status for it, or a status and headers.
        self.answer = lambda body: None
        #: The bodies that were answered with 200.
        self.taken = []
        #: While this is clear, an answer trickles and never ends, which no socket timeout notices.
        self.answering = threading.Event()
        self.answering.set()
        self.asked = threading.Event()

    def url(self):
        return f"json://127.0.0.1:{self.server_port}/hook"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 X\r\n\r\nPlease log in")

    def do_POST(self):
        server = self.server
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        server.received.append(body := json.loads(raw))
        server.sizes.append(len(raw))
        answer = server.answer(body) or server.status
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if status == 200:
            server.taken.append(body)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode()
        server.asked.set()
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.0 %d X\r\n%sPadding: " % (status, lines))
            while not server.answering.wait(0.05):
                self.wfile.write(b"x")
            self.wfile.write(b"x\r\n\r\n" + server.reply)


@contextmanager
def serving_service():
    with serving(Service()) as service:
        try:
            yield service
        finally:
            service.answering.set()


def divert_requests(monkeypatch, service):
    """Every request goes to `service`, whatever host a plugin has built in."""
    send = HTTPAdapter.send

    def diverted(adapter, request, **options):
        request.url = f"http://127.0.0.1:{service.server_port}{request.path_url}"
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", diverted)
