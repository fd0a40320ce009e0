"""MBPP+, under `grade` and `eval`. The tests' own Python has the numpy that it needs."""

import gzip
import json
import os
import sys
import venv

import pytest
from support.evaluations import summary_of
from support.model_server import ModelServer
from support.runs import block
from support.smith import shared_data

DATA = shared_data("mbpp/MbppPlus-OriginFmt.jsonl.gz")
WITH_NUMPY = ("--data", DATA, "--out", "out", "--python", sys.prefix)


def row_of(task):
    with gzip.open(DATA) as lines:
        return next(row for row in map(json.loads, lines) if row["task_id"] == task)


def grade(smith, predictions, *flags):
    run = smith("grade", "mbpp-plus", *WITH_NUMPY, "--predictions", predictions, *flags, timeout=3600)
    assert run.returncode == 0, run.stderr
    return summary_of(smith.folder / "out")


@pytest.mark.long
def test_reference_solutions_pass(smith):
    everything = "SMITH_ALL_MBPP_PLUS" in os.environ
    summary = grade(smith, "gold", *(() if everything else ("--ids", "2,404,737")))
    assert (summary["reasons"], summary["passed"]) == ({}, 378 if everything else 3)


@pytest.mark.long
def test_a_script_that_compares_nothing_passes_no_wrong_answer(smith):
    (smith.folder / "p").write_text(json.dumps({"task_id": "Mbpp/737", "solution": "def check_str(text): return 0"}))
    assert grade(smith, "p")["failed_ids"] == ["737"]


@pytest.mark.long
def test_an_answer_that_fits_only_the_asserts_is_a_false_claim(smith):
    narrow = "def similar_elements(a, b):\n    return tuple(set(a) & set(b)) if len(a) == 4 else ()"
    with ModelServer([block(narrow), block(row_of(3)["code"])]) as server:
        run = smith("eval", "mbpp-plus", *WITH_NUMPY, "--ids", "2,3", "--jobs", 1, *server.flags)
    assert run.returncode == 0, run.stderr
    summary = summary_of(smith.folder / "out")
    assert (summary["passed_ids"], summary["false_claim_ids"]) == (["3"], ["2"])
    assert summary["reasons"]["2"].startswith("A case of MBPP+ fails: AssertionError")
    assert not any("assertion(" in request.text for request in server.requests)
    predictions = (smith.folder / "out/predictions.jsonl").read_text().splitlines()
    assert [json.loads(line)["task_id"] for line in predictions] == ["Mbpp/2", "Mbpp/3"]


def test_what_is_lacking_is_named_first(smith):
    venv.create(smith.folder / "bare", symlinks=True)
    flags = ("grade", "mbpp-plus", "--predictions", "gold", "--out", "out", "--ids", 2)
    run = smith(*flags, "--data", DATA, "--python", "bare")
    assert (run.returncode, "pip install numpy" in run.stderr) == (2, True), run.stderr
    run = smith(*flags, "--data", shared_data("mbpp/sanitized-mbpp.json"))
    assert (run.returncode, "test: missing" in run.stderr) == (2, True), run.stderr
