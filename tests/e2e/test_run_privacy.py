"""Who can read a run's or an evaluation's folder, and what is kept out of it."""

import os
import stat

import pytest
from support.evaluations import command, right, write_tasks
from support.model_server import ModelServer
from support.repos import CALC, DONE, FIX, commit_all, put, work
from support.runs import QUESTION, RunFolder, block


def modes(*roots):
    """The set of (is a folder, mode) over the trees."""
    found = [path.lstat().st_mode for root in roots for path in (root, *root.rglob("*"))]
    return {(stat.S_ISDIR(mode), stat.S_IMODE(mode)) for mode in found}


def answer(smith, *flags, **options):
    with ModelServer([block("final_answer(42)")]) as server:
        return smith("run", *QUESTION, *server.flags, *flags, **options)


@pytest.fixture
def repo(smith):
    return commit_all(put(smith.folder / "repo", CALC))


def test_all_that_is_written_is_private_whatever_the_umask(smith, repo):
    new = smith.folder / "new"
    write_tasks(smith.folder, 1)
    with ModelServer([block(f"{FIX}\n{DONE}"), right]) as server:
        for arguments in (
            ("run", "Fix.", "--repo", repo, *server.flags, "--run-dir", new / "a/run/", "--output", new / "b/r.json"),
            ("report", new / "a/run", "-o", new / "c/page.html"),
            command(server, out=new / "evaluation"),
            ("grade", "mbpp", "--data", "data.jsonl", "--predictions", "gold", "--out", new / "graded"),
        ):
            result = smith(*arguments, umask=0)
            assert result.returncode == 0, result.stderr
    assert (new / "a/run/patches/1.diff").exists()
    assert modes(new) == {(True, 0o700), (False, 0o600)}


@pytest.mark.parametrize(
    ("shared", "folder_mode", "file_mode"),
    [(0o2775, 0o2770, 0o660), (0o2750, 0o2750, 0o640), (0o770, 0o770, 0o660), (0o1777, 0o700, 0o600)],
    ids=oct,
)
def test_a_shared_folder_keeps_its_mode_and_a_team_gets_what_is_made_there(smith, shared, folder_mode, file_mode):
    team = smith.folder / "team"
    team.mkdir()
    os.chown(team, -1, 4321 if os.geteuid() == 0 else [os.getegid(), *os.getgroups()][-1])
    team.chmod(shared)
    assert answer(smith, "--run-dir", team / "run", umask=0o077).returncode == 0
    assert stat.S_IMODE(team.stat().st_mode) == shared
    assert modes(team / "run") == {(True, folder_mode), (False, file_mode)}
    group = team.stat().st_gid if file_mode & 0o040 else os.getegid()
    assert {path.stat().st_gid for path in team.rglob("*")} == {group}


def test_a_link_or_a_fifo_in_place_of_a_report_is_replaced(smith):
    run = put(smith.folder, {"mine.txt": "mine", "run/other": ""}) / "run"
    (run / "report.json").symlink_to(smith.folder / "mine.txt")
    os.mkfifo(run / "report.html")
    assert answer(smith, "--run-dir", run).returncode == 0
    assert (smith.folder / "mine.txt").read_text() == "mine"
    assert (RunFolder(run).report["solution"], (run / "report.html").is_file()) == ("42", True)


def test_a_link_in_an_evaluation_leads_nowhere(smith):
    write_tasks(smith.folder, 2)
    mine = smith.folder / "mine"
    mine.mkdir()
    with ModelServer(right) as server:
        assert smith(*command(server, "--limit", 1)).returncode == 0
        (smith.folder / "out/tasks/1").symlink_to(mine)
        refused = smith(*command(server))
    assert (refused.returncode, "tasks/1 is a link" in refused.stderr, list(mine.iterdir())) == (2, True, [])


def test_a_secret_in_a_command_is_used_but_neither_stored_nor_sent(smith, repo):
    setup = "set -x; FEED_TOKEN=heron4471kq true"
    check = "set -x; export DB_PASSWORD='osprey 9'; echo \"got $DB_PASSWORD\"; "
    check += '[ "${#DB_PASSWORD}" = 8 ] && grep -q "a + b" calc.py'
    flags = ("--setup", setup, "--check", check)
    first = work(smith, repo, ["print(run_tests())"], *flags, expect=1)
    assert "got [redacted]" in first.requests[0].text
    assert first.report["repository"]["setup"] == "set -x; FEED_TOKEN=[redacted] true"

    refused = smith("resume", first.folder, "--max-steps", 2, "--setup", setup)
    assert (refused.returncode, "give --check again" in refused.stderr) == (2, True), refused.stderr
    assert smith("replay", first.folder, *flags).returncode == 0
    with ModelServer([block(f"{FIX}\n{DONE}")]) as server:
        resumed = smith("resume", first.folder, "--max-steps", 2, *flags, *server.flags)
    assert (resumed.returncode, first.report["verified"]) == (0, True), resumed.stderr
    stored = [path.read_text() for path in first.folder.rglob("*") if path.is_file()]
    for text in (*stored, first.requests[0].text, server.requests[0].text):
        assert "heron" not in text
        assert "osprey" not in text
    assert smith("resume", first.folder, "--apply").returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()
