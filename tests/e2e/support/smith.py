"""Runs the built program as a user would, with a home and an environment of its own."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("SMITH_BUILD", "build")
PATH_WITH_NODE = f"{ROOT}/build/node/bin:/usr/local/bin:/usr/bin:/bin"  # scripts/test installs it.


def shared_data(relative):
    """The path of outside test data. Where it is absent the test is skipped, or under CI=true fails."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        if os.environ.get("CI") == "true":
            pytest.fail(f"{path} is missing")
        pytest.skip(f"{path} is missing", allow_module_level=True)
    return path


class Smith:
    def __init__(self, folder, build=BUILD, **popen):
        self.folder = folder
        self.program = build / "bin" / "smith"
        self.popen = popen
        # Built from nothing, so that no key of the developer's can be spent.
        self.env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(folder), "SMITH_HOME": str(folder / "smith")}
        # A pull asks Docker for the image first, and the developer's must not be the one that answers.
        self.env["DOCKER_HOST"] = f"unix://{folder}/no-docker"[:100]
        # Nor may a first start ask the developer's own model servers for their lists.
        self.env["SMITH_MODEL_SERVERS"] = "none"

    def start(self, *args, env=None, prefix=(), **popen):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*prefix, self.program, *map(str, args)],
            env=self.env | (env or {}),
            **{"cwd": self.folder, "encoding": "utf-8"} | pipes | self.popen | popen,
        )

    def __call__(self, *args, stdin="", timeout=120, **options):
        with self.start(*args, **options) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            finally:
                process.kill()
        assert "Sanitizer" not in err, err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)
