"""The keywords of a sandbox, and the fork server that sandboxes with equal keywords share."""

from __future__ import annotations

import contextlib
import difflib
import json
import keyword
import os
import sys
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from agent_smith import _native

Functions = Mapping[str, Callable[..., object]]


class Options(TypedDict, total=False):
    """The keywords of `Sandbox`, `Pool` and their asyncio forms."""

    imports: Iterable[str] | None
    """Modules to allow beside the default ones: "x", "x.*" with its submodules, or "*" for all."""
    functions: Functions | None
    """Host functions, plain or async, by the names that the code calls them."""
    timeout: float
    """Seconds for one `run`, without the time of its host functions. By default 30."""
    host_timeout: float
    """Seconds that host functions may take in one `run`, before further calls raise. By default 10 times `timeout`."""
    preload: Iterable[str] | None
    """Modules to import once, before any sandbox starts. The code may import their packages."""
    rollback: bool
    """Whether code that is killed is undone, as it is by default. If not, all variables and files go with it."""
    allow_read: Iterable[str | os.PathLike[str]] | None
    """Folders of the host that the code may read."""
    max_memory_mb: int
    max_disk_mb: int
    max_processes: int
    max_output_bytes: int
    disabled_walls: Iterable[str] | None
    """For testing one wall without another."""


# The keywords whose fields in the sandbox's config have other names.
_FIELDS = {"imports": "authorized_imports", "timeout": "max_execution_time_seconds"}
_LIMITS = ("timeout", "max_memory_mb", "max_disk_mb", "max_processes", "max_output_bytes")
_MAY_BE_NONE = ("imports", "preload", "allow_read", "disabled_walls")

_DEFAULT_TIMEOUT = 30


class Settings(NamedTuple):
    """Checked options, in the form that the library takes."""

    path: tuple[bytes, ...]
    config: bytes
    readable: tuple[bytes, ...]
    preload: tuple[bytes, ...]
    rollback: bool
    host_timeout: float


def settings_of(options: Mapping[str, Any]) -> Settings:
    known = Options.__annotations__
    for name in options.keys() - known.keys():
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The options are: {', '.join(known)}"
        raise TypeError(f"a sandbox has no option {name!r}. {hint}")
    options = {name: value for name, value in options.items() if value is not None or name not in _MAY_BE_NONE}
    config: dict[str, object] = {
        _FIELDS["imports"]: [*_strings(options, "imports"), "@default"],
        "disabled_walls": _strings(options, "disabled_walls"),
    }
    options = {"timeout": _DEFAULT_TIMEOUT, **options}
    config |= {_FIELDS.get(name, name): _limit(name, options[name]) for name in _LIMITS if name in options}
    if not isinstance(rollback := options.get("rollback", True), bool):
        raise TypeError(f"rollback must be True or False, not {rollback!r}")
    return Settings(
        path=tuple(_module_path()),
        config=json.dumps(config).encode(),
        readable=tuple(as_path(os.path.abspath(folder)) for folder in _strings(options, "allow_read")),
        preload=tuple(name.encode() for name in _strings(options, "preload")),
        rollback=rollback,
        host_timeout=_limit("host_timeout", options.get("host_timeout", 10 * options["timeout"])),
    )


def _module_path() -> Iterator[bytes]:
    for entry in sys.path:
        with contextlib.suppress(FileNotFoundError):  # A relative entry, where the current folder has been removed.
            yield os.fsencode(os.path.abspath(entry))


def _strings(options: Mapping[str, Any], name: str) -> list[str]:
    return listed(name, options.get(name, ()))


def listed(name: str, given: object) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list of str, not {given!r}")
    items = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in given]
    for item in items:
        if not isinstance(item, str):
            raise TypeError(f"{name} must be a list of str, but it holds {item!r}")
        if not item:
            raise ValueError(f"{name} holds an empty str")
    return items


def _limit(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 < value < float("inf"):
        raise ValueError(f"{name} must be finite and above 0, not {value}")
    return value


def as_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if not encoded or b"\0" in encoded:
        raise ValueError(f"{path!r} is not a path")
    return encoded


def checked_names(what: str, named: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(named, dict) and not isinstance(named, Mapping):  # The first test is much quicker.
        raise TypeError(f"{what} must be a dict by name, not {type(named).__name__}")
    for name in named:
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"{what}: {name!r} is not a Python name")
    return dict(named)


def checked_functions(functions: Functions | None) -> dict[str, Callable[..., object]]:
    checked = {} if functions is None else checked_names("functions", functions)
    for name, function in checked.items():
        if not callable(function):
            raise TypeError(f"functions: {name!r} must be callable, not {type(function).__name__}")
    return checked


class Factory:
    """A fork server, which starts the sandboxes of one process and one set of options."""

    def __init__(self, settings: Settings) -> None:
        executable = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
        program, version, prefix, base = map(
            os.fsencode, (executable, sys.version.split()[0], sys.prefix, sys.base_prefix)
        )
        try:
            self.handle = _native.make_factory(
                program,
                version,
                prefix,
                base,
                settings.path,
                settings.config,
                settings.readable,
                settings.preload,
                settings.rollback,
            )
        except ValueError as error:
            message = str(error)
            for name, field in _FIELDS.items():
                message = message.replace(field, name)
            raise ValueError(message) from None
        self.host_timeout = settings.host_timeout
        self._has_warned = False

    def warn_once(self, box: _native.Sandbox) -> None:
        """Warns of each wall that this host or these options leave out."""
        if not self._has_warned:
            self._has_warned = True
            for warning in _native.walls(box)[1]:
                warnings.warn(warning.decode(errors="replace"), RuntimeWarning, stacklevel=3)


_in_use: weakref.WeakValueDictionary[tuple[int, Settings], Factory] = weakref.WeakValueDictionary()
_last_used: Factory | None = None


def start_sandbox(settings: Settings) -> tuple[_native.Sandbox, Factory]:
    """Equal settings share a factory. The last one is kept, so that a program that opens one sandbox at a time starts
    it only once."""
    global _last_used
    key = (os.getpid(), settings)
    factory = _in_use.get(key) or _in_use.setdefault(key, Factory(settings))
    try:
        handle = _native.start_sandbox(factory.handle)
    except Exception:
        _in_use.pop(key, None)  # The caller may install a module that was missing, and try again.
        raise
    _last_used = factory
    return handle, factory
