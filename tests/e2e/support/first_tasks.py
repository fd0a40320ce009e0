"""What a user does first with the `smith` on PATH: its own MBPP example, and a bug in a repository.

It needs only the standard library, so that it runs where nothing but a package was installed:

    python3 -m support.first_tasks
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import block

WALLS = {"process", "static_check", "allow_list", "audit_hook", "limits", "namespaces", "landlock", "seccomp"}
COUNT_VOWELS = "def count_vowels(text):\n    return sum(letter in 'aeiou' for letter in text.lower())"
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


def serve_over_http(address):
    """It loads a library that no other command does."""
    serve = ["smith", "mcp", "--no-repo", "--http", address]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server, socket.socket(socket.AF_UNIX) as client:
        try:
            assert any(line.startswith("Serving") for line in server.stderr)
            client.settimeout(60)
            client.connect(address)
            client.sendall(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n")
            assert client.recv(100).startswith(b"HTTP/1.1 401")
        finally:
            server.terminate()


def main():
    assert os.getuid() != 0
    prefix = Path(shutil.which("smith")).resolve().parents[1]
    with tempfile.TemporaryDirectory() as folder:
        solve(folder, [COUNT_VOWELS], "--task-file", prefix / "share/doc/agent-smith/examples/count_vowels.json")

        repo = commit_all(put(Path(folder, "calc"), CALC))
        found = solve(repo, [LOOK, FIX, DONE], "Fix add.", *CHECK, "--apply")[1].last
        assert "calc.py:2" in found, f"ripgrep: {found}"
        assert "calc.py:1" in found, f"ctags: {found}"
        assert "a + b" in (repo / "calc.py").read_text()

        serve_over_http(f"{folder}/mcp.sock")
    print("Both tasks are solved.")


if __name__ == "__main__":
    main()
