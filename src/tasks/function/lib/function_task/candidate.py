"""Finds the solution in a model's steps: the wanted function and what it needs. The steps are parsed, never run."""

from __future__ import annotations

from function_task.imports import imports_for
from function_task.scopes import globals_of
from runner.session import Session
from runner.syntax import Source, parse, split_lines, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
else:
    import _ast as ast

_NOT_OF_A_SOLUTION = {"print", "input", "final_answer", "run_tests", "get_manual", "__name__"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


class _Statement:
    """A top-level statement, with the global names that it gives a value, changes and reads."""

    def __init__(self, node: ast.stmt, source: str, step: int) -> None:
        self.node = node
        self.step = step
        if isinstance(node, _DEFINITIONS):
            first = min(part.lineno for part in (node, *node.decorator_list))
            self.text = "\n".join(split_lines(source)[first - 1 : node.end_lineno])
        else:
            self.text = Source(source).text_of(node)
        self.reads, assigned = globals_of(self.text)
        simple = isinstance(node, (*_DEFINITIONS, *_IMPORTS, ast.Assign, ast.AnnAssign))
        self.defines = assigned if simple else set()
        self.changes = set() if isinstance(node, _DEFINITIONS) else (assigned | _mutated_names(node)) - self.defines

    def is_always_needed(self) -> bool:
        node = self.node
        return isinstance(node, ast.ImportFrom) and (node.module == "__future__" or node.names[0].name == "*")

    def is_test_of(self, function: str) -> bool:
        calls_it = function in self.reads and function not in self.changes | self.defines
        asserts = any(isinstance(node, ast.Assert) for node in walk(self.node))
        return calls_it or asserts or bool(self.reads & _NOT_OF_A_SOLUTION)


def defines(_session: Session, function: str, source: str) -> list[str]:
    """Gives "yes" if `source` is Python that gives `function` a value at its top level."""
    return ["yes"] if any(function in each.defines | each.changes for each in _statements(source, 0)) else []


def extract(_session: Session, function: str, tests: str, *steps: str) -> list[str]:
    """Gives the candidate and whether the last step has a part in it ("new" or "old"), or nothing if there is none."""
    statements = [statement for at, source in enumerate(steps) for statement in _statements(source, at)]
    if not any(function in statement.defines | statement.changes for statement in statements):
        return []
    # A test may build its arguments with a class of the solution's.
    classes = {statement.node.name for statement in statements if isinstance(statement.node, ast.ClassDef)}
    wanted = [function, *(name for test in _statements(tests, 0) for name in test.reads & classes)]
    chosen = {at for at, statement in enumerate(statements) if statement.is_always_needed()}
    pending = [(name, len(statements)) for name in wanted]
    seen = set(pending)
    while pending:
        for at in _makers(statements, function, *pending.pop()):
            chosen.add(at)
            # A function's body finds its names when it is called; anything else, where it stands.
            late = isinstance(statements[at].node, _DEFINITIONS)
            needs = {(name, len(statements) if late else at) for name in statements[at].reads} - seen
            pending += needs
            seen |= needs
    parts = [statements[at] for at in sorted(chosen)]
    undefined = {name for part in parts for name in part.reads}.difference(*(p.defines | p.changes for p in parts))
    forgotten = imports_for(undefined)
    return [_joined(forgotten, parts), "new" if any(part.step == len(steps) - 1 for part in parts) else "old"]


def with_imports(_session: Session, source: str, declared: str, needed: str) -> list[str]:
    """Gives `source` with those of the `needed` imports that neither it nor the task declares."""
    bound = {name for text in (source, declared) for each in _statements(text, 0) for name in each.defines}
    missing = [each.text for each in _statements(needed, 0) if not each.defines <= bound]
    # They go last, since a docstring or an import from __future__ must stay first.
    return ["\n".join([source.rstrip("\n"), "", *missing, ""]) if missing else source]


def with_context(_session: Session, source: str, context: str) -> list[str]:
    """Gives `source` after the imports and helpers of the task's `context`, if it lacks any of them."""
    bound = {name for each in _statements(source, 0) for name in each.defines}
    given = _statements(context, 0)
    if all(each.defines <= bound for each in given):
        return [source]
    added = [each.text for each in given if isinstance(each.node, _IMPORTS) or not each.defines <= bound]
    lines = source.split("\n")
    future = [line for line in lines if line.startswith("from __future__ import ")]
    return ["\n\n".join([*future, *added, "\n".join(line for line in lines if line not in future)])]


def _makers(statements: list[_Statement], function: str, name: str, before: int) -> list[int]:
    """The statements that made `name` what it is: its last definition, and what changed it since."""
    found = []
    for at in reversed(range(before)):
        statement = statements[at]
        if name in statement.defines:
            found.append(at)
            if not isinstance(statement.node, ast.Import):  # `import a.b` does not replace `import a.c`.
                break
        elif name in statement.changes and not statement.is_test_of(function):
            found.append(at)
    return found


def _joined(forgotten: list[str], parts: list[_Statement]) -> str:
    # The forgotten ones go first, so that the model's own `import *` wins over them.
    imports = dict.fromkeys(forgotten + [part.text for part in parts if isinstance(part.node, _IMPORTS)])
    blocks = ["\n".join(sorted(imports, key=lambda text: "__future__" not in text))] if imports else []
    blocks += [part.text for part in parts if not isinstance(part.node, _IMPORTS)]
    return "\n\n".join(blocks) + "\n"


def _statements(source: str, step: int) -> list[_Statement]:
    try:
        return [_Statement(node, source, step) for node in parse(source).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _mutated_names(statement: ast.stmt) -> set[str]:
    """The roots of `a[0] = 1`, `a.b = 1` and `a.append(1)`."""
    names = set()
    for node in walk(statement):
        target: ast.AST
        if isinstance(node, (ast.Subscript, ast.Attribute)) and not isinstance(node.ctx, ast.Load):
            target = node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func
        else:
            continue
        inner = target
        while isinstance(inner, (ast.Subscript, ast.Attribute)):
            inner = inner.value
        if isinstance(inner, ast.Name) and inner is not target:
            names.add(inner.id)
    return names
