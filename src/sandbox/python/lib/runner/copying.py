"""Copies the variables and files of one jail into another, as a pickle that the host passes on unread.

Loading it can run any code that the first jail chose, which is no more than that code could do in a fresh jail.
"""

import contextlib
import functools
import importlib
import io
import marshal
import os
import pickle
import stat
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from runner import errors
from runner.library import offered_names
from runner.session import Session

_OF_A_FUNCTION = ("__annotations__", "__defaults__", "__dict__", "__doc__", "__kwdefaults__", "__qualname__")
_CachedFunction = type(functools.cache(len))
_buffer = io.BytesIO()


def save(session: Session) -> list[str]:
    """Makes what `take` gives. Each function here answers as those of transfer.py do."""
    variables = {name: value for name, value in session.variables.items() if name != "__builtins__"}
    packages = tuple(f"{value.__name__}." for value in variables.values() if isinstance(value, ModuleType))
    submodules = [name for name in sys.modules if name.startswith(packages)]
    added = {*offered_names, *getattr(sys.modules.get("runner.host_awaits"), "HELPERS", ())}
    builtins = {name: session.builtins[name] for name in added if name in session.builtins}
    _empty_buffer()
    try:
        _Pickler(_buffer).dump(
            (variables, submodules, vars(session.compiler), builtins, offered_names, _working_folder())
        )
        for place, folder in enumerate(session.writable):
            for entry in _entries(folder, ""):
                pickle.dump((place, *entry), _buffer)
    except Exception as error:
        _empty_buffer()
        return ["0", _blame(variables, error)]
    _buffer.seek(0)
    return ["", ""]


def take(_session: Session, size: bytes) -> list[bytes]:
    piece = _buffer.read(int(size))
    if len(piece) < int(size):
        _empty_buffer()
    return [b"", piece]


def add(_session: Session, piece: bytes) -> list[str]:
    _buffer.write(piece)
    return ["", ""]


def load(session: Session) -> list[str]:
    size = _buffer.tell()
    _buffer.seek(0)
    variables, submodules, compiler, builtins, offered, folder = pickle.load(_buffer)
    session.variables.update(variables)
    vars(session.compiler).update(compiler)
    session.builtins.update(builtins)
    offered_names.update(offered)
    for name in submodules:
        with contextlib.suppress(ImportError):  # A package may list a module that it has made itself.
            importlib.import_module(name)
    while _buffer.tell() < size:
        place, path, mode, modified, content = pickle.load(_buffer)
        _restore(os.path.join(session.writable[place], path), mode, modified, content)
    os.chdir(folder)
    _empty_buffer()
    return ["", ""]


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # The code has removed it.
        return os.curdir


def _empty_buffer() -> None:
    _buffer.seek(0)
    _buffer.truncate()


def _blame(variables: dict[str, Any], error: Exception) -> str:
    for name, value in {} if isinstance(error, MemoryError) else variables.items():
        try:
            _Pickler(io.BytesIO()).dump(value)
        except Exception as cause:
            return f"the variable '{name}' cannot be copied ({errors.summarize(cause)}); delete it first"
    return errors.summarize(error)


def _entries(root: str, folder: str) -> Iterator[tuple[str, int, int, bytes]]:
    """A folder follows what it holds, so that its mode and time are restored last."""
    for name in os.listdir(os.path.join(root, folder)):
        path = os.path.join(folder, name)
        place = os.path.join(root, path)
        status = os.lstat(place)
        content = b""
        if stat.S_ISDIR(status.st_mode):
            yield from _entries(root, path)
        elif stat.S_ISLNK(status.st_mode):
            content = os.fsencode(os.readlink(place))
        elif stat.S_ISREG(status.st_mode):
            with open(place, "rb") as file:
                content = file.read()
        else:
            raise OSError(f"{path} is no plain file, folder or link")
        yield path, status.st_mode, status.st_mtime_ns, content


def _restore(path: str, mode: int, modified: int, content: bytes) -> None:
    os.makedirs(path if stat.S_ISDIR(mode) else os.path.dirname(path), exist_ok=True)
    if stat.S_ISLNK(mode):
        os.symlink(content, path)
        return
    if stat.S_ISREG(mode):
        with open(path, "wb") as file:
            file.write(content)
    os.utime(path, ns=(modified, modified))
    os.chmod(path, stat.S_IMODE(mode))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle gives each function a copy of its globals. The code's own must go on sharing the variables."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and value.__globals__ is vars(sys.modules["__main__"]):
            state = {name: getattr(value, name) for name in _OF_A_FUNCTION}
            return _function, (value.__code__, value.__name__, value.__closure__), state, None, None, _set_attributes
        if isinstance(value, CodeType):  # cloudpickle drops its file name, by which a traceback finds its lines.
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, CellType):
            try:
                return _cell, (), {"cell_contents": value.cell_contents}, None, None, _set_attributes
            except ValueError:
                return _cell, ()
        if isinstance(value, _CachedFunction) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, io.IOBase) and value.closed:  # As `with open(...) as file` leaves one.
            return _closed_file, ()
        if isinstance(value, io.TextIOWrapper) and value not in (sys.stdout, sys.stderr):
            raise TypeError("it holds an open file")
        return super().reducer_override(value)


def _function(code: CodeType, name: str, closure: tuple[CellType, ...] | None) -> FunctionType:
    return FunctionType(code, vars(sys.modules["__main__"]), name, None, closure)


def _cell() -> CellType:
    return CellType()


def _cached(function: FunctionType, parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _closed_file() -> io.IOBase:
    with io.StringIO() as file:
        return file


def _set_attributes(target: object, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)
