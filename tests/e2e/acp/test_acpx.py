"""`smith acp` under acpx, a real client with no screen."""

import json
import os
import shlex
import signal
import subprocess

import pytest
from acp_support import SLOW_STEP, Updates, validate
from support.model_server import ModelServer
from support.repos import CALC, CHECK, FIX, commit_all, put
from support.runs import block
from support.smith import ROOT

NODE = ROOT / "build/node/bin/node"
ACPX = ROOT / "build/acpx/node_modules/.bin/acpx"


class Acpx:
    """It keeps what each process of the agent's read and wrote, in `PID.in` and `PID.out`."""

    def __init__(self, smith, repo, flags):
        self.smith, self.repo = smith, repo
        self.logs = smith.folder / "wire"
        command = shlex.join([str(smith.program), "acp", *flags])
        log = shlex.quote(str(self.logs)) + "/$$"
        put(self.logs, {"agent": f"exec {command} < <(tee {log}.in) > >(tee {log}.out)\n"})

    def start(self, *args):
        agent = shlex.join(["bash", str(self.logs / "agent")])
        return subprocess.Popen(
            [NODE, ACPX, "--agent", agent, "--ttl", "60", "--timeout", "150", *args],
            cwd=self.repo,
            env=self.smith.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def __call__(self, *args, code=0):
        with self.start(*args) as process:
            shown = process.communicate()[0]
        assert process.returncode == code, shown
        return shown

    def begin_slow_step(self):
        process = self.start("--format", "json", "prompt", "Now something slow")
        assert any("Running sleep 600" in line for line in process.stdout)
        return process

    @property
    def agents(self):
        """Their process ids, oldest first."""
        return [int(log.stem) for log in sorted(self.logs.glob("*.out"), key=os.path.getmtime)]

    def messages(self, agent, way):
        return [json.loads(line) for line in (self.logs / f"{agent}.{way}").read_text().splitlines()]


def test_a_whole_conversation(smith):
    if not ACPX.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("scripts/test installs acpx")
    repo = commit_all(put(smith.folder / "calc", CALC))
    script = [
        block(f"kept = 42\n{FIX}"),
        block("final_answer('Mended the sign.')"),
        "It is ready.",
        block(SLOW_STEP),
        block(SLOW_STEP),
        block("print(kept, 'half' in dir())"),
        "All is as it was.",
    ]
    with ModelServer(script) as server:
        acpx = Acpx(smith, repo, (*server.flags, *CHECK))
        acpx("sessions", "new")
        try:
            # acpx exits with 5 if it has refused every request for permission.
            assert "Mended the sign." in acpx("--deny-all", "prompt", "Fix add", code=5)
            assert "a - b" in (repo / "calc.py").read_text()
            assert "Applied" in acpx("--approve-all", "prompt", "Is it ready?")
            assert "a + b" in (repo / "calc.py").read_text()

            with acpx.begin_slow_step() as prompt:
                acpx("cancel")
                assert '"stopReason":"cancelled"' in prompt.stdout.read()

            with acpx.begin_slow_step() as prompt:
                os.kill(acpx.agents[-1], signal.SIGKILL)
                prompt.communicate()
            assert "All is as it was." in acpx("prompt", "What is left?")
            assert "42 False" in server.requests[-1].last
        finally:
            acpx("sessions", "close")

    assert "session/load" in [message.get("method") for message in acpx.messages(acpx.agents[-1], "in")]
    assert Updates(acpx.messages(acpx.agents[-1], "out")).text("user_message_chunk").startswith("Fix add")
    for agent in acpx.agents:
        validate(acpx.messages(agent, "in"), acpx.messages(agent, "out"))
