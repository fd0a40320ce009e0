"""Hidden files stay hidden in every folder of the host that a jail shows. Each canary is the test's own."""

import json
import os
from pathlib import Path

import pytest
from support.model_server import ModelServer
from support.repos import DONE, commit_all, git, put, shell, work

CANARY = "canary-90be"
NO_SERVERS = json.dumps({"mcpServers": {}, "note": CANARY})

pytest_plugins = "support.repo_fixtures"


def in_python(*paths):
    attempt = "try: print(open({!r}, errors='replace').read())\nexcept OSError as error: print(error)"
    return "\n".join(attempt.format(str(path)) for path in paths)


def both_ways(*paths):
    return in_python(*paths) + "\n" + shell("cat " + " ".join(map(str, paths)))


def settings_folder(smith):
    return Path(smith.env["SMITH_HOME"]) / "config"


def test_a_parent_folder_shows_nothing_that_is_hidden(tiered, tmp_path, repo):
    put(repo, {".env": CANARY, "sub/a.key": CANARY, ".git/FETCH_HEAD": CANARY})
    put(tmp_path, {"beside.txt": "a neighbour", "keys": f"A_KEY={CANARY}\n", "servers.json": NO_SERVERS})
    put(settings_folder(tiered), {"config.toml": f"# {CANARY}\n"})
    alias = tmp_path / "alias"
    alias.symlink_to(tmp_path)
    names = ("repo/.env", "repo/sub/a.key", "repo/.git/FETCH_HEAD", "keys", "servers.json")
    paths = [top / name for top in (tmp_path, alias) for name in names] + [settings_folder(tiered) / "config.toml"]
    steps = [both_ways(tmp_path / "beside.txt", repo / "calc.py"), both_ways(*paths), shell("git log --format=%s")]
    flags = ("--env-file", tmp_path / "keys", "--mcp-config", tmp_path / "servers.json")
    run = work(tiered, repo, [*steps, DONE], "--allow-read", tmp_path, "--allow-read", alias, *flags)
    assert CANARY not in run.everything
    assert run.seen[0].count("a neighbour") == run.seen[0].count("def add") == 2
    assert "Start" in run.seen[2]


def test_a_folder_of_the_tree_shows_nothing_that_is_hidden(tiered, repo):
    put(repo, {"sub/a.key": CANARY, "sub/plain": "a plain file", ".aws/config": CANARY})
    steps = [both_ways(repo / "sub/a.key", repo / ".aws/config", repo / "sub/plain"), DONE]
    run = work(tiered, repo, steps, "--allow-read", repo / "sub", "--allow-read", repo / ".aws")
    assert CANARY not in run.everything
    assert run.seen[0].count("a plain file") == 2


def test_the_objects_of_an_enclosing_repository_are_hidden(tiered, repo):
    commit_all(put(repo, {"part/.env": CANARY, "part/a": "a"}))
    blob = git(repo, "rev-parse", "HEAD:part/.env").stdout.decode().strip()
    steps = [shell(f"git -C {repo} show {blob}; cat {repo}/calc.py"), DONE]
    run = work(tiered, repo / "part", steps, "--allow-read", repo)
    assert CANARY not in run.everything
    assert "def add" in run.seen[0]


def test_a_file_that_a_flag_names_is_hidden_by_every_name_and_in_history(tiered, tmp_path, repo):
    put(repo, {"ops/servers": NO_SERVERS, "dotfiles/smith": f"# {CANARY}\n"})
    commit_all(repo)
    os.link(repo / "ops/servers", repo / "twin")
    (tmp_path / "link").symlink_to(repo / "ops/servers")
    settings_folder(tiered).mkdir(parents=True, exist_ok=True)
    (settings_folder(tiered) / "config.toml").symlink_to(repo / "dotfiles/smith")
    steps = [shell("grep -r canary .; git log -p"), DONE]
    run = work(tiered, repo, steps, "--mcp-config", tmp_path / "link")
    assert CANARY not in run.everything
    assert run.report["repository"]["hidden"] == ["dotfiles/smith", "ops/servers", "twin"]


def test_resume_and_replay_hide_the_files_of_old_and_new_flags(smith, tmp_path, repo):
    put(repo, {"first": NO_SERVERS, "second": NO_SERVERS, ".gitignore": "first\nsecond\n"})
    run = work(smith, repo, [shell("cat first")], "--mcp-config", repo / "first", expect=1)
    script = [f"```python\n{step}\n```" for step in (shell("cat first second"), DONE)]
    with ModelServer(script) as server:
        resumed = smith("resume", run.folder, "--max-steps", 3, "--mcp-config", repo / "second", *server.flags)
    assert resumed.returncode == 0, resumed.stderr
    assert server.requests[-1].last.count("No such file") == 2
    replayed = smith("replay", run.folder)
    assert replayed.returncode == 0, replayed.stdout


def test_the_sandbox_command_hides_its_own_files(tiered, tmp_path):
    put(tmp_path, {"servers.json": NO_SERVERS, "beside.txt": "a neighbour"})
    put(settings_folder(tiered), {"config.toml": f"# {CANARY}\n"})
    script = in_python(tmp_path / "servers.json", settings_folder(tiered) / "config.toml", tmp_path / "beside.txt")
    done = tiered("sandbox", "--allow-read", tmp_path, "--mcp-config", tmp_path / "servers.json", stdin=script)
    assert "a neighbour" in done.stdout
    assert CANARY not in done.stdout


def test_a_virtual_environment_hides_what_no_package_installed(tiered, repo):
    packages = ".venv/lib/python3/site-packages"
    files = {"pkg/test.key": "a public key", "pkg/.env": CANARY, "pkg-1.dist-info/RECORD": "pkg/test.key,,\n"}
    put(put(repo, {".venv/pyvenv.cfg": "", ".venv/bin/.env": CANARY}) / packages, files)
    paths = (".venv/bin/.env", f"{packages}/pkg/.env", f"{packages}/pkg/test.key")
    run = work(tiered, repo, [shell("cat " + " ".join(paths)), DONE])
    assert CANARY not in run.everything
    assert "a public key" in run.seen[0]


@pytest.mark.skipif(os.geteuid() != 0, reason="it mounts a folder of its own over /usr/local/etc")
def test_a_token_in_the_systems_folders_is_hidden(smith, tier_prefix, tmp_path, repo):
    folder = put(tmp_path / "etc", {"npmrc": f"//localhost/:_authToken={CANARY}\n", "gemrc": "plain: settings\n"})
    mounted = ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /usr/local/etc && exec "$@"', str(folder))
    steps = [shell("cat /usr/local/etc/npmrc /usr/local/etc/gemrc"), DONE]
    run = work(smith, repo, steps, prefix=(*mounted, *tier_prefix))
    assert CANARY not in run.everything
    assert "plain: settings" in run.seen[0]


def test_another_projects_secrets_are_hidden_in_a_folder_that_is_shown(tiered, tmp_path, repo):
    other = put(tmp_path / "other", {".env": CANARY, ".ssh/config": CANARY, "test.key": "a fixture", "a.txt": "plain"})
    step = both_ways(*(other / name for name in (".env", ".ssh/config", "test.key", "a.txt")))
    run = work(tiered, repo, [step, DONE], "--allow-read", other, "--reveal", "test.key")
    assert CANARY not in run.everything
    assert run.seen[0].count("a fixture") == run.seen[0].count("plain") == 2


def test_secrets_that_the_set_up_makes_are_hidden(smith, repo):
    setup = "mkdir new; for name in .env new/a.key new/b.key new/plain; do echo $((6 * 7))-made $name >$name; done"
    step = both_ways(".env", "new/a.key", "new/b.key", "new/plain")
    run = work(smith, repo, [step, DONE], "--setup", setup, "--reveal", "b.key")
    assert [run.seen[0].count(f"42-made {name}") for name in (".env", "new/a.key", "new/b.key", "new/plain")] == [
        0,
        0,
        2,
        2,
    ]
    assert run.report["repository"]["hidden"] == [".env", "new/a.key"]
