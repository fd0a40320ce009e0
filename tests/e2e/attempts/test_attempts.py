"""--attempts on questions and functions: the shared budget, the choice, the report, and the commands that follow."""

import csv
import json
import signal
import threading

import pytest
from support.attempts import SEEDED, attempt_folder, attempt_of, is_tie_break, parts, step_of
from support.evaluations import command, result_of, summary_of, task_of, write_tasks
from support.model_server import Failure, ModelServer, Stall
from support.runs import HALF_RIGHT, QUESTION, RIGHT, RunFolder, block, task_flags


def answer(value):
    return [f"final_answer({value!r})"]


def busy(request):
    return block(f"print({step_of(request)})")


def attempts(smith, server, count, *flags, task=QUESTION, expect=0):
    run = RunFolder(smith.folder / "run")
    done = smith("run", *task, *server.flags, *SEEDED, "--attempts", count, "--run-dir", run.path, *flags)
    assert done.returncode == expect, done.stderr
    return run, done


def test_attempts_run_side_by_side_and_the_most_common_answer_wins(smith):
    together = threading.Barrier(3, timeout=60)
    script = parts(answer("forty-one"), ["x = 6 * 7", "final_answer(x)"], answer(" 42."))

    def once_all_have_asked(request):
        if step_of(request) == 1:
            together.wait()
        return script(request)

    with ModelServer(once_all_have_asked) as server:
        run, done = attempts(smith, server, 3)
    assert done.stdout == "42\n"
    assert "Attempt 2 was chosen: 2 of the 3 answers agree on it." in done.stderr
    assert done.stderr.index("add --max-steps 150") < done.stderr.index("Attempt")
    report = run.report
    assert report["limits"]["steps"] == 50
    assert [each["solution"].strip() for each in report["attempts"]] == ["forty-one", "42", "42."]
    assert report["choice"]["attempt_number"] == 2
    assert [(step["step"], step["attempt_number"]) for step in report["steps"]] == [(1, 1), (2, 3), (3, 2), (4, 2)]
    assert report["iterations"] == report["total_requests"] == len(server.requests)
    assert report["total_input_tokens"] == server.input_tokens == sum(s["input_tokens"] for s in report["steps"])
    assert report["total_output_tokens"] == server.output_tokens
    assert attempt_folder(run, 1).report["solution"] == "forty-one"
    temperatures = [attempt_folder(run, n).of_type("request_sent")[0]["temperature"] for n in (1, 2, 3)]
    assert temperatures[0] == 0 < min(temperatures[1:])

    (smith.folder / "alone.json").write_text(json.dumps(report))
    for source in (run.path, "alone.json"):
        page = smith("report", source, "--format", "md").stdout
        assert all(part in page for part in ("Attempt 2 was chosen", "forty-one", f"{server.input_tokens:,}")), page
    assert "Attempt 2 was chosen" in (run.path / "report.html").read_text()
    [row] = csv.DictReader(smith("report", run.path, "--format", "csv").stdout.splitlines())
    assert (row["steps"], row["requests"]) == ("4", "4")
    assert smith("replay", run.path).stdout.endswith("Steps that differ: 0 of 2.\n")
    assert smith("runs", "--all").stdout.count("answered") == 1
    assert smith("resume", run.path).stdout == "42\n"


@pytest.mark.parametrize(
    ("steps", "reply", "winner", "reason"),
    [
        (9, "final_answer(2)", "b", "the model chose this one"),
        (9, "final_answer(3)", "a", "the model did not choose"),
        (2, "final_answer(2)", "a", "no budget was left"),
    ],
)
def test_the_model_breaks_a_tie_within_the_budget(smith, steps, reply, winner, reason):
    with ModelServer(parts(answer("a"), answer("b"), tie_break=reply)) as server:
        run, done = attempts(smith, server, 2, "--max-steps", steps)
    assert done.stdout == winner + "\n"
    assert reason in run.report["choice"]["reason"]
    assert run.report["iterations"] == len(server.requests) <= steps
    assert run.report["total_output_tokens"] == server.output_tokens


def test_what_one_leaves_goes_to_another_and_a_follow_up_gets_the_rest(smith):
    script = parts(["give_up('no')"], ["x = 1", "x += 1", "x += 2", "x += 3", "final_answer(x)", "final_answer(x * 6)"])
    with ModelServer(lambda r: block("final_answer(x * 6)") if "times six" in r.last else script(r)) as server:
        run, done = attempts(smith, server, 2, "--max-steps", 7)
        assert done.stdout == "7\n"
        assert [each["steps"] for each in run.report["attempts"]] == [1, 5]
        assert run.report["resumptions"] == 0
        assert smith("resume", run.path, "And times six?").stdout == "42\n"
        assert smith("resume", run.path, "Again, times six?").returncode == 1
    assert run.report["iterations"] == len(server.requests) == 7
    assert run.report["messages"][0]["step"] == 7


def test_a_raised_budget_goes_to_all_attempts(smith):
    with ModelServer(parts(["1", "2", "final_answer('a')"], ["1", "2", "final_answer('a')"])) as server:
        run, done = attempts(smith, server, 2, "--max-steps", 4, expect=1)
        assert "shared budget ran out (--max-steps)" in done.stderr
        assert smith("resume", run.path, "--attempts", 3).returncode == 2
        assert smith("resume", run.path, "--max-steps", 3).returncode == 2
        assert smith("resume", run.path, "--max-steps", 8).stdout == "a\n"
    assert [each["steps"] for each in run.report["attempts"]] == [3, 3]
    assert run.report["iterations"] == len(server.requests) == 6


def test_tokens_that_cannot_start_every_attempt_go_to_fewer(smith):
    with ModelServer(lambda _: RIGHT) as server:
        run, _ = attempts(smith, server, 6, "--max-input-tokens", 1500, task=task_flags(smith.folder))
    assert run.report["verified"]
    assert run.report["total_input_tokens"] == server.input_tokens <= 1500


def test_a_verified_answer_stands_though_the_server_fails_another_attempt(smith):
    replies = {1: Failure(400), 2: HALF_RIGHT, 3: RIGHT}
    with ModelServer(lambda request: replies[attempt_of(request)]) as server:
        run, done = attempts(smith, server, 3, "--max-steps", 4, "--json", task=task_flags(smith.folder))
    assert [each["stop_reason"] for each in run.report["attempts"]] == ["model_error", "steps", "solved"]
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line for line in lines if line["type"] != "attempt_event"] == run.events
    assert [line["event"] for line in lines if line.get("event") and line["attempt_number"] == 2] == (
        attempt_folder(run, 2).events
    )
    assert lines[-1]["outcome"]["verified"]


@pytest.mark.parametrize(("stop", "message"), [(signal.SIGINT, ()), (signal.SIGKILL, ("Go on.",))])
def test_a_stopped_run_shows_its_attempts_and_goes_on(smith, stop, message):
    run = RunFolder(smith.folder / "run")
    with ModelServer([block("final_answer('a')"), Stall(), block("final_answer('a')")]) as server:
        flags = ("--attempts", 2, "--parallel-attempts", 1, "--run-dir", run.path)
        with smith.start("run", *QUESTION, *server.flags, *flags) as process:
            assert server.stalled.wait(60)
            process.send_signal(stop)
        so_far = json.loads(smith("report", run.path, "--format", "json").stdout)
        assert so_far["stop_reason"] == "interrupted"
        assert [each["requests"] for each in so_far["attempts"]] == [1, 1]
        assert smith("resume", run.path, *message).stdout == "a\n"
    assert run.report["total_requests"] == len(server.requests) == 3


def test_attempts_that_take_turns_share_the_time(smith):
    with ModelServer(parts(answer("a"), answer("a"))) as server:
        run, _ = attempts(smith, server, 2, "--parallel-attempts", 1, "--max-seconds", 1000)
    first, second = (attempt_folder(run, number).report["limits"]["seconds"] for number in (1, 2))
    assert first < 500 < second < 900


def test_only_the_chosen_attempt_saves_files(smith):
    def saves(text):
        return [f"open('note.txt', 'w').write({text!r})\nfinal_answer({text[0]!r})"]

    with ModelServer(parts(saves("a1"), saves("b2"), saves("b3"))) as server:
        run, _ = attempts(smith, server, 3, "--out-dir", "saved")
    assert {path.name: path.read_text() for path in (smith.folder / "saved").iterdir()} == {"note.txt": "b2"}
    assert [file["path"] for file in run.report["files"]] == [str(smith.folder / "saved/note.txt")]


def test_what_cannot_have_attempts_is_refused_before_any_request(smith):
    with ModelServer(busy) as server:
        for words, cause in [
            (("chat", "--no-repo"), "a conversation takes no --attempts"),
            (("acp",), "a conversation takes no --attempts"),
            (("run", *QUESTION, "--max-steps", 2), "raise --max-steps"),
        ]:
            done = smith(*words, *server.flags, "--attempts", 3)
            assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not server.requests


def test_an_evaluation_scores_the_first_the_chosen_and_the_best(smith):
    write_tasks(smith.folder, 3)
    right, fits, wrong = "x + {}", "x + {} if x in (1, 2) else 0", "None"
    bodies = [(fits, right, right), (wrong, fits, fits), (fits, fits, right)]

    def script(request):
        assert not is_tie_break(request)
        assert "9000" not in request.text
        n = task_of(request)
        return block(f"def add{n}(x):\n    return {bodies[n][attempt_of(request) - 1].format(n)}")

    out = smith.folder / "out"
    with ModelServer(script) as server:
        done = smith(*command(server, *SEEDED, "--attempts", 3, "--max-steps", 3))
        assert done.returncode == 0, done.stderr
        assert "attempts: 3 there, 2 now" in smith(*command(server, *SEEDED, "--attempts", 2, "--max-steps", 3)).stderr
    summary = summary_of(out)
    assert summary["attempts"] == {
        "graded": 3,
        "first": {"passed": 0, "claimed": 2, "false_claims": 2},
        "first_solved": {"passed": 0, "claimed": 3, "false_claims": 3},
        "chosen": {"passed": 1, "claimed": 3, "false_claims": 2},
        "best": {"passed": 2, "claimed": 3, "false_claims": 1},
    }
    assert (summary["total_requests"], summary["total_retries"]) == (9, 0)
    assert summary["total_input_tokens"] == server.input_tokens
    assert (result_of(out, 0)["chosen_attempt"], result_of(out, 0)["first_solved_passed"]) == (2, False)
    assert "The best possible" in done.stdout
