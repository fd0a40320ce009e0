"""Top-level `await`. This is imported on first use, because asyncio takes longer to import than a jail to build."""

import asyncio
import contextvars
import os
from concurrent.futures import ThreadPoolExecutor
from inspect import CO_COROUTINE
from types import CodeType
from typing import Any

# One for all steps, so that a task or a queue of one step still works in the next.
_loop = asyncio.new_event_loop()
# A checkpoint has none of the threads that the loop's pool would count on.
os.register_at_fork(after_in_child=lambda: _loop.set_default_executor(ThreadPoolExecutor()))


def execute(parts: list[CodeType], variables: dict[str, Any]) -> object:
    """Evaluates each part with the event loop running, and gives the value of the last."""

    # A task has a copy of the context, so what a step sets there, such as decimal's precision, is carried back.
    context: dict[contextvars.ContextVar[object], object] = {}

    async def in_turn() -> object:
        try:
            for part in parts:
                value = await eval(part, variables) if part.co_flags & CO_COROUTINE else eval(part, variables)
            return value
        finally:
            context.update(contextvars.copy_context())

    try:
        return _loop.run_until_complete(in_turn())
    finally:
        for variable, value in context.items():
            variable.set(value)
