"""Tools as Python functions. A call goes to smith, which passes it to the tool's MCP server."""

from __future__ import annotations

from runner import channel
from runner.results import ToolError, make_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def make_tool(signature: str, manual: str, plain: Callable[[object], object]) -> Callable[..., str]:
    """`plain` gives what to send in place of a value that JSON cannot hold."""
    name, *marked = signature.split()
    parameters = [parameter.rstrip("?") for parameter in marked]
    usage = f"Call it as {name}({', '.join(marked)})"

    def tool(*positional: object, **named: object) -> str:
        import json

        arguments = dict(zip(parameters, positional, strict=False))
        if len(positional) > len(parameters) or arguments.keys() & named.keys():
            raise TypeError(f"too many arguments. {usage}")
        arguments |= named
        if missing := [parameter for parameter in marked if "?" not in parameter and parameter not in arguments]:
            raise TypeError(f"'{missing[0]}' is missing. {usage}")
        if parameters and (unknown := [key for key in arguments if key not in parameters]):
            raise TypeError(f"there is no parameter '{unknown[0]}'. {usage}")
        given = {key: value for key, value in arguments.items() if value is not None or key in marked}
        request = json.dumps(given, default=plain, ensure_ascii=False, allow_nan=False)
        with channel.lock:
            channel.send("tool", name, request)
            kind, text, fields = channel.receive()
        if kind == "error":
            raise ToolError(text)
        return make_result(text, fields)

    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = manual
    return tool
