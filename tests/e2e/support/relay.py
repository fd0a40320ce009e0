"""An HTTP server on loopback whose answers a test decides."""

import http.client
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from support.loopback import LoopbackServer


class Relay(LoopbackServer):
    """Calls `answer(request)` for each GET or HEAD. The request has `path`, `headers`, `reply` and `forward`."""

    def __init__(self, answer):
        self.answer = answer
        self.paths = []
        super().__init__(_Request)


class _Request(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            # skopeo tries TLS first, and turns to plain HTTP when it is answered in that.
            if self.rfile.peek(1)[:1] == b"\x16":
                self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
            else:
                super().handle()

    def do_GET(self):
        self.server.owner.paths.append(self.path)
        self.server.owner.answer(self)

    do_HEAD = do_GET

    def reply(self, status, body=b"", headers=None, midway=lambda: True):
        """Half way through the body it calls `midway`, and sends the rest only if that gives true."""
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        if midway():
            self.wfile.write(body[len(body) // 2 :])

    def forward(self, address, **options):
        connection = http.client.HTTPConnection(address)
        connection.request(self.command, self.path, headers={"Accept": ",".join(self.headers.get_all("Accept", []))})
        with connection.getresponse() as response:
            self.reply(response.status, response.read(), dict(response.getheaders()), **options)
        connection.close()
