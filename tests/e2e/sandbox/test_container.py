"""The outer wall, `--container`, under a real Podman."""

import json
import signal
import socket

import pytest
from support.hosts import eventually
from support.podman import exclusive_podman
from support.sandbox import Sandbox, outcomes

pytestmark = pytest.mark.container
IN_PODMAN = ["--container", "podman"]


@pytest.fixture
def podman(smith):
    with exclusive_podman() as podman:
        smith.env |= podman.env
        yield podman
        assert podman.containers() == []


def test_steps_run_and_roll_back_in_a_container(smith, podman):
    (smith.folder / 'odd,"name').mkdir()
    (smith.folder / 'odd,"name' / "a").write_text("shown")
    script = f"import os\nx = open('{smith.folder}/odd,\"name/a').read()\nx = 0; os._exit(1)\nprint(x)"
    run = Sandbox(smith)(script, flags=[*IN_PODMAN, "--allow-read", 'odd,"name'])
    assert run.stdout == "shown\n", run.stderr

    walls = json.loads(smith("doctor", "--json", *IN_PODMAN).stdout)["walls"]
    assert {"container", "landlock", "seccomp"} <= {wall["name"] for wall in walls if wall["available"]}
    assert podman.containers() == []


def test_the_host_is_out_of_reach_with_the_python_walls_off(smith, podman):
    (smith.folder / "secret").write_text("canary")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""
            import socket
            attempt("file", lambda: open("{smith.folder}/secret").read())
            attempt("network", lambda: socket.create_connection({listener.getsockname()}))
        """
        sandbox = Sandbox(smith, "kernel-alone")
        assert outcomes(sandbox(script, flags=IN_PODMAN).stdout) == {"file": "refused", "network": "refused"}
        assert outcomes(sandbox.control(script)) == {"file": "reached", "network": "reached"}
    assert podman.containers() == []


def test_the_container_is_locked_down_and_does_not_outlive_a_killed_smith(smith, podman):
    with Sandbox(smith).start("import time\nprint('running')\ntime.sleep(600)", flags=IN_PODMAN) as supervisor:
        assert supervisor.stdout.readline() == "running\n"
        [container] = json.loads(podman("inspect", *podman.containers()))
        supervisor.send_signal(signal.SIGKILL)
    assert container["HostConfig"]["NetworkMode"] == "none"
    assert container["HostConfig"]["ReadonlyRootfs"]
    assert not container["EffectiveCaps"]
    assert not container["BoundingCaps"]
    assert not container["Config"]["User"].startswith("0")
    eventually(lambda: not podman.containers(), "the container was removed")


def test_a_missing_image_says_how_to_build_it(smith, podman):
    run = smith("sandbox", *IN_PODMAN, stdin="1", env={"SMITH_IMAGE": "localhost/absent"})
    assert run.returncode == 3
    assert "podman build --target sandbox -t localhost/absent" in run.stderr
    assert podman.containers() == []
