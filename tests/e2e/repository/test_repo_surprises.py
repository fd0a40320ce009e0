"""Nothing that a user would mind goes unsaid: lost work, a secret on show, or a write that misses the patch."""

from support.hosts import NO_USER_NAMESPACES
from support.repos import CALC, CHECK, DONE, FIX, commit_all, git, put, shell, work

CANARY = "canary-52c1"
SEARCH = shell("grep -r canary . --exclude-dir=.git")

pytest_plugins = "support.repo_fixtures"


def test_undoing_uncommitted_work_is_questioned_and_apply_keeps_the_originals(tiered, repo):
    mine = {"calc.py": CALC["calc.py"] + "# mine\n", "notes.txt": "mine\n"}
    put(repo, mine)
    run = work(tiered, repo, [f"{shell('git stash -u')}\n{FIX}\n{DONE}", DONE], *CHECK, "--apply")
    assert "undoes the user's uncommitted work in calc.py, notes.txt" in run.seen[0]
    assert "undoes your uncommitted work in: calc.py, notes.txt" in run.process.stderr
    assert {name: (run.folder / "originals" / name).read_text() for name in mine} == mine


def test_files_and_folders_that_look_like_secrets_are_hidden(smith, repo):
    names = [".env/production", ".envs/.production/.django", "..env.swp", "#.env#", "server.key.bak", "secrets.yaml"]
    names += [".streamlit/secrets.toml", "prod.tfvars", "client_secret.json", ".dev.vars"]
    put(repo, dict.fromkeys(names, CANARY))
    put(repo, {"deploy_key": f"-----BEGIN OPENSSH PRIVATE KEY-----\n{CANARY}"})
    put(repo, {".docker/config.json": f'{{"auths": "{CANARY}"}}'})
    put(repo, dict.fromkeys(["config.json", "sort_key", "a/.env/pyvenv.cfg"], "canary on show"))
    run = work(smith, repo, [SEARCH, DONE])
    assert CANARY not in run.everything
    assert run.seen[0].count("canary on show") == 3


def test_hide_takes_paths_as_a_shell_does_and_warns_of_a_miss(smith, repo):
    put(repo, dict.fromkeys(["[id].txt", "sub/conf/p.txt", "up.txt"], CANARY))
    globs = [repo / "[id].txt", "conf/*.txt", "../up.txt", "typo.txt"]
    run = work(smith, repo, [SEARCH, DONE], *(f"--hide={glob}" for glob in globs), cwd=repo / "sub")
    assert CANARY not in run.everything
    assert run.process.stderr.count("matches nothing") == 1
    assert "--hide typo.txt matches nothing" in run.process.stderr


def test_the_env_file_is_hidden_whatever_its_name(smith, repo):
    put(repo, {"keys.txt": f"GROQ_API_KEY={CANARY}\n"})
    run = work(smith, repo, [SEARCH, DONE], "--env-file", "keys.txt", cwd=repo)
    assert CANARY not in run.everything
    assert run.report["repository"]["hidden"] == ["keys.txt"]


def test_a_packed_stash_is_not_among_the_refs(smith, repo):
    put(repo, {".env": CANARY})
    git(repo, "stash", "-u")
    git(repo, "tag", "-am", "One", "v1")
    git(repo, "pack-refs", "--all")
    run = work(smith, repo, [shell("git log --all -p; git describe"), DONE])
    assert CANARY not in run.everything
    assert "v1\n[exit code 0]" in run.seen[0]


def test_writes_that_miss_the_patch_are_named(smith, repo):
    put(repo, {".gitignore": "lib/\n*.log\n", ".env.test": "A=1\n"})
    writes = "for name in ('lib/util.py', '.env.test', 'lock.txt'): write_file(name, 'new')\nrun_tests()"
    check = "touch lock.txt check.log; python3 -m unittest"
    run = work(smith, repo, [f"{writes}\n{DONE}", f"{FIX}\n{DONE}"], "--check", check)
    for told in (run.seen[0], run.process.stderr):
        assert "ignored by git: lib/util.py" in told
        assert "hidden, or made by the check: .env.test, lock.txt" in told
    assert "check.log" not in str(run.report["warnings"])


def test_a_rule_that_is_removed_lets_new_files_in_but_not_old_ones(smith, repo):
    put(repo, {".gitignore": "lib/\n", "lib/old.py": ""})
    run = work(smith, repo, [shell(": >.gitignore; echo 1 >lib/new.py; rm lib/old.py"), DONE])
    assert run.files == [".gitignore", "lib/new.py"]


def test_a_script_that_the_check_reaches_by_cd_is_flagged(smith, repo):
    put(repo, {"ci/check.sh": "false\n"})
    run = work(smith, repo, [f"write_file('ci/check.sh', 'true')\n{DONE}"], "--check", "cd ci && sh check.sh", expect=4)
    assert run.report["repository"]["changed_tests"] == ["ci/check.sh"]


def test_a_part_of_a_work_tree_obeys_the_rules_above_it(smith, tmp_path):
    rules = "*.log\n/pkg/out/\n/top.txt\nscratch/\n"
    top = commit_all(put(tmp_path / "mono", {".gitignore": rules, "pkg/a": "", "scratch/a": ""}))
    steps = [shell("mkdir out; touch a.log out/o top.txt"), DONE]
    assert work(smith, top / "pkg", steps).files == ["top.txt"]
    assert work(smith, top / "scratch", steps).files == ["a.log", "out/o", "top.txt"]


def test_a_patch_that_holds_the_workspaces_real_path_goes_back(smith, repo):
    mend = "write_file('where.txt', '/testbed')"
    run = work(smith, repo, [f"{shell('pwd -P >where.txt')}\n{DONE}", f"{mend}\n{DONE}"], prefix=NO_USER_NAMESPACES)
    assert "holds the workspace's temporary path" in run.seen[0]
    assert b"+/testbed" in run.patch
