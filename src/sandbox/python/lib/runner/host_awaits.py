"""Lets the code write `await fetch(x)` for a host function, whose call in fact returns the result itself."""

import ast
from collections.abc import Container
from inspect import isawaitable

_HELPER = "__awaitable__"


def allow(tree: ast.Module, names: Container[str], builtins: dict[str, object]) -> None:
    builtins[_HELPER] = _awaitable
    for node in ast.walk(tree):
        match node:
            case ast.Await(value=ast.Call(func=ast.Name(id=name)) as call) if name in names:
                function = ast.copy_location(ast.Name(_HELPER, ast.Load()), call)
                node.value = ast.copy_location(ast.Call(function, [call], []), call)


async def _awaitable(result: object) -> object:
    """The code may have given the name to a function of its own."""
    return await result if isawaitable(result) else result
