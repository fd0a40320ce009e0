"""Interpreters that are forked from the fork server. The walls themselves are tried in test_sandbox_guarantees.py."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from support.hosts import descendants, eventually, expect_to_end, fork_servers_of, give_to
from support.mcp_host import modern_request
from support.sandbox import ATTEMPT, Sandbox, outcomes

# Enough that the last come after the fork server has loaded more modules.
FORKS = 10


@pytest.fixture(params=["kernel-alone", "landlock-alone"])
def sandbox(request, any_user):
    return Sandbox(any_user, request.param)


@contextmanager
def serving(sandbox):
    """Gives `smith mcp`, and a function that runs code in a new interpreter, which then stays."""
    _, config = sandbox.arguments()
    with sandbox.smith.start("mcp", "--no-repo", "--sandbox-config", config, prefix=sandbox.prefix) as server:

        def in_new_interpreter(code):
            request, _ = modern_request("tools/call", name="python", arguments={"code": code})
            print(request, file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
            assert not result["isError"], result
            return result["content"][0]["text"].strip()

        yield server, in_new_interpreter


def settled(fork_server):
    family = descendants(fork_server)
    time.sleep(0.1)
    return len(family) == 4 * FORKS and family == descendants(fork_server) and family


def test_forks_share_nothing_and_all_end_with_smith(sandbox):
    code = """
import builtins, collections, json, os, random, sys
marks = [hasattr(each, "mark") for each in (builtins, json, collections.Counter)]
print(json.dumps([random.random(), marks, os.environ.get("MARK"), os.listdir(), os.environ["HOME"] == os.getcwd(),
                  [name for name in sys.modules if name.startswith("collections.")]]))
builtins.mark = json.mark = collections.Counter.mark = os.environ["MARK"] = "left"
open("mark", "w").close()
"""
    with serving(sandbox) as (server, in_new_interpreter):
        seen = [json.loads(in_new_interpreter(code)) for _ in range(FORKS)]
        assert len({each[0] for each in seen}) == FORKS
        assert all(each[1:] == [[False] * 3, None, [], True, seen[0][5]] for each in seen)

        [fork_server] = fork_servers_of(server.pid)
        family = eventually(lambda: settled(fork_server), "each has a supervisor, an init, itself and one checkpoint")
        with expect_to_end([fork_server, *family]):
            server.send_signal(signal.SIGKILL)


def test_interpreters_still_start_when_the_fork_server_has_gone(smith):
    with serving(Sandbox(smith)) as (server, in_new_interpreter):
        assert in_new_interpreter("1 + 1") == "2"
        with expect_to_end(fork_servers := fork_servers_of(server.pid)):
            os.kill(*fork_servers, signal.SIGKILL)
        assert in_new_interpreter("2 + 2") == "4"


def test_a_fork_cannot_change_the_python_that_it_runs(sandbox):
    python = sandbox.smith.folder / "own/bin/python3"
    python.parent.mkdir(parents=True)
    shutil.copy("/usr/bin/python3", python)
    give_to(sandbox.smith, python.parents[1])
    script = """
import os
attempt("chmod", lambda: os.chmod("/proc/self/exe", 0o777))
attempt("touch", lambda: os.utime("/proc/self/exe", (1, 1)))
"""
    before = python.stat()
    run = sandbox(f"{script}import sys\n'_fork_server' in sys.modules", flags=["--python", python])
    assert outcomes(run.stdout) == {"chmod": "refused", "touch": "refused"}, run.stderr
    assert run.stdout.endswith("True\n")
    assert (python.stat().st_mode, python.stat().st_mtime) == (before.st_mode, before.st_mtime)
    subprocess.run([python, "-c", ATTEMPT + script], check=True, **sandbox.smith.popen)
    assert (python.stat().st_mode & 0o777, python.stat().st_mtime) == (0o777, 1)
