"""`smith eval`: what it counts, what it refuses, and how it stops. The model is scripted."""

import fcntl
import gzip
import json
import resource
import shutil
import signal
import threading
import time

import pytest
from support.evaluations import (
    command,
    mixed,
    result_of,
    right,
    runs_of,
    summary_of,
    task_of,
    write_tasks,
)
from support.model_server import Failure, ModelServer, Reply, Stall
from support.runs import block


def evaluate(smith, script, *flags, code=0, **options):
    with ModelServer(script) as server:
        run = smith(*command(server, *flags), **options)
    assert run.returncode == code, run.stderr
    return run, server


@pytest.fixture
def out(smith):
    write_tasks(smith.folder, 8)
    return smith.folder / "out"


def test_the_summary_counts_hidden_beside_visible_tests(smith, out):
    run, server = evaluate(smith, mixed, "--limit", 4, "--max-steps", 2)
    summary = summary_of(out)
    assert (summary["total"], summary["passed_ids"], summary["failed_ids"]) == (4, ["0", "1"], ["2", "3"])
    assert (summary["visible_passed"], summary["false_claim_ids"]) == (3, ["2"])
    assert summary["stop_reasons"] == {"solved": 3, "steps": 1}
    assert summary["pass_rate"] == pytest.approx({"value": 0.5, "low": 0.150, "high": 0.850}, abs=1e-3)
    spent = [summary[f"total_{name}"] for name in ("requests", "input_tokens", "output_tokens")]
    assert spent == [len(server.requests), server.input_tokens, server.output_tokens]
    assert not any("9000" in request.text for request in server.requests)
    assert "9000" in summary["reasons"]["2"]
    assert "2 of 4 tasks passed" in run.stdout
    assert "2 of 4 tasks passed" in (out / "report.html").read_text()
    assert "\033" not in run.stderr

    regraded = smith("grade", "mbpp", "--data", "data.jsonl", "--predictions", out / "predictions.jsonl", "--out", "g")
    assert "2 of 4 passed" in regraded.stdout


def test_a_dropped_parameter_is_not_shown_as_used_and_the_same_command_goes_on(smith, out):
    def script(request):
        return Failure(400, "Unsupported parameter: 'temperature'") if "temperature" in request.body else right(request)

    for limit in (1, 2):
        evaluate(smith, script, "--limit", limit, "--temperature", 0.25, "--seed", 3)
        assert summary_of(out)["settings"]["sampling"] == {"seed": 3, "dropped": ["temperature"]}
        assert json.loads((out / "evaluation.json").read_text())["dropped"] == ["temperature"]
        assert result_of(out, limit - 1)["dropped"] == ["temperature"]
    assert "dropped" in (out / "report.html").read_text()


def test_grading_into_an_evaluation_is_refused(smith, out):
    evaluate(smith, mixed, "--ids", 2, "--max-steps", 1)
    before = summary_of(out)
    graded = smith("grade", "mbpp", "--data", "data.jsonl", "--predictions", out / "predictions.jsonl", "--out", out)
    assert (graded.returncode, "holds an evaluation" in graded.stderr) == (2, True)
    assert summary_of(out) == before


def test_a_flag_shows_the_first_assert(smith, out):
    evaluate(smith, mixed, "--ids", 2, "--show-all-tests", "--max-steps", 1)
    assert (summary_of(out)["failed_ids"], summary_of(out)["false_claim_ids"]) == (["2"], [])


def test_a_folder_takes_more_tasks_and_a_new_address_but_no_other_measurement(smith, out):
    evaluate(smith, right, "--ids", 3)
    rows = (smith.folder / "data.jsonl").read_text()
    (smith.folder / "data.jsonl").write_bytes(gzip.compress(("\ufeff" + rows.replace("\n", "\r\n\r\n")).encode()))
    _, server = evaluate(smith, right, "--ids", "1,3", "--jobs", 7, env={"SMITH_API_KEY": "another-key"})
    assert [task_of(request) for request in server.requests] == [1]

    (smith.folder / "data.jsonl").write_text(rows.replace("Add 7", "Sum 7"))
    with ModelServer(right) as server:
        others = ("--model", "other", "--temperature", 1, "--max-steps", 3, "--show-all-tests")
        run = smith("eval", "mbpp", "--data", "data.jsonl", "--out", out, "--base-url", server.url, *others)
    assert (run.returncode, server.requests) == (2, [])
    named = ['model: "scripted" there, "other" now', "sampling.temperature", "limits.steps: 10 there, 3 now", "data:"]
    assert [name for name in [*named, "show_all_tests"] if name not in run.stderr] == []
    assert sorted(summary_of(out)["passed_ids"]) == ["1", "3"]

    manifest = json.loads((out / "evaluation.json").read_text())
    (out / "evaluation.json").write_text(json.dumps(manifest | {"format_version": 2}))
    assert "format_version 2" in evaluate(smith, right, code=2)[0].stderr


@pytest.mark.parametrize(
    ("change", "flags", "complaint"),
    [
        ({"test_list": 5}, (), "test_list"),
        ({"test_list": ["assert add7(1) ==", "assert add7(1)"]}, (), "task 7: test_list[0]"),
        ({}, ("--ids", "1,77"), "77"),
        ({}, ("--ids", " "), "--ids"),
        ({}, ("--shard", "2/2"), "--shard"),
        ({}, ("--max-total-cost", 1), "price"),
    ],
)
def test_bad_input_is_named_before_anything_is_spent(smith, change, flags, complaint):
    *rows, last = write_tasks(smith.folder, 8)
    (smith.folder / "data.jsonl").write_text("\n".join(map(json.dumps, [*rows, last | change])))
    run, server = evaluate(smith, right, *flags, code=2)
    assert complaint in run.stderr
    assert server.requests == []


def test_a_task_in_error_stops_no_other_and_is_retried(smith, out):
    evaluate(smith, lambda request: Failure(400) if task_of(request) == 0 else right(request), "--limit", 3, code=3)
    assert (summary_of(out)["error_ids"], summary_of(out)["passed_ids"]) == (["0"], ["1", "2"])
    _, server = evaluate(smith, right, "--limit", 3)
    assert len(server.requests) == 1
    assert [summary_of(out)[name] for name in ("passed", "total_requests", "total_retries")] == [3, 4, 1]


def test_a_dead_key_stops_it_early_and_fails_no_task(smith, out):
    run, _ = evaluate(smith, lambda _: Failure(401), "--jobs", 1, code=3, env={"SMITH_API_KEY": "a-dead-key"})
    summary = summary_of(out)
    assert (summary["failed_ids"], len(summary["error_ids"]), len(summary["missing_ids"])) == ([], 3, 5)
    assert "stopped early" in run.stderr


def test_a_server_that_never_answers_fails_no_task(smith, out):
    evaluate(smith, lambda _: Stall(), "--limit", 2, "--max-seconds", 0.5, code=3)
    assert summary_of(out)["error_ids"] == ["0", "1"]


@pytest.mark.long
def test_a_server_that_stalls_in_mid_reply_fails_no_task_but_a_slow_model_does(smith, out):
    def reply(request):
        text = " ".join(f"word{chr(97 + n % 26) * (n % 7)}" for n in range(300))
        slow = [Reply(text, delay=0.02), Reply("Late.", reasoning=text, delay=0.02)]
        return [Reply(text, stall_after=2), *slow][task_of(request)]

    evaluate(smith, reply, "--limit", 3, "--jobs", 3, "--max-seconds", 2.5, code=3)
    assert (summary_of(out)["error_ids"], summary_of(out)["failed_ids"]) == (["0"], ["1", "2"])
    assert "did not answer" in result_of(out, 0)["reason"]


def test_a_gateway_whose_timeouts_are_charged_stops_it_early_and_fails_no_task(smith, out):
    run, _ = evaluate(smith, lambda _: Failure(504), "--limit", 4, "--jobs", 1, code=3)
    summary = summary_of(out)
    assert (summary["failed_ids"], summary["error_ids"], summary["missing_ids"]) == ([], ["0", "1", "2"], ["3"])
    assert "HTTP 504" in run.stderr
    evaluate(smith, right, "--limit", 4)
    assert summary_of(out)["passed"] == 4


def test_a_task_whose_money_went_on_timeouts_is_an_error_and_gets_no_more(smith, out):
    (smith.folder / "prices.json").write_text(json.dumps({"scripted": {"input": 0, "output": 1000}}))
    flags = ("--limit", 4, "--jobs", 1, "--price-file", "prices.json", "--max-cost", 0.2)
    evaluate(smith, lambda _: Failure(504), *flags, code=3)
    run, server = evaluate(smith, right, *flags, code=3)
    assert [task_of(request) for request in server.requests] == [3]
    assert (summary_of(out)["failed_ids"], summary_of(out)["error_ids"]) == ([], ["0", "1", "2"])
    assert "stopped early" not in run.stderr
    assert result_of(out, 0)["spent"]["cost_usd"] <= 0.2
    shutil.rmtree(out / "tasks/0")
    evaluate(smith, right, *flags, code=3)
    assert summary_of(out)["passed_ids"] == ["0", "3"]


@pytest.mark.parametrize("ceiling", [(), ("--max-cost", 5)], ids=["no ceiling", "ceiling"])
def test_a_damaged_journal_is_not_taken_for_a_try_that_spent_nothing(smith, out, ceiling):
    (smith.folder / "prices.json").write_text(json.dumps({"scripted": {"input": 1, "output": 1}}))
    flags = ("--limit", 1, "--price-file", "prices.json", *ceiling)
    _, first = evaluate(smith, ["I wonder.", Failure(400)], *flags, code=3)
    journal = out / "tasks/0/try-1/journal.jsonl"
    journal.write_bytes(b"\0" * 50 + journal.read_bytes()[50:])

    run, second = evaluate(smith, right, *flags, code=3 if ceiling else 0)
    assert len(second.requests) == (0 if ceiling else 1)
    assert ("a journal is damaged" in run.stderr) == bool(ceiling)
    assert summary_of(out)["total_output_tokens"] == first.output_tokens + second.output_tokens
    assert first.output_tokens > 0


@pytest.mark.parametrize("left", [None, b"", b"\0" * 500], ids=["deleted", "emptied", "zeroed"])
def test_a_try_whose_journal_is_gone_has_spent_what_its_report_says(smith, out, left):
    _, first = evaluate(smith, ["I wonder.", Failure(400)], "--limit", 1, code=3)
    journal = out / "tasks/0/try-1/journal.jsonl"
    journal.unlink()
    if left is not None:
        journal.write_bytes(left)
    _, second = evaluate(smith, right, "--limit", 1)
    assert summary_of(out)["total_output_tokens"] == first.output_tokens + second.output_tokens > second.output_tokens


def test_a_secret_of_the_extra_body_is_sent_and_never_stored(smith, out):
    body = {"top_k": 4, "api_key": "swordfish", "auth": {"values": ["swordfish"]}}
    run, server = evaluate(smith, right, "--limit", 1, "--extra-body", json.dumps(body))
    assert server.requests[0].body["api_key"] == "swordfish"
    assert "swordfish" not in run.stdout + run.stderr
    assert [path for path in out.rglob("*") if path.is_file() and "swordfish" in path.read_text()] == []
    assert summary_of(out)["settings"]["sampling"]["extra_body"]["top_k"] == 4
    # It may be no secret but a setting, so the folder still tells it from another.
    evaluate(smith, right, "--limit", 1, "--extra-body", json.dumps(body))
    evaluate(smith, right, "--limit", 1, "--extra-body", json.dumps(body | {"api_key": "marlin"}), code=2)


def test_resume_says_how_an_evaluation_goes_on(smith, out):
    evaluate(smith, right, "--limit", 1)
    refused = smith("resume", out)
    assert (refused.returncode, "`smith eval` command again" in refused.stderr) == (2, True)


def test_it_warns_when_budgets_cause_the_failures(smith, out):
    run, _ = evaluate(smith, lambda _: "I wonder.", "--max-steps", 1)
    assert run.stderr.count("ran out of a budget, most often --max-steps") == 1


def test_the_cost_ceiling_holds_over_jobs_shards_and_reruns(smith, out):
    # Every reply takes its whole cap, which costs most of a dollar.
    (smith.folder / "prices.json").write_text(json.dumps({"scripted": {"input": 0, "output": 1000}}))
    flags = ("--price-file", "prices.json", "--max-output-tokens", 1000, "--max-steps", 2)

    def dear(request):
        return Reply(right(request), usage={"completion_tokens": request.cap})

    def bill():
        return sum(request.cap for request in server.requests) / 1000

    with ModelServer(dear) as server:
        shards = [smith.start(*command(server, *flags, "--max-total-cost", 2, "--shard", f"{at}/2")) for at in (0, 1)]
        for shard in shards:
            assert "--max-total-cost" in shard.communicate(timeout=120)[1]
            assert shard.returncode == 1
        first = bill()
        assert 1 < first <= 2
        assert smith(*command(server, *flags, "--max-total-cost", 2)).returncode == 1
        summary = summary_of(out)
        assert bill() == first == pytest.approx(summary["cost_usd"])
        assert (summary["failed_ids"], summary["error_ids"]) == ([], [])
        assert summary["passed"] == len(server.requests) == 8 - len(summary["missing_ids"])

        assert smith(*command(server, *flags, "--max-total-cost", 10)).returncode == 0
    assert (summary_of(out)["passed"], len(server.requests)) == (8, 8)
    assert summary_of(out)["cost_usd"] == pytest.approx(bill())


def test_waiting_for_a_turn_is_not_a_tasks_time(smith, out):
    busy = threading.Lock()

    def one_at_a_time(request):
        assert busy.acquire(blocking=False)
        time.sleep(0.25)
        busy.release()
        return "I wonder."

    evaluate(smith, one_at_a_time, "--jobs", 8, "--max-requests", 1, "--max-steps", 1, "--max-seconds", 2)
    summary = summary_of(out)
    assert (summary["stop_reasons"], summary["total_retries"]) == ({"steps": 8}, 0)
    assert summary["total_queue_seconds"] > summary["total_time_seconds"]


def test_tasks_await_their_first_reply_with_no_process_and_can_be_interrupted(smith):
    write_tasks(smith.folder, 40)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    few_files = ("prlimit", f"--nofile=64:{hard}")
    with ModelServer(lambda _: Stall()) as server, smith.start(*command(server, "--jobs", 40), prefix=few_files) as run:
        while len(server.requests) < 40:
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.02)
        threads = (smith.folder / f"/proc/{run.pid}/task").iterdir()
        children = [child for thread in threads for child in (thread / "children").read_text().split()]
        run.send_signal(signal.SIGTERM)
        run.communicate(timeout=60)
    assert len(children) < 5
    assert run.returncode == 143
    summary = summary_of(smith.folder / "out")
    assert (len(summary["missing_ids"]), summary["total_requests"]) == (40, 40)


def stop_in_step_two(smith, sent):
    """Gives the cap of the request that was lost."""

    def stalls(request):
        return Stall() if "remembered" in request.text else mixed(request)

    with ModelServer(stalls) as server, smith.start(*command(server, "--ids", 1)) as run:
        assert server.stalled.wait(60)
        run.send_signal(sent)
        run.communicate(timeout=60)
    return server.requests[-1].cap


def test_an_interrupted_task_goes_on_with_its_variables_and_its_budget(smith, out):
    lost = stop_in_step_two(smith, signal.SIGKILL) + stop_in_step_two(smith, signal.SIGINT)
    _, server = evaluate(smith, mixed, "--ids", 1)
    assert len(server.requests) == 1
    result = result_of(out, 1)
    assert (result["status"], result["tries"], result["steps"], result["spent"]["requests"]) == ("passed", 1, 2, 4)
    assert lost < result["spent"]["output_tokens"] == runs_of(out)[0].report["total_output_tokens"] <= 1500


def test_a_task_whose_budget_went_on_lost_requests_is_an_error_and_gets_another_try(smith, out):
    lost = 0
    while lost < 1450:
        lost += stop_in_step_two(smith, signal.SIGKILL)
    run, server = evaluate(smith, mixed, "--ids", 1, code=3)
    assert "was lost when its run stopped" in run.stderr
    assert runs_of(out)[0].report["total_output_tokens"] <= 1500
    assert (server.requests, summary_of(out)["error_ids"]) == ([], ["1"])
    evaluate(smith, mixed, "--ids", 1)
    assert (result_of(out, 1)["status"], result_of(out, 1)["tries"]) == ("passed", 2)


def test_a_task_that_another_process_holds_is_awaited_and_then_taken_over(smith, out):
    evaluate(smith, right, "--ids", 7)
    (out / "tasks/0").mkdir()
    with ModelServer(right) as server, open(out / "tasks/0/.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with smith.start(*command(server, "--limit", 2, "--jobs", 1)) as run:
            while "passed" not in run.stderr.readline():
                assert run.poll() is None
            assert [task_of(request) for request in server.requests] == [1]
            lock.close()
            run.communicate(timeout=60)
    assert (run.returncode, summary_of(out)["passed"]) == (0, 3)


def test_shards_share_a_folder_and_one_given_twice_counts_once(smith, out):
    with ModelServer(right) as server:
        twins = [smith.start(*command(server, "--limit", 6, "--shard", "1/2")) for _ in range(2)]
        assert [twin.communicate(timeout=120) and twin.returncode for twin in twins] == [0, 0]
        assert (summary_of(out)["missing_ids"], summary_of(out)["missing_shards"]) == (["0", "2", "4"], [0])
        assert smith(*command(server, "--limit", 6, "--shard", "0/2")).returncode == 0
    assert sorted(map(task_of, server.requests)) == list(range(6))
    assert (summary_of(out)["passed"], summary_of(out)["total_requests"]) == (6, 6)


def test_an_id_is_never_a_path_or_an_escape_sequence(smith):
    ids = ["../../up", "a/b", "a-b", "\033[2J", "x" * 300]
    rows = [{"task_id": name, "text": "t", "code": "def f(): pass", "test_list": ["assert f()"] * 2} for name in ids]
    (smith.folder / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run, _ = evaluate(smith, lambda _: block("def f(): return 1"))
    assert summary_of(smith.folder / "out")["passed_ids"] == ids
    assert len(list(smith.folder.glob("out/tasks/*/result.json"))) == len(ids)
    assert "\033" not in run.stdout + run.stderr
