"""Splits an assert into probes for the subject and a comparison, and makes that comparison."""

from __future__ import annotations

import ast
import builtins

from mbpp.subject import PLAIN
from mbpp.values import rebuild
from runner.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Published task files use these without declaring them.
_UNDECLARED_MODULES = ("math", "sys", "cmath", "re", "collections", "itertools")
_MOST_SHOWN = 200


def preamble(_session: Session, imports: str, *tests: str) -> list[str]:
    """Gives every import that the tests need."""
    suspects = [test for test in tests if any(module in test for module in _UNDECLARED_MODULES)]
    used = {
        node.value.id for test in suspects for node in _attributes_of_names(test) if isinstance(node.value, ast.Name)
    }
    return ["\n".join([imports, *(f"import {module}" for module in _UNDECLARED_MODULES if module in used)])]


def syntax_problem(_session: Session, source: str) -> list[str]:
    try:
        ast.parse(source.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return [str(getattr(error, "msg", error))]
    return []


def split(session: Session, test: str, imports: str, function: str) -> list[str]:
    """Gives the condition that is left for the judge, and then the probes: what only the solution can evaluate."""
    tree = ast.parse(test.strip())
    match tree.body:
        case [ast.Assert(test=condition)] | [ast.Expr(value=ast.Compare() as condition)]:
            splitter = _Splitter((_imported(session, imports).keys() | vars(builtins).keys()) - {function})
            return [ast.unparse(splitter.replace_probes(condition)), *splitter.probes]
    return ["", f"{_probe_text(tree)}\nNone"]  # No single assert: it passes if it runs.


def failure(session: Session, condition: str, imports: str, *values: str) -> list[str]:
    """Gives nothing if `condition` holds with these values of its probes, and otherwise what was wrong."""
    if not condition:
        return []
    found = [rebuild(value) for value in values]
    variables = _imported(session, imports) | {f"_probe_{at}": value for at, value in enumerate(found)}
    try:
        if session.evaluate(condition, variables):
            return []
        match ast.parse(condition, mode="eval").body:
            case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                sides = [ast.unparse(left), ast.unparse(right)]
                sides = sides if "_probe_" in sides[0] else sides[::-1]
                actual, expected = (_shown(session.evaluate(side, variables)) for side in sides)
                return [f"expected {expected}, got {actual}"]
    except (TypeError, ValueError, ArithmeticError, LookupError):
        pass  # As in math.isclose(None, 1): the value is of the wrong kind.
    return ["got " + " and ".join(map(_shown, found)) if found else "it is false"]


def _imported(session: Session, imports: str) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    if imports.strip():
        session.evaluate(imports, variables)
    return variables


class _Splitter:
    def __init__(self, known: set[str]) -> None:
        self._known = known
        self.probes: list[str] = []

    def replace_probes(self, node: ast.expr) -> ast.expr:
        if all(name.id in self._known for name in ast.walk(node) if isinstance(name, ast.Name)):
            return node
        if not self._is_comparison(node):
            self.probes.append(_probe_text(node))
            return ast.Name(f"_probe_{len(self.probes) - 1}")
        for field, child in ast.iter_fields(node):
            if isinstance(child, ast.expr):
                setattr(node, field, self.replace_probes(child))
            elif isinstance(child, list):
                child[:] = [self.replace_probes(item) if isinstance(item, ast.expr) else item for item in child]
        return node

    def _is_comparison(self, node: ast.expr) -> bool:
        match node:
            # Not `or`, whose later parts may be meant never to run.
            case ast.Compare() | ast.BoolOp(op=ast.And()) | ast.UnaryOp() | ast.BinOp():
                return True
            case ast.Call(func=ast.Name(id="abs" as name) | ast.Attribute(value=ast.Name(id=name), attr="isclose")):
                return name in self._known
        return False


def _probe_text(tree: ast.AST) -> str:
    """A comparison that must be made beside the solution is still made between plain values."""
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Compare) and not any(isinstance(op, (ast.Is, ast.IsNot)) for op in node.ops):
            node.left = ast.Call(ast.Name(PLAIN), [node.left], [])
            node.comparators = [ast.Call(ast.Name(PLAIN), [side], []) for side in node.comparators]
    return ast.unparse(tree)


def _shown(value: object) -> str:
    try:
        text = repr(value)
    except ValueError:
        return "a huge integer"
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}..."


def _attributes_of_names(test: str) -> list[ast.Attribute]:
    try:
        return [node for node in ast.walk(ast.parse(test.strip())) if isinstance(node, ast.Attribute)]
    except (SyntaxError, ValueError):
        return []
