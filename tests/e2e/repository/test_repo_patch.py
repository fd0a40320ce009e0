"""The patch holds exactly the model's changes, and goes into the user's tree whole or not at all."""

import os
import random
import shlex
import shutil
import subprocess

import pytest
from support.repos import CALC, CHECK, DONE, FIX, git, put, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"


def test_an_edit_keeps_every_other_byte(tiered, repo):
    files = {"win.txt": b"\xef\xbb\xbfone\r\ntwo\r\nthree", "latin.txt": b"caf\xe9\nold\n"}
    put(repo, files | {".gitattributes": "* text=auto eol=lf\n"})
    (repo / "win.txt").chmod(0o750)
    edits = "edit_file('win.txt', 'one\\ntwo', 'one\\n2\\n2b')\nedit_file('latin.txt', 'old', 'déjà')"
    run = work(tiered, repo, [f"{edits}\n{DONE}"], "--apply")
    assert (repo / "win.txt").read_bytes() == b"\xef\xbb\xbfone\r\n2\r\n2b\r\nthree"
    assert (repo / "win.txt").stat().st_mode & 0o777 == 0o750
    assert (repo / "latin.txt").read_bytes() == b"caf\xe9\nd\xe9j\xe0\n"
    assert run.report["solution"].encode() == run.patch


def test_the_patch_does_not_depend_on_what_the_model_did_with_git(tiered, repo):
    put(repo, {".gitignore": "*.log\n", "tracked.log": "1\n", "moved.txt": "text\n" * 9, "staged.txt": "1\n"})
    git(repo, "add", "-f", ".")
    put(repo, {"mine.txt": "the user's\n", "mine.log": "1\n"})
    command = (
        "echo new >new.txt; touch empty; git add -A; git commit -qm Mine; git mv moved.txt there.txt;"
        "for f in staged.txt tracked.log mine.log new.log; do echo 2 >>$f; done; git add staged.txt;"
        "python3 -m unittest; mkdir .pytest_cache; touch .pytest_cache/x; mkfifo fifo; git log --oneline; rm -rf .git"
    )
    run = work(tiered, repo, [shell(command), DONE])
    assert " Mine" in run.seen[0]
    assert run.files == ["empty", "moved.txt", "new.txt", "staged.txt", "there.txt", "tracked.log"]
    assert b"rename from moved.txt" in run.patch
    git(repo, "apply", run.folder / "patch.diff")


NAMES = ["a", "b", "c.py", "with space", "café", os.fsdecode(b"caf\xe9"), ":x", 'q"\\*', "new\nline", "-f"]
CONTENTS = [b"", b"one\n", b"two\n", b"no newline", b"crlf\r\n" * 3, b"caf\xe9\n", b"\0\1\xff", b"line\n" * 20]


def escaped(data):
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(data)) + "'"


def random_commands(rng, count):
    """Commands that may well fail. Links lead nowhere, so that both runs of them do the same."""
    paths = [escaped("./" + "/".join([*rng.choices(NAMES[:3], k=rng.randrange(3)), name])) for name in NAMES * 2]
    paths += ["./a", "./b", "./a/b"]
    while True:
        commands = []
        for _ in range(count):
            one, other = rng.sample(paths, 2)
            text = shlex.quote("".join(f"\\x{byte:02x}" for byte in rng.choice(CONTENTS)))
            write = f'mkdir -p "$(dirname {one})"; printf {text} >{one}'
            choices = [write, write, write, f"printf {text} >>{one}", f"rm -rf {one}", f"rm -rf {one}; {write}"]
            choices += [f"mv -T {one} {other}", f"cp -pT {one} {other}", f"chmod +x {one}"]
            choices += [f"rm -rf {one}; ln -s /gone/{rng.randrange(3)} {one}"]
            commands.append(rng.choice(choices))
        yield "exec 2>/dev/null; " + "; ".join(commands)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SMITH_PATCH_SEEDS", "3"))))
def test_random_edits_then_the_patch_on_a_clean_copy_give_the_same_tree(tiered, tmp_path, seed):
    commands = random_commands(random.Random(seed), 30)
    repo, wanted, by_git = (tmp_path / name for name in ("repo", "wanted", "by_git"))
    repo.mkdir()
    subprocess.run(["bash", "-c", next(commands)], cwd=repo)
    for copy in (wanted, by_git):
        shutil.copytree(repo, copy, symlinks=True)
    edits = [next(commands), next(commands)]
    subprocess.run(["bash", "-c", "; ".join(edits)], cwd=wanted)

    run = work(tiered, repo, [*map(shell, edits), DONE], "--check", "true", "--apply", expect={0, 4})
    if run.process.returncode == 4:
        # A new link leads out of the tree, so the patch is left for a person to review and apply.
        assert "runs_on_host" in str(run.report)
        assert snapshot(repo) == snapshot(by_git)
        applied = tiered("apply", run.folder, "--force")
        assert applied.returncode == 0, applied.stderr
    assert snapshot(repo) == snapshot(wanted)
    git(by_git, "apply", run.folder / "patch.diff")
    assert snapshot(by_git) == snapshot(wanted)


def test_the_users_edits_meanwhile_stay_out_of_the_patch_and_stop_apply(tiered, repo):
    put(repo, {"other.txt": "1\n"})

    def user_edits():
        put(repo, {"saved": "2\n", "added.txt": "", "calc.py": "rewritten = True\n"})
        (repo / "saved").rename(repo / "other.txt")
        return DONE

    run = work(tiered, repo, [f"read_file('other.txt')\n{FIX}", user_edits], *CHECK, "--apply", expect=2)
    assert run.report["verified"]
    assert run.files == ["calc.py"]
    assert b"rewritten" not in run.patch
    assert "calc.py changed after the run began" in run.process.stderr
    assert (repo / "calc.py").read_text() == "rewritten = True\n"


def test_apply_later_once(tiered, repo):
    run = work(tiered, repo, [f"{FIX}\n{DONE}"], *CHECK)
    assert tiered("apply", run.folder).returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()
    again = tiered("apply", run.folder, "--force")
    assert again.returncode == 0
    assert "already applied" in again.stderr


def test_a_patch_left_by_a_spent_budget_needs_force(tiered, repo):
    run = work(tiered, repo, [FIX], *CHECK, expect=1)
    assert not run.report["verified"]
    refused = tiered("apply", run.folder)
    assert refused.returncode == 2
    assert "was never verified" in refused.stderr
    assert tiered("apply", run.folder / "patch.diff", "--force").returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()


def test_a_saved_patch_cannot_grow_other_files(smith, repo):
    run = work(smith, repo, [f"{FIX}\n{DONE}"])
    (run.folder / "patch.diff").write_bytes(run.patch + b"diff --git a/x b/x\nnew file mode 100644\n")
    before = snapshot(repo)
    assert "has been edited since the run" in smith("apply", run.folder).stderr
    assert "which the run did not change" in smith("apply", run.folder, "--force").stderr
    assert snapshot(repo) == before


def test_a_full_disk_leaves_the_tree_as_it_was(smith, tmp_path, repo):
    run = work(smith, repo, [FIX, shell("seq 100000 >zz.txt"), DONE])
    shutil.copytree(repo, tmp_path / "start", ignore=shutil.ignore_patterns(".git"))
    on_a_small_disk = (
        f'mount -t tmpfs -o size=64k none {repo} && cp -a start/. {repo} && "$@"; code=$?; cp -a {repo} end; exit $code'
    )
    process = smith("apply", run.folder, prefix=("unshare", "-Urm", "sh", "-c", on_a_small_disk, "sh"))
    assert process.returncode == 3
    assert "No space left on device" in process.stderr
    assert sorted(os.listdir(tmp_path / "end")) == sorted(CALC)
    assert snapshot(tmp_path / "end") == snapshot(tmp_path / "start")
