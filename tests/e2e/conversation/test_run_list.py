"""`smith runs`, the name `last`, and the flags --json and --quiet."""

import gzip
import json
import os
import signal

import pytest
from support.model_server import ModelServer, Stall
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import QUESTION, RunFolder, block


@pytest.fixture
def repo(tmp_path):
    return commit_all(put(tmp_path / "calc", CALC | {"docs/notes.txt": ""}))


def run(smith, folder, steps, *args, code=0):
    with ModelServer([block(step) for step in steps]) as server:
        ran = smith("run", *args, *server.flags, cwd=folder)
    assert ran.returncode == code, ran.stderr
    return ran


def listed(smith, folder, *flags):
    ran = smith("runs", "--json", *flags, cwd=folder)
    assert ran.returncode == 0, ran.stderr
    return [json.loads(line) for line in ran.stdout.splitlines()]


def goals(smith, folder, *flags):
    return [each["goal"] for each in listed(smith, folder, *flags)]


def test_a_project_lists_its_own_runs_and_last_is_the_newest_of_them(smith, repo):
    inner = commit_all(put(repo / "vendor", CALC))
    assert "`last` names none" in smith("apply", "last", cwd=repo).stderr
    run(smith, repo, ["1"], "Look \x1b[2Jaround\nslowly", "--max-steps", 1, code=1)
    run(smith, repo / "docs", [DONE], *QUESTION)
    run(smith, repo, [FIX, DONE], "Fix add", *CHECK, "--run-dir", smith.folder / "chosen")
    run(smith, inner, [DONE], "Another project")

    header, *rows = smith("runs", cwd=repo / "docs").stdout.splitlines()
    assert header.split() == ["RUN", "WHEN", "VERDICT", "GOAL"]
    assert [" ".join(row[header.index("VERDICT") :].split()) for row in rows] == [
        "solved Fix add",
        "answered What is six times seven?",
        "out of steps Look around slowly",
    ]
    assert goals(smith, inner) == ["Another project"]
    assert goals(smith, smith.folder) == []
    assert len(goals(smith, smith.folder, "--all")) == 4
    for row in rows:
        assert smith("report", row.split()[0]).returncode == 0

    assert "Fix add" in smith("report", "last", cwd=repo).stdout
    assert "Steps that differ: 0 of 2" in smith("replay", "last", cwd=repo).stdout
    assert "+    return a + b" in smith("resume", "last", cwd=repo).stdout
    assert smith("apply", "last", cwd=repo / "docs").returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()


def test_a_run_is_listed_while_it_runs_and_once_it_is_killed(smith):
    with ModelServer([Stall(), block(DONE)]) as server:
        with smith.start("run", *QUESTION, *server.flags) as process:
            assert server.stalled.wait(60)
            assert listed(smith, smith.folder)[0]["verdict"] == "running"
            process.send_signal(signal.SIGKILL)
        assert listed(smith, smith.folder)[0]["verdict"] == "killed"
        run(smith, smith.folder, [DONE], "A later one", "--no-repo")
        assert smith("resume", listed(smith, smith.folder)[1]["name"]).returncode == 0
    assert goals(smith, smith.folder) == [QUESTION[0], "A later one"]


def test_thousands_of_runs_and_odd_ones_among_them(smith):
    run(smith, smith.folder, [DONE], *QUESTION)
    runs = smith.folder / "smith" / "state" / "runs"
    journal = next(runs.glob("*/journal.jsonl")).read_bytes()
    first = journal.partition(b"\n")[0]
    odd = {"packed": gzip.compress(journal), "marked": b"\xef\xbb\xbf" + journal, "damaged": first + b"\n?\n{}\n"}
    put(runs, {f"{name}/journal.jsonl": text for name, text in (odd | {"empty": b"", "junk": b"\0"}).items()})
    (runs / "pipe").mkdir()
    os.mkfifo(runs / "pipe" / "journal.jsonl")
    for number in range(2000):
        os.utime(put(runs / f"old-{number}", {"journal.jsonl": journal}) / "journal.jsonl", (number, number))

    verdicts = {each["name"]: each["verdict"] for each in listed(smith, smith.folder)}
    assert [verdicts[name] for name in odd] == ["answered", "answered", "unreadable"]
    assert list(verdicts)[4:] == [f"old-{number}" for number in range(1999, 1983, -1)]
    assert "--limit" in smith("runs").stderr
    assert len(listed(smith, smith.folder, "--limit", 30)) == 30


def test_json_prints_the_journal_as_it_is_written(smith, repo):
    secret = "ghp_" + "a1B2" * 9
    flags = ("--check", f"TOKEN={secret} python3 -m unittest", "--run-dir", "../run", "--json")
    journal = smith.folder / "run" / "journal.jsonl"
    with ModelServer([block(FIX), Stall(), block(DONE)]) as server:
        with smith.start("run", "Fix add", *flags, *server.flags, cwd=repo) as process:
            assert server.stalled.wait(60)
            so_far = journal.read_text()
            assert process.stdout.read(len(so_far)) == so_far
            process.send_signal(signal.SIGINT)
            printed = so_far + process.stdout.read()
        printed += smith("resume", "last", *flags[:2], "--json", cwd=repo).stdout
    assert printed == journal.read_text()
    assert secret not in printed
    again = json.loads(smith("resume", "last", "--json", cwd=repo).stdout)
    assert again["outcome"] == RunFolder(journal.parent).events[-1]["outcome"]
    assert again["outcome"]["verified"]


def test_quiet_leaves_the_answer_the_warnings_and_the_verdict(smith, repo):
    ran = run(smith, repo, [FIX, DONE], "Fix add", *CHECK, "--hide", "nothing", "--quiet")
    assert "+    return a + b" in ran.stdout
    assert "--hide nothing matches nothing" in ran.stderr
    assert "Solved and verified" in ran.stderr
    for progress in ("Step 1", "edit_file", "Running the check"):
        assert progress not in ran.stderr
