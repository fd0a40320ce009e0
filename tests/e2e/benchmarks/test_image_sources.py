"""Where images come from, with the real skopeo: a real registry and its faults, files, and engines."""

import base64
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.hosts import eventually, give_to
from support.image_shop import LARGE, cache, listed, names, noise, refused, root_of
from support.oci import ARCHITECTURE, digest_of
from support.podman import ENGINE_SETTINGS
from support.registry import Registry
from support.relay import Relay

pytestmark = pytest.mark.long

OTHER_ARCHITECTURE = "arm64" if ARCHITECTURE == "amd64" else "amd64"


def test_the_users_login_is_used(any_user, shop, tmp_path):
    with Registry(tmp_path, "me:$2b$04$TNIX5QoXxRTP4rQBA3i7C.vOvtx8q.u0C.AEg5HkpbcAv34AnRno6\n") as private:
        image = private.push(f"oci:{shop.layout.folder}:a", "mine:1", "--dest-creds=me:open-sesame")
        assert f"skopeo login {private.address}" in refused(any_user, image)
        login = {"auths": {private.address: {"auth": base64.b64encode(b"me:open-sesame").decode()}}}
        (any_user.folder / ".docker").mkdir()
        (any_user.folder / ".docker/config.json").write_text(json.dumps(login))
        give_to(any_user, any_user.folder / ".docker")
        cache(any_user, "pull", image)


def test_a_rate_limit_is_waited_out_and_later_pulls_count_once(smith, shop):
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
        cache(smith, "pull", later := f"{relay.address}/shop/b:1")
    assert sum("/shop/b/manifests/" in path for path in relay.paths) == 1
    assert (root_of(smith, later) / "etc/name").read_text() == "b"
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
