"""Pulling images with the real skopeo and umoci, from a real registry."""

import base64
import json
import os
import random
import shutil
import signal
import stat
import subprocess
import tarfile
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import hosts
from support.hosts import eventually, give_to
from support.oci import ARCHITECTURE, Layout, archive_of, digest_of
from support.podman import ENGINE_SETTINGS
from support.registry import Registry
from support.relay import Relay

pytestmark = pytest.mark.long

# The smallest layer that images share on disk.
LARGE = 1_050_000
FOLDER = {"type": tarfile.DIRTYPE, "mode": 0o755}
OTHER_ARCHITECTURE = "arm64" if ARCHITECTURE == "amd64" else "amd64"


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


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with Registry(folder / "storage") as registry:
        yield Shop(folder / "layout", registry)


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


def test_layers_are_unpacked_as_a_container_would_see_them(any_user, shop):
    lower = {
        "locked": {"type": tarfile.DIRTYPE, "mode": 0},
        "locked/secret": {"content": b"s", "mode": 0, "uid": 1000},
        "su": {"content": b"#!", "mode": 0o4755},
        "null": {"type": tarfile.CHRTYPE, "devmajor": 1, "devminor": 3},
        "opt": FOLDER,
        "opt/hidden": b"",
        "out": {"type": tarfile.SYMTYPE, "linkname": str(any_user.folder)},
        "large": noise("lower"),
    }
    upper = {"etc/.wh.old": b"", "opt/.wh..wh..opq": b"", "opt/shown": b"", "out/file": b"", "top": noise("upper")}
    image = shop.push("rich", [shop.base, shop.layer(lower), shop.layer(upper)])
    cache(any_user, "pull", image, shop.a)

    root = root_of(any_user, image)
    assert os.listdir(root / "etc") == ["name"]
    assert os.listdir(root / "opt") == ["shown"]
    assert not (any_user.folder / "file").exists()
    modes = {name: stat.filemode((root / name).stat().st_mode) for name in ("locked", "locked/secret", "su")}
    assert modes == {"locked": "drwx------", "locked/secret": "-r--------", "su": "-rwxr-xr-x"}
    assert (root / "null").is_file()
    assert {path.lstat().st_uid for path in root.rglob("*")} == {any_user.folder.stat().st_uid}
    assert (root_of(any_user, shop.a) / "etc/old").exists()


def test_a_shared_layer_is_downloaded_and_stored_once(smith, shop):
    with shop.served() as count:
        first = cache(smith, "pull", shop.a)
        second = cache(smith, "pull", shop.b)
        assert [count(layer) for layer in (shop.base, shop.tops["a"], shop.tops["b"])] == [1, 1, 1]
    assert first.stdout == shop.a + "\n"
    assert "100%" in first.stderr
    assert "shared with other images" in second.stderr
    assert [(root_of(smith, image) / "etc/name").read_text() for image in (shop.a, shop.b)] == ["a", "b"]
    assert 3 * LARGE < listed(smith)["bytes"] < 3.2 * LARGE

    cache(smith, "prune", f"docker://{shop.a}")
    assert (root_of(smith, shop.b) / "base").read_bytes() == noise("base")
    cache(smith, "prune", "images")
    assert [path for path in folder_of(smith).rglob("*") if not path.is_dir()] == []


def test_a_layer_may_come_twice(smith, shop):
    image = shop.push("twice", [shop.base, shop.tops["a"], shop.base])
    cache(smith, "pull", shop.b, image)
    assert (root_of(smith, image) / "etc/name").read_text() == "base"


def test_concurrent_pulls_share_their_downloads(smith, shop):
    with shop.served() as count:
        pulls = [smith.start("cache", "pull", image) for image in (shop.a, shop.a, shop.b, shop.c, shop.b)]
        errors = [pull.communicate(timeout=120)[1] for pull in pulls]
        assert [pull.returncode for pull in pulls] == [0] * 5, errors
        assert [count(layer) for layer in (shop.base, *shop.tops.values())] == [1] * 4
    assert names(smith) == [shop.a, shop.b, shop.c]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_pull_leaves_no_image_and_goes_on_from_its_whole_layers(smith, shop, how):
    with shop.stalling(shop.tops["a"]) as relay, shop.served() as count:
        image = f"{relay.address}/shop/a:1"
        with smith.start("cache", "pull", image) as pull:
            assert relay.reached.wait(60)
            eventually(
                lambda: list(folder_of(smith).glob("work/*/layout/blobs/sha256/" + shop.base["blob"]["digest"][7:])),
                "a layer",
            )
            assert "No crash" in cache(smith, "prune").stdout
            with hosts.expect_to_end(hosts.descendants(pull.pid)):
                pull.send_signal(how)
        assert pull.returncode == (130 if how == signal.SIGINT else -how)
        assert names(smith) == []
        relay.go.set()
        cache(smith, "pull", image)
        assert count(shop.base) == 1
    assert (root_of(smith, image) / "a").read_bytes() == noise("a")


def test_prune_clears_a_pull_that_was_killed_while_it_unpacked(smith, shop):
    slow = smith.folder / "bin/umoci"
    slow.parent.mkdir()
    slow.write_text(
        f'#!/bin/sh\n{shutil.which("umoci")} "$@"\nmkdir "$HOME/first" || {{ : >"$HOME/second"; sleep 600; }}\n'
    )
    slow.chmod(0o755)
    with smith.start("cache", "pull", shop.a, env={"PATH": f"{slow.parent}:/usr/bin:/bin"}) as pull:
        eventually((smith.folder / "second").exists, "the second stage")
        with hosts.expect_to_end(hosts.descendants(pull.pid)):
            pull.kill()
    assert names(smith) == []
    assert "of unfinished downloads" in cache(smith, "prune").stdout
    assert [*folder_of(smith).glob("work/*"), *folder_of(smith).glob("trees/*")] == []


def test_the_image_that_was_used_longest_ago_is_evicted(smith, shop):
    (smith.folder / "smith/config").mkdir(parents=True)
    (smith.folder / "smith/config/config.toml").write_text("[images]\nmax_gb = 0.0035\n")
    for image in (shop.a, shop.b, shop.a):
        cache(smith, "pull", image)
    assert f"Removed the image {shop.b}" in cache(smith, "pull", shop.c).stderr
    assert names(smith) == [shop.a, shop.c]
    assert listed(smith)["bytes"] <= listed(smith)["max_bytes"]


def test_an_image_in_use_is_never_removed(smith, shop):
    nothing = {"SMITH_IMAGES_MAX_GB": "0"}
    with shop.stalling(shop.tops["b"]) as relay:
        with smith.start("cache", "pull", shop.a, f"{relay.address}/shop/b:1") as holder:
            assert relay.reached.wait(60)
            assert "over the cache's limit" in cache(smith, "pull", shop.c, env=nothing).stderr
            assert f"Kept {shop.a}: it is in use" in cache(smith, "prune", "images").stdout
            assert [(image["name"], image["in_use"]) for image in listed(smith)["items"]] == [(shop.a, True)]
            holder.kill()
        cache(smith, "prune", env=nothing)
    assert listed(smith)["bytes"] == 0


def test_pulling_more_than_the_limit_holds_stops_and_says_so(smith, shop):
    error = refused(smith, shop.a, shop.b, shop.c, env={"SMITH_IMAGES_MAX_GB": "0.0025"})
    assert "only 2 of the 3 images" in error
    assert "SMITH_IMAGES_MAX_GB" in error
    assert names(smith) == [shop.a, shop.b]


def in_mount_namespace(script):
    return ("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", f'{script} && exec "$@"', "sh")


def test_a_full_disk_is_found_before_the_download(smith, shop):
    folder_of(smith).mkdir(parents=True)
    with shop.served() as count:
        error = refused(smith, shop.a, prefix=in_mount_namespace(f"mount -t tmpfs -o size=3m none {folder_of(smith)}"))
        assert count(shop.base) == 0
    assert "MB of disk" in error
    assert "SMITH_IMAGES_FOLDER" in error


@pytest.mark.parametrize(("size", "evicts"), [("16m", True), ("40m", False)])
def test_a_small_disk_is_not_filled_to_the_brim(smith, shop, size, evicts):
    folder_of(smith).mkdir(parents=True)
    script = f'mount -t tmpfs -o size={size} none {folder_of(smith)} && "$1" cache pull {shop.a}'
    said = cache(smith, "pull", shop.b, prefix=in_mount_namespace(script)).stderr
    assert (f"Removed the image {shop.a}, to free disk" in said) == evicts


def test_a_cache_that_was_filled_elsewhere_needs_no_network_no_program_and_no_writing(smith, shop):
    with Relay(lambda request: request.forward(shop.registry.address)) as relay:
        image = f"{relay.address}/shop/a:1"
        cache(smith, "pull", image)
    moved = folder_of(smith).rename(smith.folder / "moved")
    smith.env["SMITH_IMAGES_FOLDER"] = str(moved)
    read_only = in_mount_namespace(f"mount --bind -o ro {moved} {moved}")
    assert cache(smith, "pull", image, prefix=(*read_only, "env", "PATH=/nowhere")).stderr == ""
    assert names(smith, prefix=read_only) == [image]
    assert "Read-only file system" in refused(smith, shop.b, prefix=read_only)


def test_another_users_cache_is_refused_with_the_fix(smith, shop):
    if os.getuid() != 0:
        pytest.skip("needs root")
    cache(smith, "pull", shop.a)
    os.chown(folder_of(smith) / "trees", hosts.ORDINARY_ID, hosts.ORDINARY_ID)
    assert "sudo chown -hR 0:0" in refused(smith, shop.a)


def test_a_damaged_cache_is_mended_and_a_newer_one_is_left_alone(smith, shop):
    cache(smith, "pull", shop.a)
    (record,) = folder_of(smith).glob("names/*")
    for damage in (lambda: record.write_text("{"), lambda: shutil.rmtree(root_of(smith, shop.a))):
        damage()
        cache(smith, "pull", shop.a)
        assert (root_of(smith, shop.a) / "a").exists()
    root = root_of(smith, shop.a)
    record.write_text('{"format_version": 2}')
    assert "a newer smith" in refused(smith, shop.a)
    assert smith("cache", "prune").returncode == 3
    assert root.exists()


def test_the_users_login_is_used(any_user, shop, tmp_path):
    with Registry(tmp_path, "me:$2b$04$TNIX5QoXxRTP4rQBA3i7C.vOvtx8q.u0C.AEg5HkpbcAv34AnRno6\n") as private:
        image = private.push(f"oci:{shop.layout.folder}:a", "mine:1", "--dest-creds=me:open-sesame")
        assert f"skopeo login {private.address}" in refused(any_user, image)
        login = {"auths": {private.address: {"auth": base64.b64encode(b"me:open-sesame").decode()}}}
        (any_user.folder / ".docker").mkdir()
        (any_user.folder / ".docker/config.json").write_text(json.dumps(login))
        give_to(any_user, any_user.folder / ".docker")
        cache(any_user, "pull", image)


def test_a_rate_limit_is_waited_out(smith, shop):
    limited = True
    refusal = b'{"errors": [{"code": "TOOMANYREQUESTS", "message": "You have reached your pull rate limit."}]}'

    def answer(request):
        if limited and "/manifests/" in request.path:
            request.reply(429, refusal, {"Retry-After": "0", "Content-Type": "application/json"})
        else:
            request.forward(shop.registry.address)

    with Relay(answer) as relay, smith.start("cache", "pull", f"{relay.address}/shop/a:1") as pull:
        notice = pull.stderr.readline()
        limited = False
        error = pull.communicate(timeout=120)[1]
    assert "limits the rate of pulls; trying again" in notice
    assert pull.returncode == 0, error


def test_a_broken_connection_is_tried_again_and_a_wrong_layer_is_refused(smith, shop):
    cuts = iter([False])

    def answer(request):
        if request.path.endswith(shop.tops["b"]["blob"]["digest"]):
            request.reply(200, bytes(shop.tops["b"]["blob"]["size"]))
        else:
            is_top = request.path.endswith(shop.tops["a"]["blob"]["digest"])
            request.forward(shop.registry.address, midway=lambda: not is_top or next(cuts, True))

    with Relay(answer) as relay:
        cache(smith, "pull", f"{relay.address}/shop/a:1")
        assert "igest did not match" in refused(smith, f"{relay.address}/shop/b:1")
        assert names(smith) == [f"{relay.address}/shop/a:1"]


def test_an_image_for_another_machine_is_refused_before_its_layers_are_downloaded(smith, shop):
    image = shop.push(f"x.{OTHER_ARCHITECTURE}", [shop.base], architecture=OTHER_ARCHITECTURE)
    with shop.served() as count:
        assert f"built for linux/{OTHER_ARCHITECTURE}" in refused(smith, image)
        assert count(shop.base) == 0


def test_this_machines_image_is_chosen_from_a_list(smith, shop):
    def entry(name, architecture):
        raw = subprocess.check_output(["skopeo", "inspect", "--raw", "--tls-verify=false", f"docker://{name}"])
        platform = {"os": "linux", "architecture": architecture}
        return {
            "mediaType": json.loads(raw)["mediaType"],
            "digest": digest_of(raw),
            "size": len(raw),
            "platform": platform,
        }

    kind = "application/vnd.docker.distribution.manifest.list.v2+json"
    entries = [entry(shop.b, OTHER_ARCHITECTURE), entry(shop.a, ARCHITECTURE)]

    def answer(request):
        if request.path.endswith("/manifests/both"):
            index = {"schemaVersion": 2, "mediaType": kind, "manifests": entries}
            request.reply(200, json.dumps(index).encode(), {"Content-Type": kind})
        else:
            request.forward(shop.registry.address)

    with Relay(answer) as relay:
        cache(smith, "pull", image := f"{relay.address}/shop/a:both")
    assert (root_of(smith, image) / "etc/name").read_text() == "a"


@pytest.mark.parametrize("transport", ["oci", "oci-archive", "docker-archive", "dir"])
def test_an_image_in_a_file_is_taken_again_once_the_file_has_changed(smith, shop, transport):
    file = smith.folder / "my image"
    for name in "ab":
        subprocess.run(["rm", "-rf", file], check=True)
        subprocess.run(["skopeo", "copy", "-q", f"oci:{shop.layout.folder}:{name}", f"{transport}:{file}"], check=True)
        cache(smith, "pull", f"{transport}:my image")
        assert (root_of(smith, f"{transport}:{file}") / "etc/name").read_text() == name
    assert listed(smith)["bytes"] < 2.2 * LARGE


@pytest.mark.container
@pytest.mark.parametrize("engine", ["podman", "docker"])
def test_an_image_that_an_engine_holds_is_not_downloaded(smith, shop, engine):
    """Docker's client talks to Podman's service, which has the same interface as its engine."""
    if not shutil.which(engine):
        pytest.skip(f"needs {engine}")
    with tempfile.TemporaryDirectory(prefix="smith-test-") as home:
        Path(home, "engine.conf").write_text(ENGINE_SETTINGS + f'tmp_dir = "{home}/tmp"\n')
        Path(home, "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{home}/g"\nrunroot = "{home}/r"\n'
        )
        settings = {"CONTAINERS_CONF": f"{home}/engine.conf", "CONTAINERS_STORAGE_CONF": f"{home}/storage.conf"}
        subprocess.run(["podman", "pull", "-q", "--tls-verify=false", shop.a], env=smith.env | settings, check=True)
        serve = ["podman", "system", "service", "--time=120", f"unix://{home}/socket"]
        with subprocess.Popen(serve, env=smith.env | settings) as service, shop.served() as count:
            try:
                eventually(Path(home, "socket").exists, "Podman's service")
                pulled = cache(
                    smith, "pull", shop.a, env=settings if engine == "podman" else {"DOCKER_HOST": serve[-1]}
                )
            finally:
                service.kill()
            assert count(shop.base) == 0
    assert f"from {engine}" in pulled.stderr
    assert (root_of(smith, shop.a) / "a").read_bytes() == noise("a")


def test_what_cannot_be_pulled_is_named_with_its_fix(smith, shop):
    assert "sudo apt install skopeo umoci" in refused(smith, shop.a, env={"PATH": "/nowhere"})
    assert "no image of that name" in refused(smith, f"{shop.registry.address}/shop/a:2")
    assert "lower case" in refused(smith, f"{shop.registry.address}/Shop", code=2)
    assert "expected a model" in refused(smith, "swebnch", code=2)
    assert "SMITH_IMAGES_MAX_GB" in refused(smith, shop.a, code=2, env={"SMITH_IMAGES_MAX_GB": "lots"})
    assert "only 1 of the 2" in refused(smith, f"{shop.registry.address}/shop/a:2", shop.a)
