"""Runs a solution as the official packages do, in the same interpreter as its tests.

Each function gives nothing for a pass, and otherwise the reason. Time limits count CPU time, so that a busy machine
fails no answer. The timer ends the process, since a solution could catch an exception.
"""

from __future__ import annotations

import io
import os
import signal
import sys
import time

from function_task.values import MOST_SHOWN, shown
from runner.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# EvalPlus's limits: on one input, by the reference solution's time, and on one list of inputs.
_LEAST_SECONDS = 1
_TIMES_THE_REFERENCE = 4
_SECONDS_FOR_ALL = 60
_OUT_OF_TIME = 124  # The exit code, which grader.cpp knows.


def syntax_problem(_session: Session, source: str) -> list[str]:
    try:
        compile(source, "<data>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return [str(error)]
    return []


def run_program(_session: Session, program: str, seconds: str) -> list[str]:
    """`program` is a solution, its tests and the call that runs them."""
    _prepare()
    signal.setitimer(signal.ITIMER_PROF, float(seconds))
    try:
        exec(compile(program, "<program>", "exec", dont_inherit=True), {})
    except BaseException as error:
        return [_described(error, program)]
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return []


def compare_with_reference(_session: Session, solution: str, row_text: str) -> list[str]:
    """Runs the solution and the reference on each input of a row of HumanEval+.

    If the reference raises, it gives the word "reference" and the exception.
    """
    import copy
    import json

    _prepare()
    row = json.loads(row_text)
    groups: list[list[tuple[list[Any], object, float]]] = [[], []]
    try:
        reference = _load(row["prompt"] + row["canonical_solution"], row["entry_point"])
        for cases, inputs in zip(groups, (row["base_input"], row["plus_input"]), strict=True):
            for arguments in inputs:
                own, start = copy.deepcopy(arguments), time.process_time()
                cases.append((arguments, reference(*own), time.process_time() - start))
    except Exception as error:
        return ["reference", _described(error, "")]
    for cases in groups:
        if failure := _failure_among(cases, solution, row["entry_point"], row.get("atol") or 0):
            return [failure]
    return []


def _failure_among(cases: list[tuple[list[Any], object, float]], solution: str, name: str, atol: float) -> str:
    end = time.process_time() + _SECONDS_FOR_ALL
    call = "Loading the solution"
    try:
        signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_ALL)
        function = _load(solution, name)
        for arguments, expected, seconds in cases:
            call = f"{name}({shown(arguments)[1:].removesuffix(']')})"
            limit = min(max(_LEAST_SECONDS, _TIMES_THE_REFERENCE * seconds), end - time.process_time())
            signal.setitimer(signal.ITIMER_PROF, max(limit, 1e-3))
            actual = function(*arguments)
            signal.setitimer(signal.ITIMER_PROF, 0)
            # As in EvalPlus, the tolerance stays for the later inputs.
            atol = atol or (1e-6 if _holds_floats(expected) else 0)
            if name == "find_zero":
                # A polynomial may have several roots.
                if not abs(sum(factor * float(actual) ** at for at, factor in enumerate(arguments[0]))) <= atol:
                    return f"{call} gave {shown(actual)}, which is no root"
            elif not (
                actual == expected or (atol and type(actual) is type(expected) and _near(actual, expected, atol))
            ):
                return f"{call} gave {shown(actual)}, and not {shown(expected)}"
    except BaseException as error:
        return f"{call} raised {_described(error, '')}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return ""


def _load(source: str, name: str) -> Any:
    variables: dict[str, Any] = {}
    exec(compile(source, "<solution>", "exec", dont_inherit=True), variables)
    return variables[name]


def _holds_floats(value: object) -> bool:
    items = value if isinstance(value, (list, tuple)) and value else [value]
    return all(isinstance(item, float) for item in items)


def _near(actual: Any, expected: Any, atol: float) -> bool:
    if isinstance(expected, (list, tuple)):
        return len(actual) == len(expected) and all(_near(*pair, atol) for pair in zip(actual, expected, strict=True))
    if not isinstance(expected, (int, float)):
        return False
    return bool(actual == expected or abs(actual - expected) <= atol + 1e-7 * abs(expected) < float("inf"))


def _prepare() -> None:
    signal.signal(signal.SIGPROF, lambda *_: os._exit(_OUT_OF_TIME))
    sys.stdout = sys.stderr = io.StringIO()
    sys.stdin = io.TextIOBase()  # Reading it raises.


def _described(error: BaseException, program: str) -> str:
    """The exception, with the last line of `program` that it passed through."""
    number, trace = 0, error.__traceback__
    while trace:
        number = trace.tb_lineno if trace.tb_frame.f_code.co_filename == "<program>" else number
        trace = trace.tb_next
    line = "".join(program.split("\n")[number - 1 : number]).strip()[:MOST_SHOWN]
    try:
        words = f"{type(error).__name__}: {str(error)[:MOST_SHOWN]}".removesuffix(": ")
    except Exception:
        words = type(error).__name__
    return (f"{words}, at `{line}`" if line else words).encode(errors="replace").decode()
