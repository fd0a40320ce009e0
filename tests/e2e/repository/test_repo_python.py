"""In a repository, the code's own `os`, `glob` and `shutil` work on the workspace."""

import json

from support.model_server import ModelServer
from support.repos import DONE, FIX, commit_all, put, snapshot, work
from support.runs import block

CANARY = "canary-52d0"
CRASH = "os._exit(1)"

pytest_plugins = "support.repo_fixtures"


def test_their_changes_reach_the_patch_and_not_the_users_tree(tiered, repo):
    before = snapshot(commit_all(put(repo, {"old/a.txt": "a\n", "old/deep/b.txt": "b\n", "gone.txt": "x\n"})))
    code = """
import glob, os, shutil
from os.path import join
print(sorted(glob.glob("**/*.txt", recursive=True)))
os.rename("old", "moved")
shutil.copytree("moved", "new")
shutil.rmtree("moved")
os.remove("gone.txt")
shutil.move(join("new", "a.txt"), "top.txt")
"""
    run = work(tiered, repo, [code, "import subprocess", DONE])
    assert "['gone.txt', 'old/a.txt', 'old/deep/b.txt']" in run.seen[0]
    assert "Use run_command" in run.seen[1]
    assert run.files == ["gone.txt", "new/deep/b.txt", "old/a.txt", "old/deep/b.txt", "top.txt"]
    assert snapshot(repo) == before


def test_a_config_that_lists_imports_keeps_them_out_and_a_resume_remembers_which(smith, repo):
    for config, says in [({"max_memory_mb": 400}, "imported"), ({"authorized_imports": ["@default"]}, "not allowed")]:
        (smith.folder / "config.json").write_text(json.dumps(config))
        code = "import os\nprint('imported')"
        run = work(smith, repo, [code], "--sandbox-config", "config.json", expect=1)
        with ModelServer([block(code + "  # again"), block(DONE)]) as server:
            smith("resume", run.folder, "--max-steps", 3, *server.flags)
        assert [says in request.last for request in server.requests] == [True, True]


def test_a_killed_steps_files_stay_and_the_model_is_told(tiered, repo):
    steps = [
        "import os, shutil\nopen('/tmp/agent/notes', 'w').write('the only copy')",
        f"shutil.move(os.path.expanduser('~/notes'), 'notes'); {FIX}; {CRASH}",
        "print(open('notes').read())",
        DONE,
    ]
    run = work(tiered, repo, steps)
    assert "Files and tool calls are not undone" in run.seen[1]
    assert "the only copy" in run.seen[2]
    assert run.files == ["calc.py", "notes"]
    assert tiered("replay", run.folder).returncode == 0


def test_the_kernel_alone_keeps_secrets_and_the_host_from_them(tiered, tmp_path, repo):
    beside = put(tmp_path / "beside", {"file": CANARY})
    put(repo, {".env": CANARY, "deep/site.pem": f"-----BEGIN PRIVATE KEY-----\n{CANARY}\n"})
    (repo / "out").symlink_to(beside)
    before = snapshot(repo), snapshot(beside)
    (tiered.folder / "config.json").write_text('{"disabled_walls": ["static_check", "allow_list", "audit_hook"]}')
    code = f"""
import glob, os, shutil
paths = [os.path.join(folder, name) for folder, _, names in os.walk(".") for name in names if ".git" not in folder]
paths += [".env", "deep/site.pem", "out/file", "{repo}/.env", "{beside}/file", "../.env", "/base/.env"]
paths += glob.glob("../*/.env") + glob.glob("../*/*/.env") + glob.glob("/proc/*/root{repo}/.env")
def show(path, _): print(open(path).read())
for at, path in enumerate(paths):
    for action in (show, shutil.copy, os.link):
        try: action(path, f"{{action.__name__}}{{at}}")
        except OSError: pass
for path in ("{repo}", "{beside}", "out/"):
    shutil.rmtree(path, ignore_errors=True)
print("tried them all")
"""
    run = work(tiered, repo, [code, DONE], "--sandbox-config", tiered.folder / "config.json", expect={0, 4})
    assert "tried them all" in run.seen[0]
    assert CANARY not in run.everything
    assert (snapshot(repo), snapshot(beside)) == before

    control = work(tiered, repo, ["import shutil\nshutil.copy('.env', 'copy')", DONE], "--reveal", ".env")
    assert CANARY.encode() in control.patch


def test_a_file_arrives_beside_the_repository(smith, repo):
    put(smith.folder, {"notes.txt": "from the user"})
    run = work(smith, repo, ["print(open('/tmp/agent/notes.txt').read())", DONE], "--file", smith.folder / "notes.txt")
    assert ("from the user" in run.seen[0], run.files) == (True, [])
