"""A dependency is added with each package manager, from an index of the test's own, and the patch is verified."""

import json
import os
import subprocess

import pytest
from support.package_index import ADD_GREET, PYTHON_PROJECT, USE_GREET, for_pip, install
from support.projects import fetched
from support.repos import CHECK, DONE, commit_all, put, shell, snapshot, work

slower = pytest.mark.skipif(not os.environ.get("SMITH_ALL_PROJECTS"), reason="scripts/test-projects runs it")

NODE_PROJECT = {
    ".gitignore": "node_modules\n",
    "package.json": json.dumps({"name": "door", "version": "1.0.0", "scripts": {"test": "node --test"}}),
    "door.js": "exports.welcome = () => '';\n",
    "door.test.js": (
        "const assert = require('node:assert');\n"
        "require('node:test')('welcome', () => assert.equal(require('./door').welcome(), 'hello'));\n"
    ),
}
USE_GREET_IN_NODE = "write_file('door.js', 'exports.welcome = require(\"greet\").hello;\\n')"


def toolchain(name):
    """The variables that find the programs of a project of tests/projects, without its caches."""
    with fetched(name) as project:
        return {"PATH": project.env["PATH"], "RUSTUP_HOME": str(project.home / ".rustup")}


def add_dependency(smith, index, repo, step, check, env, *, files, command, downloads, kept=()):
    before = [snapshot(folder) for folder in (repo, *kept)]
    run = work(smith, repo, [step, shell(check), DONE], "--check", check, *index.allowed, env=env)
    assert "[exit code 0]" in run.seen[0], run.seen[0]
    assert "[exit code 0]" in run.seen[1], run.seen[1]
    assert run.report["verified"]
    assert run.files == files
    assert run.report["repository"]["install_command"] == command
    assert f"run: {command}\n" in run.process.stderr
    assert sum(path.endswith(downloads) for path in index.requests) >= 2, "once for the model, and once afresh"
    assert [snapshot(folder) for folder in (repo, *kept)] == before
    return run


@pytest.mark.parametrize("place", [None, "repo/.venv", "elsewhere"], ids=["system", "venv", "outside"])
def test_pip(smith, index, door, place):
    env, kept = for_pip(index), []
    if place:
        kept = [smith.folder / place]
        venv = ["/usr/bin/python3", "-m", "venv", "--without-pip", "--system-site-packages", kept[0]]
        subprocess.run(venv, check=True)
        env |= {"VIRTUAL_ENV": str(kept[0])}
    expected = {"files": ["door.py", "requirements.txt"], "command": "python3 -m pip install -r requirements.txt"}
    add_dependency(smith, index, door, ADD_GREET, CHECK[1], env, **expected, downloads=".whl", kept=kept)
    assert not (smith.folder / ".local").exists()


def test_npm(smith, index):
    repo = commit_all(put(smith.folder / "repo", NODE_PROJECT))
    cache = put(smith.folder / ".npm", {"_cacache/old": ""})
    put(smith.folder, {".npmrc": f"\ufeffregistry = {index.url}/npm/\r\n"})
    step = f"{install('npm install greet')}\n{USE_GREET_IN_NODE}"
    expected = {"files": ["door.js", "package-lock.json", "package.json"], "command": "npm install"}
    add_dependency(
        smith, index, repo, step, "node --test", toolchain("node"), **expected, downloads=".tgz", kept=[cache]
    )


def test_cargo(smith, index):
    files = {
        ".gitignore": "target\n",
        "Cargo.toml": '[package]\nname = "door"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
        "Cargo.lock": 'version = 3\n\n[[package]]\nname = "door"\nversion = "0.1.0"\n',
        "src/lib.rs": 'pub fn welcome() -> &\'static str { "" }\n#[test]\nfn a() { assert_eq!(welcome(), "hello") }\n',
    }
    repo = commit_all(put(smith.folder / "repo", files))
    mirror = f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{index.url}/cargo/"\n'
    cache = put(smith.folder / ".cargo", {"config.toml": mirror})
    step = install("cargo add greet@1 && cargo fetch") + "\nedit_file('src/lib.rs', '{ \"\" }', '{ greet::hello() }')"
    expected = {"files": ["Cargo.lock", "Cargo.toml", "src/lib.rs"], "command": "cargo fetch"}
    add_dependency(
        smith, index, repo, step, "cargo test", toolchain("rust"), **expected, downloads="download", kept=[cache]
    )


@slower
def test_uv(smith, index):
    manifest = '[project]\nname = "door"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = []\n'
    files = {name: text for name, text in PYTHON_PROJECT.items() if name.endswith(".py")}
    repo = commit_all(put(smith.folder / "repo", files | {"pyproject.toml": manifest}))
    env = toolchain("uv") | {"UV_DEFAULT_INDEX": f"{index.url}/python/simple"}
    subprocess.run(["uv", "sync"], cwd=repo, env=smith.env | env, check=True, capture_output=True)
    step = f"{install('uv add greet')}\n{USE_GREET}"
    expected = {"files": ["door.py", "pyproject.toml", "uv.lock"], "command": "uv sync --inexact", "downloads": ".whl"}
    add_dependency(
        smith, index, repo, step, "uv run python -m unittest", env, **expected, kept=[smith.folder / ".cache"]
    )


@slower
def test_pnpm(smith, index):
    repo = commit_all(put(smith.folder / "repo", NODE_PROJECT))
    env = toolchain("pnpm") | {"npm_config_registry": f"{index.url}/npm/"}
    index.add_npm_package("old", {"index.js": ""})
    subprocess.run(["pnpm", "add", "old"], cwd=repo, env=smith.env | env, check=True, capture_output=True)
    step = f"{install('pnpm add greet')}\n{USE_GREET_IN_NODE}"
    expected = {"files": ["door.js", "package.json", "pnpm-lock.yaml"], "command": "pnpm install"}
    kept = [smith.folder / ".local", smith.folder / ".cache"]
    add_dependency(smith, index, repo, step, "pnpm test", env, **expected, downloads="greet-1.0.0.tgz", kept=kept)


@slower
def test_go(smith, index):
    test = 'package door\n\nimport "testing"\n\nfunc TestIt(t *testing.T) { if Welcome() != "hello" { t.Fail() } }\n'
    files = {"go.mod": "module door\n\ngo 1.19\n", "door.go": 'package door\n\nfunc Welcome() string { return "" }\n'}
    repo = commit_all(put(smith.folder / "repo", files | {"door_test.go": test}))
    put(smith.folder, {".config/go/env": f"GOPROXY={index.url}/go\nGOSUMDB=off\n"})
    code = 'package door\n\nimport "example.test/greet"\n\nvar Welcome = greet.Hello\n'
    step = f"write_file('door.go', {code!r})\n{install('go get example.test/greet@v1.0.0')}"
    expected = {"files": ["door.go", "go.mod", "go.sum"], "command": "go mod download", "downloads": ".zip"}
    with fetched("go") as project:
        env = {"PATH": project.env["PATH"], "GOCACHE": str(project.home / ".cache/go-build")}
        add_dependency(smith, index, repo, step, "go test ./...", env, **expected)
    assert not (smith.folder / "go").exists()
