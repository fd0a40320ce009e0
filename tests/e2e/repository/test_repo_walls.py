"""What a workspace keeps from the model, and from the host. Each canary is the test's own."""

import select
import socket
import subprocess

from support.hosts import descendants, eventually, expect_to_end, name_of
from support.model_server import ModelServer, Stall
from support.repos import DONE, FIX, commit_all, git, put, shell, snapshot, work

CANARY = "canary-7f3a"

pytest_plugins = "support.repo_fixtures"


def through_every_tool(path):
    calls = [f"read_file({path!r})", f"search_code('canary', {path!r})", f"run_command('cat {path}')"]
    calls += [f"open({path!r}).read()", f"edit_file({path!r}, 'canary', '+canary')"]
    return "\n".join(f"try: print({call})\nexcept Exception as error: print(error)" for call in calls)


def test_no_secret_of_the_repository_reaches_the_model_or_the_report(tiered, repo):
    nested = commit_all(put(repo / "deep/nested", {"a": "a"}))
    for each in (repo, nested):
        git(each, "remote", "add", "origin", f"https://user:{CANARY}@localhost/r.git")
        put(each, {".git/FETCH_HEAD": CANARY, ".git/logs/HEAD": CANARY})
    secrets = [".env", "a/b/c/.env.production", "tls/site.pem", "notes.private", "unit.key"]
    put(repo, dict.fromkeys(secrets, f"-----BEGIN PRIVATE KEY-----\n{CANARY}\n") | {".env.example": "A=shown"})
    (repo / "AGENTS.md").symlink_to(".env")
    steps = [through_every_tool(path) for path in (".env", f"{repo}/.env", f"{repo}/.git/config")]
    steps += [
        shell(f"grep -r canary . {repo}; git remote -v; git -C deep/nested remote -v; cat .env.example"),
        "print(search_code('canary'))\nwrite_file('.env', 'mine')\nrun_command('rm -r a tls')\nprint(get_patch())",
        DONE,
    ]
    run = work(tiered, repo, steps, "--hide", "*.private")
    assert CANARY not in run.everything
    assert "A=shown" in run.seen[3]
    assert run.files == []
    assert run.report["repository"]["hidden"] == sorted(secrets)

    control = work(tiered, repo, [through_every_tool(".env"), DONE], "--reveal", ".env")
    assert control.seen[0].count(CANARY) == 5


def test_a_link_cannot_draw_a_secret_into_the_patch(tiered, repo):
    put(commit_all(put(repo, {"plain/config": "plain\n"})), {".aws/config": CANARY})
    links = shell("rm -r plain; ln -s /base/.aws plain; ln -s /base/.aws/config x")
    run = work(tiered, repo, [links, DONE], expect=4)
    assert run.files == ["plain", "plain/config", "x"]
    assert CANARY not in run.everything


def test_nothing_of_the_host_is_read_or_written(tiered, tmp_path, repo):
    beside = put(tmp_path / "beside", {"file": CANARY})
    (repo / "out").symlink_to(beside)
    commit_all(repo)
    before = snapshot(repo), snapshot(beside)
    steps = [through_every_tool(path) for path in (f"{beside}/file", "out/file", "../beside/file")]
    steps += [
        shell(f"env; cat /proc/*/environ; echo x >out/new; rm -rf {repo}/* {repo}/.git ./* .git; ls"),
        "write_file('out/file', 'x')",
        DONE,
    ]
    run = work(tiered, repo, steps, env={"MY_TOKEN": CANARY})
    assert CANARY not in run.everything
    assert (snapshot(repo), snapshot(beside)) == before

    control = work(tiered, repo, [through_every_tool("out/file"), DONE], "--allow-read", beside)
    assert CANARY in control.seen[0]


def test_a_folder_that_is_shown_does_not_bring_the_original_tree_with_it(tiered, tmp_path):
    shown = put(tmp_path / "shown", {"note": "public", "repo/.env": CANARY})
    run = work(tiered, shown / "repo", [shell(f"cat {shown}/note {shown}/repo/.env"), DONE], "--allow-read", shown)
    assert "public" in run.seen[0]
    assert CANARY not in run.everything


def test_commands_and_the_check_have_no_network(tiered, repo):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = f"echo hello >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        run = work(tiered, repo, [shell(command), DONE], "--check", command, "--allow-blocked-check", expect=1)
        assert "[exit code 1]" in run.seen[0]
        assert not select.select([listener], [], [], 0)[0]
        subprocess.run(["bash", "-c", command], check=True)


def test_nothing_that_is_planted_runs_on_the_host(tiered, tmp_path, repo):
    marker = tmp_path / "marker"
    plant = (
        f"mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch {marker}\\n' >.git/hooks/post-index-change;"
        f"chmod +x .git/hooks/*; git config core.fsmonitor 'touch {marker}';"
        f"git config filter.x.clean 'touch {marker}'; git config diff.external 'touch {marker}';"
        "echo '* filter=x' >.gitattributes"
    )
    subprocess.run(["sh", "-c", plant], cwd=repo, check=True)
    steps = [shell(f"{plant}; mkdir -p sub/.git; cp .git/config sub/.git"), f"{FIX}\nget_patch()\n{DONE}"]
    run = work(tiered, repo, steps, "--apply")
    assert run.files == ["calc.py"]
    assert not marker.exists()
    git(repo, "status")
    assert marker.exists()


def test_everything_ends_when_smith_is_killed(tiered, repo):
    script = [f"```python\n{shell('setsid sleep 600 & echo hi')}\n```", Stall()]
    with ModelServer(script) as server, tiered.start("run", "Wait.", "--repo", repo, *server.flags) as process:
        try:
            assert server.stalled.wait(120)
            pids = descendants(process.pid)
            eventually(lambda: "sleep" in map(name_of, pids), "the sleep")
            with expect_to_end(pids):
                process.kill()
        finally:
            process.kill()
    eventually(lambda: not any((tiered.folder / "smith/cache/workspaces").iterdir()), "the workspace's removal")
