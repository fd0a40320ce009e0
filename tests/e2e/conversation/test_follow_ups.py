"""`smith resume RUN MESSAGE` on a run that had a goal."""

import subprocess

import pytest
from support import repos
from support.chats import code
from support.model_server import ModelServer
from support.provider_server import ProviderServer, Turn
from support.repos import CHECK, FIX
from support.runs import QUESTION, RunFolder

NOTES = "write_file('notes.txt', word)\nfinal_answer('I added the notes.')"


@pytest.fixture
def repo(smith):
    return repos.commit_all(repos.put(smith.folder / "repo", repos.CALC))


@pytest.mark.parametrize("applied", [False, True])
def test_a_follow_up_builds_on_the_patch_and_the_variables(smith, repo, applied):
    apply = ["--apply"] if applied else []
    with ModelServer([code(f"word = 'plus'\n{FIX}\nfinal_answer('I mended add.')"), code(NOTES)]) as server:
        first = smith("run", "Mend it.", "--repo", repo, "--run-dir", "run", "--quiet", *apply, *server.flags)
        assert "I mended add." in first.stderr
        done = smith("resume", "run", "Add notes.", *CHECK, "--apply")
    assert done.returncode == 0, done.stderr
    assert all(each in server.requests[1].last for each in ("Add notes.", CHECK[1]))
    report = RunFolder(smith.folder / "run").report
    assert (report["verified"], report["repository"]["summary"]) == (True, "I added the notes.")
    assert [each["text"] for each in report["messages"]] == ["Add notes."]
    assert ((repo / "notes.txt").read_text(), "a + b" in (repo / "calc.py").read_text()) == ("plus", True)


@pytest.mark.parametrize(("change", "exit_code"), [("", 0), ("write_file('notes.txt', 'half')", 2)])
def test_a_failed_follow_up_spoils_a_verified_patch_only_by_changing_it(smith, repo, change, exit_code):
    with ModelServer([code(f"{FIX}\n{repos.DONE}"), code(f"{change}\ngive_up('I cannot.')")]) as server:
        smith("run", "Mend it.", "--repo", repo, "--run-dir", "run", *CHECK, *server.flags)
        failed = smith("resume", "run", "Add notes.")
    assert (failed.returncode, "--force" in failed.stderr) == (1, exit_code != 0)
    assert smith("apply", "run").returncode == exit_code
    assert ("a + b" in (repo / "calc.py").read_text()) == (exit_code == 0)


@pytest.mark.parametrize("folder", [".", "a part"])
def test_reversing_an_earlier_turns_patch_says_how_to_get_it_back(smith, folder):
    repo = repos.put(smith.folder / "top" / folder, repos.CALC)
    repos.commit_all(smith.folder / "top")
    with ModelServer([code(f"{FIX}\n{repos.DONE}"), code("give_up('I cannot.')")]) as server:
        smith("run", "Mend it.", "--repo", repo, "--run-dir", "run", "--apply", *CHECK, *server.flags)
        smith("resume", "run", "Add notes.")
    _, command = smith("apply", "run", "--reverse").stderr.split("To get it back: ")
    assert "a - b" in (repo / "calc.py").read_text()
    subprocess.run(command, shell=True, check=True, cwd="/", env=repos.GIT_ENV)
    assert "a + b" in (repo / "calc.py").read_text()


def test_applying_a_run_that_has_not_ended_says_to_resume_it(smith, repo):
    with ModelServer([code(f"{FIX}\n{repos.DONE}")]) as server:
        smith("run", "Mend it.", "--repo", repo, "--run-dir", "run", *server.flags)
    (smith.folder / "run/report.json").unlink()
    refused = smith("apply", "run")
    assert (refused.returncode, "smith resume" in refused.stderr) == (2, True)


def test_a_follow_up_that_runs_out_of_steps_is_kept_for_the_next_resume(smith):
    with ModelServer([code("final_answer(42)"), code("final_answer(43)")]) as server:
        smith("run", *QUESTION, "--run-dir", "run", "--max-steps", 1, *server.flags)
        assert smith("resume", "run", " ").returncode == 2
        stopped = smith("resume", "run", "Add one.")
        assert (stopped.returncode, "--max-steps 2" in stopped.stderr) == (1, True)
        assert smith("resume", "run", "--max-steps", 2).stdout == "43\n"
    assert "Add one." in server.requests[1].last


@pytest.mark.parametrize("wire", ["chat", "anthropic", "responses", "gemini", "deepseek", "mistral"])
def test_every_wire_takes_a_message_right_after_the_results_of_calls(smith, wire):
    """A message that steers a turn is sent in the same place."""
    script = [Turn("x = 20", "print(x)", reasoning="Hm."), Turn("print(x + 1)", reasoning="So."), Turn(text="21")]
    with ProviderServer(wire, script, binds_prefix=True) as server:
        smith("run", *QUESTION, "--run-dir", "run", "--max-steps", 1, *server.flags_for(smith))
        done = smith("resume", "run", "Add one instead.", "--max-steps", 9)
    assert (done.stdout, server.refusals) == ("21\n", []), done.stderr
    last = server.requests[1].entries[-1]
    assert (last.role, last.text) == ("user", "The user says:\nAdd one instead.")


def test_a_slash_command_after_resume_is_a_command_and_not_a_message(smith, repo):
    with ModelServer([code(f"{FIX}\nfinal_answer('Mended.')"), "It is a command."]) as server:
        smith("chat", *server.flags, stdin="Mend it.\n", cwd=repo)
        assert "+    return a + b" in smith("resume", "last", "/diff", cwd=repo).stdout
        undone = smith("resume", "last", "/undo", cwd=repo)
        assert (undone.returncode, "Changed back: calc.py" in undone.stderr) == (0, True), undone.stderr
        assert len(server.requests) == 1
        assert smith("resume", "last", " /undo", cwd=repo).stdout == "It is a command.\n"


def test_a_run_that_is_no_conversation_refuses_a_slash_command(smith):
    with ModelServer([code("final_answer(42)")]) as server:
        smith("run", *QUESTION, "--run-dir", "run", *server.flags)
        refused = smith("resume", "run", "/undo")
    assert (refused.returncode, "no command /undo" in refused.stderr, len(server.requests)) == (2, True, 1)
