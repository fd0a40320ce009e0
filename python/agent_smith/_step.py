"""One `run` of a sandbox: it passes on the output and answers the calls of host functions, until the code ends."""

from __future__ import annotations

import asyncio
import base64
import builtins
import concurrent.futures
import contextvars
import inspect
import os
import threading
import time
from collections.abc import Awaitable, Callable

from agent_smith import _native
from agent_smith._options import Functions
from agent_smith._results import Error, Image, Output, Result

_STOP_CHECK_SECONDS = 0.05

# The steps that wait for the current coroutine.
_waiting_steps: contextvars.ContextVar[tuple[Step, ...]] = contextvars.ContextVar("waiting_steps", default=())
_background_loops: dict[int, asyncio.AbstractEventLoop] = {}


class Unwind(BaseException):
    """A host function raises this to end the code, past any `except Exception`, without undoing it."""


class _Stopped(BaseException):
    """The step was stopped while it waited for a coroutine."""


class Step:
    __slots__ = ("_loop", "_thread", "stopped")

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """Async host functions run on `loop`, or else on one that has a thread of its own."""
        self._loop = loop
        self._thread = 0
        self.stopped = False  # Any thread may set it.

    def waits_for_caller(self) -> bool:
        """Whether the caller is one of this step's host functions, or its `on_output`."""
        return self._thread == threading.get_ident() or self in _waiting_steps.get()

    def run(
        self,
        box: _native.Sandbox,
        code: bytes,
        variables: dict[str, object] | None,
        functions: Functions,
        host_timeout: float,
        on_output: Callable[[Output], object] | None,
    ) -> Result:
        """If this raises, the code may still be running."""
        self._thread = threading.get_ident()
        host_seconds = 0.0
        names = tuple(map(str.encode, functions)) if functions else ()
        try:
            event = _native.begin_step(box, code, variables, names, on_output is not None)
        except (TypeError, ValueError):
            check_variables(variables or {})
            raise
        while event[0] != "finished":
            if not self.stopped:
                try:
                    if event[0] == "call" and host_seconds > host_timeout:
                        message = f"this run has spent its {host_timeout:g} s in host functions (host_timeout)"
                        _reply_error(box, TimeoutError(message))
                    elif event[0] == "call":
                        called = time.monotonic()
                        self._answer(box, event[1], functions[event[1]], event[2])
                        host_seconds += time.monotonic() - called
                    elif event[0] == "printed" and on_output is not None:
                        output = Output(event[2])
                        output.stream = event[1]
                        self._awaited(on_output(output))
                except _Stopped:
                    pass
            event = _native.abort_step(box) if self.stopped else _native.next_event(box)

        _, value, stdout, stderr, error, pictures, state_lost = event
        if value is ...:
            message = "The code sent something that is not a value."
            value, error = None, ("SandboxCrash", message, f"SandboxCrash: {message}")
        images = [Image("image/png", base64.b64decode(picture)) for picture in pictures] if pictures else []
        return Result(value, stdout, stderr, Error(*error) if error else None, images, state_lost)

    def _answer(self, box: _native.Sandbox, name: str, function: Callable[..., object], arguments: object) -> None:
        try:
            if not isinstance(arguments, tuple) or tuple(map(type, arguments)) != (tuple, dict):
                raise TypeError(f"the arguments of {name} could not be read")
            value = self._awaited(function(*arguments[0], **arguments[1]))
            try:
                _native.reply(box, value)
            except TypeError as error:
                raise TypeError(f"the result of {name} cannot enter the sandbox: {error}") from None
        except (Exception, Unwind) as error:
            _reply_error(box, error)

    def _awaited(self, value: object) -> object:
        if not inspect.isawaitable(value):
            return value
        future = asyncio.run_coroutine_threadsafe(self._await(value), self._loop or _background_loop())
        try:
            while not concurrent.futures.wait([future], _STOP_CHECK_SECONDS).done:
                if self.stopped:
                    raise _Stopped
            value, exiting = future.result()
        finally:
            future.cancel()
        if exiting is not None:
            raise exiting
        return value

    async def _await(self, awaitable: Awaitable[object]) -> tuple[object, BaseException | None]:
        _waiting_steps.set((*_waiting_steps.get(), self))
        try:
            return await awaitable, None
        except (KeyboardInterrupt, SystemExit) as exiting:  # In a task, these would stop the whole loop.
            return None, exiting


def _reply_error(box: _native.Sandbox, error: BaseException) -> None:
    kind = type(error)
    base = next(each for each in kind.__mro__ if getattr(builtins, each.__name__, None) is each)
    message = str(error).encode(errors="backslashreplace")
    _native.reply_error(box, kind.__name__.encode(), base.__name__.encode(), message, error.args)


def check_variables(variables: dict[str, object]) -> None:
    """Raises an error that names the first variable which cannot enter a sandbox."""
    for name, value in variables.items():
        try:
            _native.check_value(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"the variable {name!r} cannot enter the sandbox: {error}") from None


def _background_loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, because a client that a host function keeps is bound to the loop of its first use."""
    process = os.getpid()
    if process not in _background_loops:
        loop = asyncio.new_event_loop()
        if _background_loops.setdefault(process, loop) is loop:
            threading.Thread(target=loop.run_forever, name="agent_smith host functions", daemon=True).start()
        else:
            loop.close()
    return _background_loops[process]
