"""A real registry with a few small images, and what `smith cache` makes of them."""

import json
import random
import tarfile
import threading
from contextlib import contextmanager

from support.oci import Layout, archive_of
from support.relay import Relay

# The smallest layer that images share on disk.
LARGE = 1_050_000
FOLDER = {"type": tarfile.DIRTYPE, "mode": 0o755}


def noise(seed):
    return random.Random(seed).randbytes(LARGE)


class Shop:
    """A registry with the images `a`, `b` and `c`, which have their first layer in common."""

    def __init__(self, folder, registry):
        self.registry, self.layout = registry, Layout(folder)
        self.base = self.layer({"base": noise("base"), "etc": FOLDER, "etc/name": b"base", "etc/old": b""})
        self.tops = {name: self.layer({name: noise(name), "etc/name": name.encode()}) for name in "abc"}
        self.a, self.b, self.c = (self.push(name, [self.base, top]) for name, top in self.tops.items())

    def layer(self, files):
        return self.layout.add_layer(archive_of(files))

    def push(self, name, layers, **settings):
        return self.registry.push(self.layout.add_image(name, layers, **settings), f"shop/{name}:1")

    @contextmanager
    def served(self):
        """Gives a function that counts the downloads of a layer since."""
        start = len(self.registry.blobs_served())
        yield lambda layer: self.registry.blobs_served()[start:].count(layer["blob"]["digest"])

    @contextmanager
    def stalling(self, layer):
        """A way to the registry on which `layer` stops half way, until `go` is set."""
        reached, go = threading.Event(), threading.Event()

        def answer(request):
            stalls = request.path.endswith(layer["blob"]["digest"])
            request.forward(self.registry.address, midway=lambda: not stalls or reached.set() or go.wait())

        with Relay(answer) as relay:
            relay.reached, relay.go = reached, go
            try:
                yield relay
            finally:
                go.set()


def cache(smith, *args, **options):
    ran = smith("cache", *args, **options)
    assert ran.returncode == 0, ran.stderr
    return ran


def refused(smith, *args, code=3, **options):
    ran = smith("cache", "pull", *args, **options)
    assert ran.returncode == code, ran.stderr
    return ran.stderr


def listed(smith, **options):
    return json.loads(cache(smith, "list", "images", "--json", **options).stdout)["images"]


def names(smith, **options):
    return sorted(image["name"] for image in listed(smith, **options)["items"])


def folder_of(smith):
    return smith.folder / "smith/cache/images"


def root_of(smith, name):
    records = (json.loads(path.read_text()) for path in folder_of(smith).glob("names/*"))
    tree = next(record["trees"][-1] for record in records if record["name"] == name)
    return folder_of(smith) / "trees" / tree / "root"
