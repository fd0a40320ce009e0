"""Splits an assert into probes for the subject and a comparison, and makes that comparison."""

from __future__ import annotations

import builtins

from function_task.subject import PLAIN
from function_task.values import rebuild, shown
from runner.session import Session
from runner.syntax import Source, children, parse, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from typing import Any
else:
    import _ast as ast

# Published task files use these without declaring them.
_UNDECLARED_MODULES = ("math", "sys", "cmath", "re", "collections", "itertools")


def preamble(_session: Session, imports: str, *tests: str) -> list[str]:
    """Gives every import that the tests need."""
    suspects = [test for test in tests if any(module in test for module in _UNDECLARED_MODULES)]
    used = {
        node.value.id for test in suspects for node in _attributes_of_names(test) if isinstance(node.value, ast.Name)
    }
    return ["\n".join([imports, *(f"import {module}" for module in _UNDECLARED_MODULES if module in used)])]


def syntax_problem(_session: Session, source: str) -> list[str]:
    try:
        parse(source.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return [str(getattr(error, "msg", error))]
    return []


def split(session: Session, test: str, imports: str, function: str) -> list[str]:
    """Gives the condition that is left for the judge, and then the probes: what only the solution can evaluate."""
    tree, source = parse(test.strip()), Source(test.strip())
    match tree.body:
        case [ast.Assert(test=condition)] | [ast.Expr(value=ast.Compare() as condition)]:
            probes = _Splitter(_imported(session, imports), function).probes_in(condition)
            left = source.text_of(condition, {probe: f" _probe_{at} " for at, probe in enumerate(probes)})
            return [f"({left})", *(_made_plain(probe) or f"({source.text_of(probe)})" for probe in probes)]
    return ["", f"{_made_plain(tree) or test.strip()}\nNone"]  # No single assert: it passes if it runs.


def failure(session: Session, condition: str, imports: str, *values: str) -> list[str]:
    """Gives nothing if `condition` holds with these values of its probes, and otherwise what was wrong."""
    if not condition:
        return []
    found = [rebuild(value) for value in values]
    variables = _imported(session, imports) | {f"_probe_{at}": value for at, value in enumerate(found)}
    try:
        if session.evaluate(condition, variables):
            return []
        match parse(condition).body:
            case [ast.Expr(value=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]))]:
                sides = [f"({Source(condition).text_of(side)})" for side in (left, right)]
                sides = sides if "_probe_" in sides[0] else sides[::-1]
                actual, expected = (shown(session.evaluate(side, variables)) for side in sides)
                return [f"expected {expected}, got {actual}"]
    except (TypeError, ValueError, ArithmeticError, LookupError):
        pass  # As in math.isclose(None, 1): the value is of the wrong kind.
    return ["got " + " and ".join(map(shown, found)) if found else "it is false"]


def _imported(session: Session, imports: str) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    if imports.strip():
        session.evaluate(imports, variables)
    return variables


class _Splitter:
    def __init__(self, imported: dict[str, Any], function: str) -> None:
        self._imported = imported
        self._function = function

    def probes_in(self, node: ast.expr) -> list[ast.expr]:
        if all(self._knows(name.id) for name in walk(node) if isinstance(name, ast.Name)):
            return []
        if not self._is_comparison(node):
            return [node]
        return [probe for child in children(node) if isinstance(child, ast.expr) for probe in self.probes_in(child)]

    def _knows(self, name: str) -> bool:
        return name != self._function and (name in self._imported or name in vars(builtins))

    def _is_comparison(self, node: ast.expr) -> bool:
        match node:
            # Not `or`, whose later parts may be meant never to run.
            case ast.Compare() | ast.BoolOp(op=ast.And()) | ast.UnaryOp() | ast.BinOp():
                return True
            case ast.Call(func=ast.Name(id="abs" as name) | ast.Attribute(value=ast.Name(id=name), attr="isclose")):
                return self._knows(name)
        return False


def _made_plain(tree: ast.AST) -> str:
    """A comparison that must be made beside the solution is still made between plain values. Empty if there is none."""
    comparisons = [
        node
        for node in walk(tree)
        if isinstance(node, ast.Compare) and not any(isinstance(op, (ast.Is, ast.IsNot)) for op in node.ops)
    ]
    if not comparisons:
        return ""
    from ast import unparse

    for node in comparisons:
        node.left = ast.Call(ast.Name(PLAIN), [node.left], [])
        node.comparators = [ast.Call(ast.Name(PLAIN), [side], []) for side in node.comparators]
    return unparse(tree)


def _attributes_of_names(test: str) -> list[ast.Attribute]:
    try:
        return [node for node in walk(parse(test.strip())) if isinstance(node, ast.Attribute)]
    except (SyntaxError, ValueError):
        return []
