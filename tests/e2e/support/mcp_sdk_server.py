"""An MCP server made with the official Python SDK. With the argument "http" it prints its loopback URL."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("sums", log_level="ERROR")


@server.tool()
def add(a: int, b: int = 10) -> int:
    """Adds two numbers."""
    return a + b


@server.resource("notes://café/{name}")
def note(name: str) -> str:
    """A note by its name."""
    return f"all about {name}"


@server.prompt()
def review(lines: str) -> str:
    """Asks for a review."""
    return f"Review {lines} lines."


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
