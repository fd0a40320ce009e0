"""Lets the code treat a host function as async, though its call returns the result itself.

`await` takes a result as it is, and so do `asyncio.gather` and its like. A call that is written among their arguments
is put off until its task runs, so that an exception is that task's.
"""

import ast
from collections.abc import Callable, Container, Iterator
from inspect import isawaitable
from typing import Any

from runner.library import HostFunction

_TAKE_ONE = ("create_task", "ensure_future", "run", "run_until_complete", "shield", "wait_for")
_TAKE_AWAITABLES = ("as_completed", "gather", *_TAKE_ONE)


def allow(tree: ast.Module, names: Container[str], builtins: dict[str, object]) -> None:
    builtins.update(HELPERS)
    for node in list(ast.walk(tree)):
        match node:
            case ast.Await():
                node.value = _call_of("__awaitable__", node.value)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _TAKE_AWAITABLES:
                for call in _calls_among(node.args if name == "gather" else node.args[:1]):
                    if isinstance(call.func, ast.Name) and call.func.id in names and _is_dotted_name(node.func):
                        call.func = _call_of("__put_off__", call.func, node.func)
                node.func = _call_of("__taking_results__", node.func)


def _call_of(helper: str, *arguments: ast.expr) -> ast.Call:
    function = ast.copy_location(ast.Name(helper, ast.Load()), arguments[0])
    return ast.copy_location(ast.Call(function, list(arguments), []), arguments[0])


def _calls_among(arguments: list[ast.expr]) -> Iterator[ast.Call]:
    for argument in arguments:
        match argument:
            case ast.Call():
                yield argument
            case ast.Starred(value=ast.ListComp(elt=item) | ast.GeneratorExp(elt=item)) if isinstance(item, ast.Call):
                yield item
            case ast.Starred(value=ast.List(elts=items) | ast.Tuple(elts=items)):
                yield from (item for item in items if isinstance(item, ast.Call))


def _is_dotted_name(node: ast.expr) -> bool:
    """Such an expression may be evaluated twice."""
    return _is_dotted_name(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def _takes_awaitables(function: object) -> bool:
    """The code may have a `run` or a `gather` of its own."""
    is_of_asyncio = str(getattr(function, "__module__", "")).startswith("asyncio.")
    return is_of_asyncio and getattr(function, "__name__", "") in _TAKE_AWAITABLES


def _awaitable(result: object) -> object:
    return result if isawaitable(result) else _later(lambda: result)


async def _later(function: Callable[[], object]) -> object:
    return function()


def _put_off(function: Callable[..., object], taker: object) -> Callable[..., object]:
    if not (isinstance(function, HostFunction) and _takes_awaitables(taker)):
        return function
    return lambda *positional, **named: _later(lambda: function(*positional, **named))


def _taking_results(function: Callable[..., object]) -> Callable[..., object]:
    if not _takes_awaitables(function):
        return function

    def take(*positional: Any, **named: object) -> object:
        first, rest = (positional, ()) if function.__name__ == "gather" else (positional[:1], positional[1:])
        if function.__name__ == "as_completed":
            return function(*([*map(_awaitable, results)] for results in first), *rest, **named)
        return function(*map(_awaitable, first), *rest, **named)

    return take


HELPERS: dict[str, object] = {
    "__awaitable__": _awaitable,
    "__put_off__": _put_off,
    "__taking_results__": _taking_results,
}
