"""What a user does first with the `smith` on PATH: its own MBPP example, and a bug in a repository.

It needs only the standard library, so that it runs where nothing but a package was installed:

    python3 -m support.first_tasks
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.first_repository import fix_a_bug, solve

COUNT_VOWELS = "def count_vowels(text):\n    return sum(letter in 'aeiou' for letter in text.lower())"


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

        fix_a_bug(folder)
        serve_over_http(f"{folder}/mcp.sock")
    print("Both tasks are solved.")


if __name__ == "__main__":
    main()
