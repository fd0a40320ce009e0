"""These tests import `agent_smith` from the build folder, as do the programs that they start."""

import os
import subprocess
import sys
import textwrap

import pytest
from support.smith import BUILD

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture
def host_environment(tmp_path):
    return {"PATH": os.defpath, "HOME": str(tmp_path), "PYTHONPATH": str(BUILD / "python")}


@pytest.fixture
def start_host(tmp_path, host_environment):
    """Starts a Python program that uses the package, in a process of its own."""
    started = []

    def start(*arguments, script=None, env=None):
        if script is not None:
            arguments = ("-c", "from agent_smith import *\n" + textwrap.dedent(script), *arguments)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-u", *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=tmp_path, env=host_environment | (env or {}), text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def box():
    from agent_smith import Sandbox

    with Sandbox() as sandbox:
        yield sandbox
