"""HumanEval and HumanEval+: grading, the visible examples, and the files of the official packages."""

import gzip
import json

import pytest
from support.evaluations import command, runs_of, summary_of
from support.model_server import ModelServer
from support.own_tasks import write_rows
from support.runs import block
from support.smith import shared_data

PROMPT = '''from typing import List


def half(x):
    return x / 2


def halves(xs: List[int]) -> List[float]:
    """Halves each number.
    >>> halves([2])
    [1.0]
    halves([4, 6]) ==> [2, 3]
    halves([8]) => [5]
    halves(nothing) -> []
    """
'''
RIGHT = "    return [half(x) for x in xs]\n"
ROW = {
    "task_id": "HumanEval/0",
    "prompt": PROMPT,
    "entry_point": "halves",
    "canonical_solution": RIGHT,
    "test": "def check(candidate):\n    assert candidate([9001]) == [half(9001)]\n",
}


def grade(smith, rows, samples, benchmark="humaneval", code=0):
    write_rows(smith.folder / "data.jsonl", rows)
    write_rows(smith.folder / "samples.jsonl", [{"task_id": "HumanEval/0"} | sample for sample in samples])
    run = smith("grade", benchmark, "--data", "data.jsonl", "--predictions", "samples.jsonl", "--out", "graded")
    assert run.returncode == code, run.stderr
    return run.stderr if code else summary_of(smith.folder / "graded")


@pytest.mark.long
def test_every_reference_solution_passes_the_grader_and_the_visible_examples(smith):
    data = shared_data("humaneval/HumanEval.jsonl.gz")
    run = smith("grade", "humaneval", "--data", data, "--predictions", "gold", "--out", "gold")
    assert "164 of 164 passed" in run.stdout, run.stderr
    rows = [json.loads(line) for line in gzip.decompress(data.read_bytes()).splitlines()]

    def reference(request):
        [row] = [row for row in rows if row["prompt"].strip() in request.text]
        return block(row["prompt"] + row["canonical_solution"])

    with ModelServer(reference) as server:
        smith("eval", "humaneval", "--data", data, "--out", "out", "--max-steps", 1, *server.flags, timeout=600)
    summary = summary_of(smith.folder / "out")
    assert (summary["passed"], summary["stop_reasons"]) == (164, {"solved": 164})
    assert summary["visible_passed"] >= 130


def test_the_model_sees_the_prompt_and_is_tested_on_its_true_examples(smith):
    write_rows(smith.folder / "data.jsonl", [ROW])
    replies = [block("def halves(xs):\n    return [1.0]"), block("def halves(xs: List[int]):\n" + RIGHT)]
    with ModelServer(replies) as server:
        run = smith(*command(server, benchmark="humaneval"), "--ids", ROW["task_id"].split("/")[1])
    assert run.returncode == 0, run.stderr
    out = smith.folder / "out"
    assert (summary_of(out)["passed"], summary_of(out)["visible_passed"]) == (1, 1)
    assert PROMPT in server.requests[0].text
    assert "1 of 2 tests passed.\nassert halves([4, 6]) == [2, 3]" in server.requests[1].text
    [kept] = runs_of(out)
    assert "9001" not in server.requests[-1].text + json.dumps(kept.events)
    assert smith("replay", kept.path, "--trust").returncode == 0

    prediction = json.loads((out / "predictions.jsonl").read_text())
    for member in ("completion", "solution"):
        assert grade(smith, [ROW], [{member: prediction[member]}])["passed"] == 1
    assert "def half(" in prediction["solution"]


def test_samples_are_judged_as_one_program_with_their_test(smith):
    samples = [
        {"completion": RIGHT + "\nif __name__ == '__main__':\n    raise SystemError\n"},
        {"solution": "from __future__ import annotations\ndef halves(xs):\n    print(eval('xs'))\n" + RIGHT},
        {"completion": "    return xs\n"},
        {"completion": RIGHT + "\nimport sys\nsys.exit(0)\n"},
        {"completion": "    import os\n    os._exit(0)\n"},
        {"completion": "    input()\n" + RIGHT},
        {"completion": ""},
        {"solution": None},
    ]
    summary = grade(smith, [ROW], samples)
    assert (summary["passed_ids"], len(summary["failed_ids"])) == (["HumanEval/0#1", "HumanEval/0#2"], 6)
    assert summary["reasons"]["HumanEval/0#3"] == "AssertionError, at `assert candidate([9001]) == [half(9001)]`"
    assert "line 1: completion: missing" in grade(smith, [ROW], [{"answer": RIGHT}], code=2)
    assert "canonical_solution: not Python" in grade(smith, [ROW | {"prompt": " " + PROMPT}], samples, code=2)


def test_humaneval_plus_compares_with_the_reference_on_every_input(smith):
    row = ROW | {"base_input": [[[1]]], "plus_input": [[[3, 5]], [[10**30 + 1]], [[]]], "atol": 0}
    samples = [
        {"completion": "    return [x / 2 + 1e-8 if isinstance(x, int) else None for x in xs]\n"},
        {"completion": "    return [0.5]\n"},
        {"completion": "    return tuple(x / 2 for x in xs)\n"},
        {"solution": "def halves(xs):\n" + RIGHT},
        {"completion": "    while True:\n        try: pass\n        except: pass\n"},
    ]
    summary = grade(smith, [row], samples, "humaneval-plus")
    assert summary["passed_ids"] == ["HumanEval/0#1"]
    assert summary["reasons"]["HumanEval/0#2"] == "halves([3, 5]) gave [0.5], and not [1.5, 2.5]"
    assert summary["reasons"]["HumanEval/0#5"] == "It ran past its time limit."
    assert "Plain HumanEval" in grade(smith, [ROW], samples, "humaneval-plus", code=2)
    assert "canonical_solution raised" in grade(smith, [row | {"plus_input": [[7]]}], samples[:1], "humaneval-plus", 3)


def test_inputs_reach_the_solution_exactly(smith):
    inputs = [[10**400 + 1], [float("nan")], [float("-inf")], ['NaN " \\']]
    row = {"task_id": "HumanEval/0", "prompt": 'def show(x):\n    """Its text."""\n', "entry_point": "show"}
    row |= {"canonical_solution": "    return repr(x)\n", "base_input": [], "plus_input": inputs, "atol": 0}
    texts = [repr(value) for [value] in inputs]
    summary = grade(smith, [row], [{"completion": f"    return TEXTS.pop(0)\nTEXTS = {texts!r}\n"}], "humaneval-plus")
    assert summary["passed"] == 1


def test_any_root_of_a_polynomial_is_right(smith):
    row = {"task_id": "HumanEval/0", "prompt": 'def find_zero(xs):\n    """A root."""\n', "entry_point": "find_zero"}
    row |= {"canonical_solution": "    return 2.0\n", "base_input": [[[-4, 0, 1]]], "plus_input": [], "atol": 1e-4}
    samples = [{"completion": f"    return {root}\n"} for root in (-2, 0, "float('nan')")]
    assert grade(smith, [row], samples, "humaneval-plus")["passed_ids"] == ["HumanEval/0#1"]


def test_rows_of_humaneval_plus_with_a_ready_test_are_graded_by_it(smith):
    test = (
        "def _poly(xs, x):\n    return xs[0] + xs[1] * x\n"
        "def check(candidate):\n    inputs = [[[4, 2]]]\n    for inp in inputs:\n"
        "        assert _poly(*candidate(*inp), inp) <= 0.0001\n"
    )
    row = {"task_id": "HumanEval/0", "prompt": 'def find_zero(xs):\n    """A root."""\n', "entry_point": "find_zero"}
    samples = [{"completion": f"    return {root}\n"} for root in (-2, -3)]
    assert grade(smith, [row | {"test": test}], samples, "humaneval-plus")["passed_ids"] == ["HumanEval/0#1"]
