"""What an editor sends besides words: pictures, links to files, and its own MCP servers."""

import base64
import json
import sys
from pathlib import Path

import pytest
import support
from acp import schema
from acp_support import editor
from support.model_server import ModelServer
from support.pictures import png
from support.repos import commit_all, put
from support.runs import block

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


def link(uri):
    return schema.ResourceContentBlock(type="resource_link", name="file", uri=uri)


async def test_the_model_sees_a_picture_and_linked_files_but_no_secret(smith):
    repo = commit_all(put(smith.folder / "repo", {"a b#1.txt": "first-text\n", "é.txt": "second-text\n"}))
    put(repo, {".env": "KEY=canary-51d2\n"})
    data = base64.b64encode(png(8, 8)).decode()
    blocks = [
        schema.ImageContentBlock(type="image", mime_type="image/jpeg", data=data),
        link((repo / "a b#1.txt").as_uri() + "#L1:1"),
        link((repo / "é.txt").as_uri().replace("file://", "file:")),
        link((repo / ".env").as_uri()),
    ]
    with ModelServer(["I see."]) as server:
        async with editor(smith, *server.flags) as client:
            await client.say(await client.new(repo), "Look", *blocks)
    sent = json.dumps(server.requests[0].body)
    assert f"data:image/png;base64,{data}" in sent
    assert "canary-51d2" not in sent
    assert "first-text" in sent
    assert "second-text" in sent


async def test_a_tool_of_the_editors_server_is_refused_and_then_always_allowed(smith):
    repo = commit_all(put(smith.folder / "repo", {"README": ""}))
    program = Path(support.__file__).with_name("mcp_sdk_server.py")
    servers = [schema.McpServerStdio(name="My sums", command=sys.executable, args=[str(program)], env=[])]
    with ModelServer([block("print(add(a=32))"), "Done."] * 3) as server:
        async with editor(smith, *server.flags) as client:
            session = await client.new(repo, servers)
            await client.say(session, "Add", answers=["reject_once"])
            await client.say(session, "Do add", answers=["allow_always"])
            await client.say(await client.new(repo, servers), "Add")
    assert len(client.questions) == 2
    assert "the user did not allow this tool" in server.requests[1].last
    assert "42" in server.requests[3].last
    assert "42" in server.requests[5].last
