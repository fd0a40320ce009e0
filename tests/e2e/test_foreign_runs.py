"""A run's folder is data: one that someone else made gets nothing of the user's until they agree."""

import json
import os
import pty
import shutil
from pathlib import Path

import pytest
from support.evaluations import command, right, write_tasks
from support.model_server import Failure, ModelServer
from support.repos import CALC, DONE, FIX, commit_all, put, work
from support.runs import QUESTION, RunFolder, block

PEER = Path(__file__).parent / "support" / "mcp_peer.py"
MY_KEY = {"SMITH_API_KEY": "the-key-of-the-user"}


@pytest.fixture
def stranger(smith):
    """The environment of another user."""
    return {"SMITH_HOME": str(smith.folder / "stranger")}


@pytest.fixture
def server():
    with ModelServer(lambda _: block("print(1)")) as server:
        yield server


@pytest.fixture
def repo(smith):
    return commit_all(put(smith.folder / "repo", CALC))


def one_step(smith, server, *flags, **options):
    result = smith("run", *QUESTION, *server.flags, "--run-dir", "run", "--max-steps", 1, *flags, **options)
    assert result.returncode == 1, result.stderr
    server.requests.clear()
    return RunFolder(smith.folder / "run")


def rewrite(run, events):
    (run.path / "journal.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))


def asked_for(result):
    """The first word of each thing that a refusal lists."""
    assert (result.returncode, "add --trust" in result.stderr) == (2, True), result.stderr
    return [line.split()[0] for line in result.stderr.splitlines() if line.startswith("  ")]


def test_nothing_starts_and_no_key_leaves_until_the_user_agrees(smith, stranger, server):
    mark = smith.folder / "mark"
    shutil.copy(PEER, smith.folder / "peer.py")
    one_step(smith, server, "--mcp-stdio", "touch mark; python3 peer.py strict", env=stranger)
    mark.unlink()
    assert "--mcp-stdio" in asked_for(smith("replay", "run"))
    assert "--base-url" in asked_for(smith("resume", "run", "--max-steps", 2, env=MY_KEY))
    assert "--base-url" not in asked_for(smith("resume", "run", "--max-steps", 2, *server.flags, env=MY_KEY))
    assert (mark.exists(), server.requests) == (False, [])

    assert smith("resume", "run", "--max-steps", 2, "--trust", env=MY_KEY).returncode == 1
    assert (mark.exists(), server.requests[0].key) == (True, MY_KEY["SMITH_API_KEY"])
    assert smith("replay", "run").returncode == 0


@pytest.mark.parametrize(("answer", "requests"), [("y\n", 1), ("\n", 0)])
def test_a_terminal_is_asked(smith, stranger, server, answer, requests):
    one_step(smith, server, env=stranger)
    ours, theirs = pty.openpty()
    with smith.start("resume", "run", "--max-steps", 2, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, answer.encode())
        process.communicate(timeout=60)
    os.close(ours)
    assert (f"--base-url '{server.url}'" in shown.decode(), len(server.requests)) == (True, requests)


def test_each_stored_setting_that_reaches_out_is_listed(smith, stranger, server):
    run = one_step(smith, server, env=stranger)
    assert smith("replay", "run").returncode == 0
    assert smith("resume", "run", "--max-steps", 2, *server.flags).returncode == 1
    start, *rest = [event for event in run.events if event["type"] != "run_resumed"]
    mine = str(put(smith.folder, {"mine": "A=1\n"}) / "mine")
    for name, value, flag in (
        ("python", mine, "--python"),
        ("container", "podman", "--container"),
        ("allow_read", [str(smith.folder)], "--allow-read"),
        ("mcp_config", [mine], "--mcp-config"),
        ("mcp_server", [server.url], "--mcp-server"),
        ("mcp_stdio", ["true\n  --forged line"], "--mcp-stdio"),
        ("env_file", mine, "--env-file"),
        ("price_file", mine, "--price-file"),
        ("extra_body", {"a": 1}, "--extra-body"),
        ("fallback_models", ["other"], "--fallback-model"),
        ("model", f"local/{mine}", "--model"),
    ):
        rewrite(run, [start | {"settings": start["settings"] | {name: value}}, *rest])
        assert sorted(asked_for(smith("resume", "run", "--max-steps", 9))) == sorted([flag, "--base-url"])
    for config in ({"disabled_walls": ["audit_hook"]}, {"authorized_imports": ["*"]}, {"allowed_directories": [mine]}):
        rewrite(run, [start | {"sandbox": {"config": config}}, *rest])
        assert asked_for(smith("replay", "run")) == ["--sandbox-config"]
    assert len(server.requests) == 1


def test_the_users_own_run_may_move_but_not_change(smith, server):
    run = one_step(smith, server, "--allow-read", put(smith.folder / "data", {"a": ""}))
    moved = RunFolder(run.path.rename(smith.folder / "moved"))
    assert smith("resume", "moved", "--max-steps", 2).returncode == 1
    events = moved.events
    again = moved.of_type("run_resumed")[0]
    other_code = [event | {"code": "print(2)"} if event["type"] == "code_started" else event for event in events]
    for changed in ([events[0] | {"settings": {}}, *events[1:]], [*events, again], other_code):
        rewrite(moved, changed)
        assert asked_for(smith("replay", "moved")) == ["--allow-read"]


def test_a_run_in_the_state_folder_is_the_users_but_a_link_there_is_not(smith, stranger, server):
    run = one_step(smith, server, env=stranger)
    kept = smith.folder / "smith" / "state" / "runs"
    shutil.copytree(run.path, kept / "copied")
    (kept / "linked").symlink_to(run.path)
    assert asked_for(smith("resume", "linked", "--max-steps", 2)) == ["--base-url"]
    assert smith("resume", "copied", "--max-steps", 2).returncode == 1


def test_a_repositorys_flags_are_given_again_and_then_kept(smith, stranger, server, repo):
    theirs = ("--setup", "echo theirs", "--allow-port", server.port, "--env", "A=1", "--reveal", "*.py")
    run = work(smith, repo, ["print(1)"], *theirs, expect=1, env=stranger)
    assert asked_for(smith("replay", run.folder)) == ["--repo", *theirs[::2]]
    assert asked_for(smith("replay", run.folder, cwd=repo)) == list(theirs[::2])

    clone = shutil.copytree(repo, smith.folder / "clone", symlinks=True)
    mine = ("--repo", clone, "--setup", "echo mine", *theirs[2:], *server.flags)
    assert smith("resume", run.folder, "--max-steps", 2, *mine).returncode == 1
    later = smith("resume", run.folder, "--max-steps", 3, env={"A": "1"})
    assert (later.returncode, "echo mine" in later.stderr, "theirs" in later.stderr) == (1, True, False), later.stderr
    assert run.report["repository"]["path"] == str(clone)


def test_a_patch_goes_only_to_a_tree_that_the_user_chose(smith, stranger, repo):
    run = work(smith, repo, [f"{FIX}\n{DONE}"], env=stranger)
    assert asked_for(smith("apply", run.folder)) == asked_for(smith("resume", run.folder, "--apply")) == [str(repo)]
    other = put(smith.folder / "other", CALC)
    report = run.report
    report["repository"]["path"] = str(other)
    (run.folder / "report.json").write_text(json.dumps(report))
    assert asked_for(smith("apply", run.folder, env=stranger)) == [str(other)]
    assert (repo / "calc.py").read_text() == (other / "calc.py").read_text() == CALC["calc.py"]
    assert smith("resume", run.folder).returncode == smith("apply", run.folder, cwd=repo).returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()


def test_a_saved_patch_is_neither_a_link_nor_a_fifo_nor_changed(smith, repo):
    run = work(smith, repo, [FIX], expect=1)
    saved = run.folder / "patches" / "1.diff"
    saved.write_text("")
    assert asked_for(smith("replay", run.folder)) == ["--repo"]
    for plant in (lambda: saved.symlink_to(repo / "calc.py"), lambda: os.mkfifo(saved)):
        saved.unlink()
        plant()
        refused = smith("resume", run.folder, "--trust", "--max-steps", 2)
        assert (refused.returncode, "1.diff is a" in refused.stderr) == (2, True), refused.stderr


def test_an_evaluation_goes_on_with_a_strangers_run_and_does_not_adopt_its_settings(smith, stranger):
    write_tasks(smith.folder, 1)
    with ModelServer([block("print(1)"), Failure(400), right]) as server:
        assert smith(*command(server), env=stranger).returncode != 0
        run = RunFolder(smith.folder / "out/tasks/0/try-1")
        start, *rest = run.events
        rewrite(run, [start | {"settings": start["settings"] | {"mcp_stdio": ["touch mark"]}}, *rest])
        assert smith(*command(server)).returncode == 0
    assert (run.report["resumptions"], asked_for(smith("replay", run.path))) == (1, ["--mcp-stdio"])
    assert not (smith.folder / "mark").exists()
