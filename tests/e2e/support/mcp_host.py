"""Starts `smith mcp` as a host would, and talks to it with the official Python SDK or in plain HTTP."""

import contextlib
import http.client
import json
import re
from urllib.parse import urlsplit

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

TOKEN = "a-token-for-the-tests"
MODERN = "2026-07-28"
ERAS = {"legacy": "legacy", "modern": "auto"}


@contextlib.contextmanager
def http_server(smith, *args, address="127.0.0.1:0", token=TOKEN):
    """Gives the process, with `url`, and what it has said as `said`. It must end cleanly on SIGTERM."""
    with smith.start("mcp", "--http", address, *args, env={"SMITH_MCP_TOKEN": token}) as server:
        try:
            server.said = ""
            while not (found := re.search(r"^Serving MCP at (\S+)$", server.said, re.MULTILINE)):
                line = server.stderr.readline()
                assert line, server.said
                server.said += line
            server.url = found[1]
            yield server
            server.terminate()
            _, said = server.communicate(timeout=120)
            assert (server.returncode, "Sanitizer" in said) == (143, False), said
        finally:
            server.kill()


@contextlib.asynccontextmanager
async def http_client(url, era):
    options = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "timeout": 120, "trust_env": False, "verify": False}
    async with (
        httpx2.AsyncClient(**options) as pool,
        Client(streamable_http_client(url, http_client=pool), mode=ERAS[era]) as client,
    ):
        yield client


def stdio_client(smith, era, *args):
    program = StdioServerParameters(
        command=str(smith.program), args=["mcp", *map(str, args)], env=smith.env, cwd=smith.folder
    )
    return Client(program, mode=ERAS[era])


@contextlib.asynccontextmanager
async def connect(smith, transport, era, *args):
    if transport == "stdio":
        async with stdio_client(smith, era, *args) as client:
            yield client
    else:
        with http_server(smith, *args) as server:
            async with http_client(server.url, era) as client:
                yield client


class Caller:
    """Calls tools as a model would: once a result has named a session, it passes that on."""

    def __init__(self, client, takes_session=lambda tool: True):
        self.client, self.takes_session, self.session = client, takes_session, None

    async def result(self, tool, progress=None, **arguments):
        if self.session and self.takes_session(tool):
            arguments["session"] = self.session
        result = await self.client.call_tool(tool, arguments, progress_callback=progress)
        self.session = (result.structured_content or {}).get("session", self.session)
        return result

    async def __call__(self, tool, **arguments):
        result = await self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text.strip()


def modern_request(method, **params):
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}), headers


def post(url, body, headers, method="POST"):
    """Gives the status, the headers and the body. A header that is None is left out."""
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"} | headers
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
        connection.request(method, urlsplit(url).path, body, {k: v for k, v in headers.items() if v is not None})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()
