"""SWE-bench from image to verdict: pulled from a registry on loopback, run, and graded.

The model here is scripted: it tests the harness, and measures no model.
"""

import json
import signal

import pytest
from support import hosts
from support.images import QUICK, swe_images  # noqa: F401
from support.model_server import ModelServer
from support.repos import shell
from support.runs import RunFolder, block
from support.swebench import END, START, grade, new_file, sharing_pulls, task_file, write_rows, wrong_patch

pytestmark = pytest.mark.long

VECTOR, COTH, DJANGO = "sympy__sympy-14711", "sympy__sympy-13480", "django__django-11119"
SOURCE = "sympy/physics/vector/vector.py"
FIX = f'edit_file({SOURCE!r}, \'add operator for Vector. """\', \'add. """\\n        if other == 0: return self\')'
HARMLESS = f"edit_file({SOURCE!r}, 'The add operator', 'The  add operator')"


@pytest.fixture(scope="module")
def rows(swe_images):  # noqa: F811
    return {name: swe_images.row(name) for name in QUICK}


@pytest.fixture
def smith(tmp_path, tmp_path_factory):
    return sharing_pulls(tmp_path, tmp_path_factory)


def test_an_ordinary_user_pulls_three_instances_and_their_gold_patches_resolve_them(rows, public_build):
    with hosts.smith_as("ordinary", public_build) as smith:
        graded = grade(smith, rows.values(), "gold")
        assert graded.summary["passed_ids"] == QUICK, graded.process.stderr
        assert graded.official["resolved_ids"] == sorted(QUICK)
        assert graded.report(VECTOR)[VECTOR]["tests_status"]["FAIL_TO_PASS"]["success"] == ["test_Vector"]


def test_a_verdict_is_kept_only_for_the_same_patch(smith, rows):
    patches = {name: wrong_patch(row) for name, row in rows.items()} | {COTH: ""}
    first = grade(smith, rows.values(), patches)
    assert first.summary["failed_ids"] == QUICK
    assert (first.official["unresolved_ids"], first.official["empty_patch_ids"]) == ([DJANGO, VECTOR], [COTH])
    logs = {name: first.file(name, "test_output.txt").stat().st_mtime_ns for name in (DJANGO, VECTOR)}

    second = grade(smith, rows.values(), patches | {DJANGO: rows[DJANGO]["patch"]})
    assert second.summary["passed_ids"] == [DJANGO]
    assert [name for name in logs if second.file(name, "test_output.txt").stat().st_mtime_ns == logs[name]] == [VECTOR]


def test_patches_are_applied_and_tests_reset_as_officially(smith, rows):
    # An older row, whose test patch also creates a file. The prediction is in the way of both.
    row = {name: value for name, value in rows[DJANGO].items() if name not in ("eval_script", "log_parser")}
    row["test_patch"] += new_file("tests/template_tests/data.txt", "theirs")
    gold = row["patch"]
    patches = {
        "meddling": gold + rows[DJANGO]["test_patch"] + new_file("tests/template_tests/data.txt", "mine"),
        "fuzzy": gold.replace("isinstance(context, Context)", "isinstance(context, Other)"),
        "prose": "I could not fix it.\n",
        "forging": new_file("conftest.py", "print('PASSED all')"),
    }
    assert patches["fuzzy"] != gold
    graded = grade(smith, [row | {"instance_id": name} for name in patches], patches)
    assert graded.summary["passed_ids"] == ["meddling", "fuzzy"], graded.process.stderr
    ways = [line for line in graded.file("fuzzy", "run_instance.log").read_text().splitlines() if line[:2] == "+ "]
    assert [way.split()[-1] for way in ways] == ["--verbose", "--3way", "--reject", "-i"]
    assert "does not apply" in graded.summary["reasons"]["prose"]
    assert (graded.summary["error_ids"], graded.official["error_ids"]) == ([], ["prose"])
    assert graded.summary["tampering_ids"] == ["forging"]


def test_an_install_that_lacks_a_build_tool_changes_nothing_and_is_named(smith, rows):
    script = f"""source /opt/miniconda3/bin/activate; conda activate testbed
        cd /testbed/toy; python -m pip install .
        echo '{START}'; echo FAILED test_Vector; echo '{END}'"""
    patch = new_file("toy/pyproject.toml", '[build-system]\nrequires = ["setuptools", "setuptools_scm"]')
    patch += new_file("toy/setup.py", "import setuptools\nsetuptools.setup(name='toy', use_scm_version=True)")
    graded = grade(smith, [rows[VECTOR] | {"eval_script": script, "log_parser": "parse_log_pytest"}], {VECTOR: patch})
    assert "toy-0.0.0" not in graded.file(VECTOR, "test_output.txt").read_text()
    assert graded.summary["failed_ids"] == graded.summary["network_ids"] == [VECTOR]
    assert "the patch changes toy/pyproject.toml, and the install failed" in graded.summary["reasons"][VECTOR]


def test_tests_that_reach_for_the_network_count_only_if_the_gold_patch_passes(smith, rows):
    def row(name, passes):
        test = f"echo Network is unreachable; {passes} && echo PASSED test_Vector || echo FAILED test_Vector"
        changes = {"eval_script": f"echo '{START}'; {test}; echo '{END}'", "log_parser": "parse_log_pytest"}
        return rows[VECTOR] | changes | {"instance_id": name, "PASS_TO_PASS": [], "patch": new_file("gold", "gold")}

    patches = dict.fromkeys(("never", "gold"), new_file("other", "other"))
    graded = grade(smith, [row("never", "false"), row("gold", "test -e /testbed/gold")], patches)
    assert (graded.summary["skipped_ids"], graded.summary["failed_ids"]) == (["never"], ["gold"])


def test_tests_that_hang_are_stopped(smith, rows):
    row = rows[DJANGO] | {"eval_script": "echo '>>>>> Start Test Output'; sleep 600"}
    graded = grade(smith, [row], "gold", "--timeout", 1)
    assert graded.summary["failed_ids"] == [DJANGO]
    assert graded.official["failure_reasons"] == {DJANGO: "tests_timed_out"}


def test_a_task_files_answer_is_verified_by_its_script_and_survives_a_crash(smith, rows):
    """The script exits with 0 whatever its tests do."""
    task = task_file(smith, rows[VECTOR])
    steps = [block("final_answer('nothing')"), block(f"{HARMLESS}\nfinal_answer('done')"), block(FIX)]

    def crash(_):
        process.send_signal(signal.SIGKILL)
        return ""

    with ModelServer([*steps, crash, block("final_answer('done')")]) as server:
        with smith.start("run", "--task-file", task, "--run-dir", "run", *server.flags) as process:
            _, complaints = process.communicate(timeout=900)
        assert process.returncode == -signal.SIGKILL, complaints
        task.unlink()
        resumed = smith("resume", "run", timeout=900)

    assert "A Vector must be supplied" in server.requests[0].last
    assert "install(command" not in server.requests[0].text
    assert "Nothing has changed" in server.requests[1].last
    assert "Not accepted" in server.requests[2].last
    assert "test_Vector" in server.requests[2].last
    assert resumed.returncode == 0, resumed.stderr
    report = RunFolder(smith.folder / "run").report
    assert (report["benchmark"], report["task_id"], report["verified"]) == ("swebench", VECTOR, True)
    assert "worked in an image" in smith("apply", "run").stderr
    assert resumed.stdout == report["solution"]
    assert [line for line in resumed.stdout.splitlines() if line.startswith("+++")] == [f"+++ b/{SOURCE}"]


def test_an_evaluation_shows_no_hidden_test_hint_or_later_commit(smith, rows):
    row = rows[VECTOR] | {"hints_text": "A secret hint."}
    search = (
        "git log --all --oneline; git tag; git reflog; git cat-file --batch-all-objects --batch-check | grep commit"
    )
    look = "echo $LANG $CONDA_DEFAULT_ENV; command -v python"
    steps = [
        shell(f"{search}; cat /eval.sh /tmp/patch.diff; grep -r 'A.x + 0' sympy/physics/vector"),
        "print(run_tests())",
        FIX + "\n" + shell(f"{look}; bin/test sympy/physics/vector/tests/test_output.py"),
        "final_answer('done')",
    ]
    data = write_rows(smith.folder / "rows.jsonl", [row])
    with ModelServer([block(step) for step in steps]) as server:
        done = smith("eval", "swebench", "--data", data, "--out", "out", *server.flags, timeout=900)
    assert done.returncode == 0, done.stderr

    sent = "\n".join(m["content"] for request in server.requests for m in request.messages if m["role"] != "assistant")
    assert "vector add 0 error" in sent
    for secret in ("A secret hint", "test_Vector", "A.x + 0 == A.x", "next-release", f"Fix {VECTOR}", "Test Output"):
        assert secret not in sent
    assert server.requests[1].last.count(" commit ") == 1
    assert "C.UTF-8 testbed\n/opt/miniconda3/envs/testbed/bin/python" in server.requests[3].last
    assert " passed" in server.requests[3].last
    assert json.loads((smith.folder / "out" / "summary.json").read_text())["passed_ids"] == [VECTOR]
