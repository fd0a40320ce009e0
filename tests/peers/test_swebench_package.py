"""Our grader against the official `swebench` package. See scripts/check-swebench."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from support.images import swe_images  # noqa: F401
from support.model_server import ModelServer
from support.runs import block
from support.smith import Smith
from support.swebench import END, START, Graded, grade, put_logs, real_logs, verified_rows, write_rows, wrong_patch

PARSERS = [
    f"parse_log_{name}"
    for names in (
        "astroid astropy django flask marshmallow matplotlib pvlib pydicom pylint pytest pytest_options pytest_v2",
        "pyvista requests scikit seaborn sphinx sqlfluff sympy xarray",
    )
    for name in names.split()
]
STATUSES = [
    "PASSED",
    "PASSED",
    "FAILED",
    "ERROR",
    "SKIPPED",
    "XFAIL",
    "XPASS",
    "ERROR:",
    "FAIL:",
    "\x1b[32mPASSED\x1b[0m",
]
NAMES = [
    *(
        "test_a",
        "test_b (m.C)",
        "t.py::test_c",
        "t.py::d[x y]",
        "t.py::d[x z]",
        "t.py::d[x - y]",
        "e[/a/b]c",
        "e[//a/b]",
    ),
    *(
        "e[/*/b]",
        "f[MouseButton.LEFT]",
        "f[MouseButton.RIGHT-1]",
        "[3]",
        "[100%]",
        "g[é\u00a0\u2028h]",
        "]x[",
        "t.py:test_a",
    ),
    "Applying sites.0002_alter_domain_unique...test_no_migrations (m.C)",
    "--version is equivalent to version",
]
ENDINGS = [
    *("ok", "E", "F", "s", "... ok", "... OK", "...  OK", "... FAIL", "... ERROR", "... skipped 'why'", "...", "... x"),
    *("... Testing against Django installed in /x", "... Internal Server Error: /x/", "... Internal Server Error: /"),
    *("... System check identified no issues (0 silenced)", "(1 silenced).", "- boom - again", "[ 50%]", "____"),
]
NOISE = ["ok", "ok", "ok then", "", "____", "Killed", "no tests ran", "(0 silenced).", "[1m", START, "\0"]


def ask(verb, question, **options):
    command = [os.environ["SWEBENCH_PYTHON"], Path(__file__).with_name("ask_swebench.py"), verb]
    offline = {"PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    done = subprocess.run(command, input=json.dumps(question), env=offline, text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def made_up_log(chance):
    forms = [(STATUSES, NAMES), (STATUSES, NAMES, ENDINGS), (NAMES, STATUSES), (NAMES, STATUSES, ENDINGS)]
    forms += [(NAMES, ENDINGS)] * 4 + [(NOISE,)] * 3 + [(NOISE, NAMES, ENDINGS)]
    lines = []
    for _ in range(chance.choice([0, 1, 3, 10, 40])):
        gap = chance.choice([" "] * 12 + ["  ", "\t", "\u3000", "\x1f"])
        words = gap.join(map(chance.choice, chance.choice(forms)))
        lines.append(chance.choice([""] * 9 + [" "]) + words + chance.choice(["\n"] * 12 + ["\r\n", "\r", " \n"]))
    cut = chance.choice([0, 0, 0, 1, 3])
    ending = chance.choice(
        [f"{END}\n>>>>> Test Exit Code: {code}\n" for code in (0, 0, 0, 0, 1, -9)] + [f"{END}\n", ""]
    )
    return "".join([*lines[:cut], f"+ : '{START}'\n", *lines[cut:], ending])


def compare(smith, cases):
    """Each case is a parser and a log. Every id that the package finds in it, and more, is in both of its lists."""
    found = ask("ids", [[parser, log.replace("\r\n", "\n").replace("\r", "\n")] for parser, log in cases])
    pattern = verified_rows()["pallets__flask-5014"]
    rows = []
    for number, ((parser, _), ids) in enumerate(zip(cases, found, strict=True)):
        listed = [*ids, *NAMES, "t.py::d[x", "e[/", "f["]
        lists = {"FAIL_TO_PASS": listed, "PASS_TO_PASS": listed}
        rows.append(pattern | lists | {"instance_id": f"case-{number}", "log_parser": parser})
    logs = put_logs(smith.folder / "logs", {row["instance_id"]: log for row, (_, log) in zip(rows, cases, strict=True)})
    graded = grade(smith, rows, None, "--logs", logs)
    official = ask("reports", [[row, str(logs / row["instance_id"] / "test_output.txt")] for row in rows])
    for row, case in zip(rows, cases, strict=True):
        name = row["instance_id"]
        assert graded.report(name) == {name: official[name]}, case
    return [report["tests_status"] for report in official.values() if "tests_status" in report]


def test_every_parser_agrees_on_every_real_log(tmp_path):
    logs = [log.decode() for when in ("before", "after") for log in real_logs(when).values()]
    distinct = ["pytest", "pytest_options", "pytest_v2", "matplotlib", "seaborn", "sympy", "django"]
    assert len(compare(Smith(tmp_path), [(f"parse_log_{name}", log) for name in distinct for log in logs])) >= len(logs)


def test_every_parser_agrees_on_generated_logs(tmp_path):
    chance = random.Random(1)
    cases = [(parser, made_up_log(chance)) for parser in [*PARSERS, *["parse_log_django"] * 5] for _ in range(120)]
    judged = compare(Smith(tmp_path), cases)
    assert sum(bool(tests["FAIL_TO_PASS"]["success"]) for tests in judged) > len(cases) / 5


def test_derived_scripts_run_the_official_test_commands(tmp_path):
    """The script is written before its image is asked for, so there need be none."""
    rows = verified_rows()
    older = {"eval_script": None, "log_parser": None, "eval_type": None, "image": "oci:no-such-folder:latest"}
    graded = grade(Smith(tmp_path), [row | older for row in rows.values()], "gold", expect=3)
    assert len(rows) == 500
    for name, row in rows.items():
        ours = graded.file(name, "eval.sh").read_text()
        assert ours.split(START)[1].split("\n")[1] == row["eval_script"].split(START)[1].split("\n")[1]


def assert_same_summary(graded, predictions, rows, scratch):
    question = {"predictions": str(predictions), "rows": rows, "scratch": str(scratch)}
    assert ask("summary", question, cwd=graded.out) == graded.official


@pytest.fixture
def row(swe_images):  # noqa: F811
    return swe_images.row("django__django-11119")


def test_it_makes_our_summary_of_our_reports_and_our_reports_of_our_logs(tmp_path, row):
    patches = {"gold": row["patch"], "wrong": wrong_patch(row), "empty": None, "prose": "No patch.\n"}
    rows = [row | {"instance_id": name} for name in [*patches, "unanswered"]]
    graded = grade(Smith(tmp_path), rows, patches)
    assert graded.official["resolved_ids"] == ["gold"]
    assert_same_summary(graded, tmp_path / "predictions.jsonl", rows, tmp_path / "theirs")
    cases = [[each, str(graded.file(each["instance_id"], "test_output.txt"))] for each in rows[:2]]
    assert ask("reports", cases) == graded.report("gold") | graded.report("wrong")


def test_it_reads_the_predictions_of_an_evaluation(tmp_path, row):
    steps = [
        f"write_file('/tmp/fix', {row['patch']!r})\nprint(run_command('git apply /tmp/fix'))",
        "final_answer('done')",
    ]
    data = write_rows(tmp_path / "rows.jsonl", [row])
    with ModelServer([block(step) for step in steps]) as server:
        done = Smith(tmp_path)("eval", "swebench", "--data", data, "--out", "out", *server.flags, timeout=900)
    graded = Graded(done, tmp_path / "out")
    assert graded.official["resolved_ids"] == [row["instance_id"]], done.stderr
    assert_same_summary(graded, graded.out / "predictions.jsonl", [row], tmp_path / "theirs")
