"""Git as people have it: each layout works in the workspace, reaches the patch, and keeps its secrets."""

import subprocess
from pathlib import Path

import pytest
from support.repos import CHECK, DONE, FIX, commit_all, git, put, shell, snapshot, work

CANARY = "canary-7be2"
EVERY_OBJECT = "git --no-replace-objects cat-file --batch-all-objects --batch | grep -a 'canary\\|ordinary'"
EVERY_STATE_FILE = "grep -ras canary .git"

pytest_plugins = "support.repo_fixtures"


def commit(repo, files):
    return commit_all(put(repo, files))


def status(repo):
    return git(repo, "status", "--short").stdout.decode()


def test_borrowed_objects_are_shown_only_as_far_as_the_clone_reaches(tiered, tmp_path, repo):
    git(commit(repo, {".env": f"{CANARY}-1", "a": "ordinary\n"}), "gc", "-q")
    git(tmp_path, "clone", "-q", "--shared", repo, "middle")
    commit(tmp_path / "middle", {"b": "ordinary too\n"})
    git(tmp_path, "clone", "-q", "--shared", "middle", "clone")
    commit(repo, {"later.txt": f"{CANARY}-2"})
    put(tmp_path / "unrelated", {"pack/notes": f"{CANARY}-3"})
    clone = put(
        tmp_path / "clone",
        {".git/objects/info/alternates": "# two\n../../../middle/.git/objects\n../../../unrelated\n"},
    )
    put(clone, {"a": "mine\n"})
    lenders = f"cat {tmp_path}/unrelated/pack/notes; git -C {repo} show HEAD:later.txt"
    lenders += f"; head -c 4 {next(repo.glob('.git/objects/pack/*.pack'))}"
    steps = [shell(f"{EVERY_OBJECT}; git log --oneline | wc -l"), shell(lenders)]
    steps += [f"{FIX}\n{shell('git diff; git checkout a')}", DONE, DONE]
    run = work(tiered, clone, steps, *CHECK, "--allow-read", repo)
    assert CANARY not in run.everything
    assert "ordinary too\n" in run.seen[0]
    assert "\n3\n" in run.seen[0]
    assert "PACK" not in run.seen[1]
    assert "+    return a + b" in run.seen[2]
    assert "undoes the user's uncommitted work in a" in run.seen[3]
    assert tiered("apply", run.folder).returncode == 0
    assert status(clone) == " M calc.py\n"


def test_a_short_id_brings_in_no_commit_of_the_lender(smith, tmp_path, repo):
    git(tmp_path, "clone", "-q", "--shared", repo, "clone")
    later = git(commit(repo, {"later.txt": CANARY}), "rev-parse", "HEAD").stdout.decode()
    clone = put(tmp_path / "clone", {".git/sequencer/todo": f"pick {later[:7]} Later\n"})
    assert CANARY not in work(smith, clone, [shell(EVERY_OBJECT), DONE]).everything


def test_a_split_index_still_says_which_ignored_files_are_tracked(tiered, repo):
    commit(repo, {"kept.log": "old\n", ".env": CANARY})
    git(commit(repo, {".gitignore": "*.log\n"}), "update-index", "--split-index")
    run = work(tiered, repo, [shell(f"echo new > kept.log; git status --short; {EVERY_OBJECT}"), DONE])
    assert run.seen[0].startswith(" M kept.log\n[")
    assert run.files == ["kept.log"]


@pytest.mark.parametrize("settings", [{}, {".gitconfig": "[core]\nexcludesFile = ~/my-rules\n"}])
def test_the_users_own_ignore_rules_count_wherever_git_finds_them(smith, repo, settings):
    put(Path(smith.env["HOME"]), {".config/git/ignore": "*.usual\n", "my-rules": "*.named\n", **settings})
    run = work(smith, repo, [shell("echo x | tee a.usual a.named"), DONE])
    assert run.files == ["a.usual" if settings else "a.named"]


@pytest.mark.parametrize("flags", [("--sparse-index",), ("--no-cone",)])
def test_widening_a_sparse_checkout_is_no_change(tiered, repo, flags):
    commit(repo, {"in/a": "a\n", "out/b": "b\n", "out/c": "c\n", "out/.env": CANARY})
    git(repo, "sparse-checkout", "set", *flags, "in")
    commands = "set -e; echo more >> in/a; git status --short; git stash -q; git stash pop -q; test ! -e out"
    commands += "; git sparse-checkout add out; echo more >> out/c; cat out/b"
    run = work(tiered, repo, [shell(commands), shell(EVERY_OBJECT), DONE])
    assert run.seen[0].startswith(" M in/a\nb\n[exit code 0]")
    assert CANARY not in run.everything
    assert run.files == ["in/a", "out/c"]
    assert tiered("apply", run.folder).returncode == 0
    assert status(repo) == " M in/a\n M out/c\n"


def test_a_sparse_partial_clone_can_commit_without_the_blobs_that_it_lacks(tiered, tmp_path, repo):
    commit(repo, {"in/a": "a\n", "in/.env": CANARY, "in/far/b": "b\n", "out/c": "c\n"})
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{repo}", "clone")
    clone = tmp_path / "clone"
    git(clone, "sparse-checkout", "set", "--no-cone", "/in/a", "/in/.env")
    git(clone, "checkout", "-q")
    commands = "set -e; echo more >> in/a; git commit -qam More; git log --oneline | wc -l; git gc -q; git status -s"
    run = work(tiered, clone, [shell(commands), shell(f"{EVERY_OBJECT}; git show HEAD:out/c"), DONE])
    assert run.seen[0].startswith("3\n[exit code 0]")
    assert "no-network" in run.seen[1]
    assert CANARY not in run.everything
    assert run.files == ["in/a"]


@pytest.mark.parametrize(
    ("command", "head"),
    [
        ("merge {side}", "MERGE_HEAD"),
        ("rebase main {side}", "REBASE_HEAD"),
        ("rebase --apply main {side}", "REBASE_HEAD"),
        ("cherry-pick {side}~ {side}", "CHERRY_PICK_HEAD"),
        ("revert main~", "REVERT_HEAD"),
    ],
)
def test_an_operation_that_stopped_on_a_conflict_is_still_under_way(smith, tmp_path, command, head):
    repo = commit(tmp_path / "repo", {"f": "base\n"})
    git(repo, "branch", "-M", "main")
    git(repo, "checkout", "-q", "--detach")
    commit(repo, {"f": "side\n", "a.key": f"{CANARY}-1\n"})
    side = git(commit(repo, {"g": "g\n", "b.key": f"{CANARY}-2\n"}), "rev-parse", "HEAD").stdout.decode().strip()
    git(repo, "checkout", "-q", "main")
    commit(repo, {"f": "first\n"})
    commit(repo, {"f": "main\n"})
    with pytest.raises(subprocess.CalledProcessError):
        git(repo, *command.format(side=side).split())
    name, before = command.split()[0], snapshot(repo)

    look = shell(f"git rev-parse {head}; git status -s f; {EVERY_OBJECT}; {EVERY_STATE_FILE}")
    run = work(smith, repo, [look, f"write_file('f', 'main\\n')\n{DONE}"])
    assert f"git {name} is under way" in run.requests[0].text
    assert run.seen[0].startswith(git(repo, "rev-parse", head).stdout.decode() + "UU f\n")
    assert CANARY not in run.everything
    assert not [warning for warning in run.report["warnings"] if "undoes" in warning]
    finish = shell(f"set -e; echo both > f; git add f; git {name} --continue; git status")
    went_on = work(smith, repo, [finish, DONE, DONE])
    assert "working tree clean\n[exit code 0]" in went_on.seen[0]
    assert ("g" in went_on.files) == (name in {"rebase", "cherry-pick"})
    assert snapshot(repo) == before
    assert smith("apply", run.folder).returncode == 0
    assert ((repo / "f").read_text(), "UU f" in status(repo)) == ("main\n", True)


def test_a_bisect_goes_on_in_a_linked_worktree(tiered, tmp_path, repo):
    linked = tmp_path / "linked"
    git(repo, "worktree", "add", "-q", "--detach", linked)
    for number in range(1, 7):
        commit(linked, {"n": f"{number}\n"})
    culprit = git(linked, "rev-parse", "HEAD~").stdout.decode().strip()
    git(linked, "bisect", "start", "HEAD", "HEAD~5")
    commands = "at=$(git rev-parse HEAD); git bisect run grep -q '[1-4]' n; git checkout -q $at"
    run = work(tiered, linked, [shell(commands), DONE])
    assert f"{culprit} is the first bad commit" in run.seen[0]
    assert run.files == []


def test_a_folder_can_be_renamed_by_any_program(tiered, repo):
    files = {"a/x.py": "x\n", "a/deep/er/y.py": "y\n", "b/z.py": "z\n", "c/w.py": "w\n", "full/v.py": "v\n"}
    put(repo, files).joinpath("a/x.py").chmod(0o755)
    (repo / "a/link").symlink_to("x.py")
    commit_all(repo)
    refused = "python3 -c \"import os; os.rename('full', 'a2')\""
    commands = "set -e; git mv a a2; cd b; python3 -c \"import os; os.rename('../b/', '../a2/b2')\""
    steps = [shell(commands), shell(refused), "from pathlib import Path\nPath('c').rename('c2')", DONE]
    run = work(tiered, repo, steps)
    assert run.seen[0].startswith("[exit code 0]")
    assert "Directory not empty" in run.seen[1]
    before = snapshot(repo, with_git=False)
    assert tiered("apply", run.folder).returncode == 0
    moved = {"a": "a2", "b": "a2/b2", "c": "c2", "full": "full"}
    expected = {
        moved.get(path.split("/")[0], "") + path[path.find("/") :] if "/" in path else path: what
        for path, what in before.items()
    }
    assert snapshot(repo, with_git=False) == expected
    assert not (repo / "a").exists()


def test_a_moved_file_stays_in_the_patch_where_a_rule_ignores_it(tiered, repo):
    commit(repo, {"a/same.gen": "1\n", "a/edited.gen": "2\n", "alone/only.gen": "3\n", "v/node_modules/m.js": "4\n"})
    commit(repo, {"utils/x.py": "5\n", "utils/edited.py": "6\n", "utils/__init__.py": ""})
    commit(repo, {"old.py": "7\n", "z/index.js": "8\n", ".gitignore": "*.gen\nlib/\ndist/\n"})
    put(repo, {"a/untracked.gen": "9\n"})
    moves = "mv a b; git mv utils lib; mv alone away; mv v w; mv old.py new.py; rm -r z"
    edits = "echo more | tee -a b/edited.gen lib/edited.py away/only.gen"
    build = "mkdir dist; cp new.py dist; echo >dist/index.js"
    work(tiered, repo, [shell(f"set -e; {moves}; {edits}; {build}"), DONE], "--apply")
    expected = {"b/same.gen": "1\n", "b/edited.gen": "2\nmore\n", "away/only.gen": "3\nmore\n", "new.py": "7\n"}
    expected |= {"lib/x.py": "5\n", "lib/edited.py": "6\nmore\n", "lib/__init__.py": "", "w/node_modules/m.js": "4\n"}
    assert {name: (repo / name).read_text() for name in expected} == expected
    assert [name for name in ("dist", "b/untracked.gen", "utils", "z") if (repo / name).exists()] == []


def test_a_hidden_file_stays_behind_when_its_folder_moves(tiered, repo):
    commit(repo, {"a/x.py": "x\n", "a/.env": CANARY, "ab/.env": CANARY})
    steps = [
        shell("git mv a b"),
        shell(f"git mv --sparse a b && cat b/x.py; cat b/.env; git show :b/.env; {EVERY_OBJECT}"),
    ]
    run = work(tiered, repo, [*steps, DONE])
    assert "git mv --sparse moves the rest" in run.seen[0]
    assert "x\n" in run.seen[1]
    assert CANARY not in run.everything
    assert run.files == ["a/x.py", "b/x.py"]
    assert "the patch moves files out of a folder, but not these hidden ones: a/.env" in run.report["warnings"]
    assert tiered("apply", run.folder).returncode == 0
    assert (repo / "a/.env").read_text() == CANARY


def test_a_rename_touches_no_folder_that_the_caller_could_not_rename(smith, tmp_path, repo):
    shown, unseen = (put(tmp_path / name, {"folder/file": CANARY}) for name in ("shown", "unseen"))
    (repo / "out").symlink_to(unseen)
    commit(repo, {"a/x": "x\n", "b/y": "y\n"})
    (repo / "b/out").symlink_to(unseen / "folder")
    # Only the jail's first process, which copies folders up, can follow the last two.
    sources = [f"{shown}/folder", f"{unseen}/folder", "out/folder", "/proc/1/root/testbed/a", "/proc/1/root/testbed/a/"]
    script = f"""
import os
held = os.open("a", os.O_RDONLY)
for source in {sources!r}:
    try:
        os.rename(source, source.rstrip("/") + "2")
    except OSError:
        print("refused")
os.rename("b", "b2")
print(os.listdir(held), os.path.samestat(os.fstat(held), os.stat("a")), sorted(os.listdir("b2")))
"""
    put(repo, {"script.py": script})

    def change_times():
        return [path.stat().st_ctime_ns for top in (shown, unseen, repo / "b") for path in (top, *top.rglob("*"))]

    before = change_times()
    run = work(smith, repo, [shell("python3 script.py; ls -A"), DONE], "--allow-read", shown)
    assert run.seen[0].startswith("refused\n" * len(sources) + "['x'] True ['out', 'y']\n")
    assert ".smith-rename" not in run.seen[0]
    assert change_times() == before


def test_a_folder_too_large_to_copy_up_stays_as_it_was(smith, tmp_path, repo):
    commit(repo, {f"big/{number}/file": "x" * 400_000 for number in range(4)})
    config = put(tmp_path, {"sandbox.json": '{"max_disk_mb": 1}'}) / "sandbox.json"
    steps = ["from pathlib import Path\nPath('big').rename('big2')", shell("git status --short; ls big"), DONE]
    run = work(smith, repo, steps, "--sandbox-config", config)
    assert "cross-device" in run.seen[0]
    assert run.seen[1].startswith("0\n1\n2\n3\n")
    assert run.files == []


def test_a_signal_does_not_interrupt_the_copying_of_a_folder(smith, repo):
    script = """
import os, signal, threading, time
signal.signal(signal.SIGUSR1, lambda *_: None)

def interrupt():
    while os.path.exists("many") and not any(name.startswith(".smith-rename") for name in os.listdir()):
        time.sleep(0.001)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

threading.Thread(target=interrupt).start()
os.rename("many", "moved")
print(len(os.listdir("moved")))
"""
    commit(repo, {"script.py": script} | {f"many/{number}": "x" for number in range(300)})
    assert work(smith, repo, [shell("python3 script.py"), DONE]).seen[0].startswith("300\n[exit code 0]")
