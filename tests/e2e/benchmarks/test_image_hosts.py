"""Where an image runs: in an engine that holds it, and not at all on a host that lacks what it takes."""

import json
import os
import signal
import socket
import subprocess
import tarfile
import threading

import pytest
from support.hosts import NO_USER_NAMESPACES, eventually
from support.model_server import ModelServer, Stall
from support.oci import Layout, archive_of
from support.podman import bare_podman
from support.repos import DONE, FIX, Worked, shell
from support.runs import block
from support.swebench import END, START, grade, new_file

IMAGE = "localhost/smith-test-tiny"
MAKE_ROOT = r"""
mkdir -p root/bin root/testbed && cd root
cp "$(command -v busybox)" bin/busybox
"$PWD/bin/busybox" --install bin
cp --remove-destination /bin/bash /usr/bin/git bin/
cp --parents $(ldd /bin/bash /usr/bin/git | grep -o '/[^ ]*\.so[^ ]*' | sort -u) .
mkdir --mode=1777 tmp
cd testbed
git() { command git -c user.name=t -c user.email=t@localhost "$@"; }
git init -q --template=
printf 'def add(a, b):\n    return a - b\n' > calc.py; git add -A; git commit -qm base
git commit -qm future --allow-empty; git tag future; git reset -q --hard HEAD~
cd .. && tar -cf ../root.tar .
"""
# It fails if anything of the model's container is left.
SCRIPT = """set -x
: '>>>>> Start Test Output'
if grep 'a + b' /testbed/calc.py && [ ! -e /left ]; then echo PASSED test_add; else echo FAILED test_add; fi
: '>>>>> End Test Output'
"""


def task_flags(smith, image):
    task = {"instance_id": "tiny", "problem_statement": "It subtracts.", "docker_image": image, "eval_script": SCRIPT}
    (smith.folder / "task.json").write_text(json.dumps(task | {"repo": "pallets/flask"}))
    return "run", "--task-file", "task.json", "--run-dir", "run"


# A command prefix under which our cache lies on a file system that holds no overlay.
NO_OVERLAY = ("unshare", "-Urm", "sh", "-c", 'mkdir smith && mount -t ramfs none smith && exec "$@"', "sh")


@pytest.mark.parametrize(
    ("prefix", "said"),
    [
        (NO_USER_NAMESPACES, "an image needs user namespaces"),
        (NO_OVERLAY, "set SMITH_SCRATCH to a folder on a local"),
    ],
    ids=["namespaces", "overlay"],
)
def test_a_host_that_cannot_run_an_image_says_why_before_any_pull(smith, prefix, said):
    with socket.create_server(("127.0.0.1", 0)) as registry, ModelServer([]) as server:
        flags = task_flags(smith, f"127.0.0.1:{registry.getsockname()[1]}/tiny")
        process = smith(*flags, *server.flags, prefix=prefix)
        registry.setblocking(False)
        with pytest.raises(BlockingIOError):
            registry.accept()
    assert process.returncode == 3
    assert said in process.stderr
    assert "To fix it: " in process.stderr


def tiny_row(smith, command, more=None):
    """An instance that is resolved if `command` succeeds, in an image with `more` files."""
    subprocess.run(["sh", "-ec", MAKE_ROOT], cwd=smith.folder, check=True)
    layout = Layout(smith.folder / "layout")
    archives = [(smith.folder / "root.tar").read_bytes(), archive_of(more or {"more": b""})]
    return {
        "instance_id": "tiny",
        "problem_statement": "It subtracts.",
        "image": layout.add_image("tiny", [layout.add_layer(archive) for archive in archives]),
        "eval_script": f"echo '{START}'; if {command}; then echo PASSED a; else echo FAILED a; fi; echo '{END}'",
        "patch": new_file("fix.py", "x = 1"),
        "FAIL_TO_PASS": ["a"],
        "PASS_TO_PASS": [],
    }


def test_the_tools_convert_encodings_in_an_image_that_has_no_iconv(smith):
    source = "# coding: shift_jis\nname = '表'\n".encode("shift_jis")
    row = tiny_row(smith, "true", {"testbed/old.py": source, "testbed/price.txt": b"5 \x80\n"})
    step = """
print(read_file("price.txt", encoding="cp1252").text, search_code("表").hits[0].text)
edit_file("old.py", "name", "題")
print(open("old.py", "rb").read().hex())
"""
    with ModelServer([block(step), block("give_up('enough')")]) as server:
        process = smith(*task_flags(smith, row["image"]), *server.flags)
    assert process.returncode == 1, process.stderr
    edited = source.replace(b"name", "題".encode("shift_jis"))
    assert f"5 €\n name = '表'\n{edited.hex()}" in server.requests[1].last


def test_workspaces_can_lie_apart_from_a_cache_that_holds_no_overlay(smith):
    row = tiny_row(smith, "touch /testbed/a /a")
    smith.env["SMITH_SCRATCH"] = str(smith.folder / "node")
    smith.env["SMITH_IMAGES_FOLDER"] = str(smith.folder / "images")  # A ramfs claims to have no room.
    assert grade(smith, [row], "gold", prefix=NO_OVERLAY).summary["passed_ids"] == ["tiny"]
    (smith.folder / "node" / f"smith-{os.geteuid()}").mkdir(exist_ok=True)
    (smith.folder / "node" / f"smith-{os.geteuid()}").chmod(0o777)
    assert "only you can write in" in grade(smith, [row], "gold", out="again", expect=3).process.stderr


@pytest.mark.long
def test_the_files_of_an_image_are_not_taken_for_writes_when_another_pull_links_them(smith):
    # As in conda's environments, each file has many names. These come to more than a jail may write.
    names = {f"name{at}": {"type": tarfile.LNKTYPE, "linkname": "big"} for at in range(300)}
    # The disk must shrink for the jail to be measured. What the jail writes itself still counts, however old it looks.
    write = "fallocate -l 1200M /tmp/a && touch -t 200001010000 /tmp/a"
    row = tiny_row(smith, f"sleep 1 && {write} && sleep 3", {"big": b"x" * 16_000_000} | names)
    greedy = row["eval_script"].replace("sleep 1", "touch /tmp/a && for n in 1 2 3; do ln /tmp/a /tmp/$n; done")
    assert smith("cache", "pull", row["image"]).returncode == 0
    big = next(smith.folder.glob("smith/cache/images/trees/*/root/big"))
    done = threading.Event()

    def link_as_a_pull_does():
        while not done.wait(0.2):
            os.link(big, smith.folder / "link")
            os.unlink(smith.folder / "link")

    puller = threading.Thread(target=link_as_a_pull_does)
    puller.start()
    try:
        graded = grade(smith, [row, row | {"instance_id": "greedy", "eval_script": greedy}], "gold", "--jobs", 1)
    finally:
        done.set()
        puller.join()
    assert graded.summary["passed_ids"] == ["tiny"], graded.process.stderr


@pytest.fixture
def podman(smith):
    with bare_podman() as podman:
        if IMAGE not in podman("images"):
            subprocess.run(["sh", "-ec", MAKE_ROOT], cwd=smith.folder, check=True)
            podman("import", "--quiet", "--change", "ENV FROM_IMAGE=yes", smith.folder / "root.tar", IMAGE)
        smith.env |= podman.env
        yield podman
        assert podman.containers() == []


@pytest.mark.container
def test_an_image_that_the_engine_holds_runs_there(smith, podman):
    (smith.folder / "secret").write_text("canary")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        knock = f"echo >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        subprocess.run(["bash", "-c", knock], check=True)
        steps = [
            shell("id -u; echo $FROM_IMAGE $HOME; ls /run/.containerenv; git log --all --format=%s; touch /left"),
            shell(f"ls /left; cat {smith.folder}/secret; {knock}; cat /proc/1/environ"),
            "print(search_function_or_class_definition_in_code('add'), open('calc.py').read())",
            f"{FIX}\n{DONE}",
        ]
        with ModelServer([block(step) for step in steps]) as server:
            process = smith(*task_flags(smith, IMAGE), *server.flags, "--container", "podman", timeout=600)
    assert process.returncode == 0, process.stderr
    run = Worked(process, smith.folder / "run", server.requests)
    assert run.seen[0].startswith("0\nyes /root\n/run/.containerenv\nbase\n[exit code 0]")
    assert run.seen[1].startswith("/left\n")
    assert all(refusal in run.seen[1] for refusal in ("No such file", "Connection refused", "Permission denied"))
    assert "/testbed/calc.py:1" in run.seen[2]
    assert run.report["verified"]
    assert "+    return a + b" in process.stdout


@pytest.mark.container
def test_the_containers_of_an_image_end_with_a_killed_smith(smith, podman):
    with (
        ModelServer([Stall()]) as server,
        smith.start(*task_flags(smith, IMAGE), *server.flags, "--container", "podman") as process,
    ):
        eventually(lambda: server.requests, "a request")
        assert podman.containers() != []
        process.send_signal(signal.SIGKILL)
    eventually(lambda: podman.containers() == [], "the containers' end")
    eventually(lambda: not any((smith.folder / "smith/cache/workspaces").iterdir()), "the workspaces' end")


@pytest.mark.container
def test_an_image_that_the_engine_lacks_is_not_pulled(smith, podman):
    with ModelServer([]) as server:
        process = smith(*task_flags(smith, "localhost/absent"), *server.flags, "--container", "podman")
    assert process.returncode == 3
    assert "podman pull localhost/absent" in process.stderr
