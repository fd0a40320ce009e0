"""Debian's docker-registry, on loopback."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from support.hosts import eventually

PROGRAM = Path(__file__).parents[3] / "build/registry/usr/bin/docker-registry"


class Registry:
    """Serves the images in the folder `storage`. `passwords` is the text of an htpasswd file."""

    def __init__(self, storage, passwords=None):
        self._scratch = tempfile.TemporaryDirectory(prefix="smith-test-registry-")
        folder = Path(self._scratch.name)
        settings = {
            "version": 0.1,
            "storage": {"filesystem": {"rootdirectory": str(storage)}},
            "http": {"addr": "127.0.0.1:0", "secret": "unused"},
        }
        if passwords:
            (folder / "passwords").write_text(passwords)
            settings["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "passwords")}}
        (folder / "settings.yml").write_text(json.dumps(settings))
        self._log = folder / "log"
        with self._log.open("w") as log:
            serve = ["setpriv", "--pdeathsig=KILL", PROGRAM, "serve", folder / "settings.yml"]
            self._process = subprocess.Popen(serve, stdout=log, stderr=log)
        listening = eventually(lambda: re.search(r"listening on ([\d.:]+)", self._log.read_text()), "a registry")
        self.address = listening[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._scratch.cleanup()

    def stop(self):
        self._process.kill()
        self._process.wait()

    def push(self, source, name, *flags):
        """Stores the image in Docker's format, as Docker Hub has the official ones. Gives its whole name."""
        copy = ["skopeo", "--insecure-policy", "copy", "--quiet", "--format=v2s2", "--dest-tls-verify=false", *flags]
        subprocess.run([*copy, source, f"docker://{self.address}/{name}"], check=True)
        return f"{self.address}/{name}"

    def blobs_served(self):
        """The digest of each layer or configuration that was downloaded, in order."""
        return re.findall(r'"GET /v2/\S+/blobs/(\S+) HTTP/1.1" 20[06]', self._log.read_text())
