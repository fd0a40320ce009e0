"""How pulled images are unpacked, shared, kept and evicted, with the real skopeo and umoci."""

import os
import shutil
import signal
import stat
import tarfile

import pytest
from support import hosts
from support.hosts import eventually
from support.image_shop import FOLDER, LARGE, cache, folder_of, listed, names, noise, refused, root_of
from support.relay import Relay

pytestmark = pytest.mark.long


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
