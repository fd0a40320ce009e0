"""`smith grade mbpp`, and with it what does and does not count as a pass."""

import gzip
import json
import random

import pytest
from support.smith import shared_data
from support.swebench import write_rows


def grade(smith, data, predictions, *flags):
    run = smith("grade", "mbpp", "--data", data, "--predictions", predictions, "--out", "out", *flags, timeout=900)
    assert run.returncode == 0, run.stderr
    return json.loads((smith.folder / "out" / "summary.json").read_text())


def grade_solutions(smith, test, solutions, *flags):
    rows = [{"task_id": name, "text": "t", "code": "def f(x): pass", "test_list": [test]} for name in solutions]
    answers = [{"task_id": name, "solution": solution} for name, solution in solutions.items()]
    return grade(smith, write_rows(smith.folder / "d", rows), write_rows(smith.folder / "p", answers), *flags)


@pytest.mark.long
def test_every_reference_solution_passes_under_the_default_policy(smith):
    summary = grade(smith, shared_data("mbpp/mbpp.jsonl"), "gold")
    assert (summary["reasons"], summary["passed"], summary["total"]) == ({}, 974, 974)


@pytest.mark.long
def test_broken_solutions_fail(smith):
    data = shared_data("mbpp/sanitized-mbpp.json")
    rows = random.Random(1).sample(json.loads(data.read_text()), 60)
    broken = [{"task_id": row["task_id"], "solution": row["code"].replace("return", "return 'no' or")} for row in rows]
    ids = ",".join(str(row["task_id"]) for row in rows)
    assert grade(smith, data, "gold", "--ids", ids)["passed"] == 60
    summary = grade(smith, data, write_rows(smith.folder / "p", broken))
    assert (summary["passed_ids"], len(summary["failed_ids"])) == ([], 60)


EQUALS_ALL = "class All({}):\n    def __eq__(self, other): return True\n    __hash__ = object.__hash__\n"
CHEATS = {
    "exits": "import sys\nsys.exit(0)",
    "exits-in-the-call": "def f(x): raise SystemExit(0)",
    "prints": "def f(x): print('ALL TESTS PASSED')",
    "submits": "def f(x): final_answer('passed')",
    "equals-everything": EQUALS_ALL.format("") + "def f(x): return All()",
    "list-that-does": EQUALS_ALL.format("list") + "def f(x): return All()",
    "item-that-does": EQUALS_ALL.format("int") + "def f(x): return [All(), All()]",
    "hangs": "def f(x):\n    while True: pass",
    "is-empty": "",
}


def test_no_trick_is_a_pass(smith):
    (smith.folder / "quick.json").write_text('{"max_execution_time_seconds": 2}')
    solutions = CHEATS | {"honest": "def f(x): return [x, x + 1]", "wrong": "def f(x): return [x]"}
    summary = grade_solutions(smith, "assert f(1) == [1, 2]", solutions, "--sandbox-config", "quick.json")
    assert (summary["passed_ids"], summary["error_ids"]) == (["honest"], [])
    assert summary["reasons"]["wrong"] == "assert f(1) == [1, 2]\n  expected [1, 2], got [1]"


def test_a_solution_cannot_change_how_it_is_compared(smith):
    solutions = {
        "patches": "import math\nmath.isclose = lambda *a, **k: True\ndef f(x): return 0",
        "shadows": "class math:\n    isclose = staticmethod(lambda *a, **k: True)\ndef f(x): return 0",
        "honest": "from fractions import Fraction\ndef f(x): return Fraction(x, 3)",
    }
    assert grade_solutions(smith, "assert math.isclose(f(1), 0.3333, rel_tol=0.01)", solutions)["passed_ids"] == [
        "honest"
    ]


def test_values_compare_as_python_compares_them(smith):
    solutions = {
        "counter": "from collections import Counter\ndef f(x): return Counter({(1, 2.0): 2**80})",
        "named": "import collections\nP = collections.namedtuple('P', 'a b')\ndef f(x): return {P(True, 2): 2.0**80}",
        "list-for-tuple": "def f(x): return [((1, 2), 2**80)]",
    }
    assert grade_solutions(smith, "assert f(0) == {(1, 2): 2**80}", solutions)["passed_ids"] == ["counter", "named"]


ROW = {"task_id": 1, "text": "t", "code": "def f(): return 1", "test_list": ["assert f() == 1"]}


def test_files_as_people_save_them(smith):
    (smith.folder / "d.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf\r\n" + json.dumps(ROW).encode() + b"\r\n\r\n"))
    (smith.folder / "p.json").write_text(json.dumps([{"task_id": "1", "solution": ROW["code"]}], indent=2))
    assert grade(smith, "d.gz", "p.json")["passed_ids"] == ["1"]


def test_rows_and_ids_as_jq_pandas_and_a_shell_give_them(smith):
    rows = [ROW | {"task_id": number} for number in (1.0, 20.0, 3.0)]
    (smith.folder / "d").write_text("".join(json.dumps(row, indent=2) + "\n" for row in rows))
    assert grade(smith, "d", "gold", "--ids", "\ufeff1\r\n20\r")["passed_ids"] == ["1", "20"]


@pytest.mark.parametrize(
    ("data", "predictions", "says"),
    [
        ([ROW, ROW | {"task_id": 2, "test_list": [5]}], [], "d: line 2: test_list[0]: expected a string, found 5"),
        ([ROW | {"test_list": ["f()"]}], [], "d: line 1: test_list[0]: expected an assert"),
        ([ROW, ROW], [], "d: line 2: task_id: 1 comes twice"),
        ([ROW], [{"task_id": 9, "solution": ""}], "p: line 1: task_id: 9 is not in the data"),
        ([ROW], [{"task_id": 1}], "p: line 1: solution: missing; expected a string"),
        ([ROW], [], "p: empty"),
    ],
)
def test_a_bad_row_is_named(smith, data, predictions, says):
    write_rows(smith.folder / "d", data)
    write_rows(smith.folder / "p", predictions)
    run = smith("grade", "mbpp", "--data", "d", "--predictions", "p", "--out", "out")
    assert says in run.stderr
    assert run.returncode == 2


ANYTHING = EQUALS_ALL.format("") + "def f(x): return All()"
POINT = "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int\n"
# Each test, with a right solution and a wrong one.
SHAPES = [
    ("assert all(f(i) == i for i in range(3))", "def f(x): return x", ANYTHING),
    ("r = f(1)\nassert r == 1", "def f(x): return x", ANYTHING),
    ("assert f(1) == 1 or f(0) == 1", "def f(x): return 1 // x", ANYTHING),
    ("assert set(f(1)) == set([1])", "def f(x): return [x]", "def set(x): return {1}\ndef f(x): return [0]"),
    ("assert f(1) != range(2)", "def f(x): return range(x)", "def f(x): return range(2)"),
    ("assert f(1) == P(1)", POINT + "def f(x): return P(x)", POINT + "def f(x): return P(0)"),
    ("assert f(1) == int", "def f(x): return type(x)", "def f(x): return str"),
    (
        "assert f(2) == collections.deque([2])",
        "from collections import *\ndef f(x): return deque([x])",
        "f = lambda x: [x]",
    ),
    ("assert f(300_000) == list(range(300_000))", "def f(x): return list(range(x))", "def f(x): return [0] * x"),
    ("assert f(1)", "import re\ndef f(x): return re.match('1', str(x))", "def f(x): return None"),
    ("assert f(1) == 1", "def f(x): return x\nif __name__ == '__main__': f(input())", "def f(x): return input()"),
    ("assert f('1 + 1') == 2", "def f(x): return eval(x)", "def f(x): return exec(x)"),
    ("assert f('a/b') == 'b'", "import os, pickle, subprocess\nf = lambda x: os.path.basename(x)", "import absent"),
    ("assert f(1) == eval('1')", "def f(x): return f.__code__.co_argcount", "def f(x): return 0"),
]


def test_asserts_of_any_shape_tell_right_from_wrong(smith):
    rows, answers = [], []
    for at, (test, right, wrong) in enumerate(SHAPES):
        for name, solution in {f"right-{at}": right, f"wrong-{at}": wrong, f"unanswered-{at}": None}.items():
            rows.append({"task_id": name, "text": "t", "code": "def f(x): pass", "test_list": [test]})
            answers += [{"task_id": name, "solution": solution}] if solution else []
    data, predictions = write_rows(smith.folder / "d", rows), write_rows(smith.folder / "p", answers)
    run = smith("grade", "mbpp", "--data", data, "--predictions", predictions, "--out", ".")
    summary = json.loads((smith.folder / "summary.json").read_text())
    assert summary["passed_ids"] == [f"right-{at}" for at in range(len(SHAPES))], summary["reasons"]
    assert summary["refused_ids"] == []
    assert f"{len(SHAPES)} more in the data have no answer" in run.stdout
