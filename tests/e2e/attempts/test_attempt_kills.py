"""Random budgets and kill -9 at random moments. The server's own log proves that the one ceiling holds."""

import json
import random
import subprocess
import time
from collections import Counter

import pytest
from support.attempts import SEEDED, attempt_of, is_tie_break
from support.evaluations import command, result_of, right, write_tasks
from support.model_server import ModelServer, Stall
from support.runs import QUESTION, RunFolder, block

INPUT_PRICE, OUTPUT_PRICE = 2, 10  # Dollars for a million tokens.


def all_events(run):
    return [event for path in run.path.glob("attempts/*/journal.jsonl") for event in RunFolder(path.parent).events]


def lines_in(run):
    return sum(path.read_bytes().count(b"\n") for path in run.path.rglob("journal.jsonl"))


def kill_after(smith, command, run, lines):
    with smith.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and lines_in(run) < lines:
            time.sleep(0.002)
        process.kill()


@pytest.mark.long
@pytest.mark.parametrize("seed", range(6))
def test_no_ceiling_is_passed_and_no_answered_request_is_repeated(smith, seed):
    chance = random.Random(seed)
    count = chance.randint(2, 5)
    lengths = [chance.choice((1, 2, 4, 99)) for _ in range(count)]
    limits = {"steps": 5 * count, "input-tokens": 60_000, "output-tokens": 20_000, "cost": 1}
    tight = {"steps": (count, 3 * count), "input-tokens": (2_000, 5_000), "output-tokens": (150, 400), "cost": (6, 15)}
    name = list(tight)[seed % 4]
    limits[name] = chance.randint(*tight[name]) / 1000 if name == "cost" else chance.randint(*tight[name])

    def script(request):
        if is_tie_break(request):
            return block("final_answer(2)")
        number = attempt_of(request)
        return block(f"n = globals().get('n', 0) + 1\nprint(n)\nif n >= {lengths[number - 1]}: final_answer({number})")

    (smith.folder / "prices.json").write_text(json.dumps({"scripted": {"input": INPUT_PRICE, "output": OUTPUT_PRICE}}))
    run = RunFolder(smith.folder / "run")
    with ModelServer(script) as server:
        begin = ["run", *QUESTION, *server.flags, *SEEDED, "--price-file", "prices.json", "--run-dir", run.path]
        begin += ["--attempts", count, "--parallel-attempts", chance.randint(1, count)]
        begin += [word for flag, value in limits.items() for word in (f"--max-{flag}", value)]
        for _ in range(3):
            so_far = lines_in(run)
            kill_after(smith, ("resume", run.path) if so_far else begin, run, so_far + chance.randint(3, 8 * count))
        done = smith("resume", run.path)
    assert done.returncode in (0, 1), done.stderr

    report = run.report
    cost = (server.input_tokens * INPUT_PRICE + server.output_tokens * OUTPUT_PRICE) / 1e6
    assert server.input_tokens <= report["total_input_tokens"] <= limits["input-tokens"]
    assert server.output_tokens <= report["total_output_tokens"] <= limits["output-tokens"]
    assert cost - 1e-9 <= report["cost_usd"] <= limits["cost"]
    assert report["iterations"] == len(report["steps"]) <= limits["steps"]
    kinds = Counter(event["type"] for event in all_events(run))
    assert 0 < len(server.requests) <= kinds["request_sent"] == report["total_requests"]
    assert kinds["reply_received"] <= report["iterations"]
    assert all(each["stop_reason"] for each in report["attempts"])
    solved = [each for each in report["attempts"] if each["stop_reason"] == "solved"]
    assert all(each["steps"] == lengths[each["number"] - 1] for each in solved)
    assert report["success"] == bool(solved)
    assert not solved or done.stdout == f"{report['choice']['attempt_number']}\n"


def test_a_killed_evaluation_goes_on_with_the_attempts_that_are_left(smith):
    write_tasks(smith.folder, 1)
    with ModelServer([right, Stall(), right, right]) as server:
        words = command(server, *SEEDED, "--attempts", 3, "--max-output-tokens", 90_000)
        with smith.start(*words) as process:
            assert server.stalled.wait(100)
            process.kill()
        done = smith(*words)
    assert done.returncode == 0, done.stderr
    assert [attempt_of(request) for request in server.requests] == [1, 2, 2, 3]
    result = result_of(smith.folder / "out", 0)
    assert (result["status"], result["tries"], result["steps"]) == ("passed", 1, 3)
    assert (result["spent"]["requests"], result["spent"]["retries"]) == (4, 1)
