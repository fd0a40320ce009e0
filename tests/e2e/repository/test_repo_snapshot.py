"""What was verified is what `smith apply` gives, whatever the user, the set-up or git does to the tree meanwhile."""

import os
import subprocess

import pytest
from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, commit_all, git, put, shell, snapshot, work

CANARY = "canary-7d0e"
SOLVE = f"{FIX}\n{DONE}"

pytest_plugins = "support.repo_fixtures"


def fill(folder, count=5100):
    """More files than a snapshot copies of ignored folders."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"f{number}").touch()


def test_the_users_edits_reach_neither_the_model_nor_the_check(tiered, repo):
    put(repo, {".npmrc": "fund=false\n", "sub/gone.txt": "here\n"})

    def user_edits():
        put(repo, {".env": CANARY, "sub/.env": CANARY, ".npmrc": f"_authToken={CANARY}"})
        put(repo, {"test_calc.py": CALC["test_calc.py"].replace("5", "-1")})
        (repo / "sub/gone.txt").unlink()
        return f"{shell('cat .env sub/.env .npmrc sub/gone.txt')}\n{DONE}"

    run = work(tiered, repo, [user_edits, SOLVE], *CHECK, "--apply")
    assert "fund=false\nhere\n" in run.seen[0]
    assert CANARY not in run.everything
    assert run.report["verified"]
    assert run.files == ["calc.py"]


def test_a_file_that_the_user_edits_before_the_model_is_not_overwritten(smith, repo):
    def user_edits():
        put(repo, {"calc.py": CALC["calc.py"] + "# mine\n"})
        return SOLVE

    run = work(smith, repo, [user_edits], *CHECK, "--apply", expect=2)
    assert "calc.py changed after the run began" in run.process.stderr
    assert b"mine" not in run.patch


def test_large_ignored_parts_are_shown_and_not_copied(smith, repo):
    put(repo, {".gitignore": "data/*\n!data/README\n*.bin\n", "data/README": "read me\n", "data/.env": CANARY})
    fill(repo / "data")
    with (repo / "weights.bin").open("wb") as weights:
        weights.write(b"head")
        weights.truncate(40 << 20)
    os.utime(repo / "calc.py", (1_000_000_000, 1_000_000_000))
    before = snapshot(repo)
    copied = []

    def user_edits():
        copied.extend((smith.folder / "smith/cache/workspaces").rglob("f5000"))
        put(repo, {".env": CANARY, "data/README": "edited\n"})
        return shell("cat .env data/.env data/README data/made; ls data | wc -l; stat -c %Y calc.py; head -c4 *.bin")

    spoil = shell("rm data/f1; echo x | tee data/f2 data/new; echo more >>data/README")
    check = "test -e data/f1 -a ! -s data/f2 -a -s data/made && python3 -m unittest"
    run = work(smith, repo, [user_edits, spoil, SOLVE], "--setup", "echo made >data/made", "--check", check)
    assert run.report["repository"]["copied_because"] is None
    assert copied == []
    assert "read me\nmade\n5102\n1000000000\nhead" in run.seen[0]
    assert CANARY not in run.everything
    assert run.files == ["calc.py", "data/README"]
    assert "ignored by git: data/f2, data/new" in run.process.stderr
    assert {name for name, now in snapshot(repo).items() if before.get(name) != now} == {".env", "data/README"}


def test_a_check_may_remove_a_large_ignored_folder(smith, repo):
    put(repo, {".gitignore": "out/\n"})
    fill(repo / "out")
    assert work(smith, repo, [SOLVE], "--check", "rm -rf ./out/ && python3 -m unittest").report["verified"]


@pytest.mark.parametrize("has_git", [True, False], ids=["git", "plain"])
def test_the_set_ups_changes_to_the_projects_files_are_in_the_patch(smith, tmp_path, has_git):
    repo = put(tmp_path / "repo", CALC | {"needs": "one\n", "old": "x\n", ".gitignore": "*.log\n", "a.log": ""})
    if has_git:
        commit_all(repo)
    setup = "echo two | tee -a needs a.log needs.lock fetched edited; rm old"
    check = "grep -q two needs && grep -q two needs.lock && test ! -e old && python3 -m unittest"
    steps = [shell("echo three >>edited"), SOLVE]
    run = work(smith, repo, steps, "--setup", setup, "--check", check, "--apply")
    origins = {file["path"]: file["from_setup"] for file in run.report["repository"]["files"]}
    assert origins == {"calc.py": False, "edited": False, "needs": True, "needs.lock": True, "old": True}
    assert "as made by --setup: edited, fetched" in run.process.stderr
    assert (repo / "edited").read_text() == "two\nthree\n"
    subprocess.run(check, shell=True, cwd=repo, check=True, capture_output=True)


def test_a_change_of_the_set_ups_that_the_model_takes_back_is_not_in_the_check(smith, repo):
    commit_all(put(repo, {"needs": "one\n"}))
    flags = ("--setup", "echo two >>needs", "--check", "grep -q two needs && python3 -m unittest")
    run = work(smith, repo, [f"{shell('git checkout needs')}\n{SOLVE}"], *flags, expect=1)
    assert run.files == ["calc.py"]


def test_git_leaves_converted_files_as_the_user_has_them(tiered, repo):
    git(repo, "config", "filter.veil.clean", "base64")
    git(repo, "config", "filter.veil.smudge", "base64 -d")
    rules = "*.ini filter=veil\nauto.txt text=auto\nunix.bat eol=crlf\nid.c ident\n"
    files = {"a.ini": "level = 1\n", "b.ini": "b\n", "auto.txt": "a\r\n", "unix.bat": "a\n", "id.c": "$Id$\n"}
    files |= {"wide.txt": "wide\n".encode("utf-16"), "c.cfg": "c\n"}
    put(repo, {".git/info/attributes": "wide.txt working-tree-encoding=UTF-16\n*.cfg filter=veil\n"})
    commit_all(put(repo, files | {".gitattributes": rules}))
    commit_all(put(repo, {"a.ini": "level = 2\n"}))
    steps = [
        shell("touch *; git checkout -- .; git stash; git reset --hard; echo more >>b.ini; cat a.ini c.cfg"),
        shell("git stash; git stash pop; echo spoilt >c.cfg; git checkout c.cfg; git show HEAD~:a.ini >a.ini"),
        SOLVE,
    ]
    run = work(tiered, repo, steps, *CHECK, "--apply")
    assert "level = 2\nc\n" in run.seen[0]
    assert run.files == ["b.ini", "calc.py"]
    assert (repo / "b.ini").read_text() == "b\nmore\n"


@pytest.mark.parametrize("place", ["below the top", "before the first commit"])
def test_losing_uncommitted_work_is_questioned_anywhere(smith, tmp_path, place):
    top = put(tmp_path / "top", {"part/kept.txt": "one\n", "part/done.txt": "done\n"})
    if place == "below the top":
        repo = commit_all(top) / "part"
    else:
        repo = top / "part"
        git(repo, "init", "-q")
        git(repo, "add", "-A")
    put(repo, {"kept.txt": "one\nmine\n", "notes.txt": "mine\n"})
    lose = shell("echo one >kept.txt; rm notes.txt; echo more >>done.txt")
    run = work(smith, repo, [f"{lose}\n{DONE}", DONE])
    assert "uncommitted work in kept.txt, notes.txt." in run.seen[0]


def resume(smith, run, steps, *flags):
    with ModelServer([f"```python\n{step}\n```" for step in steps]) as server:
        return smith("resume", run.folder, "--max-steps", 9, *server.flags, *flags), server.requests


@pytest.mark.parametrize("flags", [(), ("--setup", "echo two >>needs")], ids=["plain", "set-up"])
def test_a_run_resumes_unless_its_own_files_changed(smith, repo, flags):
    odd = 'caf\u00e9 "x".txt'
    lines = "".join(f"{number}\n" for number in range(30))
    commit_all(put(repo, {"README": "old\n", "needs": "one\n", odd: lines}))
    steps = [shell(f"echo tried >README; echo end >>'{odd}'; echo 1 >new"), f"{shell('git checkout README')}\n{FIX}"]
    run = work(smith, repo, steps, *CHECK, *flags, expect=1)

    put(repo, {"README": "edited\n", odd: "far from the hunk\n" + lines, "new": "mine\n"})
    refused, requests = resume(smith, run, [DONE])
    assert (refused.returncode, requests) == (2, [])
    assert f"have changed since it began: {odd}, new." in refused.stderr

    put(repo, {odd: lines})
    (repo / "new").unlink()
    resumed, requests = resume(smith, run, [shell("cat README"), DONE], "--apply")
    assert resumed.returncode == 0, resumed.stderr
    for told in (resumed.stderr, requests[0].text):
        assert "The repository has changed since the run began" in told
    assert "edited" in requests[1].last
    assert (repo / "README").read_text() == "edited\n"
    assert (repo / "needs").read_text() == ("one\ntwo\n" if flags else "one\n")
    assert "a + b" in (repo / "calc.py").read_text()


def test_both_are_told_that_commits_are_not_kept(tiered, repo):
    steps = [f"{FIX}\n{shell('git stash -q; git stash pop -q')}", shell("git commit -qam Fix"), "print(1)", DONE]
    run = work(tiered, repo, steps, *CHECK)
    assert ["will not be kept" in seen for seen in run.seen] == [False, True, False]
    assert "the model made commits, which are not kept" in run.process.stderr
    assert run.files == ["calc.py"]
    assert tiered("replay", run.folder).returncode == 0
