"""`smith resume`: after each way that a run can stop."""

import json
import resource
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support.model_server import Failure, ModelServer, Reply, Stall
from support.runs import RIGHT, RunFolder, block, task_flags
from support.stories import ROOMY, by_turn, function_story, repository_story

PEER = Path(__file__).parent / "support" / "mcp_peer.py"
QUESTION = ("run", "A question.", "--no-repo", "--run-dir", "run")


@pytest.fixture
def run(smith):
    return RunFolder(smith.folder / "run")


def go_on(smith, stopped, **options):
    """Runs the command that a stopped run printed."""
    (line,) = [line for line in stopped.stderr.splitlines() if "To go on: smith " in line]
    return smith(*shlex.split(line.partition("smith ")[2]), **options)


def cut_copy(whole, folder, kind, nth):
    """The run as if its writer had died in the middle of the line after its `nth` event of a kind."""
    shutil.copytree(whole.path, folder, ignore=shutil.ignore_patterns("report.*"))
    at = [at for at, event in enumerate(whole.events) if event["type"] == kind][nth] + 1
    lines = (whole.path / "journal.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "journal.jsonl").write_bytes(b"".join(lines[:at]) + b"".join(lines[at:])[:30])
    return RunFolder(folder)


@pytest.mark.long
@pytest.mark.parametrize(
    ("story", "cuts"),
    [
        (function_story, [("run_started", 0), ("fresh_attempt", 0), ("reply_received", -1), ("run_finished", 0)]),
        (repository_story, [("patch_saved", 1), ("code_finished", -1), ("step_finished", -1)]),
    ],
)
def test_a_journal_that_ends_anywhere_resumes_alike(smith, run, story, cuts):
    script, flags = story(smith)
    with ModelServer(script) as server:
        expected = smith("run", *flags, *server.flags, "--run-dir", run.path)
        assert expected.returncode == 0, expected.stderr
        bodies = [request.body for request in server.requests]
        for kind, nth in cuts:
            cut = cut_copy(run, smith.folder / kind, kind, nth)
            answered = len(cut.of_type("reply_received"))
            server.requests.clear()
            result = smith("resume", cut.path)
            assert (result.returncode, result.stdout) == (0, expected.stdout), result.stderr
            assert [request.body for request in server.requests] == bodies[answered:]
            for name in ("total_input_tokens", "total_output_tokens", "iterations", "warnings", "repository"):
                assert cut.report.get(name) == run.report.get(name), (kind, name)


def test_an_interrupted_run_is_not_resumed_while_it_lives_and_keeps_what_had_arrived(smith, run):
    script = [block("x = 41"), Reply("I was going to say more than this", stall_after=4), block("final_answer(x + 1)")]
    with ModelServer(script) as server:
        with smith.start(*QUESTION, *server.flags) as process:
            assert server.stalled.wait(60)
            refused = smith("resume", "run")
            process.send_signal(signal.SIGINT)
            assert "To go on: smith resume run\n" in process.communicate()[1]
        assert (refused.returncode, "still going" in refused.stderr) == (2, True)
        assert run.of_type("request_failed")[0]["text"] == "I was going to s"
        assert smith("resume", "run").stdout == "42\n"
    assert server.requests[1].messages == server.requests[2].messages

    journal, report = run.events, run.report
    again = smith("resume", "run/report.json", "--max-steps", 99)
    assert (again.returncode, again.stdout, run.events, run.report) == (0, "42\n", journal, report)


def test_a_request_in_flight_is_charged_its_reservation(smith, run):
    with ModelServer([Stall(), RIGHT]) as server:
        with smith.start("run", *task_flags(smith.folder), *server.flags, "--run-dir", "run") as process:
            assert server.stalled.wait(60)
            process.kill()
        assert smith("resume", "run").returncode == 0
    lost, second = server.requests
    assert lost.cap + second.cap <= 1500
    assert run.report["total_output_tokens"] == lost.cap + second.output_tokens
    assert run.report["usage_estimated"]


@pytest.mark.parametrize("limit", [("--max-steps", 1), ("--max-output-tokens", 20), ("--max-input-tokens", 50)])
def test_a_spent_budget_goes_on_only_with_a_larger_one(smith, run, limit):
    with ModelServer(by_turn("x = 6", "final_answer(x * 7)")) as server:
        stopped = smith(*QUESTION, *server.flags, *limit, "--output", "a copy.json")
        journal = run.events
        assert (stopped.returncode, smith("resume", "run").returncode, run.events) == (1, 1, journal)
        assert go_on(smith, stopped).stdout == "42\n"
    assert (len(server.requests), run.report["total_input_tokens"]) == (2, server.input_tokens)
    assert run.report["limits"][limit[0][6:].replace("-", "_")] > limit[1]
    assert json.loads((smith.folder / "a copy.json").read_text()) == run.report


def test_time_that_was_spent_stays_spent_and_cut_code_runs_again(smith, run):
    step = "import time\nprint('begun', flush=True)\ntime.sleep(1.5)\nfinal_answer('ended')"
    with ModelServer([block(step)]) as server:
        stopped = smith(*QUESTION, *server.flags, "--max-seconds", 1.8)
        assert [event["output"].strip() for event in run.of_type("code_cut")] == ["begun"]
        spent = run.report["total_time_seconds"]
        assert "already spent" in smith("resume", "run", "--max-seconds", 0.5).stderr
        assert go_on(smith, stopped).stdout == "ended\n"
    assert run.report["total_time_seconds"] >= spent + 1.5


def test_a_run_keeps_its_own_settings_and_no_secret(smith, run):
    (smith.folder / "keys.env").write_text("SMITH_API_KEY=swordfish-of-the-model\n")
    (smith.folder / "box.json").write_text('{"authorized_imports": ["os"]}')
    shutil.copy(PEER, smith.folder / "peer.py")
    flags = ("--env-file", "keys.env", "--sandbox-config", "box.json", "--seed", 3, "--extra-body", '{"top_k": 4}')
    script = [block("a = get_weather('x')"), Failure(400), block("import os\nfinal_answer(a + get_weather('y'))")]
    with ModelServer(script) as server:
        assert smith(*QUESTION, *server.flags, *flags, "--mcp-stdio", "python3 peer.py strict").returncode == 3
        (smith.folder / "box.json").unlink()
        result = smith("resume", run.path, cwd="/", env={"SMITH_MODEL": "other", "SMITH_TEMPERATURE": "1.5"})
    assert result.stdout == 'get_weather {"from": "x"}get_weather {"from": "y"}\n', result.stderr
    assert server.requests[2].body == server.requests[1].body
    assert server.requests[2].key == "swordfish-of-the-model"
    assert not any("swordfish" in path.read_text() for path in run.path.iterdir())


@pytest.mark.parametrize("command", ["TOKEN=swordfish {}", "{} --api-key swordfish", "{} https://me:swordfish@host/"])
def test_a_command_that_may_hold_a_secret_is_asked_for_again(smith, run, command):
    flag = ("--mcp-stdio", command.format(f"python3 {PEER} strict"))
    with ModelServer([Failure(400), block("final_answer(1)")]) as server:
        smith(*QUESTION, *server.flags, *flag)
        refused = smith("resume", "run")
        assert (refused.returncode, "give --mcp-stdio again" in refused.stderr) == (2, True)
        assert smith("resume", "run", *flag).returncode == 0
    assert not any("swordfish" in path.read_text() for path in run.path.iterdir())


def test_an_outside_tool_is_not_called_again_for_a_finished_step_or_an_unfinished_one(smith, run):
    flag = ("--mcp-stdio", f"tee -a calls.log | {sys.executable} {PEER} strict")
    with ModelServer(by_turn("a = get_weather('x')", "final_answer(a + get_weather('y'))")) as server:
        expected = smith(*QUESTION, *server.flags, *flag)
        cut = cut_copy(run, smith.folder / "cut", "tool_returned", 1)
        assert smith("resume", cut.path).stdout == expected.stdout != ""
    assert (smith.folder / "calls.log").read_text().count("tools/call") == 2


def test_undone_steps_stay_undone_and_the_model_hears_of_one_that_differs(smith, run):
    (smith.folder / "box.json").write_text('{"max_execution_time_seconds": 0.7}')
    steps = ("x = 1", "x = 2\nwhile True: pass", "x = (", "import random\nprint(random.random())", "final_answer(x)")
    with ModelServer(by_turn(*steps)) as server:
        stopped = smith(*QUESTION, *server.flags, "--sandbox-config", "box.json", "--max-steps", 4)
        assert go_on(smith, stopped).stdout == "1\n"
    assert "Step 4 gave another result" in server.requests[-1].last
    assert server.requests[-1].last.endswith("The budget has been raised.")
    assert "Step 4 gave another result" in run.report["warnings"][-1]


def test_a_change_to_a_file_of_the_patch_is_refused_until_it_is_put_back(smith, run):
    script, flags = repository_story(smith)
    log = smith.folder / "repo" / "log.txt"
    with ModelServer(script) as server:
        stopped = smith("run", *flags[:-2], *server.flags, "--run-dir", "run", "--max-steps", 3, "--apply")
        journal, original = run.events, log.read_text()
        log.write_text("")
        refused = go_on(smith, stopped)
        assert (refused.returncode, run.events) == (2, journal), refused.stderr
        assert "since it began: log.txt" in refused.stderr
        log.write_text(original)
        assert go_on(smith, stopped).returncode == 0
    assert (smith.folder / "repo" / "notes.txt").read_text() == "start\nstart\nby code\nby command\n"


def test_a_run_resumes_once_the_disk_has_room(smith, run):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6_000, resource.RLIM_INFINITY))

    with ModelServer(by_turn("x = 5", "print('y' * 7000)", "final_answer(x)")) as server:
        stopped = smith(*QUESTION, *server.flags, *ROOMY, preexec_fn=little_room)
        assert (stopped.returncode, "journal.jsonl: cannot write" in stopped.stderr) == (3, True), stopped.stderr
        assert smith("resume", "run", preexec_fn=little_room).returncode == 3
        assert go_on(smith, stopped).stdout == "5\n"
    assert len(server.requests) == run.report["total_requests"] == 3


def test_a_run_that_never_began_says_so_and_its_folder_can_be_used(smith, run):
    run.path.mkdir()
    (run.path / "journal.jsonl").write_text('{"type":"run_sta')
    refused = smith("resume", "run")
    assert (refused.returncode, "spent nothing" in refused.stderr) == (2, True)
    with ModelServer([block("final_answer(1)")]) as server:
        assert smith(*QUESTION, *server.flags).returncode == 0
    assert run.events[0]["type"] == "run_started"


def test_a_journal_with_no_settings_is_refused_and_left_as_it_was(smith, run):
    with ModelServer([block("print(1)")]) as server:
        smith(*QUESTION, *server.flags, "--max-steps", 1)
    start, *rest = run.events
    del start["settings"]
    text = "".join(json.dumps(event) + "\n" for event in [start, *rest])
    (run.path / "journal.jsonl").write_text(text)
    for command in ("resume", "replay"):
        refused = smith(command, "run", "--trust")
        assert (refused.returncode, "the journal has no settings" in refused.stderr) == (2, True), refused.stderr
    assert (run.path / "journal.jsonl").read_text() == text
