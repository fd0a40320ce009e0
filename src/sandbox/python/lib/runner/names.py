"""The builtins and attributes that the model's code may use."""

from __future__ import annotations

import builtins
import posix

import _smith

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any
else:
    ModuleType = type(builtins)

_WRITE_IT = "Write the code itself, or use ast.literal_eval for a literal"
REFUSED_BUILTINS = {
    "eval": _WRITE_IT,
    "exec": _WRITE_IT,
    "compile": _WRITE_IT,
    "breakpoint": "Use print",
    "input": "Nobody can type here: use a value or a parameter",
}

# Each leads from an ordinary object to the interpreter's insides.
REFUSED_ATTRIBUTES = frozenset(
    {
        *("__builtins__", "__closure__", "__code__", "__getattribute__", "__globals__", "__loader__", "__self__"),
        *("__spec__", "__subclasses__", "ag_frame", "cr_frame", "f_back", "f_builtins", "f_globals", "f_locals"),
        *("gi_frame", "tb_frame"),
    }
)


def builtin_objection(name: str) -> str:
    return f"'{name}' is not allowed. {REFUSED_BUILTINS[name]}"


def attribute_objection(name: str) -> str:
    return f"the attribute '{name}' is not allowed: it reaches into the interpreter. Use the object's public names"


def _checking_name(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(target: object, name: str, *rest: object) -> Any:
        if isinstance(name, str) and "".join((name, "")) in REFUSED_ATTRIBUTES:
            raise AttributeError(attribute_objection(name))
        return function(target, name, *rest)

    return checked


def _exit(code: object = None) -> None:
    raise SystemExit(code)


def _help(subject: object = None) -> None:
    print(subject.__doc__ or "get_manual() describes the tools, and dir() lists every name.")


def follow_patches(names: dict[str, Any]) -> None:
    """Makes a change to the real module, such as `mock.patch("builtins.open")`, reach the copy `names` too."""
    real, own = dict(vars(builtins)), dict(names)

    def put_back(name: str) -> None:
        if name in own:
            names[name] = own[name]
        else:
            names.pop(name, None)

    class Builtins(ModuleType):
        def __setattr__(self, name: str, value: object) -> None:
            super().__setattr__(name, value)
            if name in real and value is real[name]:
                put_back(name)
            else:
                names[name] = value

        def __delattr__(self, name: str) -> None:
            super().__delattr__(name)
            names.pop(name, None)

    builtins.__class__ = Builtins


def locate(places: list[tuple[str, str]], path: str) -> str:
    """Where `path` really lies, in a jail that has no root of its own."""
    return next((real + path[len(name) :] for name, real in places if f"{path}/".startswith(f"{name}/")), path)


def make_builtins(places: list[tuple[str, str]], restricted: bool) -> dict[str, Any]:
    """The model's own copy of the builtins. `places` lets `open` find a folder that lies under another name."""

    def open(file: Any, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(file, int):
            file = posix.fspath(file)
        # The real places lie in the host's /tmp, which is itself a name that moves. A folder that stays where it is
        # may still hold one that moves.
        if isinstance(file, str) and not any(
            f"{file}/".startswith(f"{real}/") for name, real in places if name != real
        ):
            file = locate(places, file)
        _smith.check_open(file)
        return builtins.open(file, *arguments, **keywords)

    names: dict[str, Any] = vars(builtins) | {"open": open, "exit": _exit, "quit": _exit, "help": _help}
    if restricted:
        for name in (*REFUSED_BUILTINS, "__loader__", "__spec__"):
            del names[name]
        names |= {name: _checking_name(names[name]) for name in ("getattr", "setattr", "delattr")}
    return names
