"""What is hidden in the tree is hidden in git's objects too. Each canary is the test's own."""

import json
from concurrent.futures import ThreadPoolExecutor

from support.hosts import give_to
from support.repos import CHECK, DONE, FIX, commit_all, git, put, shell, snapshot, work

CANARY = "canary-41c9"
PLACEHOLDER = "[smith hides the contents of this file]"

pytest_plugins = "support.repo_fixtures"


def every_object(folder="."):
    """Prints the lines of any object that hold a canary or the word "ordinary", with no replace ref in the way."""
    objects = f"git -C {folder} --no-replace-objects cat-file --batch-all-objects --batch"
    return shell(f"{objects} | grep -a 'canary\\|ordinary' | sort -u")


def commit(repo, files=None, remove=()):
    put(repo, files or {})
    for path in remove:
        (repo / path).unlink()
    return commit_all(repo)


def histories(smith):
    return json.loads(smith("cache", "list", "histories", "--json").stdout)["histories"]


def test_no_version_of_a_hidden_file_is_in_any_object(tiered, repo):
    commit(repo, {".env": f"A={CANARY}-1\n", "old.key": f"{CANARY}-2\n", "notes": "ordinary\n", "x/.aws/a": CANARY})
    commit(repo, {"token.json": f'{{"token": "{CANARY}-3"}}', "settings": f"{CANARY}-4\n"}, remove=["old.key"])
    commit(repo, {"token.json": '{"ordinary": 1}', "settings": f"{CANARY}-5\n", "plan.private": f"{CANARY}-6"})
    git(repo, "mv", "settings", "prod.env")
    commit(repo, {".env": f"A={CANARY}-7\n"})
    git(repo, "checkout", "-qb", "side")
    commit(repo, {"side.key": f"{CANARY}-8"})
    git(repo, "tag", "-am", "A tag", "v1")
    git(repo, "checkout", "-q", "-")
    git(repo, "branch", "-D", "side")
    git(repo, "gc", "-q")
    put(repo, {"stashed.txt": f"{CANARY}-9"})
    git(repo, "stash", "-u")
    git(repo, "hash-object", "-w", "--stdin", input=f"{CANARY}-10".encode())
    git(put(repo, {"staged.key": f"{CANARY}-11"}), "add", "staged.key")
    before = snapshot(repo)
    commits = git(repo, "rev-list", "--branches", "--tags").stdout.decode()

    steps = [every_object(), shell("git log -p --all -- .env token.json"), shell("git rev-list --branches --tags")]
    steps += [shell("git show HEAD:.env; git show v1:side.key; git show :staged.key; git fsck --lost-found"), DONE]
    run = work(tiered, repo, steps, "--hide", "*.private")
    assert CANARY not in run.everything
    assert "ordinary\n" in run.seen[0]
    assert '+{"ordinary": 1}' in run.seen[1]
    assert commits in run.seen[2]
    assert run.seen[3].count(PLACEHOLDER) == 3
    assert snapshot(repo) == before

    control = work(tiered, repo, [every_object(), DONE], "--reveal", "old.key")
    assert [line for line in control.seen[0].splitlines() if CANARY in line] == [f"{CANARY}-2", f"{CANARY}-6"]


def test_git_works_and_a_placeholder_never_enters_the_patch(any_user):
    repo = commit(any_user.folder / "repo", {"gone.key": CANARY, "a.txt": "one\n", ".env": f"{CANARY}-1"})
    commit(repo, {".env": f"{CANARY}-2"}, remove=["gone.key"])
    give_to(any_user, repo)
    commands = "git status --short; echo two >> a.txt; git stash -q; git stash pop -q; git commit -qam Two"
    commands += "; git blame -s a.txt; git show --stat --format=%s; git checkout -q HEAD~2; git checkout -q -"
    commands += "; git status --short; git show HEAD~2:gone.key | tee gone.key"
    run = work(any_user, repo, [shell(f"set -e; {commands}; git gc -q; echo all well"), DONE])
    assert "all well" in run.seen[0]
    assert "2) two" in run.seen[0]
    assert PLACEHOLDER in run.seen[0]
    assert ".env" not in run.seen[0]
    assert run.files == ["a.txt"]


def test_a_shown_file_keeps_its_blob_only_while_it_has_that_text(smith, repo):
    commit(repo, {".env": "A=ordinary\n", ".env.example": "A=ordinary\n", "b.key": f"{CANARY}\n"})
    git(repo, "mv", "b.key", "b.txt")
    put(repo, {"b.txt": "scrubbed\n"})
    run = work(smith, repo, [shell("git show HEAD:.env.example; git diff"), DONE])
    assert "A=ordinary" in run.seen[0]
    assert "+scrubbed" in run.seen[0]
    assert CANARY not in run.everything


def test_submodules_linked_worktrees_and_bare_repositories(tiered, tmp_path, repo):
    library = commit(tmp_path / "library", {".env": CANARY, "a": "ordinary in the library\n"})
    commit(repo, {"a.key": CANARY})
    linked = tmp_path / "linked"
    git(repo, "worktree", "add", "-q", linked)
    git(linked, "submodule", "add", "-q", library, "sub")
    git(linked, "clone", "-q", "--bare", library, "mirror.git")
    git(linked, "clone", "-q", "--bare", commit(tmp_path / "plain", {"a": "ordinary fixture\n"}), "fixture.git")
    steps = [every_object(folder) for folder in (".", "sub", "mirror.git", "fixture.git")]
    run = work(tiered, linked, [*steps, shell("git -C sub status --short"), DONE])
    assert CANARY not in run.everything
    assert "ordinary in the library" in run.seen[1]
    assert "ordinary fixture" in run.seen[3]
    assert ".env" not in run.seen[4]
    assert "mirror.git/objects" in run.report["repository"]["hidden"]


def test_a_history_that_cannot_be_searched_is_not_shown(smith, tmp_path, repo):
    commit(repo, {"a.key": CANARY})
    commit(repo, {"a": "ordinary\n"}, remove=["a.key"])
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=tree:0", f"file://{repo}", "treeless")
    run = work(smith, tmp_path / "treeless", [shell("git log --oneline | wc -l; git show HEAD:a"), DONE])
    assert "1\nordinary" in run.seen[0]
    assert "only its last commit" in run.process.stderr

    git(tmp_path, "clone", "-q", "--shared", repo, "borrower")
    (repo / ".git").rename(tmp_path / "lender-has-moved")
    run = work(smith, tmp_path / "borrower", [every_object(), FIX, DONE], *CHECK)
    assert CANARY not in run.everything
    assert "none of it" in run.process.stderr


def test_the_cache_is_reused_extended_rebuilt_and_pruned(smith, repo):
    git(commit(repo, {"settings": f"{CANARY}-1\n"}), "gc", "-q")

    def look():
        seen = work(smith, repo, [every_object(), DONE]).seen[0]
        kept = histories(smith)
        (folder,) = (smith.folder / kept["folder"] / item["name"] for item in kept["items"])
        assert folder.name.startswith("repo-")
        assert folder.stat().st_mode & 0o077 == 0
        return seen, {pack.stat().st_ino for pack in folder.glob("*.pack")}

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: work(smith, repo, [every_object(), DONE]), range(2)))
    assert all(f"{CANARY}-1" in run.seen[0] for run in runs)
    _, first = look()
    assert first == {pack.stat().st_ino for pack in repo.glob(".git/objects/pack/*.pack")}

    commit(repo, {".env": f"{CANARY}-2", "new": "ordinary\n", "other": f"{CANARY}-3\n"})
    seen, second = look()
    assert first < second
    assert "ordinary" in seen
    assert f"{CANARY}-2" not in seen

    git(repo, "reset", "-q", "--hard", "HEAD~")
    assert f"{CANARY}-3" not in look()[0]
    git(repo, "mv", "settings", ".env")
    assert CANARY not in look()[0]

    assert smith("cache", "prune", "histories").returncode == 0
    assert histories(smith)["items"] == []
    git(repo, "fsck")
