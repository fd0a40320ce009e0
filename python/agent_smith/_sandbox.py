"""A jailed interpreter that keeps its variables and files from one `run` to the next."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NoReturn

from agent_smith import _native
from agent_smith._options import (
    Factory,
    Functions,
    Options,
    as_path,
    checked_functions,
    checked_names,
    settings_of,
    start_sandbox,
)
from agent_smith._results import Output, Result, SandboxError
from agent_smith._step import Step

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sandbox:
    """The caller's own Python and packages, in a jail with no network and none of the host's files.

    Its keywords are those of `Options`. Any thread may use it, and calls take turns. It ends when it is closed, when
    nothing refers to it any more, or when this process ends.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        functions = checked_functions(options.get("functions"))
        self._adopt(*start_sandbox(settings_of(options)), functions)

    @classmethod
    def _around(cls, handle: _native.Sandbox, factory: Factory, functions: Functions) -> Sandbox:
        box = cls.__new__(cls)
        box._adopt(handle, factory, functions)
        return box

    def _adopt(self, handle: _native.Sandbox, factory: Factory, functions: Functions) -> None:
        self._handle = handle
        self._factory: Factory | None = factory  # None once it is closed.
        self._functions = functions
        self._host_timeout = factory.host_timeout
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._step: Step | None = None
        factory.warn_once(handle)

    def run(
        self,
        code: str,
        variables: Mapping[str, object] | None = None,
        *,
        functions: Functions | None = None,
        on_output: Callable[[Output], object] | None = None,
    ) -> Result:
        """Sets `variables`, and runs `code`. What the code does wrong, a timeout too, is the result's `error`.

        `functions` are more host functions, for this run only. `on_output` gets the output as it comes. An exception in
        the caller, such as KeyboardInterrupt, kills the code as a timeout does, and is then raised.
        """
        return self._run(Step(), code, variables, functions, on_output)

    def _run(
        self,
        step: Step,
        code: str,
        variables: Mapping[str, object] | None,
        functions: Functions | None,
        on_output: Callable[[Output], object] | None,
    ) -> Result:
        if not isinstance(code, str):
            raise TypeError(f"code must be a str, not {type(code).__name__}")
        if on_output is not None and not callable(on_output):
            raise TypeError(f"on_output must be callable, not {type(on_output).__name__}")
        values = None if variables is None else checked_names("variables", variables)
        source = code.encode("utf-8", "surrogatepass")  # A lone surrogate is then the code's SyntaxError.
        functions = self._functions if functions is None else {**self._functions, **checked_functions(functions)}
        with self._turn():
            handle = self._idle_handle()
            self._step = step
            try:
                result = step.run(handle, source, values, functions, self._host_timeout, on_output)
            except BaseException:
                self._idle_handle()
                raise
            self._step = None
        if step.stopped and self._factory is None:
            raise SandboxError("the sandbox is closed")
        return result

    def write_file(self, path: str | os.PathLike[str], data: bytes | bytearray | memoryview | str) -> None:
        """A relative path starts at the code's working folder. Missing folders are made, and text is saved as UTF-8."""
        if not isinstance(data, bytes | bytearray | memoryview | str):
            raise TypeError(f"data must be bytes or a str, not {type(data).__name__}")
        with self._turn():
            _native.write_file(
                self._idle_handle(), as_path(path), data.encode() if isinstance(data, str) else bytes(data)
            )

    def read_file(self, path: str | os.PathLike[str]) -> bytes:
        """Raises OSError as `open` would, such as FileNotFoundError."""
        with self._turn():
            return _native.read_file(self._idle_handle(), as_path(path))

    def list_files(self) -> list[str]:
        """The paths of the files below the working folder. The code chose them, so never use one on the host."""
        with self._turn():
            return [os.fsdecode(name) for name in _native.list_files(self._idle_handle())]

    def fork(self) -> Sandbox:
        """A new sandbox with a copy of the variables and files.

        Raises ValueError, with its name, for a variable that cannot be copied, such as a generator.
        """
        with self._turn():
            if (factory := self._factory) is None:
                raise SandboxError("the sandbox is closed")
            return self._around(_native.fork_sandbox(self._idle_handle()), factory, self._functions)

    @property
    def walls(self) -> list[str]:
        """The names of the walls that stand around the code."""
        with self._turn():
            return [name.decode() for name in _native.walls(self._handle)[0]]

    def interrupt(self) -> None:
        """Kills the code that another thread is running. That `run` returns with the error KeyboardInterrupt."""
        if self._process != os.getpid():
            return
        if (step := self._step) is not None:
            step.stopped = True
        with contextlib.suppress(SandboxError):
            _native.interrupt(self._handle)

    def close(self) -> None:
        """Ends the jail, with all that runs in it. A call that is under way raises SandboxError."""
        self._factory = None
        self.interrupt()
        _native.release(self._handle)

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sandbox cannot be pickled or copied: fork() gives a copy")

    def _idle_handle(self) -> _native.Sandbox:
        """Kills a step that an exception has left running. Every call checks, as a second Ctrl-C can cut this short."""
        if self._step is not None:
            with contextlib.suppress(SandboxError):
                _native.abort_step(self._handle)
            self._step = None
        return self._handle

    def _turn(self) -> threading.Lock:
        """The lock that a call holds, unless waiting for it would never end."""
        if self._process != os.getpid():
            raise SandboxError(
                "this sandbox belongs to the process that opened it. Open one after the fork, or take one from a Pool, "
                "which works in every process"
            )
        if (step := self._step) is not None and self._lock.locked() and step.waits_for_caller():
            raise SandboxError("a host function or on_output cannot use the sandbox that is waiting for it")
        return self._lock
