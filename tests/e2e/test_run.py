"""`smith run` from end to end: its input, its output, its files and its ways of ending."""

import json
import resource
import signal
import socket
from contextlib import contextmanager

import pytest
from support.hosts import eventually
from support.model_server import Failure, ModelServer, Stall
from support.runs import HALF_RIGHT, QUESTION, RIGHT, TASK, RunFolder, block, task_flags


@pytest.fixture
def folder(smith):
    return RunFolder(smith.folder / "run")


@pytest.fixture
def task(smith):
    return task_flags(smith.folder)


@pytest.fixture
def play(smith):
    def play(script, *args, **options):
        with ModelServer(script) as server:
            return smith("run", *args, "--run-dir", "run", *server.flags, **options), server

    return play


@contextmanager
def running(smith, script, *args):
    """A run in the background, which a failing test does not wait for."""
    with ModelServer(script) as server, smith.start("run", *args, "--run-dir", "run", *server.flags) as process:
        try:
            yield process, server
        finally:
            process.kill()


def test_a_task_is_repaired_verified_and_reported(smith, play, task, folder):
    done, server = play([HALF_RIGHT, "I see.\n" + RIGHT], *task, "--output", "out/solution.json")
    assert done.returncode == 0, done.stderr
    assert done.stdout == "def double(n):\n    return 2 * n\n"
    assert "Solved and verified" in done.stderr
    assert "Report: out/solution.json" in done.stderr
    assert all(part in server.requests[1].last for part in ("double(5)", "10", "25"))

    report = folder.report
    assert json.loads((smith.folder / "out/solution.json").read_text()) == report
    expected = {
        "format_version": 1,
        "task_id": "7",
        "benchmark": "mbpp",
        "success": True,
        "verified": True,
        "stop_reason": "solved",
        "error": None,
        "cost_usd": None,
        "iterations": 2,
        "total_requests": 2,
        "total_input_tokens": server.input_tokens,
        "total_output_tokens": server.output_tokens,
        "system_prompt": server.requests[0].messages[0]["content"],
    }
    assert {key: report[key] for key in expected} == expected
    assert report["solution"].strip() == done.stdout.strip()
    assert report["walls"]["active"]
    assert report["total_time_seconds"] > 0
    step = report["steps"][1]
    assert (step["step"], step["retries"], step["model_name"]) == (2, 0, "scripted")
    assert (step["llm_output"], block(step["sandbox_input"])) == ("I see.\n" + RIGHT, RIGHT)
    assert step["api_url"].startswith(server.url)
    assert step["input_tokens"] == server.requests[1].input_tokens
    assert report["steps"][0]["sandbox_output"] in server.requests[1].last


def test_the_journal_holds_the_task_and_every_tool_call(smith, play, task, folder):
    play([block("print(run_tests('def double(n): return 0'))"), RIGHT], *task)
    step = ["request_sent", "reply_received", "code_started", "code_finished", "step_finished"]
    assert [event["type"] for event in folder.events if event["type"] != "warning"] == [
        *("run_started", "problem_posed", *step[:3], "tool_called", "tool_returned", *step[3:], *step, "run_finished")
    ]
    assert json.loads(folder.of_type("tool_called")[0]["arguments"]) == {"code": "def double(n): return 0"}
    assert json.loads(folder.of_type("tool_returned")[0]["text"])["success"] is False
    started = folder.events[0]
    assert started["format_version"] == 1
    with ModelServer([RIGHT]) as server:
        assert smith("run", *task_flags(smith.folder, started["task"]), *server.flags).returncode == 0


def test_a_question_keeps_its_variables_and_is_not_called_verified(smith):
    with ModelServer([block("x = 6 * 7\nx"), block("final_answer(x)")]) as server:
        done = smith("run", "-", "--no-repo", *server.flags, stdin="\ufeffSix sevens?\r\n")
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert "Six sevens?" in server.requests[0].last
    assert "42" in server.requests[1].last
    (path,) = (smith.folder / "smith").rglob("report.json")
    assert str(path) in done.stderr
    report = RunFolder(path.parent).report
    assert (report["success"], report["verified"]) == (True, False)


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        (["final_answer(print(42))", "final_answer(42)"], "42"),
        (["final_answer(None)", "final_answer(None)"], "None"),
        (["final_answer('None')"], "None"),
    ],
    ids=["mended", "insisted on", "the word"],
)
def test_an_answer_of_none_goes_back_once(play, steps, answer):
    done, server = play(map(block, steps), *QUESTION)
    assert (done.returncode, done.stdout, len(server.requests)) == (0, f"{answer}\n", len(steps))


def test_a_fresh_attempt_forgets_the_conversation_and_the_variables(play, task, folder):
    wrong = block("secret = 1\ndef double(n):\n    return n")
    done, server = play([wrong, wrong, block("print(secret)"), RIGHT], *task)
    assert done.returncode == 0
    assert server.requests[2].messages == server.requests[0].messages
    assert not any("temperature" in request.body for request in server.requests)
    assert "NameError" in folder.report["steps"][2]["sandbox_output"]
    assert [step["attempt"] for step in folder.report["steps"][:3]] == [1, 1, 2]


def test_an_unsolved_task_prints_nothing_and_keeps_its_best_candidate(play, task, folder):
    done, _ = play([HALF_RIGHT, block("def double(n):\n    return 0")], *task, "--max-steps", 2)
    assert (done.returncode, done.stdout) == (1, "")
    assert (folder.report["success"], folder.report["verified"]) == (False, False)
    assert "n * n" in folder.report["solution"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "No such file"),
        ("", "empty"),
        ('{"task_id": 1,\n oops', "line 2"),
        ("[" * 100_000, "nest"),
        (json.dumps(TASK | {"test_list": ["assert 1", 7]}), "test_list[1]: expected a string"),
        (json.dumps(TASK | {"task_id": None}), "task_id"),
        (json.dumps(TASK | {"test_list": ["assert double(2 == 4"]}), "test_list[0]"),
        (json.dumps([TASK, TASK]), "holds 2 rows"),
        (f"{json.dumps(TASK)}\n" * 3, "smith eval BENCHMARK --data bad.json"),
        ("PK\x03\x04\x14\x00", "packed with zip"),
    ],
    ids=["missing", "empty", "syntax", "deep", "type", "no id", "not python", "array", "lines", "zip"],
)
def test_a_bad_task_file_is_explained_and_nothing_is_spent(smith, play, folder, content, said):
    if content is not None:
        (smith.folder / "bad.json").write_text(content)
    done, server = play([], "--task-file", "bad.json")
    assert done.returncode == 2
    assert said in done.stderr
    assert not server.requests
    assert not folder.path.exists()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((), "give a goal"),
        ((" ", "--no-repo"), "give a goal"),
        (("goal", "--task-file", "task.json"), "not both"),
        (("--task-file", "task.json", "--check", "true"), "go with a goal"),
        ((*QUESTION, "--max-steps", "0"), "--max-steps"),
        ((*QUESTION, "--max-cost", "1"), "price"),
        (("task.json", "--no-repo"), "--task-file task.json"),
        ((*QUESTION, "--python", "no-such-python"), "--python"),
        ((*QUESTION, "--output", "."), "--output"),
        ((*QUESTION, "--output", "run"), "--output"),
        ((*QUESTION, "--output", "task.json/report.json"), "--output"),
        (("--task-file", "task.json", "--output", "./task.json"), "replace the task file"),
        ((*QUESTION, "--env-file", "task.json", "--output", "task.json"), "replace the env file"),
    ],
)
@pytest.mark.usefixtures("task")
def test_bad_arguments_are_explained_and_nothing_is_spent(play, folder, args, said):
    done, server = play([], *args)
    assert done.returncode == 2
    assert said in done.stderr
    assert not server.requests
    assert not folder.path.exists()


def test_an_earlier_run_is_never_overwritten(play, task, folder):
    play([RIGHT], *task)
    events = folder.events
    done, _ = play([RIGHT], *task)
    assert done.returncode == 2
    assert "already holds a run" in done.stderr
    assert folder.events == events


def test_an_unreachable_model_is_named_and_reported(smith, task, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = smith("run", *task, "--run-dir", "run", "--model", "m", "--base-url", f"http://{address}/v1")
    assert done.returncode == 3
    assert address in done.stderr
    assert address in folder.report["error"]
    assert (folder.report["stop_reason"], folder.report["total_input_tokens"]) == ("model_error", 0)


def test_a_python_that_cannot_be_started_is_reported(smith, play, task, folder):
    (smith.folder / "python").write_text("#!/no/such/interpreter\n")
    (smith.folder / "python").chmod(0o755)
    done, server = play([], *task, "--python", "./python")
    assert (done.returncode, server.requests) == (3, [])
    assert (folder.report["stop_reason"], folder.report["task_id"]) == ("sandbox_error", "7")
    assert "python" in folder.report["error"]


def test_an_interruption_while_python_is_being_found_is_reported(smith, task, folder):
    (smith.folder / "python").write_text(f"#!/bin/sh\n: > '{smith.folder}/asked'\nexec sleep 50\n")
    (smith.folder / "python").chmod(0o755)
    with running(smith, [], *task, "--python", "./python") as (process, _):
        eventually((smith.folder / "asked").exists, "the question to Python")
        process.terminate()
        process.communicate(timeout=60)
    assert (process.returncode, folder.report["stop_reason"]) == (143, "interrupted")


def test_the_answer_is_printed_even_if_the_report_cannot_be_copied(smith, play, task, folder):
    def reply(_):
        (smith.folder / "out.json").mkdir()
        return RIGHT

    done, _ = play([reply], *task, "--output", "out.json")
    assert (done.returncode, done.stdout) == (3, folder.report["solution"])
    assert "Solved and verified" in done.stderr
    assert "the report is at run/report.json" in done.stderr


def test_the_help_gives_the_default_budgets(smith):
    assert "10 steps, 6,000 input and 1,500 output tokens, 120 s" in smith("run", "--help").stdout


def wait_for(folder, event_type, count=1):
    eventually(
        lambda: (folder.path / "journal.jsonl").exists() and len(folder.of_type(event_type)) >= count, event_type
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("answer", "moment"),
    [
        (Stall(), "request_sent"),
        (Failure(429, headers={"Retry-After": "50"}), "request_failed"),
        (block("while True: pass"), "code_started"),
    ],
    ids=["request", "wait", "code"],
)
def test_an_interrupted_run_writes_its_report(smith, folder, number, answer, moment):
    with running(smith, [answer], *QUESTION) as (process, _):
        wait_for(folder, moment)
        process.send_signal(number)
        process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert (folder.report["stop_reason"], folder.report["total_requests"]) == ("interrupted", 1)
    assert folder.events[-1]["type"] == "run_finished"


def test_a_killed_run_leaves_its_journal(smith, folder):
    script = [block("x = 1"), Stall()]
    with running(smith, script, *QUESTION) as (process, server):
        assert server.stalled.wait(60)
        process.kill()
    last = folder.events[-1]
    assert (last["type"], last["step"]) == ("request_sent", 2)
    assert last["reserved"]["output_tokens"] == server.requests[1].cap
    assert folder.of_type("code_started")[0]["code"] == "x = 1"


def test_a_journal_that_cannot_grow_stops_the_run_with_a_report(smith, folder):
    def reply(request):
        if len(server.requests) == 2:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
        return block(f"print('{len(request.messages)}' * 7000)")

    with running(smith, reply, *QUESTION) as (process, server):
        _, said = process.communicate(timeout=60)
    assert process.returncode == 3
    assert "journal.jsonl: cannot write" in said
    report = folder.report
    assert report["stop_reason"] == "sandbox_error"
    assert (report["total_requests"], report["total_input_tokens"]) == (len(server.requests), server.input_tokens)


def test_each_change_to_a_repository_is_saved_even_in_a_step_that_is_interrupted(smith, folder):
    (smith.folder / "project").mkdir()
    (smith.folder / "project/a.txt").write_text("one\n")
    script = [block("write_file('a.txt', 'two\\n')"), block("1"), block("write_file('b.txt', 'new')\nwhile True: pass")]
    with running(smith, script, "Change it.", "--repo", "project", "--apply") as (process, _):
        wait_for(folder, "tool_returned", 2)
        process.terminate()
        out, said = process.communicate(timeout=60)
    assert (process.returncode, out) == (143, "")
    assert said.endswith("smith apply run --force\n  To go on: smith resume run --apply\n")
    first, last = ((folder.path / event["file"]).read_text() for event in folder.of_type("patch_saved"))
    assert ("+two" in first, "+new" in first, "+new" in last) == (True, False, True)
    assert last == folder.report["solution"] == (folder.path / "patch.diff").read_text()
    assert (smith.folder / "project/a.txt").read_text() == "one\n"


def test_an_env_file_in_the_repository_is_hidden_whatever_its_name(smith, play, folder):
    (smith.folder / "project").mkdir()
    (smith.folder / "project/a.txt").write_text("SMITH is named here too\n")
    (smith.folder / "project/mine.txt").write_text("SMITH_API_KEY=canary-0123456789\n")
    script = [block("print(search_code('SMITH'))"), block("print(read_file('mine.txt'))")]
    _, server = play(script, "Look.", "--repo", "project", "--env-file", "project/mine.txt", "--max-steps", 2)
    assert server.requests[0].key == "canary-0123456789"
    assert "named here too" in server.requests[1].last
    assert "canary" not in server.requests[1].text + json.dumps([folder.events, folder.report])
