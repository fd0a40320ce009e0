"""A disk that fills during a run loses no edit, gives no verdict, and still gets a report."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from support.model_server import ModelServer
from support.repos import CHECK, DONE, FIX, shell, work
from support.runs import RunFolder, block

pytest_plugins = "support.repo_fixtures"


class SmallDisk:
    """A tmpfs in a mount namespace of its own. `path` names it there, and `view` names it for the test."""

    def __init__(self, smith, holder):
        self.path = smith.folder / "disk"
        self.view = Path(f"/proc/{holder}/root{self.path}")
        self.prefix = ("nsenter", f"--target={holder}", "--user", "--mount", "--preserve-credentials", "--wd")

    def fill_and_say(self, code):
        def reply(_request):
            with suppress(OSError):
                (self.view / "ballast").write_bytes(bytes(16 << 20))
            return block(code)

        return reply

    def empty(self):
        (self.view / "ballast").unlink()


@pytest.fixture
def disk(smith):
    (smith.folder / "disk").mkdir()
    script = "mount -t tmpfs -o size=8m none disk && echo mounted && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-Urm", "sh", "-c", script], cwd=smith.folder, **pipes) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield SmallDisk(smith, holder.pid)


@pytest.mark.parametrize(
    "edit",
    [FIX, f"try:\n    {FIX}\nexcept Exception:\n    pass", shell("sed -i s/-/+/ calc.py 2>/dev/null; true")],
    ids=["a tool", "a hidden error", "a silent command"],
)
def test_a_step_that_lost_its_edit_is_done_again(smith, repo, disk, edit):
    options = {"prefix": disk.prefix, "env": {"SMITH_SCRATCH": str(disk.path)}}
    with ModelServer([disk.fill_and_say(edit), block(DONE)]) as server:
        stopped = smith("run", "Fix it.", "--repo", repo, *CHECK, "--run-dir", "run", *server.flags, **options)
        assert stopped.returncode == 3
        assert "is full" in stopped.stderr
        assert not RunFolder(smith.folder / "run").of_type("step_finished")
        disk.empty()
        resumed = smith("resume", "run", **options)
    assert resumed.returncode == 0, resumed.stderr
    assert "+    return a + b" in resumed.stdout


def test_a_check_that_runs_out_of_room_rejects_nothing(smith, repo, disk):
    # Only a mended tree gets as far as the large file, whose room is then given back.
    check = "python3 -m unittest && { head -c 20M /dev/zero >large || { rm large; false; }; }"
    options = {"prefix": disk.prefix, "env": {"SMITH_SCRATCH": str(disk.path)}}
    run = work(smith, repo, [f"{FIX}\n{DONE}"], "--check", check, expect=3, **options)
    assert "is full" in run.report["error"]
    assert not RunFolder(run.folder).of_type("step_finished")


def test_the_words_alone_stop_nothing(smith, repo):
    run = work(smith, repo, [shell("echo text >/dev/full"), f"{FIX}\n{DONE}"], *CHECK)
    assert "No space left on device" in run.seen[0]


def test_the_report_has_the_whole_of_a_large_patch(smith, repo, disk):
    script = [block(shell("seq 100000 >numbers.txt")), disk.fill_and_say(FIX)]
    with ModelServer(script) as server:
        done = smith("run", "Work.", "--repo", repo, "--run-dir", disk.path / "run", *server.flags, prefix=disk.prefix)
    assert done.returncode == 3
    report = RunFolder(disk.view / "run").report
    assert "No space left on device" in report["error"]
    assert "+100000\n" in report["solution"]
