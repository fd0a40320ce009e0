"""What we need of the `ast` module, which takes as long to import as a jail to build."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
else:
    import _ast as ast


def split_lines(source: str) -> list[str]:
    """As the parser counts them: `str.splitlines` also splits at form feeds and the like."""
    return source.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def parse(source: str, name: str = "<unknown>") -> ast.Module:
    tree = compile(source, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    return tree


def children(node: ast.AST) -> list[ast.AST]:
    found = []
    for field in node._fields:
        value = getattr(node, field, None)
        if isinstance(value, ast.AST):
            found.append(value)
        elif isinstance(value, list):
            found += [item for item in value if isinstance(item, ast.AST)]
    return found


def walk(node: ast.AST) -> list[ast.AST]:
    nodes = [node]
    for each in nodes:
        if not isinstance(each, (ast.Constant, ast.Name)):
            nodes += children(each)
    return nodes


class Source:
    """A text, in which a node of its tree can be found."""

    def __init__(self, text: str) -> None:
        lines = [f"{line}\n".encode() for line in split_lines(text)]
        self._bytes = b"".join(lines)
        self._starts = [0]
        for line in lines:
            self._starts.append(self._starts[-1] + len(line))

    def text_of(self, node: ast.expr | ast.stmt, replacements: dict[ast.expr, str] | None = None) -> str:
        """`replacements` has other text for nodes inside it, none of which holds another."""
        at, end = self._span(node)
        pieces = []
        for (first, last), text in sorted((self._span(inner), text) for inner, text in (replacements or {}).items()):
            pieces += [self._bytes[at:first].decode(), text]
            at = last
        return "".join(pieces) + self._bytes[at:end].decode()

    def _span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        last = self._starts[(node.end_lineno or node.lineno) - 1]
        return self._starts[node.lineno - 1] + node.col_offset, last + (node.end_col_offset or 0)
