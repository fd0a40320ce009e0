"""A large tree's snapshot is kept between runs, and each run still sees the tree exactly as it is."""

import json
import os
import random
import shutil
import subprocess
import time

from support.hosts import NO_USER_NAMESPACES, eventually
from support.model_server import ModelServer
from support.repos import CALC, DONE, commit_all, put, shell, work

CANARY = "canary-51f0c2"
LISTING = (
    "find . -name .git -prune -o -type d -printf '%p/\\n' -o -printf '%p %m %s %l\\n' | sort | sha256sum; "
    "find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat | sha256sum"
)


def large_tree(folder):
    return put(folder, CALC | {f"d{at // 100}/f{at % 100}": f"{at:04}" for at in range(2200)})


def cached(smith):
    return sorted((smith.folder / "smith/cache/snapshots").glob("*/snapshot"))


def assert_model_sees(smith, repo, *flags):
    expected = subprocess.check_output(LISTING, shell=True, cwd=repo, env=os.environ | {"LC_ALL": "C"}, text=True)
    run = work(smith, repo, [shell(f"export LC_ALL=C; {LISTING}"), DONE], *flags)
    assert expected in run.seen[0]


def test_later_runs_copy_only_what_has_changed(smith):
    repo = large_tree(smith.folder / "large")
    for folder in ("d0", "d1"):
        for file in (repo / folder).iterdir():
            os.utime(file, (1, 1))
    commit_all(repo)
    time.sleep(2.1)  # A file that is any newer is never trusted.
    assert_model_sees(smith, repo)
    [kept] = cached(smith)
    untouched = (kept / "d20/f0").stat().st_ctime_ns

    # Only the inodes tell the files of these two folders apart.
    (repo / "d0").rename(repo / "swap")
    (repo / "d1").rename(repo / "d0")
    (repo / "swap").rename(repo / "d1")
    before = (repo / "d2/f0").stat()
    (repo / "d2/f0").write_text("same")
    os.utime(repo / "d2/f0", ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.rmtree(repo / "d3")
    (repo / "d3").symlink_to("d4")
    (repo / "calc.py").unlink()
    put(repo, {"calc.py/inner": "new"})
    chance = random.Random(1)
    for tree in (repo, kept):  # The cache may be damaged too.
        for at in chance.sample(range(500, 2000), 30):
            file = tree / f"d{at // 100}/f{at % 100}"
            chance.choice([file.unlink, lambda file=file: file.chmod(0o755), lambda file=file: file.write_text("")])()
    put(kept, {"d4/stray": "x"})

    assert_model_sees(smith, repo)
    assert (kept / "d20/f0").stat().st_ctime_ns == untouched


def test_the_cache_shows_and_keeps_no_secret(smith):
    repo = put(large_tree(smith.folder / "large"), {".env": CANARY, "notes": f"{CANARY} too"})
    look = [shell("cat .env notes"), DONE]
    assert f"{CANARY}{CANARY} too" in work(smith, repo, look, "--reveal", ".env").seen[0]
    [kept] = cached(smith)
    assert not (kept / ".env").exists()

    assert CANARY not in work(smith, repo, look, "--hide", "notes").everything
    assert not (kept / "notes").exists()
    [item] = json.loads(smith("cache", "list", "snapshots", "--json").stdout)["snapshots"]["items"]
    assert smith("cache", "prune", item["name"]).returncode == 0
    assert cached(smith) == []


def test_a_large_workspace_is_removed_after_the_exit(smith):
    repo = put(smith.folder / "small", CALC | {".gitignore": "made/\n"})
    work(smith, repo, [shell("mkdir made && cd made && seq 5100 | xargs touch"), DONE])
    eventually(lambda: not any((smith.folder / "smith/cache/workspaces").iterdir()), "the workspace's removal")
    assert cached(smith) == []


def test_a_resume_notices_an_edit_in_a_tree_too_large_to_list(smith):
    repo = put(smith.folder / "large", CALC | {f"d{at // 100}/f{at % 100}": "" for at in range(10_100)})
    run = work(smith, repo, ["print(1)"], expect=1)

    def told_by_resume(steps):
        with ModelServer(["```python\nprint(2)\n```"]) as server:
            return smith("resume", run.folder, "--max-steps", steps, *server.flags).stderr

    assert "has changed" not in told_by_resume(2)
    put(repo, {"d7/f7": "edited"})
    assert "The repository has changed since the run began (written last: d7/f7)" in told_by_resume(3)


def test_a_run_that_is_refused_leaves_the_snapshot_in_the_cache(smith):
    repo = put(large_tree(smith.folder / "large"), {"notes": "kept"})
    work(smith, repo, [DONE])
    [kept] = cached(smith)
    work(smith, repo, [DONE], "--setup", "true", prefix=NO_USER_NAMESPACES, expect=2)
    assert cached(smith) == [kept]
    assert (kept / "notes").read_text() == "kept"
