"""The main job of the `smith` on PATH: a bug in a repository, fixed and verified. It needs only the standard library:

python3 -m support.first_repository
"""

import json
import subprocess
import tempfile
from pathlib import Path

from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import block

WALLS = {"process", "static_check", "allow_list", "audit_hook", "limits", "namespaces", "landlock", "seccomp"}
LOOK = "print(search_code('a - b'), search_function_or_class_definition_in_code('add'))"


def solve(folder, steps, *arguments):
    """Gives the model's requests."""
    with ModelServer([block(step) for step in steps]) as server, tempfile.NamedTemporaryFile() as output:
        command = ["smith", "run", *arguments, *server.flags, "--output", output.name]
        subprocess.run(command, cwd=folder, check=True, timeout=300)
        report = json.loads(Path(output.name).read_text())
    assert report["verified"]
    assert set(report["walls"]["active"]) >= WALLS, report["walls"]
    return server.requests


def fix_a_bug(folder):
    repo = commit_all(put(Path(folder, "calc"), CALC))
    found = solve(repo, [LOOK, FIX, DONE], "Fix add.", *CHECK, "--apply")[1].last
    assert "calc.py:2" in found, f"ripgrep: {found}"
    assert "calc.py:1" in found, f"ctags: {found}"
    assert "a + b" in (repo / "calc.py").read_text()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        fix_a_bug(temporary)
    print("The bug is fixed and verified.")
