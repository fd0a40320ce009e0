"""`AsyncSandbox` and `AsyncPool`."""

import asyncio
import contextvars
import os
import threading

import pytest
from support.hosts import descendants, eventually

from agent_smith import AsyncPool, AsyncSandbox, SandboxError

HANG = "x = 'after'\nprint('begun')\nwhile True: pass"


async def hanging(box):
    """A task whose code has begun, and never ends."""
    begun = asyncio.Event()
    task = asyncio.create_task(box.run(HANG, on_output=lambda _: begun.set()))
    await begun.wait()
    return task


def test_it_does_what_a_sandbox_does():
    user = contextvars.ContextVar("user")

    async def main():
        loop = asyncio.get_running_loop()
        printed = []

        async def on_the_loop():
            return asyncio.get_running_loop() is loop and user.get()

        def plain():
            return threading.current_thread() is not threading.main_thread() and user.get()

        async def again():
            await box.run("1")

        user.set("Ada")
        async with AsyncSandbox(functions={"first": on_the_loop, "second": plain, "again": again}) as box:
            await box.write_file("note", "text")
            result = await box.run("print(x, end='')\nfirst(), second()", {"x": 1}, on_output=printed.append)
            assert (result.value, printed) == (("Ada", "Ada"), ["1"])
            assert "is waiting for it" in (await box.run("again()")).error.message
            async with box.fork() as twin:
                assert (await twin.list_files(), await twin.read_file("note")) == (["note"], b"text")
            results = await asyncio.gather(*(box.run("x += 1\nx") for _ in range(5)))
            assert [result.value for result in results] == [2, 3, 4, 5, 6]
        with pytest.raises(SandboxError, match="closed"):
            await box.run("1")

    asyncio.run(main())


def test_cancelling_kills_the_code_and_keeps_the_sandbox():
    async def main():
        async with AsyncSandbox(timeout=600) as box:
            await box.run("x = 'before'")
            task = await hanging(box)
            queued = asyncio.create_task(box.run("x = 'queued'"))
            await asyncio.sleep(0)
            for each in (queued, task):
                each.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await each
            assert (await box.run("x")).value == "before"

    asyncio.run(main())


def test_cancelling_reaches_a_host_function():
    async def main():
        called, cancelled = asyncio.Event(), asyncio.Event()

        async def wait():
            called.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        async with AsyncSandbox(functions={"wait": wait}) as box:
            task = asyncio.create_task(box.run("wait()"))
            await called.wait()
            task.cancel()
            await asyncio.wait_for(cancelled.wait(), 60)
            assert (await box.run("1 + 2")).value == 3

    asyncio.run(main())


def test_closing_ends_a_run():
    async def main():
        box = await AsyncSandbox(timeout=600)
        task = await hanging(box)
        await box.close()
        with pytest.raises(SandboxError, match="closed"):
            await task

    asyncio.run(main())


def test_sandboxes_run_at_once_beyond_the_loops_own_threads():
    count = 40
    barrier = threading.Barrier(count, timeout=120)

    async def visit(pool):
        async with pool.sandbox() as box:
            return (await box.run("meet()")).value

    async def main():
        async with AsyncPool(size=4, rollback=False, functions={"meet": barrier.wait}) as pool:
            return await asyncio.gather(*(visit(pool) for _ in range(count)))

    assert sorted(asyncio.run(main())) == list(range(count))


def test_cancelling_at_any_moment_leaves_nothing():
    async def visit(pool):
        async with pool.sandbox() as box:
            await box.run(HANG)

    async def main():
        async with AsyncPool(size=1, timeout=600) as pool:
            for milliseconds in range(0, 60, 3):
                with pytest.raises(asyncio.TimeoutError):
                    await asyncio.wait_for(visit(pool), milliseconds / 1000)

    before = set(descendants(os.getpid()))
    asyncio.run(main())
    eventually(lambda: set(descendants(os.getpid())) <= before, "every jail ended")
