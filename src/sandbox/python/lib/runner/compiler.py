"""Compiles a piece of code into parts to evaluate in turn. The last gives the value of its last expression."""

from __future__ import annotations

from runner.syntax import parse, split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from types import CodeType
else:
    import _ast as ast

_FUTURE_ANNOTATIONS = 0x1000000
_COROUTINE = 0x80
_CHECKS_REMEMBERED = 1000


def parse_step(source: str) -> ast.Module:
    """Raises SyntaxError alone."""
    try:
        return parse(source, "<step>")
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the code is nested too deeply") from None


def awaits(code: CodeType) -> bool:
    """Whether it has an `await` outside any function."""
    return bool(code.co_flags & _COROUTINE)


class Compiler:
    def __init__(self, shows_steps: bool = True) -> None:
        """Without `shows_steps`, a step is compiled as a file is: it gives no value, and cannot `await`."""
        self._shows_steps = shows_steps
        self.sources: dict[str, dict[int, str]] = {}  # The lines of each piece, by its file name.
        self._count = 0
        self._future = 0

    def compile(self, source: str, kind: str, *passes: Callable[[ast.Module], None]) -> list[CodeType]:
        """Each of `passes` may refuse the tree, or change it."""
        name = f"<{kind} {self._count + 1}>"
        parts = self._without_tree(source, name) if kind == "step" and not passes else []
        if not parts:
            tree = parse_step(source)
            for visit in passes:
                visit(tree)
            parts = self._by_tree(tree, name)
        self._count += 1
        self._future = parts[0].co_flags & _FUTURE_ANNOTATIONS
        self.sources.pop(f"<check {self._count - _CHECKS_REMEMBERED}>", None)  # A judge may serve without end.
        blank = len(source) - len(source.lstrip("\n"))  # A script's statement comes padded to its own line.
        self.sources[name] = dict(enumerate(split_lines(source[blank:]), blank + 1))
        return parts

    def forget_unless_defining(self, parts: list[CodeType]) -> None:
        """Call it once they have run. Only a function of theirs could bring their lines into a later traceback."""
        for part in parts:
            if type(part) in map(type, part.co_consts):
                return
        self.sources.pop(parts[0].co_filename, None)

    def _by_tree(self, tree: ast.Module, name: str) -> list[CodeType]:
        value = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        flags = self._future | (ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if self._shows_steps else 0)
        parts = [compile(tree, name, "exec", flags, dont_inherit=True)] if tree.body or not value else []
        if isinstance(value, ast.Expr):
            parts.append(compile(ast.Expression(value.value), name, "eval", flags, dont_inherit=True))
        return parts

    def _without_tree(self, source: str, name: str) -> list[CodeType]:
        """It is quicker, and serves for a file or a lone expression. Gives nothing if it does not."""
        try:
            if not self._shows_steps:
                return [compile(source.removeprefix("\ufeff"), name, "exec", self._future, dont_inherit=True)]
            if "\n" in source or " = " in source:  # Likely statements, which would be parsed twice.
                return []
            return [compile(source, name, "eval", self._future | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []
