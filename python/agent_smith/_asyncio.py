"""`Sandbox` and `Pool` for asyncio. Each sandbox waits in a thread of its own, so none holds up another or the loop."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import os
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from agent_smith._options import Functions, Options, checked_functions, settings_of, start_sandbox
from agent_smith._pool import Pool
from agent_smith._results import Output, Result, SandboxError
from agent_smith._sandbox import Sandbox
from agent_smith._step import Step

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class AsyncSandbox:
    """A `Sandbox` whose methods are coroutines. It starts on `async with`, on `await`, or on its first use.

    Async host functions and `on_output` run on the caller's loop, and plain host functions in the sandbox's thread.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        functions = checked_functions(options.get("functions"))
        settings = settings_of(options)
        self._adopt(lambda: Sandbox._around(*start_sandbox(settings), functions))

    @classmethod
    def _started_by(cls, start: Callable[[], Sandbox]) -> AsyncSandbox:
        box = cls.__new__(cls)
        box._adopt(start)
        return box

    def _adopt(self, start: Callable[[], Sandbox]) -> None:
        self._start = start
        self._box: Sandbox | None = None
        self._is_closed = False
        self._thread = ThreadPoolExecutor(1, "agent_smith sandbox")

    async def run(
        self,
        code: str,
        variables: Mapping[str, object] | None = None,
        *,
        functions: Functions | None = None,
        on_output: Callable[[Output], object] | None = None,
    ) -> Result:
        """As `Sandbox.run`. Cancelling it kills the code as a timeout does, and cancels an async host function."""
        step = Step(asyncio.get_running_loop())
        deliver = _on_the_loop(on_output) if callable(on_output) else on_output
        try:
            return await self._call(lambda box: box._run(step, code, variables, functions, deliver))
        finally:
            step.stopped = True

    async def write_file(self, path: str | os.PathLike[str], data: bytes | bytearray | memoryview | str) -> None:
        await self._call(lambda box: box.write_file(path, data))

    async def read_file(self, path: str | os.PathLike[str]) -> bytes:
        return await self._call(lambda box: box.read_file(path))

    async def list_files(self) -> list[str]:
        return await self._call(Sandbox.list_files)

    def fork(self) -> _Fork:
        """As `Sandbox.fork`. Use it with `await` or with `async with`."""
        return _Fork(self)

    def interrupt(self) -> None:
        """Kills the code that is running. That `run` returns with the error KeyboardInterrupt."""
        if self._box is not None:
            self._box.interrupt()

    async def close(self) -> None:
        self._is_closed = True
        self._thread.shutdown(wait=False)
        if self._box is not None:
            self._box.interrupt()
            await _finish_in_thread(self._box.close)

    def __await__(self) -> Generator[Any, None, AsyncSandbox]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncSandbox:
        try:
            return await self._call(lambda _: self)
        except BaseException:
            await self.close()
            raise

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _call(self, method: Callable[[Sandbox], T]) -> T:
        if self._is_closed:
            raise SandboxError("the sandbox is closed")
        if self._box is not None:
            self._box._turn()  # Raises where the thread would never come to the call.
        context = contextvars.copy_context()
        return await asyncio.wrap_future(self._thread.submit(context.run, self._start_and_call, method))

    def _start_and_call(self, method: Callable[[Sandbox], T]) -> T:
        if self._box is None:
            self._box = self._start()
        if self._is_closed:
            self._box.close()
            raise SandboxError("the sandbox is closed")
        return method(self._box)


class _Fork:
    def __init__(self, original: AsyncSandbox) -> None:
        self._original = original

    def __await__(self) -> Generator[Any, None, AsyncSandbox]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncSandbox:
        box = await self._original._call(Sandbox.fork)
        self._copy = await AsyncSandbox._started_by(lambda: box)
        return self._copy

    async def __aexit__(self, *_: object) -> None:
        await self._copy.close()


class AsyncPool:
    """A `Pool` of `AsyncSandbox`."""

    def __init__(self, size: int = 4, **options: Unpack[Options]) -> None:
        self._pool = Pool(size, **options)

    def sandbox(self, *, functions: Functions | None = None) -> AsyncSandbox:
        """A sandbox that nobody has used. Use it with `await` or with `async with`."""
        checked = checked_functions(functions)
        return AsyncSandbox._started_by(lambda: self._pool.sandbox(functions=checked))

    async def wait_until_full(self) -> None:
        await _finish_in_thread(self._pool.wait_until_full)

    async def close(self) -> None:
        await _finish_in_thread(self._pool.close)

    async def __aenter__(self) -> AsyncPool:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _on_the_loop(on_output: Callable[[Output], object]) -> Callable[[Output], object]:
    async def deliver(output: Output) -> None:
        if inspect.isawaitable(delivered := on_output(output)):
            await delivered

    return deliver


async def _finish_in_thread(work: Callable[[], None]) -> None:
    """The work is done even if the caller is cancelled, or the loop's own executor is full."""
    thread = ThreadPoolExecutor(1)
    done = thread.submit(work)
    thread.shutdown(wait=False)
    await asyncio.shield(asyncio.wrap_future(done))
