"""What a tool gives: a whole string with fields, which is shortened only where it is shown."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ToolError(Exception):
    pass


class Hit(dict[str, object]):
    """A line that a search found. Its path, line and text are both keys and attributes."""

    def __getattr__(self, name: str) -> object:
        if name not in self:
            raise AttributeError(f"a hit has {', '.join(self)}, and no '{name}'")
        return self[name]


class ToolResult(str):
    _shown: str | None = None

    def __getattr__(self, name: str) -> object:
        if reason := vars(self).get("_missing", {}).get(name):
            raise ToolError(f"this result has no {name}: {reason}")
        fields = ", ".join(field for field in vars(self) if not field.startswith("_")) or "none"
        raise AttributeError(f"this result is a str, and has no '{name}'. Its fields: {fields}")


def make_result(shown: str, encoded: str) -> str:
    """`encoded` is a JSON object, as mcp/structured.h describes it, or empty."""
    if not encoded:
        return shown
    import json

    fields = json.loads(encoded)
    result = ToolResult(fields.pop("whole", shown))
    if "hits" in fields:
        fields["hits"] = [Hit(hit) for hit in fields["hits"]]
    missing = fields.pop("missing", {})
    vars(result).update(fields, _shown=shown, _missing=missing)
    return result


def shortened(value: object) -> object:
    return value._shown if isinstance(value, ToolResult) and value._shown is not None else value


def print_shortened(*values: object, **options: Any) -> None:
    """print(), except that a tool's result is shortened on its way to the model. To a file it goes whole."""
    target = options.get("file")
    if (sys.stdout if target is None else target) in (sys.__stdout__, sys.__stderr__):
        values = tuple(map(shortened, values))
    print(*values, **options)


print_shortened.__name__ = print_shortened.__qualname__ = "print"
