"""The steps of a program that embeds the sandbox: variables and host functions in, a value or an error out.

A step is the frame ["run", code, variables, names of host functions], and ends with ["done", what `Library.run` gives].
Meanwhile ["host", name, arguments] is answered by ["value", value] or ["error", name, base, message, arguments].
"""

from __future__ import annotations

import builtins
import posix

import _smith
from runner import channel, errors
from runner.check import RefusedError
from runner.session import OUT_OF_MEMORY, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from typing import Any

_MOST_ERROR_CHARACTERS = 100_000
offered_names: set[str] = set()


class HostFunction:
    def __init__(self, name: str) -> None:
        self.__name__ = self.__qualname__ = name

    def __repr__(self) -> str:
        return f"<host function {self.__name__}>"

    def __call__(self, /, *positional: object, **named: object) -> object:
        if self.__name__ not in offered_names:
            raise NameError(f"the host no longer offers {self.__name__}")
        try:
            arguments = _smith.encode_plain((positional, named))
        except (TypeError, ValueError) as error:
            kind_of_error = TypeError if isinstance(error, TypeError) else ValueError
            raise kind_of_error(f"an argument of {self.__name__} cannot leave the sandbox: {error}") from None
        with channel.lock:
            channel.send(b"host", self.__name__, arguments)
            kind, *fields = channel.receive_bytes()
        if kind == b"value":
            return _smith.decode(fields[0])
        raise _exception_of_host(*fields)


def _exception_of_host(name: bytes, base_name: bytes, message: bytes, arguments: bytes) -> BaseException:
    """The built-in exception itself, if that reads the same. Otherwise one of a new subclass, with the host's name."""
    base = getattr(builtins, base_name.decode(), None)
    if not (isinstance(base, type) and issubclass(base, BaseException)) or base.__name__.endswith("Group"):
        base = Exception
    text = message.decode(errors="replace")
    args = _smith.decode(arguments) if arguments else (text,)
    try:
        error = base(*args)
    except Exception:
        error = None
    if error is None or type(error).__name__.encode() != name or str(error) != text:
        kind: type[BaseException] = type(name.decode(errors="replace"), (base,), {"__str__": lambda _: text})
        error = kind.__new__(kind)
        if issubclass(kind, OSError) and len(args) == 2:
            error.__init__(*args)  # type: ignore[misc]
        error.args = args
    return error


class Library:
    def __init__(self, session: Session, has_rollback: bool, on_value: Callable[[object], None]) -> None:
        self._session = session
        self._on_value = on_value
        self._has_rollback = has_rollback
        self._names: bytes | None = None  # Those of the last step.
        self._own_builtins = dict(session.builtins)

    def run(self, fields: list[bytes]) -> tuple[str | bytes, ...]:
        """Gives "completed" and the encoded value, or else how it ended and the error's name, message and traceback."""
        session = self._session
        code, names = fields[0], fields[2]
        end = "raised"
        try:
            if names != self._names:
                self._offer(names)
            if fields[1]:
                session.variables.update(_smith.decode(fields.pop(1)))  # The code gets that memory back.
            end = "refused"
            passes = (self._allow_awaits,) if names and (b"await" in code or b"asyncio" in code) else ()
            parts = session.compile(code.decode("utf-8", "surrogatepass").removeprefix("\ufeff"), "step", *passes)
            end = "raised"
            result = session.execute(parts, session.variables)
            self._on_value(result)
            value = _smith.encode(result)
            session.compiler.forget_unless_defining(parts)
            return b"completed", value
        except BaseException as error:
            # What filled the memory is likely still in a variable, and would starve every later step.
            if isinstance(error, MemoryError) and self._has_rollback:
                posix._exit(OUT_OF_MEMORY)
            try:
                return end, *(text[:_MOST_ERROR_CHARACTERS] for text in self._describe(error, end))
            except MemoryError:
                posix._exit(OUT_OF_MEMORY)

    def warm_up(self) -> None:
        """A fork copies each page that it first writes, and its caller should not wait for that."""
        self.run([b"0", b"", b""])
        self._names = None  # A copy of another sandbox brings that one's host functions.

    def _allow_awaits(self, tree: ast.Module) -> None:
        from runner import host_awaits

        host_awaits.allow(tree, offered_names, self._session.builtins)

    def _describe(self, error: BaseException, end: str) -> tuple[str, str, str]:
        if isinstance(error, SyntaxError) and end == "refused":
            return type(error).__name__, error.msg, errors.describe_syntax_error(error)
        if isinstance(error, RefusedError):
            return "RefusedError", str(error), str(error)
        return type(error).__name__, errors.message_of(error), self._session.describe(error)

    def _offer(self, names: bytes) -> None:
        """They are among the builtins too, so that `del` brings back one whose name a step has taken."""
        variables: dict[str, Any] = self._session.variables
        offered = self._session.builtins
        wanted = names.decode().split()
        for name in offered_names.difference(wanted):
            offered_names.remove(name)
            if isinstance(variables.get(name), HostFunction):
                del variables[name]
            offered.pop(name, None)
            if name in self._own_builtins:
                offered[name] = self._own_builtins[name]
        for name in wanted:
            if name not in offered_names:
                offered_names.add(name)
                variables[name] = offered[name] = HostFunction(name)
        self._names = names
