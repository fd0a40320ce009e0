"""An HTTP server on a free port of loopback, which runs for the length of a `with`."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer:
    """A handler finds this object as `self.server.owner`. `tls` is an `ssl.SSLContext`, for HTTPS."""

    def __init__(self, handler, tls=None):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_port
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


def file_server(folder):
    return LoopbackServer(partial(SimpleHTTPRequestHandler, directory=folder))
