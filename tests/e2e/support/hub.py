"""A model hub on loopback, for HF_ENDPOINT. Like the real one, it redirects to the file and honours Range."""

import shutil

from support.relay import Relay


class Hub(Relay):
    """Serves `repositories`, a mapping from "owner/name" to a folder. Any other repository is refused with 403."""

    def __init__(self, repositories):
        super().__init__(self._serve)
        self.repositories = repositories
        self.requests = []  # (repository, file name, Range header) for each first hop

    def _serve(self, request):
        _, owner, name, kind, _, file = request.path.split("/")
        repository, wanted = f"{owner}/{name}", request.headers["Range"]
        folder = self.repositories.get(repository)
        if kind == "resolve":
            self.requests.append((repository, file, wanted))
            request.send_response(302 if folder else 403)
            request.send_header("Location", request.path.replace("/resolve/", "/storage/"))
            request.end_headers()
            return
        offset = int(wanted.removeprefix("bytes=").removesuffix("-")) if wanted else 0
        request.send_response(206 if wanted else 200)
        request.send_header("Content-Length", str((folder / file).stat().st_size - offset))
        request.end_headers()
        with (folder / file).open("rb") as source:
            source.seek(offset)
            shutil.copyfileobj(source, request.wfile, 1 << 20)
