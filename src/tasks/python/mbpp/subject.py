"""Runs beside the solution: evaluates expressions, and describes their values as plain data."""

from __future__ import annotations

from runner.session import Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_test_variables: dict[str, Any] = {}
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.items()))


def prepare(session: Session, preamble: str) -> list[str]:
    """The tests' imports and set-up go in a copy of the variables, where they cannot mend a solution's own gaps."""
    _test_variables.update(session.variables)
    session.evaluate(preamble, _test_variables)
    return []


def probe(session: Session, *expressions: str) -> list[str]:
    return [repr(_plain(session.evaluate(expression, _test_variables))) for expression in expressions]


def _plain(value: Any) -> tuple[str, object]:
    """Uses the built-in types' own methods, so that a subclass is judged by what it holds."""
    kind = type(value)
    if value is None or kind is bool:
        return "literal", value
    if issubclass(kind, int):
        return "int", int.__format__(value, "x")
    if issubclass(kind, float):
        return "float", float.hex(value)
    if issubclass(kind, complex):
        return "complex", complex.__repr__(value)
    if issubclass(kind, str):
        return "literal", "".join((value, ""))
    if issubclass(kind, (bytes, bytearray)):
        return "literal", b"".join((value, b""))
    if issubclass(kind, dict):
        return "dict", [(_plain(key), _plain(item)) for key, item in dict.items(value)]
    containers: tuple[Any, ...] = (list, tuple, set, frozenset)
    for container in containers:
        if issubclass(kind, container):
            return container.__name__, [_plain(item) for item in container.__iter__(value)]
    if kind in _VIEWS:
        return "set", [_plain(item) for item in value]
    if (kind.__module__, kind.__name__) in (("fractions", "Fraction"), ("decimal", "Decimal")):
        return kind.__name__, str(value)
    if kind.__module__ == "numpy" and value.ndim == 0:
        return _plain(value.item())
    return "other", (bool(value), repr(value)[:200])
