"""Keeps new sandboxes ready, so that a caller does not wait for one to start."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from agent_smith import _native
from agent_smith._options import Factory, Functions, Options, checked_functions, settings_of
from agent_smith._results import SandboxError
from agent_smith._sandbox import Sandbox

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAX_SIZE = 1024


class Pool:
    """Keeps `size` sandboxes ready, and starts another for each that is taken. None is ever used twice.

    The other keywords are those of `Options`. Any thread may use it. In a child of a fork it fills itself anew.
    """

    def __init__(self, size: int = 4, **options: Unpack[Options]) -> None:
        if isinstance(size, bool) or not isinstance(size, int):
            raise TypeError(f"size must be an int, not {size!r}")
        if not 1 <= size <= _MAX_SIZE:
            raise ValueError(f"size must be from 1 to {_MAX_SIZE}, not {size}")
        self._size = size
        self._functions = checked_functions(options.get("functions"))
        self._settings = settings_of(options)
        self._by_process: dict[int, tuple[_native.Pool, Factory]] = {}
        self._is_closed = False
        self._own()

    def sandbox(self, *, functions: Functions | None = None) -> Sandbox:
        """A sandbox that nobody has used. `functions` are more host functions, for it alone."""
        functions = self._functions if functions is None else self._functions | checked_functions(functions)
        pool, factory = self._own()
        while (handle := _native.take(pool)) is None:
            pass
        return Sandbox._around(handle, factory, functions)

    def wait_until_full(self) -> None:
        """Waits until `size` sandboxes are ready, and raises what keeps one from starting."""
        pool, _ = self._own()
        while not _native.wait_until_full(pool):
            pass

    def close(self) -> None:
        """Ends the sandboxes that wait. Those that were taken go on until they are closed."""
        self._is_closed = True
        if (own := self._by_process.pop(os.getpid(), None)) is not None:
            _native.release(own[0])
            _native.release(own[1].handle)

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _own(self) -> tuple[_native.Pool, Factory]:
        """This process's pool. It takes no lock, since a fork could leave one locked."""
        process = os.getpid()
        own = self._by_process.get(process)
        if own is None and not self._is_closed:
            factory = Factory(self._settings)
            own = self._by_process.setdefault(process, (_native.start_pool(factory.handle, self._size), factory))
        if own is None or self._is_closed:
            self.close()
            raise SandboxError("the pool is closed")
        return own
