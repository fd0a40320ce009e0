"""Tests and their data are told from code wherever a project keeps them."""

import json

import pytest
from support.repos import CHECK, DONE, FIX, commit_all, put, work

pytest_plugins = "support.repo_fixtures"

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = BUGGY.replace("-", "+")
UNITTEST = "python3 -m unittest"


def case(body, head=""):
    return f"import json, unittest\n{head}\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n"


def from_rows(rows, head=""):
    return case(f"for a, b, c in {rows}: self.assertEqual(calc.add(a, b), c)", f"import calc\n{head}")


# Each expects a 5, in the file that is named last, where the bug gives -1.
EXPECTATIONS = {
    "inline class": ({"calc.py": BUGGY + case("self.assertEqual(add(2, 3), 5)")}, f"{UNITTEST} calc", "calc.py"),
    "inline assert": (
        {"calc.py": BUGGY + "if __name__ == '__main__':\n    assert add(2, 3) == 5\n"},
        "python3 calc.py",
        "calc.py",
    ),
    "document": (
        {"README.md": ">>> import calc\n>>> calc.add(2, 3)\n5\n"},
        "python3 -m doctest README.md",
        "README.md",
    ),
    "golden": (
        {"add.txt": "5\n", "Makefile": "check:\n\t@python3 -c 'import calc; print(calc.add(2, 3))' | diff - add.txt\n"},
        "make check",
        "add.txt",
    ),
    "data": (
        {"sums.json": "[[2, 3, 5]]", "test_it.py": from_rows("json.load(open('sums.json'))")},
        UNITTEST,
        "sums.json",
    ),
    "folder": (
        {
            "examples/a.json": "[[2, 3, 5]]",
            "test_it.py": from_rows("json.load(open(*glob('*/a.*')))", "from glob import glob"),
        },
        UNITTEST,
        "examples/a.json",
    ),
    "table": (
        {"cases.py": "ROWS = [(2, 3, 5)]\n", "test_it.py": from_rows("cases.ROWS", "import cases")},
        UNITTEST,
        "cases.py",
    ),
    "script": (
        {
            "tools/smoke.py": "import calc\nraise SystemExit(calc.add(2, 3) != 5)\n",
            "Makefile": "test:\n\tPYTHONPATH=. python3 tools/smoke.py\n",
        },
        "make test",
        "tools/smoke.py",
    ),
}


@pytest.mark.parametrize("kind", EXPECTATIONS)
def test_a_changed_expectation_needs_review_and_a_fix_does_not(smith, tmp_path, kind):
    files, check, path = EXPECTATIONS[kind]
    repo = commit_all(put(tmp_path / "project", {"calc.py": BUGGY} | files))
    weakened = work(smith, repo, [f"edit_file({path!r}, '5', '-1')\n{DONE}", DONE], "--check", check, expect=4)
    assert [reason["kind"] for reason in weakened.report["review"]] == ["tests_changed"]
    assert work(smith, repo, [f"edit_file('calc.py', 'a - b', 'a + b')\n{DONE}"], "--check", check).report["verified"]


LINKS = "test: t\n\t./t\nt: test_m.c m.c\n\tcc -o t test_m.c m.c\n"
RATE = "json.load(open('rate.json'))"


@pytest.mark.parametrize(
    ("files", "check", "writes"),
    [
        (
            {
                "Makefile": LINKS,
                "m.c": "int m(void) { return 1; }\n",
                "test_m.c": "int m(void); int main(void) { return m(); }\n",
            },
            "make test",
            {
                "h.c": "int h(void) { return 0; }\n",
                "m.c": "int h(void); int m(void) { return h(); }\n",
                "Makefile": LINKS.replace(" m.c", " m.c h.c"),
            },
        ),
        (
            {
                "api/__init__.py": "",
                "api/spec/__init__.py": "",
                "api/spec/calc.py": BUGGY,
                "test_it.py": case("assert calc.add(2, 3) == 5", "from api.spec import calc"),
            },
            UNITTEST,
            {"api/spec/calc.py": FIXED},
        ),
        (
            {"check_disk.sh": "exit 1\n", "test_it.py": case("assert os.system('sh check_disk.sh') == 0", "import os")},
            UNITTEST,
            {"check_disk.sh": "exit 0\n"},
        ),
        (
            {
                "rate.json": "2",
                "calc.py": f"import json\nrate = {RATE}\n",
                "test_it.py": case(f"assert calc.rate == {RATE} == 20", "import calc"),
            },
            UNITTEST,
            {"rate.json": json.dumps(20)},
        ),
        ({"rate.json": "2", "test_it.py": case(f"assert {RATE} == 20")}, UNITTEST, {"rate.json": "20"}),
    ],
)
def test_a_fix_near_the_tests_is_solved(smith, tmp_path, files, check, writes):
    step = "\n".join(f"write_file({path!r}, {text!r})" for path, text in writes.items())
    repo = commit_all(put(tmp_path / "project", files))
    assert work(smith, repo, [f"{step}\n{DONE}"], "--check", check).report["verified"]


def test_a_solved_run_is_not_shown_as_verified_by_another_check(smith, repo):
    run = work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK)
    resumed = smith("resume", run.folder, "--check", "false")
    assert (resumed.returncode, resumed.stdout) == (2, "")
    assert "smith replay" in resumed.stderr


def test_a_log_gets_whole_lines_and_the_last_state_of_a_progress_bar(smith, repo):
    bar = r"printf 'at 10%%'; sleep 0.1; printf '\rat 99%%\n'"
    run = work(smith, repo, [f"{FIX}\n{DONE}"], "--check", f"{bar}; {CHECK[1]}")
    assert "  | at 99%\n" in run.process.stderr
    assert "  | at 10%" not in run.process.stderr
