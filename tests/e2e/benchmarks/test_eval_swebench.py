"""`smith eval swebench`, from a registry on loopback to the verdict. The model is scripted."""

import json

import pytest
from support.evaluations import result_of, summary_of
from support.images import swe_images  # noqa: F401
from support.instances import find_row
from support.model_server import ModelServer, Stall
from support.relay import Relay
from support.runs import block
from support.swebench import END, START

FIXED, TAMPERED, ABSENT = "sympy__sympy-14711", "sympy__sympy-1", "sympy__sympy-0"


@pytest.mark.long
def test_it_pulls_runs_resumes_and_grades(smith, swe_images):  # noqa: F811
    fixed = swe_images.row(FIXED)
    tampered = fixed | {"instance_id": TAMPERED}
    absent = fixed | {"instance_id": ABSENT, "image": fixed["image"].replace("14711", "0")}
    rows = [fixed | {"hints_text": "A TELLING HINT"}, tampered, absent]
    (smith.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = ("eval", "swebench", "--data", "rows.jsonl", "--out", "out", "--jobs", 1, "--max-steps", 2)
    apply_fix = "print(run_command({!r}))".format(f"git apply <<'END'\n{fixed['patch']}\nEND")

    with ModelServer([block(apply_fix), Stall()]) as first, smith.start(*flags, *first.flags) as run:
        while not first.stalled.wait(0.1):
            assert run.poll() is None, run.stderr.read()
        run.kill()
    # The first task runs out of steps, with the fix in its workspace.
    script = ["print('still here')", "write_file('conftest.py', 'collect_ignore = []\\n')", "final_answer('done')"]
    with ModelServer([block(code) for code in script]) as second:
        run = smith(*flags, *second.flags, timeout=900)
    assert run.returncode == 3, run.stderr
    assert "--budget leaderboard" in run.stderr

    out = smith.folder / "out"
    summary = summary_of(out)
    assert (summary["passed_ids"], summary["failed_ids"], summary["error_ids"]) == ([FIXED], [TAMPERED], [ABSENT])
    assert (summary["unclaimed_ids"], summary["tampering_ids"]) == ([FIXED], [TAMPERED])
    assert (result_of(out, FIXED)["tries"], summary["total_requests"]) == (1, 5)
    assert result_of(out, TAMPERED)["setup_seconds"] > 0
    seen = "\n".join(request.text for request in first.requests + second.requests)
    assert [secret for secret in ("A TELLING HINT", *json.loads(fixed["FAIL_TO_PASS"])) if secret in seen] == []

    predictions = [json.loads(line) for line in (out / "predictions.jsonl").read_text().splitlines()]
    assert [(row["instance_id"], row["model_name_or_path"]) for row in predictions] == [
        (FIXED, "scripted"),
        (TAMPERED, "scripted"),
    ]
    assert "sympy/physics/vector/vector.py" in predictions[0]["model_patch"]
    official = json.loads((out / "scripted.smith.json").read_text())
    assert (official["resolved_ids"], official["incomplete_ids"]) == ([FIXED], [ABSENT])


@pytest.mark.parametrize(
    ("flags", "warns"), [((), True), (("--max-steps", 99), True), (("--budget", "leaderboard"), False)]
)
def test_it_says_whose_budget_the_default_is_before_it_can_spend(smith, flags, warns):
    row = find_row("SWE-bench_Verified.test.jsonl", FIXED)
    (smith.folder / "rows.jsonl").write_text(json.dumps(row))
    # An unknown task ends the command just after the warning.
    done = smith("eval", "swebench", "--data", "rows.jsonl", "--out", "out", "--ids", "none", *flags)
    assert (done.returncode, "École 42 assignment" in done.stderr) == (2, warns)


@pytest.mark.long
def test_an_instance_that_needs_the_network_is_paid_for_only_if_grading_has_it(smith, swe_images):  # noqa: F811
    with Relay(lambda request: request.reply(200)) as site:
        port = site.url.rpartition(":")[2]
        fetch = f"(exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET / HTTP/1.0\\n\\n' >&3 && read -r _ <&3)"
        test = "test_requests.py::test_connect_timeout"
        script = f"echo '{START}'; {fetch} && echo PASSED {test} || echo FAILED {test}; echo '{END}'"
        changes = {"repo": "psf/requests", "log_parser": "parse_log_pytest", "eval_script": script}
        row = swe_images.row(FIXED) | changes | {"FAIL_TO_PASS": [test], "PASS_TO_PASS": []}
        (smith.folder / "rows.jsonl").write_text(json.dumps(row))
        flags = ("eval", "swebench", "--data", "rows.jsonl", "--out", "out", "--samples", 2, "--max-steps", 1)
        out = smith.folder / "out"
        labels = [f"{FIXED}#1", f"{FIXED}#2"]

        with ModelServer([]) as server:
            assert smith(*flags, *server.flags).returncode == 0
        assert (server.requests, summary_of(out)["skipped_ids"], summary_of(out)["failed_ids"]) == ([], labels, [])

        work = f"write_file('new.txt', str(run_command({fetch!r}).exit_code))"
        with ModelServer([block(work)] * 2) as server:
            run = smith(*flags, *server.flags, "--grade-with-network", timeout=900)
    assert (run.returncode, summary_of(out)["passed_ids"]) == (0, labels), run.stderr
    # The model's own commands did not get through.
    assert len(site.paths) == 2
    assert json.loads((out / "predictions.sample-2.jsonl").read_text())["model_name_or_path"] == "scripted.sample-2"
