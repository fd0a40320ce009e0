"""`smith grade swebench` where no image runs: existing logs, and the files that it reads."""

import gzip
import json

import pytest
from support.hosts import NO_USER_NAMESPACES
from support.smith import shared_data
from support.swebench import END, START, grade, new_file, put_logs, real_logs, verified_rows, write_rows

ID = "pallets__flask-1"
ROW = {
    "instance_id": ID,
    "repo": "pallets/flask",
    "version": "2.3",
    "base_commit": "abcdef12",
    "problem_statement": "It is broken.",
    "patch": new_file("fix.py", "x = 1"),
    "test_patch": new_file("tests/test_fix.py", "def test_fix(): pass"),
    "FAIL_TO_PASS": ["test_fix"],
    "PASS_TO_PASS": "[]",
    "image": "oci:no-such-folder:latest",
}
PASSING = f"{START}\nPASSED test_fix\n{END}\n"


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_verdict_on_every_real_log_is_the_official_one(smith, when):
    logs, rows = real_logs(when), verified_rows()
    official = {name: json.loads(shared_data(f"swebench/logs/{name}.{when}.json").read_text()) for name in logs}
    graded = grade(smith, [rows[name] for name in logs], None, "--logs", put_logs(smith.folder / "logs", logs))
    assert len(logs) >= 30
    for name in logs:
        assert graded.report(name) == official[name]["report"]
    resolved = sorted(name for name in logs if official[name]["report"][name]["resolved"])
    assert sorted(graded.summary["passed_ids"]) == graded.official["resolved_ids"] == resolved


def test_each_way_to_end_is_counted_apart(smith):
    logs = {
        "resolved": PASSING,
        "unresolved": f"{START}\nFAILED test_fix\n{END}\n",
        "starved": f"{START}\nKilled\n{END}\n",
        "slow": f"{START}\n\nTimeout error: 1800 seconds exceeded.",
    }
    folder = put_logs(smith.folder / "logs", logs)
    (folder / "lost").mkdir()
    (folder / "resolved" / "patch.diff").write_text(new_file("conftest.py", "import os"))
    graded = grade(smith, [ROW | {"instance_id": name} for name in [*logs, "lost", "other"]], None, "--logs", folder)

    summary, official = graded.summary, graded.official
    assert (summary["passed_ids"], summary["tampering_ids"]) == (["resolved"], ["resolved"])
    assert (summary["failed_ids"], summary["error_ids"]) == (["unresolved", "slow"], ["starved", "lost"])
    assert "conftest.py: configures the test runner" in graded.process.stderr
    assert (official["unresolved_ids"], official["error_ids"]) == (["starved", "unresolved"], ["lost", "slow"])
    assert (official["incomplete_ids"], official["failure_reasons"]["starved"]) == (["other"], "out_of_memory")


def test_logs_of_which_none_can_be_judged_are_bad_input(smith):
    (smith.folder / "logs" / ID).mkdir(parents=True)
    graded = grade(smith, [ROW], None, "--logs", "logs", expect=2)
    assert "test_output.txt" in graded.process.stderr
    assert graded.summary["error_ids"] == [ID]


def test_a_full_disk_is_no_unresolved_bug(smith):
    error = "OSError: [Errno 28] No space left on device"
    logs = {
        "full": f"{START}\nE   {error}: '/tmp/a'\nFAILED test_fix\n{END}\n",
        "quoted": f"+# {error}\n{START}\n    # {error}\nFAILED test_fix\n{END}\n",
        "expected": f"{START}\n{error}\nPASSED test_fix\n{END}\n",
    }
    folder = put_logs(smith.folder / "logs", logs)
    summary = grade(smith, [ROW | {"instance_id": name} for name in logs], None, "--logs", folder).summary
    assert [summary[f"{kind}_ids"] for kind in ("error", "failed", "passed")] == [["full"], ["quoted"], ["expected"]]
    assert "the disk was full" in summary["reasons"]["full"]


EMPTY = {"instance_id": ID, "model_name_or_path": "../m", "model_patch": None}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(EMPTY).encode(),
        json.dumps([EMPTY], indent=2).encode(),
        json.dumps({ID: EMPTY}).encode(),
        json.dumps({ID: {"model_patch": ""}}, indent=2).encode(),
        json.dumps({"task_id": ID, "solution": ""}).encode(),
        gzip.compress(b"\xef\xbb\xbf" + json.dumps(EMPTY).encode() + b"\r\n\r\n"),
    ],
    ids=["lines", "array", "map", "indented map", "a run's report", "gzip with a mark"],
)
def test_predictions_are_read_in_each_form(smith, content):
    (smith.folder / "given").write_bytes(content)
    graded = grade(smith, [ROW], "given")
    assert graded.official["empty_patch_ids"] == graded.summary["failed_ids"] == [ID]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"FAIL_TO_PASS": "[oops"}, "FAIL_TO_PASS: "),
        ({"FAIL_TO_PASS": []}, "FAIL_TO_PASS: is empty"),
        ({"PASS_TO_PASS": [7]}, "PASS_TO_PASS: "),
        ({"PASS_TO_PASS": None}, "PASS_TO_PASS: missing"),
        ({"version": 1.1}, "version: expected a string"),
        ({"instance_id": "../up"}, "instance_id: expected"),
        ({"instance_id": ID}, f"instance_id: {ID} comes twice"),
        ({"base_commit": "x; reboot"}, "base_commit: expected"),
        ({"test_patch": None}, "test_patch: missing"),
        ({"repo": "some/other"}, "eval_script: missing"),
        ({"log_parser": "parse_log_jest"}, "log_parser: "),
        ({"eval_type": "fail_only"}, "eval_type: "),
    ],
)
def test_a_bad_row_is_named_by_line_and_field_before_anything_is_done(smith, change, complaint):
    graded = grade(smith, [ROW, ROW | {"instance_id": "second"} | change], "gold", expect=2)
    assert f"rows.jsonl: line 2: {complaint}" in graded.process.stderr
    assert not graded.out.exists()


@pytest.mark.parametrize(
    ("rows", "flags", "complaint"),
    [
        ([EMPTY | {"instance_id": "other"}], (), "line 1: instance_id: other is not in the data"),
        ([EMPTY, EMPTY], (), f"line 2: instance_id: {ID} comes twice"),
        ([{"instance_id": ID, "patch": "x"}], (), "line 1: model_patch: missing"),
        ([EMPTY], ("--ids", "other"), "--ids: other is not in the data"),
        ([EMPTY], ("--logs", "."), "either --predictions or --logs"),
    ],
)
def test_bad_predictions_are_refused(smith, rows, flags, complaint):
    given = write_rows(smith.folder / "given.jsonl", rows)
    assert complaint in grade(smith, [ROW], given, *flags, expect=2).process.stderr


def test_an_image_that_cannot_be_had_is_no_unresolved_bug(smith):
    graded = grade(smith, [ROW], "gold", expect=3)
    assert f"nothing could be graded. {ID}: " in graded.process.stderr
    assert graded.summary["error_ids"] == graded.official["infra_failure_ids"] == [ID]
    assert graded.summary["failed_ids"] == graded.official["unresolved_ids"] == []
    assert "no-such-folder" in graded.summary["reasons"][ID]


def test_instances_that_need_the_network_are_named(smith):
    row = verified_rows()["psf__requests-1724"] | {"image": ROW["image"]}
    graded = grade(smith, [row], "gold")
    assert "psf__requests-1724: its tests call httpbin.org" in graded.process.stderr
    assert graded.summary["network_ids"] == graded.summary["skipped_ids"] == ["psf__requests-1724"]


def test_a_host_that_cannot_run_images_stops_before_any_pull(smith):
    graded = grade(smith, [ROW], "gold", prefix=NO_USER_NAMESPACES, expect=3)
    assert "user namespaces" in graded.process.stderr
    assert "no-such-folder" not in graded.process.stderr
    assert not graded.out.exists()
