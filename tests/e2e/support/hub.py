"""A model hub on loopback, for HF_ENDPOINT. Like the real one, it redirects to the file and honours Range."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub:
    """Serves `repositories`, a mapping from "owner/name" to a folder. Any other repository is refused with 403."""

    def __init__(self, repositories):
        self.repositories = repositories
        self.requests = []  # (repository, file name, Range header) for each first hop
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _HubHandler)
        self._http.hub = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class _HubHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        _, owner, name, kind, _, file = self.path.split("/")
        repository, wanted = f"{owner}/{name}", self.headers["Range"]
        folder = self.server.hub.repositories.get(repository)
        if kind == "resolve":
            self.server.hub.requests.append((repository, file, wanted))
            self.send_response(302 if folder else 403)
            self.send_header("Location", self.path.replace("/resolve/", "/storage/"))
            self.end_headers()
            return
        offset = int(wanted.removeprefix("bytes=").removesuffix("-")) if wanted else 0
        self.send_response(206 if wanted else 200)
        self.send_header("Content-Length", str((folder / file).stat().st_size - offset))
        self.end_headers()
        with (folder / file).open("rb") as source:
            source.seek(offset)
            try:
                shutil.copyfileobj(source, self.wfile, 1 << 20)
            except ConnectionError:
                self.close_connection = True
