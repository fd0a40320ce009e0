"""`smith report`, and the page that each run leaves."""

import json
import shutil
from math import comb

import pytest
from support import evaluations
from support.model_server import ModelServer, Stall
from support.reports import evaluate, report, report_json, repository_run, run, winding_run, write_journal
from support.runs import HALF_RIGHT, RIGHT, RunFolder, task_flags
from support.smith import Smith


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    return repository_run(Smith(tmp_path_factory.mktemp("worked")))


def refusal(smith, *arguments):
    done = smith("report", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


def grading(folder, passed, failed, errors=()):
    """A summary with only the members that the first gradings had."""
    lists = {"passed_ids": passed, "failed_ids": failed, "error_ids": errors, "refused_ids": ()}
    summary = {"format_version": 1, "benchmark": "mbpp", "total": len([*passed, *failed, *errors]), "reasons": {}}
    summary |= {name: [str(task) for task in tasks] for name, tasks in lists.items()} | {"passed": len(passed)}
    summary |= {f"total_{name}": 0 for name in ("input_tokens", "output_tokens", "time_seconds", "retries")}
    folder.mkdir()
    (folder / "summary.json").write_text(json.dumps(summary))
    return folder


def test_a_journal_gives_the_files_that_its_run_wrote(smith, worked):
    for path in (worked, worked / "journal.jsonl", worked / "report.json"):
        assert report_json(smith, path) == RunFolder(worked).report
    assert report(smith, worked, "--format", "html") == (worked / "report.html").read_text()


@pytest.mark.parametrize("form", ["text", "md", "html"])
def test_each_form_tells_the_whole_story(smith, worked, form):
    shown = report(smith, worked, "--format", form)
    for part in ("Solved and verified", "of 30,000", "python3 -m unittest", "+    parts = re.findall", "1 retry"):
        assert part in shown
    assert "Step 6" in shown
    assert "\x1b" not in shown


def test_the_extension_chooses_the_format(smith, worked):
    starts = {"a.HTML": "<!doctype", "new/a.md": "# Solved", "a.json": '{\n  "format_version"'}
    for name, start in (starts | {"a.atif.json": '{\n  "schema_version"'}).items():
        assert report(smith, worked, "--output", name) == ""
        assert (smith.folder / name).read_text().startswith(start)
    assert "--format" in refusal(smith, worked, "--output", "a.pdf")


def test_a_report_replaces_no_record(smith, worked):
    for name in ("journal.jsonl", "report.json", "patch.diff"):
        assert "would replace a record" in refusal(smith, worked, "--format", "md", "--output", worked / name)


def test_a_report_that_has_strayed_from_its_journal(smith, worked):
    copy = shutil.copy(worked / "report.json", smith.folder / "copy.json")
    assert report_json(smith, copy) == RunFolder(worked).report
    shown = report(smith, copy, "--format", "md")
    for part in ("Solved and verified", "I will read it.", "+    parts = re.findall", "1 retry"):
        assert part in shown
    assert "journal.jsonl" in refusal(smith, copy, "--format", "atif")
    copy.write_text(json.dumps(RunFolder(worked).report | {"format_version": 2}))
    assert "format_version 2" in refusal(smith, copy)


def test_a_live_run_and_then_a_killed_one(smith):
    with ModelServer([HALF_RIGHT, Stall()]) as server:
        with smith.start("run", *task_flags(smith.folder), "--run-dir", "run", *server.flags) as process:
            try:
                assert server.stalled.wait(60)
                assert "Still running" in report(smith, "run")
            finally:
                process.kill()
        counted = server.requests[0].input_tokens
    assert "smith resume" in report(smith, "run")
    killed = report_json(smith, "run")
    assert (killed["unfinished"], killed["success"], killed["usage_estimated"]) == ("killed", False, True)
    assert killed["total_input_tokens"] > counted
    assert "n * n" in killed["solution"]


def test_a_journal_cannot_name_a_file_outside_its_folder(smith):
    (smith.folder / "private").write_text("not for a report")
    folder = write_journal(smith.folder / "run", [("patch_saved", {"file": "../private"})])
    assert report_json(smith, folder)["solution"] == ""


def test_a_page_that_cannot_be_written_costs_nothing_else(smith):
    def block_the_page(_):
        (smith.folder / "run/report.html/in-the-way").mkdir(parents=True)
        return RIGHT

    assert RunFolder(run(smith, [block_the_page], *task_flags(smith.folder))).report["verified"]


def test_a_trajectory_has_the_calls_that_the_code_made(smith, worked):
    trajectory = report_json(smith, worked, form="atif")
    steps = trajectory["steps"]
    assert [step["source"] for step in steps] == ["system", "user", *["agent"] * 6]
    outer, inner = steps[3]["tool_calls"]
    assert outer["arguments"] == {"code": 'print(read_file("durations.py"))'}
    assert (inner["function_name"], inner["arguments"]) == ("read_file", {"filepath": "durations.py"})
    results = steps[3]["observation"]["results"]
    assert [result["source_call_id"] for result in results] == [outer["tool_call_id"], inner["tool_call_id"]]
    assert steps[4]["llm_call_count"] == 2
    assert "Too many requests" in steps[4]["extra"]["failed_requests"][0]["error"]
    spent = sum(step["metrics"]["prompt_tokens"] for step in steps[2:])
    assert spent == trajectory["final_metrics"]["total_prompt_tokens"] == RunFolder(worked).report["total_input_tokens"]


def test_fresh_attempts_and_resumptions_show_in_every_form(smith):
    folder = winding_run(smith)
    assert report_json(smith, folder) == RunFolder(folder).report
    assert RunFolder(folder).report["resumptions"] == 1
    page = (folder / "report.html").read_text()
    for part in ("Solved and verified", "Starting afresh", "The run was resumed", "of 6", "Squaring"):
        assert part in page
    marks = {name for step in report_json(smith, folder, form="atif")["steps"] for name in step.get("extra", ())}
    assert {"fresh_attempt", "run_resumed", "context_management"} <= marks


def test_shards_are_merged_and_what_is_missing_is_named(smith):
    evaluations.write_tasks(smith.folder, 6)
    out = evaluate(smith, evaluations.mixed, "out", "--shard", "0/2")
    summary = report_json(smith, out)
    assert (summary["missing_ids"], summary["missing_shards"]) == (["1", "3", "5"], [1])
    assert "Missing, and in no rate (3): 1, 3, 5" in report(smith, out)

    evaluate(smith, evaluations.mixed, "out", "--shard", "1/2")
    summary = report_json(smith, out / "summary.json")
    assert (summary["passed_ids"], summary["false_claim_ids"]) == (["0", "1", "4", "5"], ["2"])
    report(smith, out, "--output", "pages/out.html")
    page = (smith.folder / "pages/out.html").read_text()
    assert "4 of 6 tasks passed" in page
    assert 'href="./../out/tasks/2/try-1/report.html"' in page
    assert "one run" in refusal(smith, out, "--format", "atif")

    other = evaluate(smith, evaluations.right, "other", "--limit", 4)
    first, second = report_json(smith, out, other)["evaluations"]
    assert (first["left_out"], first["summary"]["total"], second["left_out"]) == (2, 4, 0)
    assert second["against_first"] == {"gained_ids": ["2", "3"], "lost_ids": [], "p_value": pytest.approx(0.5)}
    shown = report(smith, out, other)
    assert "B passes 2 more tasks, which could be chance" in shown
    assert "The task sets differ" in shown


def test_gradings_are_compared_on_the_tasks_that_all_have_graded(smith):
    a = grading(smith.folder / "a", passed=range(13), failed=range(13, 40), errors=[40])
    b = grading(smith.folder / "b", passed=range(3, 30), failed=[0, 1, 2, *range(30, 45)])
    assert "31.7%" in report(smith, a)
    exact = 2 * sum(comb(20, count) for count in range(4)) / 2**20
    compared = report_json(smith, a, b)
    assert compared["common_tasks"] == 40
    assert compared["evaluations"][1]["against_first"]["p_value"] == pytest.approx(exact)
    assert "is unlikely to be chance (p = 0.003)" in report(smith, a, b)
    assert report_json(smith, a, b, a)["evaluations"][1]["against_first"]["p_value"] == pytest.approx(2 * exact)
    assert "nothing to compare" in refusal(smith, a, grading(smith.folder / "c", [99], []))


def test_what_cannot_be_reported_on_is_named(smith, worked):
    (smith.folder / "empty").mkdir()
    (smith.folder / "other.json").write_text("[1]")
    assert "nothing at absent" in refusal(smith, "absent")
    assert "holds no run" in refusal(smith, "empty")
    assert "other.json is neither" in refusal(smith, "other.json")
    assert "on its own" in refusal(smith, worked, worked)
