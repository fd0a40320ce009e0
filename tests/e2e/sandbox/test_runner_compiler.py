"""The runner's shortcuts past a syntax tree must change nothing that the code can see."""

import importlib
import random
import warnings
from functools import partial

import pytest
from support.smith import BUILD

LINES = [
    *("x = 1", "x", "x + 1", "(x,", "2)", "(3)", "pass", "x; 5", "x = 2; x", "if x:", "    x += 1", "else:", "    x"),
    *("def f():", "    return 1 / 0", "f()", "@f", "x = \\", "x \\", "'''", "x = '''", "# x", "x  # \\", "", "\f", "_"),
    *("from __future__ import annotations", "y: unknown = 1", "yield", "await x", "x := 4", "*x, 1", "print", "é"),
]


@pytest.fixture
def runner(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "libexec/smith/python")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return lambda name: importlib.import_module(f"runner.{name}")


def outcome(compile_parts):
    variables = {"x": 7}
    try:
        for part in compile_parts():
            eval(part, variables)
    except SyntaxError as error:
        return error.msg, error.lineno
    except Exception as error:
        return type(error), error.__traceback__.tb_next.tb_lineno, variables["x"]
    return variables["x"]


def test_a_solution_means_what_it_does_in_a_file_with_a_tree_and_without(runner):
    compiler, choices = runner("compiler").Compiler, random.Random(1)
    ran = 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(10_000):
            ending = choices.choice(["\n", "\r\n", "\r"])
            source = ending.join(choices.choices(LINES, k=choices.randint(1, 4))) + choices.choice(["", ending])
            as_file = outcome(lambda source=source: [compile(source, "file", "exec", dont_inherit=True)])
            for passes in ((), (lambda _: None,)):
                assert outcome(partial(compiler(shows_steps=False).compile, source, "step", *passes)) == as_file, source
            ran += isinstance(as_file, int)
    assert ran > 500


def test_a_step_of_one_line_means_the_same_with_a_tree_and_without(runner):
    compiler = runner("compiler")

    def value_of(source, *passes):
        try:
            parts = compiler.Compiler().compile(source, "step", *passes)
            return "awaits" if any(map(compiler.awaits, parts)) else [eval(part, {"x": 7}) for part in parts][-1]
        except Exception as error:
            return repr(error)

    def result(source, *passes):
        """Two lines that are joined may draw a warning, as "(3)(3)" does. The code sees that too."""
        with warnings.catch_warnings(record=True, action="always") as caught:
            return value_of(source, *passes), {str(warning.message) for warning in caught}

    for first in (*LINES, " ", "\ufeff", "\0", "x\r", "'text'"):
        for second in LINES:
            assert result(first + second) == result(first + second, lambda _: None), first + second


@pytest.mark.parametrize("source", ["import os", "eval('1')", "f.__globals__", "\uff45val('1')"])
def test_the_static_check_is_not_skipped_for(smith, source):
    run = smith("sandbox", stdin=f"print('ran')\n{source}")
    assert (run.stdout, "Refused; nothing ran" in run.stderr) == ("", True)
