"""Several samples in a step, on a server that the user runs."""

from support.model_runs import write_settings
from support.model_server import ModelServer
from support.runs import RIGHT, RunFolder, block, task_flags


def wrong(number):
    return block(f"def double(n):\n    return -{number}")


def solve(smith, script, provider="vllm"):
    with ModelServer(script) as server:
        write_settings(smith, f'[providers.{provider}]\nbase_url = "{server.url}"\n')
        done = smith("run", *task_flags(smith.folder), "--model", f"{provider}/m", "--run-dir", "run")
    assert done.returncode == 0, done.stderr
    return done, server, RunFolder(smith.folder / "run")


def test_a_step_draws_again_until_an_answer_passes(smith):
    done, server, run = solve(smith, [wrong(1), wrong(1), wrong(2), wrong(3), RIGHT])
    *_, last = steps = run.report["steps"]
    assert len(steps) == 3
    assert [sample["text"] for sample in last["rejected_samples"]] == [wrong(2), wrong(3)]
    assert (last["llm_output"], last["retries"]) == (RIGHT, 0)
    assert run.report["total_input_tokens"] == server.input_tokens
    assert run.report["total_output_tokens"] == server.output_tokens
    assert done.stderr.count("0 of 2 tests passed. Drawing another sample.") == 2
    assert smith("replay", "run").returncode == 0
    for source in ("run", "run/report.json"):
        assert smith("report", source, "--format", "md").stdout.count("A rejected sample") == 2


def test_an_endless_sample_gives_way_long_before_the_time_limit_of_a_step(smith):
    *_, run = solve(smith, [wrong(1), wrong(1), block("def double(n):\n    while True: pass"), RIGHT])
    assert run.report["steps"][-1]["rejected_samples"][0]["feedback"] == "It ran for more than 3 s."


def test_samples_get_more_time_where_the_right_answer_is_slow(smith):
    slow = "import time\ndef double(n):\n    time.sleep({})\n    return 2 * n"
    # Each of the two tests runs twice.
    *_, run = solve(smith, [wrong(1), wrong(1), *(block(slow.format(seconds)) for seconds in (0.81, 0.8))])
    assert [len(step.get("rejected_samples", [])) for step in run.report["steps"]] == [0, 0, 1]


def test_any_other_server_is_asked_once_in_a_step(smith):
    _, server, run = solve(smith, [wrong(1), wrong(1), wrong(2), RIGHT], "mine")
    assert len(run.report["steps"]) == len(server.requests) == 4
