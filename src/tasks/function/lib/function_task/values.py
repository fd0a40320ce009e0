"""Values as plain data: a flat text of one token for each value, parts before their whole.

Describing uses the built-in types' own methods, so a subclass counts as what it holds, whatever its `__eq__` says.
Rebuilding calls only the constructors that are listed here, so the text can come from untrusted code.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

MOST_SHOWN = 200

_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_CONSTANTS: dict[str, object] = {"None": None, "True": True, "False": False}
_CONSTANTS |= {kind.__name__: kind for kind in (bool, bytes, complex, dict, float, int, str, *_CONTAINERS.values())}

# Classes of the standard library, each with the arguments that make an equal value.
_ARGUMENTS: dict[str, Callable[[Any], Iterable[object]]] = {
    "array.array": lambda value: (value.typecode, value.tolist()),
    "builtins.range": lambda value: (value.start, value.stop, value.step),
    "collections.deque": lambda value: (list(value),),
    "datetime.date": lambda value: value.timetuple()[:3],
    "datetime.datetime": lambda value: (*value.timetuple()[:6], value.microsecond, value.tzinfo),
    "datetime.time": lambda value: (value.hour, value.minute, value.second, value.microsecond, value.tzinfo),
    "datetime.timedelta": lambda value: (value.days, value.seconds, value.microseconds),
    "datetime.timezone": lambda value: (value.utcoffset(None),),
    "decimal.Decimal": lambda value: (str(value),),
    "fractions.Fraction": lambda value: (value.numerator, value.denominator),
}
# And those that equal a built-in value.
_EQUIVALENTS: dict[str, Callable[[Any], object]] = {
    "builtins.dict_items": set,
    "builtins.dict_keys": set,
    "builtins.mappingproxy": dict,
    "collections.ChainMap": dict,
    "collections.UserDict": dict,
    "collections.UserList": list,
    "collections.UserString": str,
}


class Opaque:
    """Any other object. If its class defines equality, it equals one of that class with equal attributes."""

    def __init__(self, truth: bool, shown: str, content: object) -> None:
        self._truth, self._shown, self._content = bool(truth), str(shown), content

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Opaque) and self._content == other._content

    def __hash__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return self._truth

    def __repr__(self) -> str:
        return self._shown


def describe(value: object) -> str:
    tokens: list[str] = []
    _describe(value, tokens)
    return " ".join(tokens)


def _describe(value: Any, tokens: list[str]) -> None:
    kind = type(value)
    if value is None or kind is bool or (kind is type and _CONSTANTS.get(value.__name__) is value):
        tokens.append(f"constant:{getattr(value, '__name__', value)}")
    elif issubclass(kind, int):
        tokens.append(f"int:{int.__format__(value, 'x')}")
    elif issubclass(kind, float):
        tokens.append(f"float:{float.hex(value)}")
    elif issubclass(kind, complex):
        tokens.append(f"complex:{complex.__repr__(value)}")
    elif issubclass(kind, str):
        tokens.append(f"str:{str.encode(value, 'utf-8', 'surrogatepass').hex()}")
    elif issubclass(kind, (bytes, bytearray)):
        tokens.append(f"bytes:{memoryview(value).hex()}")
    else:
        tag, parts = _parts_of(value)
        for part in parts:
            _describe(part, tokens)
        tokens.append(f"{tag}:{len(parts)}")


def _parts_of(value: Any) -> tuple[str, list[object]]:
    kind: Any = type(value)
    if issubclass(kind, dict):
        return "dict", list(dict.items(value))
    for tag, container in _CONTAINERS.items():
        if issubclass(kind, container):
            return tag, list(container.__iter__(value))
    name = f"{kind.__module__}.{kind.__name__}"
    if name in _ARGUMENTS:
        return name, list(_ARGUMENTS[name](value))
    if name in _EQUIVALENTS:
        return "same", [_EQUIVALENTS[name](value)]
    if kind.__module__ == "numpy" and hasattr(value, "tolist"):
        return "same", [value.tolist()]
    slots = {slot: getattr(value, slot, None) for slot in getattr(kind, "__slots__", ())}
    attributes = getattr(value, "__dict__", slots) if kind.__eq__ is not object.__eq__ else None
    return "opaque", [bool(value), repr(value)[:200], (name, attributes) if attributes else id(value)]


_SCALARS: dict[str, Callable[[str], object]] = {
    "constant": _CONSTANTS.__getitem__,
    "int": lambda digits: int(digits, 16),
    "float": float.fromhex,
    "complex": complex,
    "str": lambda digits: bytes.fromhex(digits).decode("utf-8", "surrogatepass"),
    "bytes": bytes.fromhex,
}


def rebuild(text: str) -> Any:
    made: list[Any] = []
    for token in text.split():
        tag, _, content = token.partition(":")
        if tag in _SCALARS:
            made.append(_SCALARS[tag](content))
        else:
            first = len(made) - int(content)
            made[first:] = [_whole(tag, made[first:])]
    [value] = made
    return value


def _whole(tag: str, parts: list[Any]) -> object:
    if tag == "same":
        return parts[0]
    if tag == "opaque":
        return Opaque(*parts)
    if tag in _ARGUMENTS:
        module, _, name = tag.partition(".")
        __import__(module)
        return getattr(sys.modules[module], name)(*parts)
    return dict(parts) if tag == "dict" else _CONTAINERS[tag](parts)


def shown(value: object) -> str:
    """A value as a message shows it."""
    try:
        text = repr(value)
    except ValueError:
        return "[a huge integer]"
    return text if len(text) <= MOST_SHOWN else f"{text[:MOST_SHOWN]}..."
