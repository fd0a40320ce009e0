"""Turns the examples in a docstring into asserts. Few of them are doctests, and some are wrong."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from runner.session import Session

# What stands between a call and its result, as in "f(1) ==> 2" and "f(1)  # returns 2".
_ARROW = re.compile(r"[ \t]*#?[ \t]*(==>|=>|->|➞|==|=|(should )?returns?)[ \t]*")
_LONGEST_RESULT = 4  # In lines.


def asserts(_session: Session, prompt: str, function: str, reference: str) -> list[str]:
    """Gives an assert for each example, but for those that the `reference` program, if there is one, does not pass."""
    docstring = prompt[prompt.rindex(f"def {function}") :].partition("\n")[2]
    found = dict.fromkeys(_assert_of(call, result) for call, result in _examples(docstring, function))
    if not reference:
        return list(found)
    variables: dict[str, Any] = {}
    exec(reference, variables)
    return [test for test in found if _holds(test, variables)]


def _examples(text: str, function: str) -> Iterator[tuple[str, object]]:
    for start in re.finditer(rf"\b{re.escape(function)}\(", text):
        call, rest = _leading_call(text[start.start() :])
        if not call:
            continue
        if arrow := _ARROW.match(rest):
            lines = rest[arrow.end() :].split("\n")
        elif text[: start.start()].rstrip().endswith(">>>") and not rest.partition("\n")[0].strip():
            lines = rest.split("\n")[1:]
        else:
            continue
        for result in _results(lines):
            yield call, result
            break


def _leading_call(text: str) -> tuple[str, str]:
    """Gives the call that starts `text` if its arguments are literals, and what follows it."""
    for bracket in re.finditer(r"\)", text):
        try:
            call = ast.parse(text[: bracket.end()], mode="eval").body
        except (SyntaxError, ValueError):
            continue
        if isinstance(call, ast.Call) and all(map(_is_literal, [*call.args, *(each.value for each in call.keywords)])):
            return ast.unparse(call), text[bracket.end() :]
        break
    return "", ""


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


def _results(lines: list[str]) -> Iterator[object]:
    """The values that the start of `lines` could stand for, the likeliest first."""
    first = lines[0].strip().removesuffix(".") if lines else ""
    texts = [first, {"true": "True", "false": "False"}.get(first, ""), first.rpartition(" = ")[2]]
    texts += [first.partition(" (")[0], *("\n".join(lines[:count]) for count in range(2, _LONGEST_RESULT + 1))]
    for text in texts if first else []:
        try:
            yield ast.literal_eval(text.strip())
        except (SyntaxError, ValueError, TypeError):
            continue


def _assert_of(call: str, result: object) -> str:
    # A right answer may round in another order.
    return f"assert abs({call} - {result!r}) < 1e-6" if isinstance(result, float) else f"assert {call} == {result!r}"


def _holds(test: str, variables: dict[str, Any]) -> bool:
    try:
        exec(test, variables)
    except Exception:
        return False
    return True
