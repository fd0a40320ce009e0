"""`smith mcp --no-repo` as a long-lived calculator: in our image, under Podman, locked down as the docs say."""

import contextlib
import http.client
import json
import os
import re
import shlex
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.hosts import descendants, eventually
from support.mcp_host import TOKEN, modern_request
from support.podman import exclusive_podman
from support.smith import ROOT

pytestmark = [
    pytest.mark.container,
    pytest.mark.skipif(os.getuid() != 0, reason="needs root, to look into another user's process"),
]
IMAGE = "localhost/agent-smith"
WARM_UP = 50
ALIVE = 4
# The allocator moves by a few pages of its own accord.
MOST_GROWTH_KIB = 256
# On stdio, a pool adds a thread when a request overtakes the end of the last one.
MOST_GROWTH = {"processes": 0, "descriptors": 0, "files": 0, "threads": 15}


@pytest.fixture(scope="module")
def podman_with_image():
    with exclusive_podman() as podman:
        podman.build_smith_image(IMAGE)
        yield podman


@pytest.fixture
def podman(podman_with_image):
    try:
        yield podman_with_image
        eventually(lambda: not podman_with_image.containers(), "the container was removed")
    finally:
        for name in podman_with_image.containers():
            podman_with_image("rm", "--force", "--time=0", name)


def documented_command(word):
    """The arguments of the `podman run` in the docs that has `word`."""
    text = (ROOT / "docs/reference/mcp.md").read_text().replace("\\\n", "")
    [line] = [line for line in text.splitlines() if line.startswith("podman run") and word in line]
    return shlex.split(line)[1:]


class Calculator:
    """A running container, seen from the host."""

    def __init__(self, podman, ask):
        self.ask = ask
        assert self.python("6 * 7")[0] == "42"
        [self.container] = json.loads(podman("inspect", *podman.containers()))
        self.pid = self.container["State"]["Pid"]
        self.proc = Path(f"/proc/{self.pid}")

    def python(self, code, **arguments):
        result = self.ask(*modern_request("tools/call", name="python", arguments={"code": code} | arguments))["result"]
        assert "structuredContent" in result, result
        return result["structuredContent"]["output"].strip(), result["structuredContent"]["session"]

    def status(self, field):
        return re.search(rf"^{field}:\s+(\S+)", (self.proc / "status").read_text(), re.MULTILINE)[1]

    def check_locked_down(self):
        assert self.container["HostConfig"]["ReadonlyRootfs"]
        assert (self.status("Uid"), int(self.status("CapBnd"), 16), self.status("NoNewPrivs")) == ("65534", 0, "1")
        assert re.findall(r"^\s*(\w+):", (self.proc / "net/dev").read_text(), re.MULTILINE) == ["lo"]

    def visit(self, number):
        """A session that leaves a file, and finds nothing of the earlier ones. A few go wrong."""
        code = f"""old = 'x' in dir()
x = {number}
with open('/tmp/agent/note', 'a') as note:
    print(old, note.tell(), note.write('x' * 10000))"""
        output, session = self.python(code)
        assert output == "False 0 10000"
        if number % 25 == 0:
            assert "MemoryError" in self.python("x = bytearray(1 << 40)", session=session)[0]
            assert self.python("x + 1", session=session)[0] == str(number + 1)

    def holdings(self):
        """Zombies count as processes."""
        files = [
            name
            for place in ("tmp", "var/tmp", "dev/shm", "run")
            for _, folders, names in os.walk(self.proc / "root" / place)
            for name in folders + names
        ]
        return {
            "processes": len(descendants(self.pid)),
            "descriptors": len(os.listdir(self.proc / "fd")),
            "threads": int(self.status("Threads")),
            "files": len(files),
        }

    def check_no_growth(self, sessions):
        sessions = int(os.environ.get("SMITH_TEST_SESSIONS", sessions))
        for number in range(WARM_UP):
            self.visit(number)
        before, memory = self.holdings(), int(self.status("RssAnon"))
        for number in range(WARM_UP, sessions):
            self.visit(number)

        def excess():
            return {kind: count for kind, count in self.holdings().items() if count > before[kind] + MOST_GROWTH[kind]}

        # A checkpoint or a connection may be on its way out.
        with contextlib.suppress(AssertionError):
            eventually(lambda: not excess(), "calm")
        assert not excess(), before
        growth = int(self.status("RssAnon")) - memory
        print(f"\n{sessions} sessions: {before} to {self.holdings()}; {memory} KiB and {growth:+} KiB")
        assert growth <= MOST_GROWTH_KIB


@pytest.mark.parametrize(("tier", "sessions"), [("namespaces", 1000), ("landlock", 100)])
def test_sessions_on_stdio_leave_nothing_behind(podman, tmp_path, tier, sessions):
    run, *arguments = documented_command("--interactive")
    if tier == "landlock":
        # As under Docker, no mount can be made, so the sessions' files lie in the container's own /tmp.
        rules = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["mount"], "action": "SCMP_ACT_ERRNO"}]}
        (tmp_path / "seccomp.json").write_text(json.dumps(rules))
        arguments.insert(0, f"--security-opt=seccomp={tmp_path}/seccomp.json")
    command = podman.command(run, *arguments, "--max-sessions", ALIVE, "--evict-after", 0)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def ask(body, _headers):
            print(body, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        calculator = Calculator(podman, ask)
        calculator.check_locked_down()
        calculator.check_no_growth(sessions)
        assert any((calculator.proc / "root/tmp").rglob("note")) == (tier == "landlock")
    assert server.returncode == 0


def test_sessions_on_a_mounted_socket_leave_nothing_behind(podman):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 65534, -1)
        path = Path(folder) / "mcp.sock"
        arguments = [word.replace("/srv/smith", folder) for word in documented_command("--detach")]
        podman(*arguments, "--max-sessions", ALIVE, "--evict-after", 0, env=os.environ | {"SMITH_MCP_TOKEN": TOKEN})
        eventually(path.exists, "the socket")
        assert path.stat().st_mode & 0o777 == 0o770

        def ask(body, headers):
            with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(120)
                connection.sock.connect(str(path))
                headers |= {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
                connection.request("POST", "/mcp", body, headers)
                return json.load(connection.getresponse())

        calculator = Calculator(podman, ask)
        calculator.check_locked_down()
        calculator.check_no_growth(100)
        podman("stop", "--time=60", *podman.containers())
        assert not path.exists()
