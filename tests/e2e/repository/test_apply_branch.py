"""`smith apply --branch` and `--reverse`."""

import os
import shutil

import pytest
from support.repos import CALC, CHECK, FIX, commit_all, git, put, shell, snapshot, work

LINES = "".join(f"line {number}\n" for number in range(20))
SUMMARY = "Make add() add. It used to subtract.\x1b[2J"
IDENTITY = "[user]\nname = Ada\nemail = ada@example.org\n"


def out(repo, *args):
    return git(repo, *args, text=True).stdout


@pytest.fixture
def fixed(smith, tmp_path):
    """A repository, and the folder of a run that changes, makes, moves and deletes files in it."""
    put(smith.folder, {".gitconfig": IDENTITY})
    files = CALC | {"notes.txt": LINES, "old/gone": "gone\n", "moved": "moved\n", "other": "other\n"}
    repo = commit_all(put(tmp_path / "repo", files))
    put(repo, {"notes.txt": LINES.replace("line 1\n", "mine\n")})
    changes = (
        "sed -i 's/line 18/ours/' notes.txt; rm -r old; mv moved 'to é'; echo x > run; chmod +x run; ln -s run link"
    )
    return repo, work(smith, repo, [f"{FIX}\n{shell(changes)}\nfinal_answer({SUMMARY!r})"], *CHECK).folder


def test_a_branch_gets_our_changes_alone_and_runs_no_hook(smith, fixed):
    repo, folder = fixed
    put(repo, {"other": "staged\n"})
    git(repo, "add", "other")
    for hook in ("reference-transaction", "post-index-change", "pre-commit", "post-commit"):
        put(repo, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch {repo}/ran\n"})
        (repo / ".git/hooks" / hook).chmod(0o755)
    before, index = snapshot(repo, with_git=False), (repo / ".git/index").read_bytes()

    done = smith("apply", folder, "--branch", "fix/add")
    assert done.returncode == 0, done.stderr
    assert "fix/add" in done.stderr
    assert "not verified" not in done.stderr
    assert "which the commit does not have: notes.txt, other\n" in done.stderr
    assert (snapshot(repo, with_git=False), (repo / ".git/index").read_bytes()) == (before, index)
    assert out(repo, "log", "-1", "--format=%an %ce|%s|%b", "fix/add") == (
        "Ada ada@example.org|Make add() add|It used to subtract.\n\n"
    )
    assert out(repo, "rev-parse", "fix/add^") == out(repo, "rev-parse", "HEAD")
    assert out(repo, "show", "fix/add:notes.txt") == LINES.replace("line 18", "ours")
    assert out(repo, "show", "fix/add:other") == "other\n"
    assert out(repo, "ls-tree", "-rz", "--format=%(objectmode) %(path)", "fix/add").count("\0") == 7
    assert out(repo, "ls-tree", "--format=%(objectmode)", "fix/add", "link", "run", "to é").split() == [
        "120000",
        "100755",
        "100644",
    ]


def test_each_reason_for_no_branch_is_named(smith, fixed):
    repo, folder = fixed
    git(repo, "branch", "taken")

    def refusal(*flags):
        refs = out(repo, "for-each-ref")
        done = smith("apply", folder, *flags)
        assert (done.returncode, out(repo, "for-each-ref")) == (2, refs), done.stderr
        return done.stderr

    for name in ("taken", "taken/below"):
        assert "taken already exists" in refusal("--branch", name)
    for name in ("a b", "a..b", "-f", "HEAD", "x.lock", "@{-1}"):
        assert "not a valid name" in refusal(f"--branch={name}")
    assert "--branch" in refusal("--branch", "")
    assert "cannot go with" in refusal("--branch", "new", "--reverse")

    put(smith.folder, {".gitconfig": f'{IDENTITY}[filter "crypt"]\nclean = touch {repo}/ran\n'})
    put(repo, {".gitattributes": "calc.py filter=crypt\n"})
    assert "calc.py needs the git filter 'crypt'" in refusal("--branch", "new")
    assert not (repo / "ran").exists()
    put(smith.folder, {".gitconfig": ""})
    assert "user.email" in refusal("--branch", "new")
    shutil.rmtree(repo / ".git")
    assert "not in a git work tree" in smith("apply", folder, "--branch", "new").stderr


def test_a_patch_that_builds_on_uncommitted_work_gets_no_branch(smith, tmp_path):
    put(smith.folder, {".gitconfig": IDENTITY})
    repo = commit_all(put(tmp_path / "repo", {"a": "one\n"}))
    put(repo, {"a": "two\n", "untracked": "two\n"})
    run = work(smith, repo, [f"{shell('sed -i s/two/three/ a untracked')}\nfinal_answer(None)"])
    done = smith("apply", run.folder, "--branch", "new")
    assert done.returncode == 2
    assert "uncommitted work in a, untracked" in done.stderr

    commit_all(repo)
    done = smith("apply", run.folder, "--branch", "new")
    assert "It is not verified" in done.stderr
    assert out(repo, "log", "-1", "--format=%s", "new") == "Change a, untracked\n"


def test_a_commit_from_a_subfolder_stores_line_endings_as_git_would(smith, tmp_path):
    put(smith.folder, {".gitconfig": IDENTITY})
    repo = commit_all(put(tmp_path / "repo", {".gitattributes": "* text eol=crlf\n", "part/a": "one\r\ntwo\r\n"}))
    summary = "Count on, e.g. to three" + ", and on" * 9
    run = work(smith, repo / "part", [f"{shell('sed -i s/two/three/ a')}\nfinal_answer({summary!r})"])
    assert smith("apply", run.folder, "--branch", "new").returncode == 0
    assert git(repo, "show", "new:part/a").stdout == b"one\nthree\n"
    assert out(repo, "log", "-1", "--format=%B", "new") == f"{summary[:68]}...\n\n{summary}\n\n"


def test_a_commit_message_does_not_speak_as_the_model(smith, tmp_path):
    put(smith.folder, {".gitconfig": IDENTITY})
    repo = commit_all(put(tmp_path / "repo", {"a": "one\n"}))
    summary = "I've added b. It holds two.\n\nYou have edited a.\n\nIt is short.\n\nShall I add c?"
    run = work(smith, repo, [f"write_file('b', 'two')\nfinal_answer({summary!r})"])
    assert smith("apply", run.folder, "--branch", "new").returncode == 0
    assert out(repo, "log", "-1", "--format=%s|%b", "new") == "Added b|It holds two.\n\nIt is short.\n\n"


def test_reverse_takes_back_all_or_nothing(smith, fixed):
    repo, folder = fixed
    before = snapshot(repo)
    assert "not applied" in smith("apply", folder, "--reverse").stderr
    assert smith("apply", folder).returncode == 0

    put(repo, {"run": "edited\n"})
    edited = snapshot(repo)
    refused = smith("apply", folder, "--reverse")
    assert (refused.returncode, snapshot(repo)) == (2, edited)
    assert "nothing was reversed: run changed" in refused.stderr

    put(repo, {"run": "x\n"})
    # A run of the first release has only `originals`.
    shutil.rmtree(folder / "bases", ignore_errors=True)
    done = smith("apply", folder, "--reverse")
    assert (done.returncode, snapshot(repo)) == (0, before), done.stderr
    assert not any(name.startswith(".smith") for name in os.listdir(repo))
    assert smith("apply", folder).returncode == 0
