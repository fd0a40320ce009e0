"""Small repositories, and a scripted model that works in them."""

import hashlib
import json
import os
import stat
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.model_server import ModelServer

GIT_ENV = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
SETTINGS = ("user.name=t", "user.email=t@localhost", "gc.auto=0", "core.fsync=none", "protocol.file.allow=always")
GIT = ("git", *(word for setting in SETTINGS for word in ("-c", setting)))

CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": (
        "import unittest\nfrom calc import add\n\n\nclass Calc(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n"
    ),
}
CHECK = ("--check", "python3 -m unittest")
FIX = "edit_file('calc.py', 'a - b', 'a + b')"
DONE = "final_answer('done')"


def git(folder, *args, **options):
    return subprocess.run([*GIT, *map(str, args)], cwd=folder, env=GIT_ENV, check=True, capture_output=True, **options)


def put(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def commit_all(folder):
    git(folder, "init", "-q", "--template=")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Start")
    return folder


def snapshot(folder, with_git=True):
    """Each file's kind and hash, and each link's target, by path."""
    found = {}
    for parent, folders, files in os.walk(folder):
        if not with_git:
            folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(parent, name) for name in folders + files):
            mode, name = path.lstat().st_mode, str(path.relative_to(folder))
            if stat.S_ISLNK(mode):
                found[name] = ("link", os.readlink(path))
            elif stat.S_ISREG(mode):
                found[name] = ("x" if mode & stat.S_IXUSR else "-", hashlib.sha256(path.read_bytes()).hexdigest())
    return found


def shell(command):
    """A step that runs a command and prints its result."""
    return f"print(run_command({command!r}))"


@dataclass
class Worked:
    process: subprocess.CompletedProcess
    folder: Path
    requests: list

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def patch(self):
        return (self.folder / "patch.diff").read_bytes()

    @property
    def files(self):
        return sorted(file["path"] for file in self.report["repository"]["files"])

    @property
    def seen(self):
        """The observation of each step but the last."""
        return [request.last.removeprefix("Observation:\n") for request in self.requests[1:]]

    @property
    def everything(self):
        """All that the model, the terminal and the run's folder got."""
        saved = [path.read_text(errors="replace") for path in self.folder.rglob("*") if path.is_file()]
        return "\n".join([self.requests[-1].text, self.process.stdout, self.process.stderr, *saved])


def work(smith, repo, steps, *flags, expect=0, **options):
    """Runs `smith run` on `repo`. A step is the model's code, or a function that does something and returns that."""
    folder = Path(tempfile.mkdtemp(dir=smith.folder)) / "run"
    folder.parent.chmod(0o777)
    script = [lambda _, step=step: f"```python\n{step() if callable(step) else step}\n```" for step in steps]
    with ModelServer(script) as server:
        limits = ("--max-steps", len(steps), "--run-dir", folder)
        process = smith("run", "Do the work.", "--repo", repo, *limits, *server.flags, *flags, **options)
    assert process.returncode in (expect if isinstance(expect, set) else {expect}), process.stderr
    return Worked(process, folder, server.requests)
