"""kill -9 at random moments: each run resumes to the same result, and the server's own log proves the accounting."""

import itertools
import random
import signal
import subprocess
import time

import pytest
from support.model_server import ModelServer
from support.runs import RunFolder
from support.stories import function_story, repository_story


def lines_in(run):
    journal = run.path / "journal.jsonl"
    return journal.read_bytes().count(b"\n") if journal.exists() else 0


def kill_after(smith, command, run, lines, delay):
    """Counting lines spreads the kills over the whole run on a machine of any speed. False if the run ended first."""
    with smith.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and lines_in(run) < lines:
            time.sleep(0.001)
        time.sleep(delay)
        process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


def essence(report):
    steps = [[step[name] for name in ("step", "attempt", "llm_output", "sandbox_output")] for step in report["steps"]]
    return report["solution"], report["verified"], report["warnings"], report.get("repository"), steps


@pytest.mark.long
@pytest.mark.parametrize(("story", "kills"), [(function_story, 35), (repository_story, 15)])
def test_a_run_killed_at_random_moments_resumes_to_the_same_result(smith, story, kills):
    chance = random.Random(8)
    script, flags = story(smith)
    with ModelServer(script) as server:
        whole = RunFolder(smith.folder / "whole")
        expected = smith("run", *flags, *server.flags, "--run-dir", whole.path)
        assert expected.returncode == 0, expected.stderr
        conversations = [(request.messages, request.cap) for request in server.requests]
        killed_after = []

        def steps_asked(since):
            """It fails for a conversation that the whole run never had."""
            asked = [(request.messages, request.cap) for request in server.requests[since:]]
            return [conversations.index(each) + 1 for each in asked]

        while len(killed_after) < kills:
            run = RunFolder(smith.folder / f"run{len(server.requests)}")
            begin, resume = ("run", *flags, *server.flags, "--run-dir", run.path), ("resume", run.path)
            first, answered_at = len(server.requests), []
            for lines in sorted(chance.randrange(lines_in(whole) + 1) for _ in range(3)):
                # A count that has been passed makes it a kill while the state is being rebuilt.
                delay = chance.uniform(0, 0.1 if 0 < lines <= lines_in(run) else chance.choice((0, 0.004, 0.03)))
                if kill_after(smith, resume if lines_in(run) else begin, run, lines, delay):
                    killed_after.append(run.events[-1]["type"] if lines_in(run) else "nothing")
                if lines_in(run):
                    answered_at.append((len(server.requests), {each["step"] for each in run.of_type("reply_received")}))

            result = smith(*(resume if lines_in(run) else begin))
            assert (result.returncode, result.stdout) == (0, expected.stdout), result.stderr
            assert essence(run.report) == essence(whole.report)

            for since, answered in answered_at:
                assert not answered & set(steps_asked(since))
            paid = [each for each in run.events if each["type"] in ("request_sent", "reply_received")]
            lost = [a for a, b in itertools.pairwise(paid) if a["type"] == b["type"] == "request_sent"]
            assert run.report["total_requests"] == len(conversations) + len(lost) >= len(steps_asked(first))
            for kind in ("input_tokens", "output_tokens"):
                charged = whole.report[f"total_{kind}"] + sum(each["reserved"][kind] for each in lost)
                served = sum(getattr(request, kind) for request in server.requests[first:])
                assert run.report[f"total_{kind}"] == charged >= served
    print("killed after:", sorted(killed_after))
    assert len(set(killed_after)) >= 3
