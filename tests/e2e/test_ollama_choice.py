"""Which Ollama imports a local model, and which serves it. Both are stand-ins, and nothing is installed."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support.model_runs import ask


def put_ollama(smith, folder, name, version, fault=""):
    program = smith.folder / folder / "ollama"
    program.parent.mkdir(parents=True)
    words = [
        sys.executable,
        Path(__file__).parent / "support/fake_ollama.py",
        name,
        version,
        smith.folder / "log",
        fault,
    ]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    program.chmod(0o755)
    return program.parent


@pytest.mark.parametrize(
    ("folder", "version", "fault", "imports", "serves"),
    [
        ("bin", "0.24.0", "", "theirs", "theirs"),
        ("bin", "0.40.4", "", "ours", "theirs"),
        ("snap/bin", "0.24.0", "", "ours", "ours"),
        ("bin", "0.24.0", "start", "ours", "ours"),
        ("bin", "0.24.0", "/api/create", "ours", "theirs"),
        ("bin", "0.40.4", "/api/chat", "ours", "ours"),
    ],
)
def test_our_ollama_does_what_the_users_cannot(smith, folder, version, fault, imports, serves):
    put_ollama(smith, "smith/cache/ollama/prefix/bin", "ours", "0.24.0")
    (smith.folder / "smith/cache/ollama/ready.json").write_text('{"format_version": 1}')
    smith.env["PATH"] = f"{put_ollama(smith, folder, 'theirs', version, fault)}:{smith.env['PATH']}"
    (smith.folder / "model").mkdir()
    for name in ("config.json", "model.safetensors"):
        (smith.folder / "model" / name).write_text("{}")

    done = ask(smith, "--model", "local/model")
    assert done.stdout == "42\n", done.stderr
    requests = [json.loads(line) for line in (smith.folder / "log").read_text().splitlines()]
    assert [name for name, path, _ in requests if path == "/api/create"][-1] == imports
    (_, _, warm_up), (server, _, real) = requests[-2:]
    assert server == serves
    assert (warm_up["shift"], warm_up["options"]["num_ctx"]) == (real["shift"], real["options"]["num_ctx"])
    assert real["options"]["temperature"] == 0
