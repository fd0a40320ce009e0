"""--file and --out-dir: files go into the code's working folder, and come out of it."""

import json
import os
import random

import pytest
from support.hosts import NO_USER_NAMESPACES
from support.model_server import ModelServer
from support.repos import put, snapshot
from support.runs import QUESTION, RunFolder, block, task_flags

CANARY = "canary-91be"
DONE = "final_answer('done')"


def ask(smith, steps, *flags, command=("run", *QUESTION, "--run-dir", "run"), expect=0, **options):
    with ModelServer(map(block, steps)) as server:
        process = smith(*command, *server.flags, *flags, **options)
    assert process.returncode == expect, process.stderr
    process.requests = server.requests
    return process


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if not path.is_dir()}


@pytest.mark.parametrize("prefix", [(), NO_USER_NAMESPACES], ids=["namespaces", "landlock"])
def test_bytes_go_in_and_come_out_whole(smith, prefix):
    data = random.Random(1).randbytes((2 << 20) + 17)
    put(smith.folder, {"in/dätä.bin": data, "empty": b""})
    code = "import pathlib\npathlib.Path('sub').mkdir()\n"
    code += "open('sub/back.bin', 'wb').write(open('dätä.bin', 'rb').read()[::-1])"
    flags = ("--file", "in/dätä.bin", "--file", "empty", "--out-dir", "new/out")
    run = ask(smith, [f"{code}\nopen('none', 'w').write(open('empty').read())\n{DONE}"], *flags, prefix=prefix)
    assert contents(smith.folder / "new/out") == {"sub/back.bin": data[::-1], "none": b""}
    assert '"dätä.bin" (2,097,169 bytes)' in run.requests[0].text
    assert f"Saved: {smith.folder}/new/out/none" in run.stderr
    assert [file["bytes"] for file in RunFolder(smith.folder / "run").report["files"]] == [0, len(data)]


def test_no_file_of_the_users_is_replaced(smith):
    out = put(smith.folder / "out", {"data.csv": "mine", "same": "same", "taken.txt": "mine", "taken.1.txt": "mine"})
    beside = put(smith.folder / "beside", {"target": "mine"})
    (out / "folder").symlink_to(beside)
    (out / "link").symlink_to(beside / "target")
    (out / "dangling").symlink_to(beside / "absent")
    before = snapshot(out), snapshot(beside)
    names = ["data.csv", "taken.txt", "folder/target", "link", "dangling"]
    code = f"import pathlib\npathlib.Path('folder').mkdir()\nfor name in {names}: open(name, 'w').write('new')"
    run = ask(smith, [f"{code}\nopen('same', 'w').write('same')\n{DONE}"], "--file", "out/data.csv", "--out-dir", "out")
    after = snapshot(out)
    assert snapshot(beside) == before[1]
    assert before[0].items() <= after.items()
    assert after.keys() - before[0].keys() == {"data.1.csv", "taken.2.txt", "folder.1/target", "link.1", "dangling.1"}
    assert '"data.csv" is "data.1.csv"' in run.stderr


def test_links_and_odd_names_do_no_harm(smith):
    put(smith.folder, {"secret": CANARY})
    script = rf"""
import os
os.symlink("{smith.folder}/secret", "link"); os.symlink("{smith.folder}", "folder"); os.mkfifo("fifo")
os.mkdir(".git")
for name in [".git/config", "-rf", "two\nlines", "\x1b[2Jclear", b"bad\xff", "x" * 250 + ".txt", ".a", "_a"]:
    open(name, "w").close()
for name in "123": open("sparse" + name, "w").truncate(3 << 20)
"""
    (smith.folder / "config.json").write_text('{"max_disk_mb": 8}')
    run = smith("sandbox", "config.json", "--allow-import", "os", "--out-dir", "out", stdin=script)
    names = {"_git/config", "_rf", "two_lines", "clear", "bad\ufffd", "x" * 196 + ".txt", "_a", "_a.1"}
    assert contents(smith.folder / "out").keys() == names | {"sparse1", "sparse2"}
    assert all(f'"{name}" (not a plain file)' in run.stderr for name in ("link", "folder", "fifo"))
    assert '"sparse3" (past 8 MB in all)' in run.stderr
    assert "\x1b" not in run.stderr


def test_paths_from_the_sandbox_are_not_trusted(smith):
    paths = ["../escaped", f"{smith.folder}/absolute", "a/../../up", "", "nul\0byte"]
    script = f"""
import sys
files = __import__("runner.files").files
files.listing = lambda *_: [field for path in {paths} for field in (path, "1")]
files.read = lambda *_: ["x"]
"""
    (smith.folder / "config.json").write_text('{"authorized_imports": ["*"]}')
    assert smith("sandbox", "config.json", "--out-dir", "out", stdin=script).returncode == 0
    assert len(contents(smith.folder / "out")) == len(paths)
    assert set(os.listdir(smith.folder)) <= {"config.json", "out", "smith"}


def test_the_number_of_files_is_bounded(smith):
    run = smith("sandbox", "--out-dir", "out", stdin="for n in range(1005): open(str(n), 'w').close()")
    assert (len(os.listdir(smith.folder / "out")), "only the first 1000" in run.stderr) == (1000, True)


def test_a_resumed_run_has_its_files_and_replaces_only_its_own(smith):
    put(smith.folder, {"in.txt": "in", "elsewhere/.keep": ""})
    first = "import pickle\nfor name in 'abc': open(name, 'w').write(open('in.txt').read())"
    ask(smith, [first], "--file", "in.txt", "--out-dir", "out", "--allow-import", "pickle", "--max-steps", 1, expect=1)
    assert contents(smith.folder / "out") == dict.fromkeys("abc", b"in")
    put(smith.folder, {"out/b": "edited by the user"})

    second = f"import pickle\nfor name in 'ab': open(name, 'a').write(open('in.txt').read())\n{DONE}"
    ask(smith, [second], "--max-steps", 2, command=("resume", smith.folder / "run"), cwd=smith.folder / "elsewhere")
    assert contents(smith.folder / "out") == {"a": b"inin", "b": b"edited by the user", "b.1": b"inin", "c": b"in"}


def test_a_replay_makes_the_files_of_a_run_that_kept_none(smith):
    ask(smith, [f"open('made', 'w').write('x')\n{DONE}"])
    assert "smith replay" in smith("resume", "run", "--out-dir", "out").stderr
    assert smith("replay", "run", "--out-dir", "out").returncode == 0
    assert contents(smith.folder / "out") == {"made": b"x"}


def test_a_run_whose_files_cannot_be_saved_fails_and_can_be_resumed(smith):
    def answer(_):
        put(smith.folder, {"out": "a file, by now"})
        return block(f"open('made', 'w').write('x')\n{DONE}")

    with ModelServer([answer]) as server:
        failed = smith("run", *QUESTION, "--run-dir", "run", "--out-dir", "out", *server.flags)
        assert (failed.returncode, "were not all saved" in failed.stderr) == (3, True)
        assert smith("resume", "run", "--out-dir", "other").stdout == "done\n"
    assert (contents(smith.folder / "other"), len(server.requests)) == ({"made": b"x"}, 1)


def test_the_files_are_there_again_after_state_is_lost(smith):
    put(smith.folder, {"in.txt": "still here"})
    steps = ["import os\nos.killpg(0, 9)", "final_answer(open('in.txt').read())"]
    run = ask(smith, steps, "--file", "in.txt", "--allow-import", "os")
    assert ("What you wrote in /tmp/agent is gone" in run.requests[1].last, run.stdout) == (True, "still here\n")


def test_the_user_hears_of_a_module_that_is_not_installed(smith):
    run = ask(smith, [DONE], "--allow-import", "not_installed", "--allow-import", "xml.dom")
    assert "has no module not_installed." in run.stderr
    assert "You may also import: not_installed, xml.dom" in run.requests[0].text


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--file", "absent"], "--file absent: No such file"),
        (["--file", "a"], "it is a folder"),
        (["--file", "/dev/zero"], "not a plain file"),
        (["--file", "a/x", "--file", "b/x"], "another file has the name x"),
        (["--file", "huge"], "do not fit in the sandbox's 128 MB"),
        (["--out-dir", "a/x/out"], "is not a folder that you can write"),
        (["--file", "a/x", "--output", "a/x"], "--output would replace the input file"),
    ],
)
def test_bad_files_are_refused_before_anything_is_spent(smith, flags, says):
    put(smith.folder, {"a/x": "", "b/x": "", "huge": ""})
    os.truncate(smith.folder / "huge", 200 << 20)
    run = ask(smith, [], *flags, expect=2)
    assert (says in run.stderr, run.requests) == (True, [])


def test_a_task_file_takes_no_files(smith):
    run = ask(smith, [], "--out-dir", "out", command=("run", *task_flags(smith.folder)), expect=2)
    assert "go with a goal" in run.stderr


def test_a_config_without_the_working_folder_gets_it(smith):
    put(smith.folder, {"in.txt": "in", "config.json": json.dumps({"allowed_directories": ["/work/place"]})})
    smith("sandbox", "config.json", "--file", "in.txt", "--out-dir", "out", stdin="open('in.txt', 'a').write('!')")
    assert contents(smith.folder / "out") == {"in.txt": b"in!"}
