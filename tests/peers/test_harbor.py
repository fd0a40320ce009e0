"""Our trajectories, before Harbor's own validator. scripts/check-atif runs this."""

import json
import os
import subprocess

import pytest
from support import repos
from support.model_server import Failure
from support.pictures import png
from support.provider_server import Turn, play
from support.reports import report, repository_run, run, winding_run, write_journal


def validate(file):
    command = [os.environ["HARBOR_PYTHON"], "-m", "harbor.utils.trajectory_validator", file]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env={"HOME": str(file.parent)})


def killed_in_a_tool_call(smith):
    folder = repository_run(smith)
    lines = (folder / "journal.jsonl").read_text().splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if json.loads(line)["type"] == "tool_called")
    (folder / "journal.jsonl").write_text("".join(lines[: last + 1]))
    return folder


def without_code_or_reply(smith):
    return run(smith, ["I am not sure.", Failure(401)], "Think.", "--no-repo", expect=3)


def native_calls(smith):
    (smith.folder / "a.png").write_bytes(png(40, 30))
    task = ("Mend it.", "--repo", repos.commit_all(repos.put(smith.folder / "repo", repos.CALC | {"b.png": png(9, 9)})))
    script = [
        Turn("read_file('b.png')", ("python", "{"), repos.FIX, text="Three.", reasoning="Hm."),
        Turn(text="Mended.", reasoning="So."),
        Turn(repos.DONE, "print('late')"),
    ]
    assert play(smith, "anthropic", script, "--file", "a.png", task=task).done.returncode == 0
    return smith.folder / "run"


def never_posed(smith):
    return write_journal(smith.folder / "run", [])


@pytest.mark.parametrize(
    "make", [repository_run, winding_run, killed_in_a_tool_call, without_code_or_reply, native_calls, never_posed]
)
def test_harbor_accepts_the_trajectory(smith, make):
    file = smith.folder / "trajectory.json"
    report(smith, make(smith), "--output", file)
    checked = validate(file)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_the_validator_can_refuse(smith):
    file = smith.folder / "trajectory.json"
    report(smith, never_posed(smith), "--output", file)
    file.write_text(file.read_text().replace('"step_id": 2', '"step_id": 3'))
    checked = validate(file)
    assert checked.returncode == 1
    assert "step_id" in checked.stdout + checked.stderr
