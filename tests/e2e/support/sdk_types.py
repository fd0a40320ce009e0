"""Checks JSON against the request types of the official SDKs. Unlike pydantic, it refuses a key that no type names."""

import collections.abc
import functools
import types
import typing

import typing_extensions as extensions

_SEQUENCES = (list, collections.abc.Iterable, collections.abc.Sequence)
_WRAPPERS = (extensions.Required, extensions.NotRequired, typing.Annotated)


@functools.cache
def _fields(kind):
    """Each key's type, and the keys that are required."""
    hints = extensions.get_type_hints(kind, include_extras=True)
    return hints, {name for name, hint in hints.items() if typing.get_origin(hint) is extensions.Required}


def problems(value, kind, path="body"):
    """What is wrong with `value` as a `kind`: an empty list if nothing is."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, extensions.TypeAliasType):
        return problems(value, kind.__value__, path)
    if origin in _WRAPPERS:
        return problems(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        tried = []
        for each in arguments:
            tried.append(problems(value, each, path))
            if not tried[-1]:
                return []
        return max(tried, key=lambda found: (found[0].index(":"), -len(found)))  # The one that got furthest.
    if extensions.is_typeddict(kind) and isinstance(value, dict):
        hints, required = _fields(kind)
        found = [f"{path}: {name} is missing" for name in required - value.keys()]
        found += [f"{path}: {name} is unknown" for name in value.keys() - hints.keys()]
        return found or [each for name in value for each in problems(value[name], hints[name], f"{path}.{name}")]
    if origin in _SEQUENCES or getattr(origin, "__name__", "") == "SequenceNotStr":
        if isinstance(value, list):
            return [each for at, item in enumerate(value) for each in problems(item, arguments[0], f"{path}.{at}")]
    elif _is_plain(value, kind, origin, arguments):
        return []
    return [f"{path}: {str(value)[:60]} is no {str(kind)[:80]}"]


def _is_plain(value, kind, origin, arguments):
    if origin in (typing.Literal, extensions.Literal):
        return any(value == each and type(value) is type(each) for each in arguments)
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict)
    return kind is object or type(value) is kind or (kind is float and type(value) is int)
