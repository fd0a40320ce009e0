"""The static check: refuses a step before any of it runs, with the line, the reason and what to use instead."""

from __future__ import annotations

from runner.modules import AllowList
from runner.names import REFUSED_ATTRIBUTES, REFUSED_BUILTINS, attribute_objection, builtin_objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Container
else:
    import _ast as ast

_SUSPECT_WORDS = ("import", *REFUSED_BUILTINS, *REFUSED_ATTRIBUTES)


class RefusedError(Exception):
    pass


def may_object(source: str) -> bool:
    """False if `check` would surely find nothing. Outside ASCII, a name has more than one spelling."""
    return not source.isascii() or any(map(source.__contains__, _SUSPECT_WORDS))


def check(tree: ast.AST, modules: AllowList, defined: Container[str]) -> None:
    """Raises RefusedError. What stands in a `try` is left to fail as it runs, so that the code can catch that."""
    objections: list[tuple[int, str]] = []
    suspects: list[ast.Name] = []
    bound: set[str] = set()
    pending = [(tree, False)]
    while pending:
        node, tried = pending.pop()
        bound.update(_names_bound_by(node))
        if isinstance(node, ast.Attribute) and node.attr in REFUSED_ATTRIBUTES:
            objections.append((node.lineno, attribute_objection(node.attr)))
        elif not tried and isinstance(node, ast.Name) and node.id in REFUSED_BUILTINS:
            suspects.append(node)
        elif not tried and isinstance(node, (ast.Import, ast.ImportFrom)):
            objections += [(node.lineno, objection) for objection in _import_objections(node, modules) if objection]
        catches = bool(getattr(node, "handlers", None))
        for field in node._fields:
            pending += _children(node, field, tried or (catches and field == "body"))
    objections += [(n.lineno, builtin_objection(n.id)) for n in suspects if n.id not in bound and n.id not in defined]
    if objections:
        lines = [f"Line {line}: {objection}." for line, objection in sorted(set(objections))[:3]]
        raise RefusedError("\n".join(["Refused; nothing ran.", *lines]))


def _children(node: ast.AST, field: str, tried: bool) -> list[tuple[ast.AST, bool]]:
    value = getattr(node, field, None)
    items = value if isinstance(value, list) else [value]
    for at, item in enumerate(items if tried else ()):
        if isinstance(item, ast.Attribute) and item.attr in REFUSED_ATTRIBUTES and isinstance(item.ctx, ast.Load):
            items[at] = _as_getattr_call(item)
            setattr(node, field, items if items is value else items[0])
    return [(item, tried) for item in items if isinstance(item, ast.AST)]


def _as_getattr_call(node: ast.Attribute) -> ast.Call:
    """Nothing watches an attribute at run time, but the model's `getattr` refuses the same names."""
    function, name = ast.Name("getattr", ast.Load()), ast.Constant(node.attr)
    call = ast.Call(function, [node.value, name], [])
    for made in (function, name, call):
        made.lineno, made.col_offset = node.lineno, node.col_offset
        made.end_lineno, made.end_col_offset = node.end_lineno, node.end_col_offset
    return call


def _import_objections(node: ast.Import | ast.ImportFrom, modules: AllowList) -> list[str | None]:
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.Import):
        return [modules.objection(name) for name in names]
    return [modules.objection("." * node.level + (node.module or ""), names)]


def _names_bound_by(node: ast.AST) -> tuple[str, ...]:
    if isinstance(node, ast.Name):
        return () if isinstance(node.ctx, ast.Load) else (node.id,)
    if isinstance(node, ast.arg):
        return (node.arg,)
    if isinstance(node, ast.alias):
        return (node.asname or node.name,)
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return (node.name,)
    return ()
